//! Keeping the reader's place in a transcript.

use serde_json::json;

use super::browser::browser;
use super::live::report;
use super::viewer::Viewer;
use crate::chat::{APP, Chat};
use crate::stage::Stage;
use crate::world::World;

fn replies(chat: Chat, count: usize) -> Chat {
    (0..count).fold(chat, |chat, number| chat.answer(&format!("reply {number}\n\nand more")))
}

#[test]
fn a_turn_is_shown_when_asked_for_and_again_after_back_or_a_reload() {
    let world = World::new();
    replies(Chat::new("long").ask("start"), 3000).save(&world);
    let viewer = Viewer::start(&world);
    let Some(browser) = browser() else { return };
    browser.open(&viewer, "/sessions/long?turn=2500");
    browser.wait_until_seen("#turn-2500");

    browser.open(&viewer, "/sessions/long");
    browser.wait_until("$('#turn-233') || void scrollTo(0, document.body.scrollHeight)");
    browser.value("$('#turn-233').scrollIntoView({block: 'center'})");
    browser.wait_until("/at=22\\d/.test(location.search)");
    let top = || browser.value("$('#turn-233').getBoundingClientRect().top").as_f64().unwrap();
    let before = top();
    browser.navigate("refresh");
    browser.wait_until_seen("#turn-233");
    assert!((top() - before).abs() < 3.0, "{before} {}", top());
    browser.click(".brand");
    browser.wait_until("!$('#turns')");
    browser.navigate("back");
    browser.wait_until_seen("#turn-233");
    assert_eq!(browser.complaints(), Vec::<serde_json::Value>::new());
}

#[test]
fn keys_go_from_prompt_to_prompt_however_far_apart() {
    let world = World::new();
    [300, 1, 400, 30].into_iter().fold(Chat::new("far"), |chat, count| replies(chat.ask("go on"), count)).save(&world);
    let viewer = Viewer::start(&world);
    let Some(browser) = browser() else { return };
    browser.open(&viewer, "/sessions/far");
    for (key, turn) in [("n", 1), ("n", 302), ("n", 304), ("n", 705), ("p", 304), ("p", 302), ("p", 1)] {
        browser.press(key);
        browser.wait_until(&format!("document.readyState == 'complete' && document.activeElement.id == 'turn-{turn}'"));
        browser.wait_until_seen(&format!("#turn-{turn}"));
    }
}

#[test]
fn following_outlasts_a_flood_yields_to_the_wheel_and_leads_on_after_a_clear() {
    let stage = Stage::new(World::new());
    let (world, agent, whole) =
        (&stage.world, stage.start("claude", "app"), replies(Chat::new("busy-1").ask("go"), 700));
    let write = |turns: usize| Chat { records: whole.records[..turns].to_vec(), ..whole.clone() }.save(world);
    write(50);
    report(world, &agent, "busy");
    let viewer = Viewer::start(world);
    let Some(browser) = browser() else { return };
    browser.open(&viewer, "/sessions/busy-1");
    for turns in [50, 600, 601] {
        write(turns);
        browser.wait_until_seen(&format!("#turn-{turns}"));
    }
    browser.wheel(-100);
    browser.wait_until("location.search.includes('at=')");
    let top = browser.value("$('#turn-601').getBoundingClientRect().top");
    write(620);
    browser.wait_until("$('#turn-620')");
    assert_eq!(browser.value("$('#turn-601').getBoundingClientRect().top"), top);

    let state = json!({"sessionId": "cleared", "cwd": APP, "startedAt": jiff::Timestamp::now().as_millisecond(), "status": "idle"});
    world.write(format!(".claude/sessions/{}.json", agent.pid), state.to_string());
    browser.wait_until("$('#successor')?.href.endsWith('cleared')");
}
