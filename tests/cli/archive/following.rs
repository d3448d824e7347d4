//! The archive follows an agent's files, and never loses a turn that it has had.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::Index;

use super::*;
use crate::cache::seeded;
use crate::world::checkout;

fn exchange(chat: Chat, name: &str) -> Chat {
    chat.ask(format!("ask {name}.")).answer(&format!("answer {name}."))
}

fn chat(names: &[&str]) -> Chat {
    names.iter().fold(Chat::new("a"), |chat, name| exchange(chat, name))
}

#[test]
fn an_appended_turn_costs_little_room() {
    let noise = |seed: u64| {
        (1..2000u64).map(|at| format!("{:x}", (at + seed * 2000).wrapping_pow(7) >> 20)).collect::<String>()
    };
    let long = (0..100).fold(chat(&["1"]), |chat, seed| chat.run("cat", &noise(seed)));
    let world = archived(std::slice::from_ref(&long));
    let before = fs::read(world.piece("a", ".0.zst")).unwrap();
    exchange(long, "2").save(&world);
    assert_eq!(world.archive(), (0, 1));
    let after = fs::read(world.piece("a", ".0.zst")).unwrap();
    assert!(after.starts_with(&before) && after.len() - before.len() < before.len() / 20);
    assert_eq!(world.kept(&["show", "a"])["turns"], world.json(&["show", "a"])["turns"]);
}

#[test]
fn a_file_that_is_cut_or_turns_to_rubbish_replaces_nothing() {
    let whole = chat(&["1", "2", "3"]);
    let (world, text) = (archived(std::slice::from_ref(&whole)), whole.text());
    let before = world.kept(&["show", "a"]);
    for worse in [&text[..text.len() / 2], &text.replace("ask 2", "\0\"\n"), "\0\0 rubbish\n", ""] {
        world.write(whole.path(), worse);
        assert_eq!(world.archive().0, 0);
        assert_eq!(world.kept(&["show", "a"]), before);
    }
    assert_eq!(said(&world.json(&["show", "a"])).len(), 6);
    world.remove(whole.path());
    world.stdout(&["restore", "a"]);
    assert_eq!(fs::read_to_string(world.path(whole.path())).unwrap(), text);
}

#[test]
fn turns_that_are_undone_stay_beside_those_that_replace_them() {
    let mut undone = chat(&["1", "2", "3"]);
    let world = archived(&[undone.clone()]);
    undone.records.drain(2..4);
    undone.save(&world);
    world.archive();
    undone.records.splice(2..2, [json!({"type": "progress"}), json!({"type": "progress"})]);
    exchange(undone, "4").save(&world);
    assert_eq!(world.archive(), (0, 1));
    let kept = world.kept(&["show", "a"]);
    assert_eq!(said(&kept), ["1", "2", "3", "4"].map(|it| [format!("ask {it}."), format!("answer {it}.")]).concat());
    assert_eq!(json!([kept["prompts"], kept["usage"]["output"]]), json!([4, 400]));
}

#[test]
fn a_session_whose_id_is_used_again_is_kept_beside_the_new_one() {
    let world = archived(&[chat(&["1"])]);
    let mut other = exchange(Chat::new("other").at("2026-12-26T00:00:00Z"), "2").fork("a");
    other.save(&world);
    assert_eq!([world.archive(), world.archive()], [(1, 1), (0, 0)]);
    let expected = json!([["a", "agent", "ask 2."], ["a~20261224T100000000", "archive", "ask 1."]]);
    assert_eq!(facts(&world.json(&["list"]), &["/session_id", "/stored", "/title"]), expected);
    other = exchange(other, "3");
    other.save(&world);
    assert_eq!(world.archive(), (0, 1));
    assert_eq!(said(&world.json(&["show", "a~"])), ["ask 1.", "answer 1."]);
}

#[test]
fn a_total_outlives_the_file_that_had_it() {
    let world = World::new();
    world.copy(checkout().join("fixtures/home/.factory"), ".factory");
    let before = world.json(&["usage", "--by", "session"]);
    world.archive();
    let settings =
        files(world.path(".factory")).into_keys().filter(|path| path.to_string_lossy().ends_with(".settings.json"));
    settings.for_each(|path| world.remove(path));
    world.archive();
    world.remove(".factory");
    assert_eq!(world.json(&["usage", "--by", "session"]), before);
}

#[test]
fn a_long_result_outlives_the_file_that_had_it() {
    let (world, notes) = (World::new(), ".claude/projects/-home-dev-work-notes");
    world.copy(checkout().join("fixtures/home").join(notes), notes);
    let id = world.sessions()[0]["id"].as_str().unwrap().to_owned();
    let before = world.json(&["show", &id])["turns"].take();
    world.archive();
    world.remove(format!("{notes}/{}", &id["claude::".len()..]));
    assert!(world.json(&["show", &id])["turns"] != before);
    world.archive();
    assert!(world.kept(&["show", &id])["turns"] == before);
}

