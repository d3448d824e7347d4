//! Reading, as a person does it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::browser::{END, ENTER, browser};
use super::viewer::Viewer;
use crate::chat::Chat;
use crate::world::World;

const NO_COMPLAINTS: [Value; 0] = [];

#[test]
fn every_agents_session_is_reached_from_its_project() {
    let world = World::with_fixtures();
    let mut sessions = world.rows(&["list"]);
    sessions.sort_by_key(|session| session["tool_calls"].as_u64());
    let busiest: BTreeMap<_, _> = sessions.iter().map(|session| (session["agent"].as_str(), session)).collect();
    assert_eq!(busiest.len(), 9);
    let (viewer, projects) = (Viewer::start(&world), world.rows(&["projects"]));
    let Some(browser) = browser() else { return };
    browser.open(&viewer, "/projects");
    assert_eq!(browser.value("location.search"), "", "the token leaves the address");
    for session in busiest.into_values() {
        let project = projects.iter().find(|project| project["path"] == session["project"]).unwrap();
        browser.click(&format!(".row[href='/projects/{}']", project["encoded_path"].as_str().unwrap()));
        assert_eq!(browser.value("$$('.row').length"), project["sessions"]);
        let id = session["id"].as_str().unwrap();
        assert_eq!(browser.text(&format!(".row[href='/sessions/{id}'] .agent")), session["agent_name"]);
        browser.click(&format!(".row[href='/sessions/{id}']"));

        let turns = viewer.json(&format!("/api/sessions/{id}"))["turns"].take();
        let blocks = turns.as_array().unwrap().iter().flat_map(|turn| turn["blocks"].as_array().unwrap());
        let statuses: Vec<_> = blocks.filter_map(|block| block.get("status")).collect();
        assert_eq!(
            browser.value("[$('h1').textContent, $$('.turn').length, $$('.tool').map((call) => call.classList[2])]"),
            json!([session["title"], turns.as_array().unwrap().len(), statuses])
        );
        browser.click(".trail a");
    }
    assert_eq!(browser.complaints(), NO_COMPLAINTS);
}

#[test]
fn relatives_lead_to_each_other_and_every_page_fits_a_phone() {
    let world = World::with_fixtures();
    for mut chat in [Chat::short("plan"), Chat::new("work").ask("Implement the following plan: rest").answer("Done")] {
        chat.records.iter_mut().for_each(|record| record["slug"] = "quiet-otter".into());
        chat.save(&world);
    }
    let sessions = world.sessions();
    let viewer = Viewer::start(&world);
    let Some(browser) = browser() else { return };
    let child = sessions.iter().find(|it| it["relation"] == "subagent" && it["tool_calls"] != 0).unwrap();
    for (from, to) in [(&child["id"], &child["parent_id"]), (&json!("claude::work"), &json!("claude::plan"))] {
        let [from, to] = [from, to].map(|id| format!("/sessions/{}", id.as_str().unwrap()));
        browser.open(&viewer, &from);
        for path in [to, from] {
            browser.click(&format!(".relatives a[href='{path}']"));
            assert_eq!(browser.value("location.pathname"), path);
        }
    }
    browser.resize(360);
    for path in ["/", "/projects", "/sessions", "/sessions/130c3d9e", "/search?q=cart", "/usage"] {
        browser.open(&viewer, path);
        assert_eq!(browser.value("document.documentElement.scrollWidth <= innerWidth"), true, "{path}");
    }
    let cost: f64 = world.rows(&["usage"]).iter().filter_map(|row| row["cost_usd"].as_f64()).sum();
    assert!(browser.text(".totals dd").starts_with(&format!("${cost:.2}")));
    assert_eq!(browser.value("$$('.plot rect[fill]').length > 1"), true);
    assert_eq!(browser.complaints(), NO_COMPLAINTS);
}

