//! Listing, filtering and naming sessions and projects.

use serde_json::{Value, json};

use crate::chat::Chat;
use crate::world::{Outcome, World};

fn column(rows: &[Value], key: &str) -> Value {
    rows.iter().map(|row| row[key].clone()).collect()
}

#[test]
fn a_session_has_every_key() {
    let world = World::new();
    Chat::short("a").save(&world);
    let expected = json!({
        "id": "claude::a", "agent": "claude", "agent_name": "Claude Code", "session_id": "a",
        "stored": "agent", "machine": null,
        "state": "idle", "detail": null, "working_on": null, "outcome": null, "unseen": false, "live": null,
        "cost_usd": 0.009, "total_cost_usd": 0.009, "cost_is_partial": false,
        "title": "first question", "first_prompt": "first question",
        "cwd": "/work/app", "project": "/work/app", "git_branch": null, "model": "claude-sonnet-4-5",
        "started_at": "2026-12-24T10:00:00Z", "updated_at": "2026-12-24T10:00:03Z",
        "parent_id": null, "relation": null, "links": [], "badges": [], "prompts": 2, "tool_calls": 0,
        "usage": {"input": 2000, "output": 200, "cache_read": 0, "cache_write": 0, "approximate": false},
        "context": {"used": 1000, "size": null},
    });
    assert_eq!(world.json(&[]), json!([expected]));
}

#[test]
fn filters_narrow_the_list() {
    let mut world = World::new();
    world.set("TZ", "<-08>8");
    Chat::new("old").at("2026-12-20T07:00:00Z").within("/work/a-b").talk().save(&world);
    Chat::new("mid").at("2026-12-22T12:00:00Z").within("/work/a/b").talk().save(&world);
    Chat::new("new").at("2026-12-24T12:00:00Z").within("/work/a").talk().save(&world);
    let ids = |flags: &[&str]| column(&world.rows(&[&["list"], flags].concat()), "session_id");
    assert_eq!(ids(&[]), json!(["new", "mid", "old"]));
    assert_eq!(ids(&["/work/a"]), json!(["new", "mid"]));
    assert_eq!(ids(&["--project", "/work/a-b/"]), json!(["old"]));
    assert_eq!(ids(&["--since", "2026-12-20"]), json!(["new", "mid"]));
    assert_eq!(ids(&["--until", "2026-12-19"]), json!(["old"]));
    assert_eq!(ids(&["--limit", "1"]), json!(["new"]));
    assert_eq!(ids(&["--agent", "codex"]), json!([]));
    assert_eq!(ids(&["--state", "waiting"]), json!([]));
}

#[test]
fn worktrees_sub_folders_and_windows_spellings_share_a_project() {
    let world = World::new();
    world.write("shop/.git/HEAD", "");
    world.write(".git/HEAD", "");
    world.write("trees/fix/.git", format!("gitdir: {}\n", world.path("shop/.git/worktrees/fix").display()));
    let in_home =
        ["shop", "shop/src", "trees/fix", "other/shop"].map(|folder| world.path(folder).display().to_string());
    for (number, cwd) in in_home.iter().map(String::as_str).chain([r"C:\work\app", "c:/work/app/"]).enumerate() {
        Chat::new(&format!("s{number}")).within(cwd).talk().save(&world);
    }
    let projects = world.rows(&["projects"]);
    assert_eq!(column(&projects, "path"), json!([in_home[0], in_home[3], r"C:\work\app"]));
    assert_eq!(
        (column(&projects, "name"), column(&projects, "sessions")),
        (json!(["shop", "shop", "app"]), json!([3, 1, 2]))
    );
    assert_eq!(world.rows(&["list", "shop"]).len(), 3);
    assert_eq!(world.rows(&["list", r"c:\work"]).len(), 2);
}

#[test]
fn a_plan_and_its_implementation_link_to_each_other() {
    let world = World::new();
    let implementation = Chat::new("b").ask("Implement the following plan:\n\n# Login").answer("done");
    for mut chat in [Chat::short("a"), implementation] {
        chat.records.iter_mut().for_each(|record| record["slug"] = "zippy-pudding".into());
        chat.save(&world);
    }
    let sessions = world.sessions();
    assert_eq!(column(&sessions, "badges"), json!([["plan"], ["implementation"]]));
    let links = json!([[{"kind": "implementation", "id": "claude::b"}], [{"kind": "plan", "id": "claude::a"}]]);
    assert_eq!(column(&sessions, "links"), links);
}

#[test]
fn aider_is_found_through_the_sessions_of_other_agents() {
    let world = World::new();
    world.copy(crate::world::checkout().join("fixtures/home/work/shop"), "shop");
    assert_eq!(world.sessions().len(), 0);
    Chat::new("a").within(world.path("shop").to_str().unwrap()).talk().save(&world);
    let found = world.rows(&["list", "--agent", "aider"]);
    assert!(!found.is_empty() && found.iter().all(|session| session["agent"] == "aider"));
}

#[test]
fn a_project_that_only_aider_knows_outlives_the_index() {
    let world = World::new();
    world.copy(crate::world::checkout().join("fixtures/home/work/shop"), "shop");
    let found = Outcome::of(world.command(&["list", "--json"]).current_dir(world.path("shop"))).rows();
    assert_ne!(found.len(), 0);
    world.remove_index();
    assert_eq!(world.rows(&["list"]), found);
}

