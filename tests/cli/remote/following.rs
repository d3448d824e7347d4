//! What is running on other machines.

use super::sshd::{Machine, near_to, with_ssh};
use super::*;
use crate::dashboard::Screen;
use crate::stage::{Feed, Stage, eventually};
use crate::web::viewer::Viewer;

const ASKING: &str = "claude/waiting-permission";

#[test]
fn ps_shows_who_waits_there_and_an_answer_reaches_that_pane() {
    let far = Stage::new(World::new());
    let ((near, _machine), agent) = (near_to(&far.world), far.listening(ASKING));
    let [row] = &near.rows(&["ps", "--remote", "box"])[..] else { panic!("not one session") };
    assert_eq!(
        [&row["machine"], &row["state"], &row["live"]["tmux_socket"]],
        [&"box".into(), &"waiting".into(), &Value::Null]
    );
    assert_eq!(near.rows(&["ps", "--remotes"])[0]["id"], row["id"]);
    assert_eq!(near.rows(&["ps"]).len(), 0);
    assert!(near.run(&["answer", &row["session_id"].as_str().unwrap()[..8], "9"]).stderr.contains("4. No"));
    near.sync();
    assert_eq!(near.sessions()[0]["state"], "idle", "a copy is never live");
    near.stdout(&["answer", row["id"].as_str().unwrap(), "no"]);
    assert_eq!(agent.typed(), "4");
}

#[test]
fn watch_follows_over_one_connection_that_comes_back() {
    let far = Stage::new(World::new());
    let ((near, Machine { tap, .. }), agent) = (near_to(&far.world), far.start("claude", "work/shop"));
    agent.replay("claude/working");
    let feed = Feed::of(near.command(&["watch", "--remotes", "--json"]));
    assert_eq!(feed.until(|line| line["state"] == "working")["machine"], "box");
    agent.replay(ASKING);
    feed.until(|line| line["state"] == "waiting");
    eventually(|| near.sessions().pop());
    assert_eq!(tap.connections(), 1);

    tap.freeze(true);
    feed.until(|line| line["state"] == "idle");
    tap.cut();
    tap.freeze(false);
    feed.until(|line| line["state"] == "waiting");
}

#[test]
fn the_dashboard_and_the_viewer_follow_a_machine() {
    let (far, near) = (Stage::new(World::new()), Stage::new(with_ssh(World::new())));
    let (machine, agent) = (Machine::serve(&far.world), far.listening(ASKING));
    machine.add_to(&near.world, "box", &[]);
    let viewer = Viewer::serve(near.world.command(&[]), &["--remotes", "--allow-answers"]);
    let row = eventually(|| viewer.json("/api/live").get(0).cloned());
    let page = |path: &str| viewer.get(path).into_body().read_to_string().unwrap();
    assert!(page("/").contains("One session needs you") && page("/").contains("class=\"choice\""));
    eventually(|| page(&format!("/sessions/{}", row["id"].as_str().unwrap())).contains("turn-1").then_some(()));

    let screen = Screen::run(&near, r#""$0" --remotes"#);
    screen.shows(&["Live", "box:shop", "waiting"]);
    screen.press(&["C-r"]).shows(&["4. No"]);
    screen.press(&["4"]).shows(&["Answered: No"]);
    assert_eq!(agent.typed(), "4");

    machine.tap.freeze(true);
    eventually(|| page("/").contains("What runs on box is not known").then_some(()));
    assert_eq!(viewer.json("/api/live"), serde_json::json!([]));
}
