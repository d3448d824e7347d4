//! Syncing by SSH, and asking a machine.

use serde_json::json;

use super::sshd::{Machine, near_to, with_ssh};
use super::*;
use crate::archive::files;

const QUESTIONS: [&[&str]; 9] = [
    &["list", "--subagents"],
    &["list", "--agent", "codex", "--sort", "cost", "--limit", "3"],
    &["projects"],
    &["search", "cart"],
    &["search", "--regex", "round\\w+", "--in", "reply"],
    &["recall", "rounding the total"],
    &["usage", "--by", "session"],
    &["usage", "--by", "day,model"],
    &["usage", "--by", "project", "--since", "2026-01"],
];

#[test]
fn a_machine_and_its_copies_give_its_own_answers() {
    let far = World::with_fixtures();
    let ((near, machine), sessions) = (near_to(&far), far.sessions());
    far.write(".profile", "echo Welcome; printf 'no newline'; echo motd >&2");
    let answers = QUESTIONS.map(|question| placeless(far.json(question)));
    for (question, answer) in QUESTIONS.iter().zip(&answers) {
        assert_eq!(placeless(near.json(&[*question, &["--remote", "box"]].concat())), *answer, "{question:?}");
    }
    let id = sessions[0]["id"].as_str().unwrap();
    assert_eq!(placeless(near.json(&["show", id, "--remote", "box"])), placeless(far.json(&["show", id])));
    assert_eq!(near.sync(), [sessions.len() as u64, 0, 0]);
    assert_eq!(near.sync(), [0, 0, 0]);

    let connections = machine.tap.connections();
    for (question, answer) in QUESTIONS.iter().zip(&answers) {
        assert_eq!(placeless(near.json(question)), *answer, "{question:?}");
    }
    for id in column(&sessions, "id") {
        assert_eq!(placeless(near.json(&["show", &id])), placeless(far.json(&["show", &id])), "{id}");
    }
    assert!(near.sessions().iter().all(|session| session["machine"] == "box" && session["stored"] == "remote"));
    assert_eq!(column(&near.rows(&["usage", "--by", "machine"]), "key"), ["box"]);
    assert_eq!(near.rows(&["list", "--machine", "local"]).len(), 0);
    assert!(near.run(&["list", "--machine", "bax"]).stderr.contains("there are local, box"));
    assert_eq!(machine.tap.connections(), connections, "only sync and --remote connect");

    near.stdout(&["remote", "remove", "box"]);
    assert_eq!(near.sessions().len(), 0);
}

#[test]
fn only_what_has_changed_crosses_and_what_is_deleted_stays() {
    let (far, chat) = (World::new(), long_chat("long"));
    let (near, Machine { tap, .. }) = near_to(&far);
    chat.save(&far);
    Chat::short("old").save(&far);
    assert!(tap.bytes_of(|| assert_eq!(near.sync(), [2, 0, 0])) > 300_000);
    chat.ask("one more").save(&far);
    let bytes = tap.bytes_of(|| assert_eq!(near.sync(), [1, 0, 0]));
    assert!(bytes < 20_000, "{bytes}");
    assert_eq!(placeless(near.json(&["show", "long"])), placeless(far.json(&["show", "long"])));

    std::fs::remove_file(far.path(Chat::new("old").path())).unwrap();
    assert_eq!(near.sync(), [0, 0, 0]);
    assert_eq!(near.json(&["show", "old"])["prompts"], 2);
    // Its id is used again.
    Chat::new("old").at("2026-12-26T10:00:00Z").ask("another").save(&far);
    near.sync();
    assert_eq!(column(&near.sessions(), "session_id"), ["old", "long", "old~20261224T100000000"]);
}

#[test]
fn a_killed_sync_loses_and_doubles_nothing_and_damage_is_mended() {
    let far = World::new();
    let (near, Machine { tap, .. }) = near_to(&far);
    let mut chats = Vec::from_iter((0..60).map(|number| Chat::short(&format!("chat-{number}"))));
    for bytes in (0..12).map(|round| 3000 + round * 4321) {
        chats = chats.into_iter().map(|chat| chat.ask(format!("round {bytes}")).answer("yes")).collect();
        chats.iter().for_each(|chat| chat.save(&far));
        let before = near.sessions();
        near.interrupt_sync(&tap, bytes, |_| {});
        let after = near.rows(&["list", "--strict"]);
        let is_kept = |old: &Value| {
            after.iter().any(|new| new["id"] == old["id"] && new["prompts"].as_u64() >= old["prompts"].as_u64())
        };
        assert!(before.iter().all(is_kept));
    }
    near.sync();
    let is_whole =
        || ["list", "usage"].iter().all(|it| placeless(near.json(&[it, "--strict"])) == placeless(far.json(&[it])));
    assert!(is_whole());

    for (path, _) in files(near.path(".local/share/agents/remotes/box/sessions")).into_iter().step_by(7) {
        std::fs::write(path, "rubbish").unwrap();
    }
    assert!(near.sync()[0] > 0 && is_whole());
    assert_eq!(near.rows(&["search", "second answer", "--strict"]).len(), 60);
}

