//! Search finds what a person sees, and nothing else.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use crate::cache::seeded;
use crate::chat::Chat;
use crate::world::World;

fn found(world: &World, arguments: &[&str]) -> BTreeSet<String> {
    world.rows(&[&["search"], arguments].concat()).iter().map(|hit| hit["id"].as_str().unwrap().to_owned()).collect()
}

/// A session as `show` gives it.
struct Shown {
    /// Its id, or for a sub-agent its parent's.
    listed_as: String,
    /// The whole page.
    page: String,
    /// What was said, thought, run and printed, without the page's own words.
    content: String,
}

fn content(transcript: &Value) -> String {
    let turns = transcript["turns"].as_array().unwrap().iter();
    let blocks = turns.filter(|turn| ["user", "task", "agent"].contains(&turn["role"].as_str().unwrap()));
    let blocks = blocks.flat_map(|turn| turn["blocks"].as_array().unwrap());
    let texts =
        blocks.flat_map(|block| [&block["text"], &block["output"], &block["view"]["command"], &block["view"]["path"]]);
    texts.filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
}

fn show_all(world: &World) -> Vec<Shown> {
    let sessions = world.sessions();
    let show = |session: &Value| {
        let id = session["id"].as_str().unwrap();
        let parent =
            sessions.iter().find(|other| session["relation"] == "subagent" && other["id"] == session["parent_id"]);
        let listed_as = parent.unwrap_or(session)["id"].as_str().unwrap().to_owned();
        Shown {
            listed_as,
            page: world.stdout(&["show", id]).to_lowercase(),
            content: content(&world.json(&["show", id])),
        }
    };
    sessions.iter().map(show).collect()
}

#[test]
fn search_agrees_with_a_plain_search_of_what_show_gives() {
    let world = World::with_fixtures();
    let shown = LazyLock::new(|| show_all(&world));
    proptest!(seeded(60), |(which: Index, place: Index, start: Index, length in 3..20usize)| {
        let words: Vec<_> = which.get(&shown).content.split_whitespace().collect();
        prop_assume!(!words.is_empty());
        let word: Vec<_> = place.get(&words).chars().collect();
        let word: String = word[start.index(word.len().saturating_sub(3) + 1)..].iter().take(length).collect();
        let holding = |has: &dyn Fn(&Shown) -> bool| -> BTreeSet<_> {
            shown.iter().filter(|session| has(session)).map(|session| session.listed_as.clone()).collect()
        };
        let outcome = world.run(&["search", "--json", "--strict", "--", &word.to_uppercase()]);
        prop_assert_eq!(outcome.status, 0, "{}", outcome.stderr);
        let hits: BTreeSet<_> = outcome.rows().iter().map(|hit| hit["id"].as_str().unwrap().to_owned()).collect();
        let word = word.to_lowercase();
        // The page also has headings and notices, which are not searched.
        let (least, most) = (holding(&|session| session.content.to_lowercase().contains(&word)), holding(&|session| session.page.contains(&word)));
        prop_assert!(least.is_subset(&hits), "{word:?} misses {:?}", least.difference(&hits));
        prop_assert!(hits.is_subset(&most), "{word:?} wrongly finds {:?}", hits.difference(&most));
    });
}

#[test]
fn text_is_found_however_it_is_stored_and_keys_are_not() {
    let world = World::new();
    let chat =
        Chat::new("a").ask("Why does say(\"café\")\nfail?").run("cat notes", "これは日本語です").answer("A typo.");
    let reminder = Chat::new("a").ask("<local-command-stdout>injected</local-command-stdout>").text();
    let escaped = |c: char| if c.is_ascii() { c.to_string() } else { format!("\\u{:04x}", c as u32) };
    world.write(chat.path(), chat.text().chars().map(escaped).collect::<String>() + &reminder);
    for words in [
        &["say(\"CAFÉ\")\nfail"][..],
        &["日本語"],
        &["typo", "notes"],
        &["--regex", r"ty.o\.$|absent"],
        &["--regex", r"\bw\w+ does"],
    ] {
        assert_eq!(found(&world, words).len(), 1, "{words:?}");
    }
    for words in [&["timestamp"][..], &["command"], &["tool_result"], &["injected"], &["typo", "absent"], &["u00e9"]] {
        assert_eq!(found(&world, words).len(), 0, "{words:?}");
    }
    let expected = json!([{"id": "claude::a", "turn": 3, "kind": "reply", "excerpt": "A typo.", "ranges": [[2, 6]]}]);
    assert_eq!(world.rows(&["search", "TYPO"])[0]["matches"], expected);
    assert_eq!(world.run(&["search", "--regex", "("]).status, 2);
}