#[test]
fn results_come_as_one_types_and_a_changed_file_leads_to_its_blame() {
    let world = World::new();
    Chat::new("old").at("2026-01-01T10:00:00Z").ask("Round the totals").edit("cart.py", "a", "b").save(&world);
    Chat::new("new").ask("Add tax").run("ls", "rounding").edit("cart.py", "b", "<c>").save(&world);
    let viewer = Viewer::start(&world);
    assert_eq!(viewer.json("/api/recall?q=rounded"), world.json(&["recall", "rounded"]));
    assert_eq!(viewer.json("/api/blame?file=/work/app/cart.py"), world.json(&["blame", "/work/app/cart.py"]));
    assert_eq!(
        viewer.json("/api/search?q=round&in=prompt&in=reply"),
        world.json(&["search", "round", "--in", "prompt"])
    );
    let Some(browser) = browser() else { return };
    let lists = |titles: &str| {
        browser.wait_until(&format!("$$('.hit .row .text').map((it) => it.textContent).join() == '{titles}'"))
    };
    browser.open(&viewer, "/projects");
    browser.press("/rounded");
    lists("Round the totals,Add tax");
    browser.wait_until_seen("#suggestions mark");
    browser.press(ENTER);
    browser.wait_until("location.pathname == '/recall' && document.readyState == 'complete'");
    browser.click("#other");
    browser.wait_until("$('.empty')?.textContent.includes('Recall it')");
    browser.click(".empty a");
    lists("Round the totals,Add tax");
    browser.click("#query");
    browser.press(" ta");
    lists("Add tax,Round the totals");

    browser.click("a.match");
    browser.wait_until("$('#files')");
    browser.click("#files a");
    lists("Add tax,Round the totals");
    assert_eq!((browser.text("h1"), browser.text(".diff ins")), ("Who changed cart.py".into(), "+<c>".into()));
    assert_eq!(browser.complaints(), NO_COMPLAINTS);
}

#[test]
fn a_presentation_steps_by_keyboard_and_has_no_secret() {
    let (world, ids) = crate::secrets::planted();
    (0..40).fold(Chat::new("long"), |chat, _| chat.talk()).run("ls", "the end").save(&world);
    let viewer = Viewer::start(&world);
    for id in &ids {
        crate::secrets::assert_masked(
            &viewer.get(&format!("/sessions/{id}/present")).body_mut().read_to_string().unwrap(),
        );
    }
    let Some(browser) = browser() else { return };
    let shows = |position: &str, text: &str| {
        browser.wait_until(&format!(
            "$('#position')?.textContent == '{position}' && $('#steps').innerText.includes('{text}')"
        ));
        assert_eq!(browser.value("$$('.step').filter((step) => step.checkVisibility()).length"), 1);
    };
    browser.open(&viewer, "/sessions/long");
    browser.value("(navigator.clipboard.write = async ([item]) => (window.copied = await (await item.getType('text/plain')).text()), 0)");
    browser.press("h");
    browser.wait_until("window.copied");
    assert_eq!(browser.value("window.copied"), world.stdout(&["handoff", "long"]));
    browser.press("s");
    browser.wait_until("$('#steps') && document.readyState == 'complete'");
    browser.press(" jjk");
    shows("3 / 161", "second question");
    browser.press(END);
    shows("161 / 161", "the end");
    browser.press("f");
    browser.wait_until("document.fullscreenElement");
    browser.press("q");
    browser.wait_until_seen("#turn-161.chosen");
    assert_eq!(browser.complaints(), NO_COMPLAINTS);
}

#[test]
fn a_search_by_keyboard_jumps_into_a_long_transcript_that_loads_both_ways() {
    let world = World::new();
    let talk = |chat: Chat, count| (0..count).fold(chat, |chat, _| chat.talk());
    let output = format!("{}a quokka\n", "line\n".repeat(300));
    talk(talk(Chat::new("long"), 50).run("ls", &output), 50).save(&world);
    let viewer = Viewer::start(&world);
    let Some(browser) = browser() else { return };
    browser.open(&viewer, "/projects");
    browser.press(&format!("/QUOKKA{ENTER}"));
    browser.wait_until("$('.match mark')?.textContent == 'quokka' && document.readyState == 'complete'");
    browser.press(&format!("jj{ENTER}"));
    browser.wait_until_seen("#turn-201.chosen");
    let found = "[...CSS.highlights.get('found') ?? []][0]?.getBoundingClientRect()";
    browser.wait_until(&format!(
        "((box) => box && document.elementFromPoint(box.x + 1, box.y + 1)?.matches('.output'))({found})"
    ));
    assert_eq!(browser.value("$$('.turn').length < 200"), true);

    browser.wait_until("(scrollTo(0, 0), $('#turn-1'))");
    browser.wait_until("(scrollTo(0, 1e9), $('#turn-401'))");
    assert_eq!(browser.value("$$('.turn').map((turn) => +turn.dataset.number)"), json!(Vec::from_iter(1..=401)));
    assert_eq!(browser.complaints(), NO_COMPLAINTS);
}