#[test]
fn machines_that_sync_from_each_other_count_nothing_twice_and_keep_twins_apart() {
    let [a, b] = [(); 2].map(|()| with_ssh(World::new()));
    let machines = [&a, &b].map(Machine::serve);
    machines[1].add_to(&a, "b", &[]);
    machines[0].add_to(&b, "a", &[]);
    for world in [&a, &b] {
        Chat::short("both").save(world);
    }
    Chat::short("both").fork("fork").at("2026-12-24T11:00:00Z").ask("more").answer("yes").save(&b);
    Chat { id: "day_1".into(), ..Chat::short("of-b") }.fork("day_1").save(&b);
    Chat::short("helper").save_under("day_1", &b);
    for _ in 0..2 {
        _ = (a.sync(), b.sync());
    }
    assert_eq!(a.json(&["show", "day_1"])["machine"], "b");
    // Its twin comes after the sync.
    Chat::new("day_1").at("2026-12-25T10:00:00Z").ask("of a").answer("yes").save(&a);
    b.sync();
    for world in [&a, &b] {
        assert_eq!(world.rows(&["usage", "--by", "agent"])[0]["output"], 800);
        assert_eq!(world.sessions().len(), 5);
    }
    let twin = a.json(&["show", "day_1~20261224T100000000"]);
    assert_eq!(json!([twin["machine"], twin["turns"][0]["blocks"][0]["text"]]), json!(["b", "first question"]));
    assert_eq!(a.json(&["show", "helper"])["parent_id"], twin["id"]);
    assert_eq!(
        json!([a.json(&["show", "day_1"])["title"], a.json(&["show", "both"])["machine"]]),
        json!(["of a", null])
    );
    assert!(a.stdout(&["resume", "--print", "day_1~"]).contains("resume claude::day_1'"));

    a.stdout(&["forget", "day_1", "--yes"]);
    assert_eq!(a.json(&["show", "day_1"])["machine"], "b", "only one of the twins is forgotten");
}

#[test]
fn one_repository_is_one_project() {
    let far = World::new();
    let (near, _machine) = near_to(&far);
    let here = checkout_of(&near, "work/shop", "git@example.com:team/shop.git");
    let there = checkout_of(&far, "src/store", "https://token@example.com/team/shop");
    Chat::new("near").within(&here).talk().save(&near);
    Chat::new("far").within(&format!("{there}/api")).talk().save(&far);
    Chat::new("other").within(&checkout_of(&far, "src/shop", "https://example.com/else/shop")).talk().save(&far);
    assert_eq!(column(&near.rows(&["list", &here, "--remote", "box"]), "session_id"), ["far"]);
    near.sync();
    assert_eq!(column(&near.rows(&["list", &here]), "project"), [here.clone(), here]);
    assert_eq!(near.rows(&["projects"]).len(), 2);
}

#[test]
fn what_either_machine_forgets_goes_for_good() {
    let far = World::new();
    let (near, _machine) = near_to(&far);
    let chats = ["here", "there", "kept"].map(|id| Chat::new(id).ask(format!("about {id}")));
    chats.iter().for_each(|chat| chat.save(&far));
    near.sync();
    assert!(near.run(&["forget", "here", "--yes"]).stderr.contains("box still has it"));
    far.stdout(&["forget", "there", "--yes"]);
    chats[0].clone().ask("more").save(&far);
    assert_eq!(near.sync(), [0, 0, 1]);
    assert_eq!(column(&near.sessions(), "session_id"), ["kept"]);
    assert_eq!(files(near.path(".local/share/agents/remotes/box/sessions")).len(), 2);
}

#[test]
fn resume_starts_the_agent_there_and_no_id_reaches_a_shell() {
    let (far, id) = (World::new(), "a'b\"; touch pwned $(touch pwned)");
    let (near, _machine) = near_to(&far);
    far.script(".local/bin/claude", "echo \"in $PWD: $*\"");
    for id in ["plain", id] {
        Chat::new(id).within(far.home().to_str().unwrap()).talk().save(&far);
    }
    near.sync();
    for id in ["plain", id] {
        assert_eq!(near.stdout(&["resume", id]).trim(), format!("in {}: --resume {id}", far.home().display()));
    }
    assert!(!far.path("pwned").exists() && !near.path("pwned").exists());
    assert!(near.run(&["restore", "plain"]).stderr.contains("ran on box"));
}