#[test]
fn output_that_was_saved_beside_the_session_is_found() {
    let world = World::new();
    let preview = "<persisted-output>\nFull output saved to: /moved/b1.txt\n\nPreview:\nhay\n</persisted-output>";
    Chat::new("a").ask("List it").run("ls", preview).save(&world);
    world.write(".claude/projects/-work-app/a/tool-results/b1.txt", "hay\nneedle\n");
    assert_eq!(found(&world, &["needle"]), BTreeSet::from(["claude::a".to_owned()]));
}

#[test]
fn a_hit_in_a_sub_agent_leads_to_its_parent() {
    let world = World::new();
    Chat::short("parent").save(&world);
    Chat::new("x1").ask("a task").answer("a needle").save_under("parent", &world);
    let hits = world.rows(&["search", "needle"]);
    assert_eq!((hits.len(), &hits[0]["id"]), (1, &json!("claude::parent")));
    assert_eq!(world.json(&["show", hits[0]["matches"][0]["id"].as_str().unwrap()])["relation"], "subagent");
}

#[test]
fn a_limit_keeps_the_newest_hits() {
    let world = World::new();
    for day in 10..30 {
        let chat = Chat::new(&format!("s{day}")).at(&format!("2026-11-{day}T10:00:00Z"));
        chat.ask(if day % 6 == 0 { "needle" } else { "hay" }).save(&world);
    }
    assert_eq!(found(&world, &["needle", "--limit", "2"]), ["claude::s18", "claude::s24"].map(String::from).into());
}

#[test]
fn the_kept_text_of_a_database_follows_its_changes() {
    let world = World::new();
    let database = ".local/share/opencode/opencode.db";
    world.copy(crate::world::checkout().join("fixtures/home").join(database), database);
    assert_eq!((found(&world, &["zeppelin"]).len(), world.rows(&["recall", "zeppelin"]).len()), (0, 0));
    let change = "UPDATE part SET data = replace(data, 'cart', 'zeppelin'), time_updated = time_updated + 1;
                  UPDATE event_sequence SET seq = seq + 1";
    rusqlite::Connection::open(world.path(database)).unwrap().execute_batch(change).unwrap();
    assert_ne!(found(&world, &["zeppelin"]).len(), 0);
    assert_ne!(world.rows(&["recall", "zeppelin"]).len(), 0);
}

#[test]
fn a_search_can_keep_to_some_kinds_of_text() {
    let world = World::new();
    Chat::new("asked").ask("a needle").answer("hay").save(&world);
    Chat::new("printed").ask("hay").run("ls", "a needle").save(&world);
    let ids = |arguments: &[&str]| Vec::from_iter(found(&world, arguments));
    assert_eq!(ids(&["needle", "--in", "tool_output"]), ["claude::printed"]);
    assert_eq!(ids(&["needle", "--in", "prompt", "--in", "reply"]), ["claude::asked"]);
    assert_eq!(ids(&["needle", "hay", "--in", "prompt"]), [""; 0]);
    assert!(world.run(&["search", "zebra"]).stderr.contains("`agents recall`"));
    assert_eq!(world.run(&["search", "needle", "--in", "titles"]).status, 2);
}

#[test]
fn a_phrase_keeps_its_words_together_and_titles_are_searched() {
    let world = World::new();
    Chat::new("together").ask("the Double\n  charge").save(&world);
    Chat::new("apart").ask("charge it double").save(&world);
    world.append(
        Chat::new("apart").path(),
        "{\"type\":\"custom-title\",\"customTitle\":\"Okapi work\",\"sessionId\":\"apart\"}\n",
    );
    for _has_text_index in [false, true] {
        let ids = |arguments: &[&str]| Vec::from_iter(found(&world, arguments));
        assert_eq!(ids(&["--phrase", "double", "charge"]), ["claude::together"]);
        assert_eq!(
            [ids(&["okapi"]), ids(&["okapi", "charge"]), ids(&["okapi", "--in", "title"])],
            [["claude::apart"]; 3]
        );
        assert_eq!([ids(&["okapi", "--in", "prompt"]), ids(&["\"double charge\""])], [[""; 0]; 2]);
        world.stdout(&["recall", "charge"]);
    }
    assert_eq!(world.rows(&["search", "okapi"])[0]["matches"][0]["kind"], "title");
}
