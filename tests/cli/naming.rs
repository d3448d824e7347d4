//! Naming sessions, projects and folders as people do.

use crate::chat::Chat;
use crate::world::{Outcome, World};

#[test]
fn a_session_is_named_by_last_or_by_its_title() {
    let world = World::new();
    Chat::new("a").ask("Fix the  feed").save(&world);
    Chat::new("b").at("2026-12-25T10:00:00Z").ask("Twice").save(&world);
    Chat::new("c").at("2026-12-26T10:00:00Z").ask("twice").save(&world);
    Chat::new("helper").at("2026-12-27T10:00:00Z").ask("Fix the feed").save_under("a", &world);
    assert_eq!(
        ["last", "fix the feed"].map(|name| world.json(&["show", name])["id"].clone()),
        ["claude::c", "claude::a"]
    );
    assert!(world.stdout(&["resume", "last", "--print"]).ends_with("--resume c\n"));
    assert!(world.run(&["show", "Twice"]).stderr.contains("the title `Twice` fits 2 sessions"));
    assert!(world.run(&["forget", "Fix the", "--yes"]).stderr.contains("no session has the id or the title"));
}

#[test]
fn a_project_is_named_as_tables_print_it_unless_that_is_a_folder_here() {
    let world = World::new();
    let mut on_branch = Chat::new("branch").within("/work/Shop").talk();
    on_branch.records.iter_mut().for_each(|record| record["gitBranch"] = "fix".into());
    on_branch.save(&world);
    Chat::new("other").within("/work/shopping").talk().save(&world);
    Chat::new("here").within(world.path("blog").to_str().unwrap()).talk().save(&world);
    Chat::new("namesake").within("/work/blog").talk().save(&world);
    world.write("blog/README", "");
    let ids = |arguments: &[&str]| Vec::from_iter(world.rows(arguments).iter().map(|row| row["session_id"].clone()));
    assert_eq!([ids(&["list", "--project", "shop"]), ids(&["search", "first", "--branch", "fix"])], [["branch"]; 2]);
    assert_eq!(ids(&["list", "--project", "blog"]), ["here"]);
    let usage =
        Outcome::of(world.command(&["usage", ".", "--by", "session", "--json"]).current_dir(world.path("blog")));
    assert_eq!(Vec::from_iter(usage.rows().iter().map(|row| &row["key"])), ["claude::here"]);
}

#[test]
fn a_root_that_is_named_too_deep_gets_a_hint() {
    let world = World::with_fixtures();
    let roots = [
        ("claude", ".claude", "projects"),
        ("codex", ".codex", "sessions"),
        ("codex", ".codex", "sessions/2026"),
        ("gemini", ".gemini", "tmp"),
        ("pi", ".pi/agent", "sessions"),
        ("copilot", ".copilot", "session-state"),
    ];
    for (agent, root, deeper) in roots {
        let outcome = world.run(&["list", "--json", "--agent", agent, "--dir", &format!("{agent}={root}/{deeper}")]);
        assert!(
            outcome.stderr.contains(&format!("try {}\n", world.path(root).display())),
            "{agent} {deeper}: {outcome:?}"
        );
    }
}
