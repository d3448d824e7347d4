//! An archived session is the same in every report, whatever else is gone.

use super::*;
use crate::guests::ADAPTERS;
use crate::world::checkout;

const SOURCES: [&str; 9] = [
    ".claude",
    ".codex",
    ".copilot",
    ".factory",
    ".gemini",
    ".pi",
    ".local/share/amp",
    ".local/share/opencode",
    "work",
];

/// What every reporting command prints, as if nothing were in the archive.
fn reports(world: &World) -> BTreeMap<String, String> {
    let sessions = world.sessions();
    let mut commands = vec![vec!["list", "--subagents"], vec!["list", "/home/dev/work/shop"], vec!["projects"]];
    commands.extend(["day", "project", "model", "agent", "session"].map(|by| vec!["usage", "--by", by]));
    commands.extend([
        vec!["search", "cart"],
        vec!["recall", "rounding the totals of a cart"],
        vec!["blame", "/home/dev/work/shop/cart.py"],
        vec!["search", "total", "TEST"],
        vec!["search", "--regex", r"caf.|\d{4}"],
    ]);
    commands.extend(sessions.iter().map(|session| vec!["show", session["id"].as_str().unwrap()]));
    let printed = |command: Vec<&str>| {
        let json = world.stdout(&[&command[..], &["--json"]].concat());
        (command.join(" "), json.replace(r#""stored":"archive""#, r#""stored":"agent""#))
    };
    commands.into_iter().map(printed).collect()
}

#[track_caller]
fn assert_same(before: &BTreeMap<String, String>, world: &World) {
    let after = reports(world);
    assert_eq!(before.len(), after.len());
    before.iter().for_each(|(command, printed)| assert_eq!(*printed, after[command], "{command}"));
}

#[test]
fn every_fixture_outlives_its_files_and_the_cache() {
    let world = World::with_fixtures();
    let (before, count) = (reports(&world), world.sessions().len());
    let report = world.json(&["archive", "--strict"]);
    assert_eq!(json!([report["sessions"], report["added"], report["updated"]]), json!([count, count, 0]));
    assert_eq!(
        report["bytes"],
        files(world.path(ARCHIVE)).values().map(Vec::len).sum::<usize>() - "agents archive 1\n".len()
    );
    assert_eq!(world.stdout(&["usage", "--by", "session", "--json"]), before["usage --by session"]);

    world.remove_index();
    let kept = files(world.path(ARCHIVE));
    assert_eq!(world.archive(), (0, 0));
    assert!(kept == files(world.path(ARCHIVE)), "an unchanged session was written again");

    SOURCES.iter().for_each(|folder| world.remove(folder));
    world.remove(".config/agents/config.toml");
    assert_eq!(world.stdout(&["usage", "--by", "session", "--json"]), before["usage --by session"]);
    world.remove_index();
    assert_same(&before, &world);
    assert!(world.sessions().iter().all(|session| session["stored"] == "archive"));
    assert_eq!(world.json(&["archive", "--check"])["damaged"], json!([]));
}

#[test]
fn every_case_outlives_its_files() {
    for case in checkout().join("fixtures/cases").read_dir().unwrap().flatten().filter(|it| it.path().is_dir()) {
        let (world, elsewhere) = (World::new(), World::new());
        world.copy(case.path().join("home"), "");
        let before = world.stdout(&["usage", "--by", "session", "--json"]);
        let mut sessions = world.sessions();
        world.archive();
        elsewhere.copy(world.path(ARCHIVE), ARCHIVE);
        sessions.iter_mut().for_each(|session| session["stored"] = "archive".into());
        assert_eq!(elsewhere.sessions(), sessions, "{case:?}");
        assert_eq!(elsewhere.stdout(&["usage", "--by", "session", "--json"]), before, "{case:?}");
    }
}

#[test]
fn a_session_outlives_its_adapter() {
    let world = World::with_evil();
    world.order("a", "behave", &["a stranger's prompt"]);
    let before = reports(&world);
    world.archive();
    [".evil", ADAPTERS].iter().for_each(|folder| world.remove(folder));
    assert_same(&before, &world);
    assert_eq!(
        facts(&world.json(&["list", "--agent", "evil"]), &["/agent_name", "/stored"]),
        json!([["Evil", "archive"]])
    );
    assert!(world.run(&["restore", "evil::a"]).stderr.contains("no adapter has the id `evil`"));
    world.write(".config/agents/config.toml", "disabled = ['evil']");
    assert_eq!(world.sessions().len(), 1);
}

#[test]
fn a_worktree_keeps_its_project() {
    let world = World::new();
    world.write("shop/.git/worktrees/fix/HEAD", "");
    world.write("fix/.git", format!("gitdir: {}", world.path("shop/.git/worktrees/fix").display()));
    Chat::new("a").within(world.path("fix").to_str().unwrap()).talk().save(&world);
    let before = reports(&world);
    world.archive();
    [".claude", "fix", "shop"].iter().for_each(|folder| world.remove(folder));
    assert_same(&before, &world);
    assert_eq!(facts(&world.json(&["list", "shop"]), &["/project"]), json!([[world.path("shop")]]));
}

#[test]
fn a_fork_costs_the_same_whichever_copies_are_left() {
    let parent = Chat::short("parent");
    let chats = [parent.clone(), parent.fork("fork").talk()];
    for gone in [&chats[..1], &chats[1..], &chats[..]] {
        let world = archived(&chats);
        gone.iter().for_each(|chat| world.remove(chat.path()));
        world.archive();
        let expected = json!([["claude::fork", "claude::parent", 2, 200], ["claude::parent", null, 2, 200]]);
        assert_eq!(facts(&world.json(&["list"]), &["/id", "/parent_id", "/prompts", "/usage/output"]), expected);
    }
}

#[test]
fn the_agents_own_copy_wins_and_views_mark_the_other() {
    let chat = Chat::short("a");
    let world = archived(std::slice::from_ref(&chat));
    let seen = || facts(&world.json(&["list"]), &["/stored", "/prompts"]);
    chat.clone().talk().save(&world);
    assert_eq!(seen(), json!([["agent", 4]]));
    world.remove(chat.path());
    assert_eq!(seen(), json!([["archive", 2]]));
    assert!(world.stdout(&["list"]).contains("first question [in archive]"));
    assert!(world.stdout(&["show", "a"]).contains("only in the archive"));
    chat.talk().save(&world);
    assert_eq!(seen(), json!([["agent", 4]]));
}

#[test]
fn a_named_root_gets_only_what_came_from_it() {
    let world = archived(&[Chat::short("usual")]);
    let other = world.write("other/projects/-work-app/b.jsonl", Chat::short("b").text());
    world.stdout(&["archive", "--dir", "claude=other"]);
    world.remove(other);
    assert_eq!(facts(&world.json(&["list", "--dir", "claude=other"]), &["/id"]), json!([["claude::b"]]));
    assert_eq!(world.sessions().len(), 2);
}

#[test]
fn an_excluded_project_is_not_archived() {
    let world = World::new();
    world.write(".config/agents/config.toml", "archive.exclude = ['/work/client']");
    for (id, folder) in [("a", "/work/client/api"), ("b", "/work/clients")] {
        Chat::new(id).within(folder).talk().save(&world);
    }
    assert_eq!([world.archive(), world.archive()], [(1, 0), (0, 0)]);
    assert_eq!(facts(&world.kept(&["list"]), &["/id"]), json!([["claude::b"]]));
    world.remove(".config/agents/config.toml");
    assert_eq!(world.archive(), (1, 0));
}

#[test]
fn only_the_user_can_enter_it() {
    let world = archived(&[Chat::short("a")]);
    let mode = |path: PathBuf| std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777;
    assert_eq!([mode(world.path(ARCHIVE)), mode(world.piece("a", ".0.zst"))], [0o700, 0o600]);
}
