//! Prompts as typed, searching by phrase and date, following the money, an empty home, and a token that lasts.

use serde_json::json;

use super::browser::browser;
use super::viewer::Viewer;
use crate::chat::Chat;
use crate::world::World;

#[test]
fn an_empty_home_gets_next_steps_and_a_prompt_is_shown_exactly() {
    let (world, typed) = (World::new(), "See __init__.py\n    C:\\*.py\n- old\n+ new");
    let viewer = Viewer::start(&world);
    let Some(browser) = browser() else { return };
    browser.open(&viewer, "/");
    assert!(["agents doctor", "~/.codex"].iter().all(|text| browser.text("#first-steps").contains(text)));

    Chat::new("orphan").ask("a task").save_under("gone", &world);
    Chat::new("a").ask(typed).save(&world);
    browser.open(&viewer, "/sessions/a");
    assert_eq!(browser.value("$('.typed').innerText"), typed);
    browser.open(&viewer, "/sessions/orphan");
    assert_eq!(
        json!([browser.text(".relatives dd"), browser.value("$('.relatives a')")]),
        json!(["claude::gone, which is no longer there", null])
    );
}

#[test]
fn the_search_form_takes_quotes_a_project_and_dates_and_every_word_is_marked() {
    let world = World::new();
    Chat::new("wanted").ask("a double charge at the till").save(&world);
    Chat::new("apart").ask("charge double at the till").save(&world);
    Chat::new("old").at("2026-01-01T10:00:00Z").ask("a double charge at the till").save(&world);
    Chat::new("elsewhere").within("/work/blog").ask("a double charge at the till").save(&world);
    let viewer = Viewer::start(&world);
    let Some(browser) = browser() else { return };
    for page in ["/", "/search"] {
        let page = viewer.get(page).body_mut().read_to_string().unwrap();
        assert!(page.contains("Claude Code") && !page.contains("Codex"), "only agents with sessions are offered");
    }
    browser.open(&viewer, "/search?since=2026-12");
    browser.press("\"double charge\" till");
    browser.wait_until("$$('.hit').length == 2 && location.search.includes('till')");
    browser.click("[name=project]");
    browser.press("app");
    browser.wait_until("$$('.hit').length == 1 && location.search.includes('project=app')");
    browser.click(".match");
    browser.wait_until("location.pathname.endsWith('wanted') && CSS.highlights.get('found')");
    assert_eq!(browser.value("[...CSS.highlights.get('found')].map(String)"), json!(["double charge", "till"]));
    browser.open(&viewer, "/recall?q=till&since=someday");
    assert!(browser.text(".error").contains("`since`"));
}

#[test]
fn usage_leads_to_one_project_and_its_costliest_sessions_in_the_same_span() {
    let world = crate::cost::with_a_costly_family();
    Chat::new("below").within("/work/app/vendor").talk().save(&world);
    Chat::new("old").at("2026-01-01T10:00:00Z").talk().save(&world);
    let viewer = Viewer::start(&world);
    let Some(browser) = browser() else { return };
    browser.open(&viewer, "/usage?since=2026-12");
    browser.click("a[href*='app&exact']");
    browser.wait_until("$('.lead') && $('.totals dd').textContent == '$0.03'");
    assert!(browser.text("table.usage:last-of-type tbody tr").contains("Lead the work"));
    assert_eq!(browser.text("table.usage small"), "<$0.01 alone");
    browser.click(".lead a");
    browser.wait_until("$('a.row')");
    assert_eq!(browser.value("$$('a.row .cost').map((it) => it.textContent)"), json!(["$0.02", "$0.01"]));
    browser.click("a.row");
    browser.wait_until("$('#heading .cost')?.textContent.startsWith('$0.02 with sub-agents')");
}

#[test]
fn a_token_lasts_only_when_asked_to() {
    let world = World::new();
    let token = |flags: &[&str]| Viewer::serve(world.command(&[]), flags).token.clone();
    let kept = token(&["--keep-token"]);
    assert!(token(&["--keep-token"]) == kept && token(&[]) != kept);
    let file = world.path(".local/state/agents/viewer-token");
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777, 0o600);
    std::fs::remove_file(file).unwrap();
    assert_ne!(token(&["--keep-token"]), kept);
}
