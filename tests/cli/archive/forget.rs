//! Taking a session out for good.

use super::*;
use crate::world::checkout;

const OURS: [&str; 3] = [".local/share/agents", ".cache/agents", ".local/state/agents"];

#[track_caller]
fn assert_nowhere(world: &World, text: &str) {
    assert_eq!(OURS.map(|folder| world.has_text(folder, text)), [false; 3]);
}

fn subagent(world: &World, name: &str) -> PathBuf {
    let mut chat = Chat::new(name).ask("look for the swordfish").answer("no swordfish").fork("a");
    chat.records.iter_mut().for_each(|it| (it["isSidechain"], it["agentId"]) = (true.into(), name.into()));
    world.write(format!(".claude/projects/-work-app/a/subagents/agent-{name}.jsonl"), chat.text())
}

#[test]
fn a_session_and_its_subagents_leave_no_text_and_never_come_back() {
    let (world, secret) = (World::new(), Chat::new("a").ask("the password is swordfish").answer("noted"));
    [&secret, &Chat::short("b")].iter().for_each(|chat| chat.save(&world));
    subagent(&world, "first");
    assert_eq!(world.archive(), (3, 0));
    assert_eq!(world.rows(&["recall", "swordfish"]).len(), 1);
    assert!(OURS[..2].iter().all(|folder| world.has_text(folder, "swordfish")));
    assert!(world.run(&["forget", "claude::a"]).stderr.contains("pass --yes"));
    assert_eq!(world.sessions().len(), 3);

    let (own, outcome) = (files(world.path(".claude")), world.run(&["forget", "claude::a", "--yes"]));
    assert_eq!(outcome.stdout, "Forgot claude::a and its 1 sub-agent.\n");
    assert!(
        outcome.stderr.contains("own files are left as they are")
            && outcome.stderr.contains("~/.claude/projects/-work-app/a.jsonl")
    );
    assert!(own == files(world.path(".claude")));
    assert_nowhere(&world, "swordfish");

    secret.talk().save(&world);
    subagent(&world, "second");
    assert_eq!(world.rows(&["recall", "password", "first"]).len(), 1);
    assert_eq!((world.archive(), world.sessions().len(), world.rows(&["search", "swordfish"]).len()), ((0, 0), 1, 0));
    assert_nowhere(&world, "swordfish");
    assert!(world.run(&["show", "claude::a"]).stderr.contains("taken out by `agents forget`"));
}

#[test]
fn it_starts_no_archive() {
    let world = World::new();
    Chat::short("a").save(&world);
    world.stdout(&["forget", "a", "--yes"]);
    assert_eq!((&world.json(&["doctor"])["archive"], world.archive()), (&Value::Null, (0, 0)));
}

#[test]
fn it_names_the_forks_that_repeat_it() {
    let parent = Chat::short("parent");
    let world = archived(&[parent.clone(), parent.fork("fork").talk()]);
    assert!(world.run(&["forget", "parent", "--yes"]).stderr.contains("may repeat some of it: claude::fork"));
    assert_eq!(facts(&world.json(&["list"]), &["/id"]), json!([["claude::fork"]]));
}

#[test]
fn a_file_that_it_shares_goes_too_and_the_other_sessions_stay() {
    let world = World::new();
    world.write(".config/agents/config.toml", "roots.aider = ['~/shop']");
    let launch =
        |hour, prompt| format!("\n# aider chat started at 2026-01-01 {hour}:00:00\n\n#### {prompt}  \n\nNoted.\n\n");
    for (hour, prompt) in [(10, "hello"), (11, "swordfish")] {
        world.append("shop/.aider.chat.history.md", launch(hour, prompt));
        world.archive();
    }
    let sessions = world.sessions();
    let ids = [0, 1].map(|place| sessions[place]["id"].as_str().unwrap());
    assert!(world.run(&["forget", ids[0], "--yes"]).stderr.contains("can no longer be restored"));
    world.append("shop/.aider.chat.history.md", launch(12, "later"));
    assert_eq!(world.archive().0, 1);
    assert_nowhere(&world, "swordfish");
    world.remove("shop/.aider.chat.history.md");
    assert_eq!(facts(&world.json(&["list"]), &["/title"]), json!([["later"], ["hello"]]));
}

#[test]
fn the_searched_text_of_a_database_goes_too() {
    let (world, database) = (World::new(), ".local/share/opencode/opencode.db");
    world.copy(checkout().join("fixtures/home").join(database), database);
    world.archive();
    let found = world.rows(&["search", "It adds up"]);
    assert!(world.has_text(OURS[1], "It adds up"));
    found.iter().for_each(|session| drop(world.stdout(&["forget", session["id"].as_str().unwrap(), "--yes"])));
    assert_eq!((world.archive().0, world.rows(&["search", "It adds up"]).len()), (0, 0));
    assert_nowhere(&world, "It adds up");
}
