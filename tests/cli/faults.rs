//! Damaged and unusual files cost only themselves, and are reported.

use std::io::Write;

use serde_json::{Value, json};

use crate::chat::Chat;
use crate::world::{Outcome, World};

fn list(world: &World) -> Outcome {
    world.run(&["list", "--json", "--strict"])
}

fn counts(outcome: &Outcome) -> Value {
    outcome.rows().iter().map(|row| json!([row["prompts"], row["usage"]["output"]])).collect()
}

#[test]
fn a_file_as_people_save_it_equals_a_clean_one() {
    let chat = Chat::short("a");
    let clean = chat.text();
    let spliced = |bytes: &[u8]| clean.split("second ").map(str::as_bytes).collect::<Vec<_>>().join(bytes);
    for saved in [
        clean.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{clean}").into_bytes(),
        clean.replace('\n', "\n\n").replace("\":", "\": ").into_bytes(),
        clean.trim_end().into(),
        format!("{clean}{}", &clean[..90]).into_bytes(),
        spliced("\u{2028}".as_bytes()),
        spliced(b"\xff "),
        spliced(br"\ud83d "),
    ] {
        let world = World::new();
        world.write(chat.path(), &saved);
        world.write(Chat::new("empty").path(), "");
        let outcome = list(&world);
        assert_eq!(
            (counts(&outcome), outcome.stderr.as_str()),
            (json!([[2, 200]]), ""),
            "{}",
            String::from_utf8_lossy(&saved)
        );
    }
}

#[test]
fn damage_is_reported_on_every_run_and_shown_in_place() {
    let chat = Chat::short("a");
    let lines: Vec<_> = chat.text().split_inclusive('\n').map(str::to_owned).collect();
    for damage in [format!("{}\n", &lines[1][..70]), lines[1][..70].to_owned(), "\0".repeat(900)] {
        let world = World::new();
        world.write(chat.path(), [&lines[..2], &[damage], &lines[2..]].concat().concat());
        for outcome in [list(&world), list(&world)] {
            assert_eq!((outcome.status, counts(&outcome)), (3, json!([[2, 200]])));
            assert_eq!(
                outcome.warnings(),
                [format!("claude: ~/{}: line 3 is damaged; every whole record was read", chat.path())]
            );
        }
        assert!(world.stdout(&["show", "a"]).contains("Damaged record"));
    }
}

#[test]
fn many_warnings_of_one_kind_fold_and_failures_are_remembered() {
    let world = World::new();
    (0..20).for_each(|number| drop(world.write(Chat::new(&format!("s{number}")).path(), "{\"v\":9}\n".repeat(5))));
    let outcome = list(&world);
    assert!(
        matches!(outcome.warnings()[..], [line] if line.contains("not understood") && line.contains("19 others")),
        "{outcome:?}"
    );
    let verbose = world.run(&["list", "-v"]);
    assert_eq!((verbose.warnings().len(), verbose.stderr.contains("scanned")), (20, false));
}

#[test]
fn a_line_over_the_limit_is_cut_and_the_records_around_it_count() {
    let world = World::new();
    let chat = Chat::new("a").ask("first").run("cat log", "HUGE").ask("second").answer("done");
    let text = chat.text();
    let (before, after) = text.split_once("HUGE").unwrap();
    let mut file = std::fs::File::create(world.write(chat.path(), "")).unwrap();
    let megabyte = "log line ok\\n".repeat(81_000);
    [before]
        .into_iter()
        .chain([&*megabyte; 40])
        .chain([after])
        .for_each(|part| file.write_all(part.as_bytes()).unwrap());
    let outcome = list(&world);
    assert_eq!(counts(&outcome), json!([[2, 200]]));
    assert!(outcome.stderr.contains("line 3 is over the limit of 32 MiB"), "{}", outcome.stderr);
}

#[test]
fn an_unmarked_fork_counts_only_its_own_until_its_parent_goes() {
    let world = World::new();
    let parent = Chat::short("parent").run("ls", "a");
    let fork = parent.fork("fork").ask("third question").answer("third answer");
    [&fork, &parent].iter().for_each(|chat| chat.save(&world));
    let own = &world.sessions()[0];
    assert_eq!(counts(&list(&world)), json!([[1, 100], [2, 300]]));
    assert_eq!(
        json!([own["first_prompt"], own["parent_id"], own["tool_calls"]]),
        json!(["third question", "claude::parent", 0])
    );
    std::fs::remove_file(world.path(parent.path())).unwrap();
    assert_eq!(counts(&list(&world)), json!([[3, 400]]));
}

#[test]
fn links_are_followed_only_as_far_as_they_are_granted() {
    let world = World::new();
    world.write("store/projects/p/a.jsonl", Chat::short("a").text());
    world.write("elsewhere/b.jsonl", Chat::short("b").text());
    world.link(".claude", "store");
    world.link("store/projects/p/loop", "..");
    world.link("store/projects/p/memory", world.path("elsewhere"));
    assert_eq!((list(&world).status, world.sessions().len()), (0, 1));

    world.link("store/projects/linked", world.path("elsewhere"));
    let outcome = list(&world);
    assert_eq!(outcome.rows().len(), 1);
    assert!(
        matches!(outcome.warnings()[..], [line] if line.contains("linked/b.jsonl") && line.contains("link_targets.claude"))
    );

    world.write(".config/agents/config.toml", "link_targets.claude = ['~/elsewhere']");
    assert_eq!((list(&world).status, world.sessions().len()), (0, 2));
}

#[test]
fn what_is_no_readable_file_gets_a_warning_that_names_it() {
    let world = World::new();
    Chat::short("a").save(&world);
    world.link(Chat::new("dangling").path(), "nowhere");
    assert!(world.program("mkfifo").arg(Chat::new("fifo").path()).status().unwrap().success());
    let outcome = list(&world);
    assert_eq!(outcome.rows().len(), 1);
    assert!(
        matches!(outcome.warnings()[..], [a, b] if a.contains("dangling.jsonl") && b.contains("fifo.jsonl")),
        "{outcome:?}"
    );
}

#[test]
fn a_half_written_document_keeps_its_last_good_result() {
    let world = World::new();
    world.copy(crate::world::checkout().join("fixtures/home/.local/share/amp"), ".local/share/amp");
    let before = world.sessions();
    for thread in world.path(".local/share/amp/threads").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let whole = std::fs::read(&thread).unwrap();
        world.write(&thread, &whole[..whole.len() / 2]);
    }
    assert_eq!(world.sessions(), before);
    assert!(list(&world).stderr.contains("ends too early"));
}

#[test]
fn escapes_in_a_session_never_reach_the_terminal() {
    let world = World::new();
    let text = "\x1b]0;owned\x07\x1b[2Jhello \u{9b}31m";
    Chat::new("a").within(&format!("/work/{text}")).ask(text).run(text, text).answer(text).save(&world);
    for command in
        [&["list"][..], &["projects"], &["show", "a"], &["show", "a", "--format", "markdown"], &["search", "hello"]]
    {
        let stdout = world.stdout(command);
        assert!(stdout.contains("hello") && !stdout.contains(['\x1b', '\x07', '\u{9b}']), "{command:?}: {stdout:?}");
    }
}
