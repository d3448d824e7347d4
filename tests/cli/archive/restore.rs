//! Putting files back.

use std::time::{Duration, SystemTime};

use super::*;
use crate::resume::{chat_in, world_with_claude};

#[track_caller]
fn refusal(world: &World, id: &str) -> String {
    let outcome = world.run(&["restore", id]);
    assert_eq!(outcome.status, 1, "{outcome:?}");
    outcome.stderr
}

/// Changes the head of the session `a`, as a stranger's archive may have it.
fn tamper(world: &World, change: impl FnOnce(&mut Value)) {
    let path = world.piece("a", ".head.zst");
    let mut head = serde_json::from_slice(&zstd::decode_all(&fs::read(&path).unwrap()[..]).unwrap()).unwrap();
    change(&mut head);
    fs::write(path, zstd::bulk::compress(head.to_string().as_bytes(), 1).unwrap()).unwrap();
}

#[test]
fn every_fixture_that_is_in_files_comes_back_byte_for_byte() {
    let world = World::with_fixtures();
    let (before, mut sessions) = (files(world.home()), world.sessions());
    world.archive();
    let roots = [".claude", ".codex", ".copilot", ".factory", ".gemini", ".pi", ".local/share/amp"];
    roots.iter().for_each(|root| world.remove(root));
    files(world.path("work")).into_keys().for_each(|path| world.remove(path));
    let (start, mut restored) = (SystemTime::now() - Duration::from_secs(5), Vec::<PathBuf>::new());
    for session in sessions.iter().filter(|it| it["agent"] != "opencode") {
        let report = world.json(&["restore", session["id"].as_str().unwrap()]);
        restored.extend(serde_json::from_value::<Vec<_>>(report["files"].clone()).unwrap());
    }
    for path in &restored {
        assert!(
            fs::read(path).unwrap() == before[path] && path.metadata().unwrap().modified().unwrap() > start,
            "{path:?}"
        );
    }
    let has = |end: &str| restored.iter().any(|path| path.to_string_lossy().ends_with(end));
    let needed = [
        ".meta.json",
        "custom-title.json",
        ".txt",
        "workspace.yaml",
        ".settings.json",
        ".project_root",
        ".input.history",
    ];
    assert_eq!((needed.map(has), [".lock", ".hold", "session_index.jsonl"].map(has)), ([true; 7], [false; 3]));
    // Codex has its titles in a list of all sessions, which is not put back.
    let mut after = world.sessions();
    [&mut sessions, &mut after]
        .into_iter()
        .flatten()
        .filter(|it| it["agent"] == "codex")
        .for_each(|it| it["title"] = Value::Null);
    after.iter().zip(&sessions).for_each(|(after, before)| assert_eq!(after, before));
    assert_eq!(after.len(), sessions.len());

    let in_database = sessions.iter().find(|it| it["agent"] == "opencode").unwrap()["id"].as_str().unwrap();
    assert!(refusal(&world, in_database).contains("OpenCode keeps it in a database"));
    world.remove(".gemini");
    let of_gemini = sessions.iter().find(|it| it["agent"] == "gemini").unwrap()["id"].as_str().unwrap();
    assert!(world.run(&["restore", of_gemini]).stderr.contains("sessionRetention"));
}

#[test]
fn it_goes_to_the_root_of_another_machine() {
    let (chat, elsewhere) = (Chat::short("a"), World::new());
    elsewhere.copy(archived(std::slice::from_ref(&chat)).path(ARCHIVE), ARCHIVE);
    assert_eq!(elsewhere.json(&["restore", "a"])["files"], json!([elsewhere.path(chat.path())]));
    assert_eq!(elsewhere.sessions()[0]["stored"], "agent");
    assert_eq!((elsewhere.archive().0, elsewhere.sessions().len()), (0, 1));
}

#[test]
fn a_file_that_has_moved_comes_back_in_its_last_place_only() {
    let chat = Chat::short("a");
    let (world, moved) = (archived(std::slice::from_ref(&chat)), chat.path().replace("-app", "-blog"));
    world.remove(chat.path());
    world.write(&moved, chat.talk().text());
    world.archive();
    world.remove(".claude");
    assert_eq!(world.json(&["restore", "a"])["files"], json!([world.path(moved)]));
}

#[test]
fn it_never_overwrites() {
    let chat = Chat::short("a");
    let world = archived(std::slice::from_ref(&chat));
    chat.clone().talk().save(&world);
    assert_eq!(world.json(&["restore", "a"])["files"], json!([]));
    world.write(chat.path(), "mine");
    assert!(refusal(&world, "a").contains("move it away first"));
    assert_eq!(files(world.path(".claude")), [(world.path(chat.path()), b"mine".into())].into());
    Chat::short("b").save(&world);
    assert!(refusal(&world, "b").contains("is not in the archive"));
}

#[test]
fn it_writes_only_session_files_in_the_agents_root_whatever_the_archive_says() {
    let world = archived(&[Chat::short("a")]);
    world.remove(".claude");
    let outside = world.path("outside/a.jsonl");
    for path in [
        "../outside/a.jsonl",
        "projects/../../outside/a.jsonl",
        outside.to_str().unwrap(),
        "settings.json",
        "hooks/a.jsonl",
    ] {
        tamper(&world, |head| head["files"][0]["path"] = path.into());
        assert!(refusal(&world, "a").contains("is no file that Claude Code keeps"), "{path}");
    }
    fs::create_dir(world.path("outside")).unwrap();
    world.link(".claude/projects/link", world.path("outside"));
    tamper(&world, |head| head["files"][0]["path"] = "projects/link/a.jsonl".into());
    assert!(refusal(&world, "a").contains("cannot write"));
    tamper(&world, |head| {
        head["files"][0] = json!({
            "root": world.path("outside"), "path": "projects/p/a.jsonl", "kind": "source", "chunks": head["files"][0]["chunks"],
        })
    });
    assert_eq!(world.json(&["restore", "a"])["files"], json!([world.path(".claude/projects/p/a.jsonl")]));
    assert_eq!(world.path("outside").read_dir().unwrap().count(), 0);
}

#[test]
fn resume_says_what_to_run_where_it_cannot_ask() {
    let world = world_with_claude();
    chat_in(&world, "a", "shop").talk().save(&world);
    world.archive();
    world.remove(".claude");
    let outcome = world.run(&["resume", "a"]);
    assert!(outcome.status == 1 && outcome.stderr.contains("`agents restore claude::a`"), "{outcome:?}");
    world.run(&["resume", "a", "--print"]).assert_warns(&["agents restore claude::a"]);
    assert!(!world.path(".claude").exists());
    world.write(".config/agents/config.toml", "machine = \"box\"");
    let by_ssh = world.command(&["resume", "a"]).env("SSH_CONNECTION", "::1 1 ::1 22").output().unwrap();
    assert!(String::from_utf8_lossy(&by_ssh.stderr).contains("`agents restore claude::a` on box puts"), "{by_ssh:?}");
}
