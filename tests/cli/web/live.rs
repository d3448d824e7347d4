//! Changes arrive by themselves.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use super::browser::browser;
use super::viewer::Viewer;
use crate::chat::{APP, Chat};
use crate::stage::{Stage, StandIn};
use crate::world::World;

/// Writes the state file of a stand-in for Claude Code.
pub fn report(world: &World, agent: &StandIn, status: &str) {
    let now = jiff::Timestamp::now().as_millisecond();
    let state = json!({"sessionId": "busy-1", "cwd": APP, "startedAt": now, "status": status});
    world.write(format!(".claude/sessions/{}.json", agent.pid), state.to_string());
}

#[test]
fn events_tell_of_states_and_of_changed_sessions() {
    let stage = Stage::new(World::new());
    let (world, agent) = (&stage.world, stage.start("claude", "app"));
    Chat::short("busy-1").save(world);
    report(world, &agent, "busy");
    let viewer = Viewer::start(world);
    let mut lines = BufReader::new(viewer.get("/api/events").into_body().into_reader()).lines().map(Result::unwrap);
    let mut next = |name: &str| -> Value {
        lines.find(|line| line.strip_prefix("event: ") == Some(name)).unwrap();
        serde_json::from_str(lines.next().unwrap().strip_prefix("data: ").unwrap()).unwrap()
    };
    let first = next("live");
    assert_eq!(first[0]["state"], "working");
    assert_eq!([&first, &viewer.json("/api/live")], [&world.json(&["ps"]); 2]);

    Chat::short("other").save(world);
    while !next("change").as_array().unwrap().contains(&json!("claude::other")) {}
    report(world, &agent, "waiting");
    while next("live")[0]["state"] != "waiting" {}
    agent.kill();
    while next("live") != json!([]) {}
}

#[test]
fn files_that_are_kept_open_are_read_without_an_event() {
    let stage = Stage::new(World::new());
    let (world, agent) = (&stage.world, stage.start("claude", "app"));
    let [busy, idle, new] = ["busy-1", "idle", "new"].map(Chat::short);
    let open = |chat: &Chat| {
        chat.save(world);
        (world.open_unwatched(chat.path()), chat.clone().ask("more").records.pop().unwrap())
    };
    let go_on = |(mut file, record): (std::fs::File, Value)| writeln!(file, "{record}").unwrap();
    let (busy, idle) = (open(&busy), open(&idle));
    report(world, &agent, "busy");
    let viewer = Viewer::start(world);
    let lines = crate::wait::lines_of(viewer.get("/api/events").into_body().into_reader());
    let hear_of = |id: &str| {
        crate::wait::eventually(|| lines.try_iter().find(|line| line.contains(&format!("\"claude::{id}\""))))
    };
    hear_of("busy-1");
    // Only a look at the history shows an idle session, and only the live one's file can call for that.
    go_on(idle);
    go_on(busy);
    hear_of("idle");

    // A sub-agent's file is no live session's, but it is new.
    let new = open(&new);
    hear_of("new");
    go_on(new);
    assert_eq!(hear_of("new"), r#"data: ["claude::new"]"#);
}

#[test]
fn open_pages_follow_a_running_agent() {
    let stage = Stage::new(World::new());
    let (world, agent) = (&stage.world, stage.start("claude", "app"));
    report(world, &agent, "busy");
    let viewer = Viewer::start(world);
    let Some(browser) = browser() else { return };
    browser.open(&viewer, "/");
    assert_eq!(browser.text("h1"), "Nobody is waiting for you");
    report(world, &agent, "waiting");
    browser.wait_until("$('.card.waiting[href$=busy-1]') && document.title.startsWith('(1)')");

    browser.value("$('.card').click()");
    browser.wait_until("$('#turns') && document.readyState == 'complete'");
    assert_eq!(browser.value("$$('.turn').length"), 0, "it has written nothing yet");
    let start = (0..10).fold(Chat::new("busy-1"), |chat, _| chat.talk());
    let whole = start.clone().run("make", "built").answer("all done");
    Chat { records: whole.records[..41].to_vec(), ..whole.clone() }.save(world);
    browser.wait_until_seen("#turn-41 .pending");
    browser.click(".pending summary");
    whole.save(world);
    browser.wait_until_seen("#turn-42");
    assert_eq!(browser.text(".done[open] .output"), "built", "what was unfolded stays so");
    start.save(world);
    agent.kill();
    browser.wait_until("$$('.turn').length == 40 && !$('.state') && !document.title.startsWith('(')");

    drop(viewer);
    browser.wait_until("!$('#offline').hidden");
}

#[test]
fn the_page_of_a_fresh_agent_follows_it_into_its_first_session() {
    let stage = Stage::new(World::new());
    let (world, agent) = (&stage.world, stage.start("claude", "app"));
    let viewer = Viewer::start(world);
    let Some(browser) = browser() else { return };
    browser.open(&viewer, &format!("/sessions/{}", world.rows(&["ps"])[0]["id"].as_str().unwrap()));
    let chat = Chat::new("busy-1").talk();
    chat.save(world);
    report(world, &agent, "busy");
    browser.wait_until("$$('.turn').length == 4 && location.pathname.endsWith('busy-1')");
    chat.talk().save(world);
    browser.wait_until("$$('.turn').length == 8");
}

#[test]
fn a_failed_turn_is_marked() {
    let stage = Stage::new(World::new());
    let mut turns = crate::live::outcome::Turns::new(&stage);
    turns.ask("Go");
    let viewer = Viewer::start(&stage.world);
    let Some(browser) = browser() else { return };
    browser.open(&viewer, "/");
    turns.fail();
    browser.wait_until("$('.card.failed .state.failed')");
    assert_eq!(browser.text(".card .error"), "API Error: 529 <Overloaded>");
}