#[test]
fn rows_that_leave_a_database_stay() {
    let (world, database) = (World::new(), ".local/share/opencode/opencode.db");
    world.copy(checkout().join("fixtures/home").join(database), database);
    let id = "ses_d53293491ffeH0kLoRAHCEWfPL";
    let before = world.json(&["show", id]);
    world.archive();
    let undo = format!(
        "DELETE FROM message WHERE id IN (SELECT id FROM message WHERE session_id = '{id}' ORDER BY id DESC LIMIT 2);
         UPDATE event_sequence SET seq = seq + 2 WHERE aggregate_id = '{id}'"
    );
    rusqlite::Connection::open(world.path(database)).unwrap().execute_batch(&undo).unwrap();
    assert_eq!(world.json(&["show", id])["prompts"], 1);
    world.archive();
    world.remove(database);
    let after = world.json(&["show", id]);
    assert_eq!(json!([after["turns"], after["usage"]]), json!([before["turns"], before["usage"]]));
}

#[test]
fn files_that_are_archived_as_they_grow_end_as_if_archived_once() {
    let world = World::with_fixtures();
    let mut growing = files(world.home());
    growing
        .retain(|path, _| [".jsonl", ".record", "history.md"].iter().any(|end| path.to_string_lossy().ends_with(end)));
    for fifths in 1..=5 {
        growing.iter().for_each(|(path, bytes)| drop(world.write(path, &bytes[..bytes.len() * fifths / 5])));
        world.archive();
    }
    let [grown, whole] = [(); 2].map(|()| {
        world.archive();
        let elsewhere = World::new();
        elsewhere.copy(world.path(ARCHIVE), ARCHIVE);
        world.remove(ARCHIVE);
        let mut sessions = elsewhere.sessions();
        sessions.sort_by_key(|session| session["id"].to_string());
        let shown = sessions.iter().map(|session| elsewhere.json(&["show", session["id"].as_str().unwrap()]));
        let counts = |it: Value| json!([it["id"], it["prompts"], it["tool_calls"], it["usage"], it["turns"]]);
        shown.map(counts).collect::<Vec<_>>()
    });
    assert_eq!(grown.len(), whole.len());
    grown.iter().zip(whole).for_each(|(grown, whole)| assert!(*grown == whole, "{grown}\n{whole}"));
}

#[derive(Clone, Debug)]
enum Step {
    Append,
    /// Takes the last records out, and adds others.
    Rewrite(Index),
    Truncate(Index),
    Delete,
    Archive,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        3 => Just(Step::Append),
        1 => any::<Index>().prop_map(Step::Rewrite),
        1 => any::<Index>().prop_map(Step::Truncate),
        1 => Just(Step::Delete),
        4 => Just(Step::Archive),
    ]
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn in_any_order_each_turn_that_was_there_to_be_archived_is_kept_once(steps in prop::collection::vec(step(), 20)) {
        let (world, mut all) = (World::new(), Chat::new("a"));
        let (path, mut seen) = (world.path(all.path()), BTreeSet::new());
        for (number, step) in [Step::Append].into_iter().chain(steps).chain([Step::Archive]).enumerate() {
            let text = fs::read_to_string(&path).unwrap_or_default();
            all = exchange(all, &number.to_string());
            let new: String = all.records[all.records.len() - 2..].iter().map(|record| format!("{record}\n")).collect();
            match step {
                Step::Append => world.append(&path, new),
                Step::Rewrite(which) => {
                    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
                    lines.truncate(which.index(lines.len() + 1));
                    world.write(&path, lines.concat() + &new);
                }
                Step::Truncate(end) => drop(world.write(&path, &text[..end.index(text.len() + 1)])),
                Step::Delete => drop(fs::remove_file(&path)),
                Step::Archive => {
                    world.archive();
                    let shown = serde_json::from_str::<Value>(&world.run(&["show", "claude::a", "--json"]).stdout);
                    seen.extend(shown.iter().flat_map(said));
                }
            }
        }
        let sessions = world.kept(&["list"]);
        let transcripts = sessions.as_array().unwrap().iter().map(|it| world.kept(&["show", it["id"].as_str().unwrap()]));
        let mut kept: Vec<_> = transcripts.flat_map(|it| said(&it)).collect();
        kept.sort();
        prop_assert_eq!(&kept, &Vec::from_iter(seen));
        let total = |key: &str| sessions.as_array().unwrap().iter().filter_map(|it| it.pointer(key)?.as_u64()).sum::<u64>() as usize;
        let count = |start: &str| kept.iter().filter(|text| text.starts_with(start)).count();
        prop_assert_eq!((total("/prompts"), total("/usage/output")), (count("ask"), 100 * count("answer")));
        prop_assert_eq!(world.run(&["archive", "--check"]).status, 0);
    }
}