#[test]
fn relative_times_follow_the_clock() {
    let mut world = World::new();
    Chat::new("a").at("2001-02-03T10:00:00Z").talk().save(&world);
    world.set("AGENTS_NOW", "2001-02-04T12:00:00Z");
    let counts = ["today", "yesterday", "25h", "27h"].map(|since| world.rows(&["list", "--since", since]).len());
    assert_eq!(counts, [0, 1, 0, 1]);
}

#[test]
fn the_table_fits_and_each_id_in_it_names_its_session() {
    let mut world = World::with_fixtures();
    world.set("COLUMNS", "80");
    let (table, sessions) = (world.stdout(&["list"]), world.rows(&["list"]));
    assert!(table.lines().all(|line| line.chars().count() <= 80), "{table}");
    assert_eq!(table.lines().count(), sessions.len() + 1);
    let all = world.sessions();
    for id in table.lines().skip(1).filter_map(|line| line.split(' ').next()) {
        assert_eq!(
            all.iter().filter(|session| session["session_id"].as_str().unwrap().starts_with(id)).count(),
            1,
            "{id}"
        );
    }
}

#[test]
fn mistakes_are_explained_and_have_their_exit_status() {
    let world = World::new();
    ["abc1", "abc2"].map(Chat::short).iter().for_each(|chat| chat.save(&world));
    let fails = |arguments: &[&str], status, words: &[&str]| {
        let outcome = world.run(arguments);
        assert!(outcome.status == status && words.iter().all(|word| outcome.stderr.contains(word)), "{outcome:?}");
        assert_eq!(outcome.stdout, "");
    };
    fails(&["show", "abc"], 1, &["claude::abc1", "claude::abc2"]);
    fails(&["show", "codex::abc1"], 1, &["no session"]);
    fails(&["list", "--agent", "clod"], 2, &["`clod`", "claude"]);
    fails(&["list", "--dir", "clod=x"], 2, &["`clod`"]);
    fails(&["search", "--regex", "("], 2, &["error: the regular expression is wrong: unclosed group\n"]);
    fails(&["list", "--since", "soon"], 2, &["3d"]);
    world.write(".config/agents/config.toml", "agent_order = []\ndisable = ['amp']\n");
    fails(&["list"], 1, &["config.toml, line 2", "`disable`"]);
    world.write(".config/agents/config.toml", "\u{feff}disabled = ['claude']\r\n");
    assert_eq!(world.sessions().len(), 0);
}

#[test]
fn a_root_that_is_named_one_folder_too_deep_gets_a_warning() {
    let world = World::new();
    Chat::short("a").save(&world);
    let outcome = world.run(&["list", "--json", "--dir", "claude=.claude/projects"]);
    let expected =
        "claude: ~/.claude/projects: is named as a data root, but seems to lie inside one; try /home/dev/.claude";
    assert_eq!(world.as_captured(&outcome.warnings().join("\n")), expected);
    world.write("projects/new/settings.json", "{}");
    assert_eq!(world.run(&["list", "--dir", "claude=projects/new"]).warnings().len(), 0);
}

#[test]
fn the_list_of_adapters_cuts_no_grant() {
    let mut world = World::new();
    world.set("COLUMNS", "80").write(".codex/config.toml", "");
    let table = world.stdout(&["adapter", "list"]);
    assert!(table.contains("~/.codex/session_index.jsonl") && !table.contains('…'), "{table}");
}

#[test]
fn with_no_data_it_says_where_it_looked() {
    let outcome = World::new().run(&["list", "--json", "--strict"]);
    assert_eq!((outcome.status, outcome.stdout.as_str()), (0, "[]\n"));
    assert!(
        ["~/.claude", "~/.codex", "make demo"].iter().all(|word| outcome.stderr.contains(word)),
        "{}",
        outcome.stderr
    );
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let world = World::new();
    Chat::short("a").save(&world);
    for command in [&["list"][..], &["list", "--json"], &["show", "a"], &["completions", "zsh"]] {
        let (_, closed) = std::io::pipe().unwrap();
        let outcome = Outcome::of(world.command(command).stdout(closed));
        assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""), "{command:?}");
    }
}

#[test]
fn doctor_counts_what_was_found() {
    let world = World::new();
    Chat::short("a").save(&world);
    let report = world.stdout(&["doctor"]);
    assert!(
        report.contains("1 session from 1 file, in ~/.claude") && report.contains("Nothing in ~/.codex"),
        "{report}"
    );
    let found: Vec<_> =
        world.rows(&["adapter", "list"]).into_iter().filter(|adapter| adapter["found"] == true).collect();
    assert_eq!(column(&found, "id"), json!(["claude"]));
}

#[test]
fn a_transcript_is_text_markdown_or_json() {
    let world = World::new();
    Chat::new("a").ask("List **it**").run("ls", "cart.py").answer("One file.").save(&world);
    insta::assert_snapshot!("show_text", world.stdout(&["show", "a"]));
    insta::assert_snapshot!("show_markdown", world.stdout(&["show", "claude::a", "--format", "markdown"]));
    insta::assert_snapshot!("show_json", format!("{:#}", world.json(&["show", "a"])["turns"]));
}