/// One of each thing that a transcript can hold.
fn varied(world: &World) {
    let pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
    let edit = json!({"file_path": "a.py", "old_string": "old", "new_string": "new"});
    let chat = Chat::new("varied")
        .ask(json!([{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": pixel}}]))
        .answer_with(json!([
            {"type": "thinking", "thinking": "let me see"},
            {"type": "text", "text": "**Look**:\n```python\nreturn 1\n```"},
            {"type": "tool_use", "id": "edit", "name": "Edit", "input": edit},
            {"type": "tool_use", "id": "todo", "name": "TodoWrite", "input": {"todos": [{"content": "rest", "status": "completed"}]}},
        ]))
        .ask(json!([{"type": "tool_result", "tool_use_id": "edit", "content": "no such file", "is_error": true}]))
        .run("ls", "a.py");
    world.write(chat.path(), chat.text() + "{\"type\": torn\n");
}

#[test]
fn the_viewer_and_the_exported_file_draw_every_kind_of_block() {
    let world = World::new();
    varied(&world);
    let (viewer, file) =
        (Viewer::start(&world), world.write("a.html", world.stdout(&["show", "varied", "--format", "html"])));
    let Some(browser) = browser() else { return };
    let check = || {
        for (selector, text) in [
            (".aside .inside", "let me see"),
            (".prose strong", "Look"),
            (".prose .keyword", "return"),
            (".failed .diff del", "-old"),
            (".failed .diff ins", "+new"),
            (".failed .output", "no such file"),
            (".todos [data-status=done]", "✓rest"),
            (".done .shell", "ls"),
            (".margin .tokens", "1.1k tokens"),
            (".damaged h2", "Damaged record"),
            ("#resume", "cd /work/app && claude --resume varied"),
        ] {
            assert_eq!(browser.text(selector).trim(), text);
        }
        let facts = "[$('.picture').naturalWidth, $$('[open]').length, getComputedStyle($('.turn')).display]";
        assert_eq!(browser.value(facts), json!([1, 0, "grid"]));
    };
    browser.go(&format!("file://{}", file.display()));
    check();
    assert_eq!(browser.value("$$('script, link, a:not([href^=\"#\"])').length"), 0);

    browser.open(&viewer, "/sessions/varied");
    check();
    let background = "getComputedStyle(document.body).backgroundColor";
    let before = browser.value(background);
    browser.press("etc");
    assert_eq!(browser.value("$$('#turns details:not([open])').length"), 0);
    browser.wait_until("$('#copy').textContent == 'Copied'");
    browser.open(&viewer, "/projects");
    assert_ne!(browser.value(background), before, "the other theme is remembered");
    assert_eq!(browser.complaints(), NO_COMPLAINTS);
}

#[test]
fn a_page_refreshes_the_history_once() {
    let world = World::with_fixtures();
    let log = world.write("log", "");
    let mut agents = world.command(&["-v"]);
    agents.stderr(std::fs::File::create(&log).unwrap());
    let viewer = Viewer::start_with(agents);
    let refreshes_after = |page| {
        viewer.get(page).body_mut().read_to_string().unwrap();
        std::fs::read_to_string(&log).unwrap().matches("refreshed the history").count()
    };
    let before = refreshes_after("/usage");
    assert_eq!(refreshes_after("/usage"), before + 1);
}

#[test]
fn the_viewer_warns_until_there_is_an_archive_and_marks_what_only_that_has() {
    let world = World::new();
    Chat::new("a").at("2026-01-01T10:00:00Z").talk().save(&world);
    let viewer = Viewer::start(&world);
    let page = |path| viewer.get(path).body_mut().read_to_string().unwrap();
    assert!(page("/").contains("will delete 1 session within a week; <code>agents archive</code>"));
    world.stdout(&["archive"]);
    std::fs::remove_dir_all(world.path(".claude")).unwrap();
    assert!(page("/").contains(">in archive<") && !page("/").contains("will delete"));
    assert!(
        ["second answer", ">in archive<", "agents resume claude::a"]
            .iter()
            .all(|it| page("/sessions/claude::a").contains(it))
    );
}
