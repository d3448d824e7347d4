//! Whatever happens to the sources or to the cache, the answer is the one that an empty cache gives.

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

use crate::chat::Chat;
use crate::world::{Outcome, World};

const LIST: &[&str] = &["list", "--json", "--subagents"];
const CONFIG: &str = ".config/agents/config.toml";

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 20, ..Config::default() }
}

fn answers(world: &World, cache: Option<PathBuf>) -> Vec<(String, String)> {
    let answer = |arguments: &[&str]| {
        let outcome = Outcome::of(world.command(arguments).envs(cache.iter().map(|cache| ("XDG_CACHE_HOME", cache))));
        assert_eq!(outcome.status, 0, "{}", outcome.stderr);
        (outcome.stdout, outcome.stderr)
    };
    vec![answer(LIST), answer(&["usage", "--json", "--by", "model"])]
}

#[track_caller]
fn assert_as_with_an_empty_cache(world: &World) {
    fs::remove_dir_all(world.path("empty")).ok();
    world.link("empty/agents/compiled", world.path(".cache/agents/compiled"));
    assert_eq!(answers(world, None), answers(world, Some(world.path("empty"))));
}

/// The files in a folder that agents only ever append to.
fn appended_files(folder: PathBuf) -> Vec<PathBuf> {
    let is_appended = |path: &PathBuf| {
        [".jsonl", ".record", "history.md", ".history"].iter().any(|end| path.to_string_lossy().ends_with(end))
    };
    match folder.read_dir() {
        Ok(entries) => entries.flat_map(|entry| appended_files(entry.unwrap().path())).collect(),
        Err(_) => Some(folder).filter(is_appended).into_iter().collect(),
    }
}

#[derive(Clone, Debug)]
enum Edit {
    Append,
    /// Changes an early record without moving any other, and appends.
    Rewrite,
    Shrink(Index),
    Move,
    Delete,
    Fork,
    /// Adds a second root that has a longer copy, or takes that root away.
    Redirect,
}

fn edit() -> impl Strategy<Value = Edit> {
    let others =
        prop::sample::select(vec![Edit::Append, Edit::Rewrite, Edit::Move, Edit::Delete, Edit::Fork, Edit::Redirect]);
    prop_oneof![6 => others, 1 => any::<Index>().prop_map(Edit::Shrink)]
}

proptest! {
    #![proptest_config(seeded(3))]

    #[test]
    fn appends_cut_at_any_byte_equal_one_scan(cuts in prop::collection::vec(any::<[Index; 3]>(), 100)) {
        let world = World::with_fixtures();
        let mut paths = appended_files(world.home());
        paths.sort();
        let files: Vec<_> = paths.iter().zip(cuts.iter().cycle()).map(|(path, cuts)| {
            let bytes = fs::read(path).unwrap();
            let mut ends = [&cuts.map(|cut| cut.index(bytes.len() + 1))[..], &[0, bytes.len()]].concat();
            ends.sort();
            world.write(path, "");
            (path, bytes, ends)
        }).collect();
        for step in 0..4 {
            files.iter().for_each(|(path, bytes, ends)| world.append(path, &bytes[ends[step]..ends[step + 1]]));
            let how = if step == 0 { "(whole)" } else { "(resumed)" };
            prop_assert!(world.run(&["list", "-v"]).stderr.contains(how));
            if step % 2 == 1 {
                assert_as_with_an_empty_cache(&world);
            }
        }
    }

    #[test]
    fn any_change_to_sources_shows(edits in prop::collection::vec((edit(), any::<Index>()), 10)) {
        let world = World::new();
        let mut chats: Vec<_> = ["a", "b", "c"].map(Chat::short).into();
        chats.iter().for_each(|chat| chat.save(&world));
        world.sessions();
        for (step, (edit, which)) in edits.into_iter().enumerate() {
            let place = which.index(chats.len());
            let (chat, path) = (chats[place].clone(), world.path(chats[place].path()));
            let longer = chat.clone().talk();
            match edit {
                Edit::Append => longer.save(&world),
                Edit::Rewrite => drop(world.write(&path, longer.text().replacen("\"output_tokens\":100", "\"output_tokens\":777", 1))),
                Edit::Shrink(cut) => drop(world.write(&path, &chat.text()[..cut.index(chat.text().len())])),
                Edit::Move if path.exists() => fs::rename(&path, world.write(chat.path().replace("-app", "-moved"), "")).unwrap(),
                Edit::Move | Edit::Delete => drop(fs::remove_file(&path)),
                Edit::Redirect => {
                    world.write(chat.path().replace(".claude", "other"), longer.text());
                    if fs::remove_file(world.path(CONFIG)).is_err() {
                        world.write(CONFIG, "roots.claude = ['~/.claude', '~/other']");
                    }
                }
                Edit::Fork => {
                    chats.push(chat.fork(&format!("fork{step}")).talk());
                    chats[chats.len() - 1].save(&world);
                }
            }
            chats[place] = longer;
            assert_as_with_an_empty_cache(&world);
        }
    }
}

#[test]
fn a_title_that_is_cleared_later_goes() {
    let (world, chat) = (World::new(), Chat::short("a"));
    chat.save(&world);
    for (given, shown) in [("Mine", "Mine"), ("", "first question")] {
        world.append(chat.path(), format!("{}\n", serde_json::json!({"type": "custom-title", "customTitle": given})));
        assert_eq!(world.sessions()[0]["title"], shown);
    }
}

#[test]
fn another_root_shows_at_once() {
    let mut world = World::new();
    Chat::short("usual").save(&world);
    world.write("other/projects/p/other.jsonl", Chat::short("other").text());
    let ids = |world: &World, flags: &[&str]| -> Vec<_> {
        world.rows(&[&["list"], flags].concat()).iter().map(|session| session["session_id"].clone()).collect()
    };
    assert_eq!(ids(&world, &[]), ["usual"]);
    assert_eq!(ids(&world, &["--dir", "claude=other"]), ["other"]);
    assert_eq!(ids(&world, &["--dir", "claude=other", "--dir", "claude=.claude"]), ["other", "usual"]);
    assert_eq!(ids(&world, &[]), ["usual"]);
    world.set("CLAUDE_CONFIG_DIR", world.path("other"));
    assert_eq!(ids(&world, &[]), ["other"]);
}

#[test]
fn a_damaged_or_unusable_cache_goes_unnoticed() {
    let world = World::new();
    Chat::short("a").save(&world);
    let expected = answers(&world, None);
    let index = world.index();
    let whole = fs::read(&index).unwrap();
    for damaged in [
        b"not a database".repeat(500),
        whole[..whole.len() / 2].to_vec(),
        [&whole[..8192], &vec![7; whole.len() - 8192]].concat(),
    ] {
        fs::write(&index, damaged).unwrap();
        assert_eq!(answers(&world, None), expected);
    }
    rusqlite::Connection::open(&index).unwrap().pragma_update(None, "user_version", 12345).unwrap();
    assert_eq!(answers(&world, None), expected);
    fs::remove_file(&index).unwrap();
    fs::create_dir(&index).unwrap();
    assert_eq!(answers(&world, None), expected);
}

#[test]
fn runs_at_once_agree_even_when_one_is_killed() {
    let world = World::new();
    let mut chats: Vec<_> = (0..300).map(|number| Chat::short(&format!("s{number}"))).collect();
    for round in 1..=2 {
        chats.iter().for_each(|chat| chat.save(&world));
        let start = || world.command(LIST).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut killed, others) = (start(), [start(), start(), start()]);
        std::thread::sleep(std::time::Duration::from_millis(150));
        killed.kill().unwrap();
        killed.wait().unwrap();
        for other in others {
            let sessions: Vec<serde_json::Value> =
                serde_json::from_slice(&other.wait_with_output().unwrap().stdout).unwrap();
            assert_eq!(sessions.iter().filter(|session| session["usage"]["output"] == 200 * round).count(), 300);
        }
        chats = chats.into_iter().map(Chat::talk).collect();
    }
    assert_as_with_an_empty_cache(&world);
}

#[test]
fn only_adapters_with_data_are_compiled_and_damaged_code_is_not_run() {
    let mut world = World::new();
    world.set("XDG_CACHE_HOME", world.path("own"));
    let compiled = |world: &World| -> Vec<_> {
        let entries =
            world.path("own/agents/compiled").read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
        entries.filter(|path| path.extension().is_some_and(|end| end == "code")).collect()
    };
    world.sessions();
    assert_eq!(compiled(&world).len(), 0);
    Chat::short("a").save(&world);
    world.sessions();
    let [code] = &compiled(&world)[..] else { panic!("one adapter has data") };
    let mut bytes = fs::read(code).unwrap();
    bytes[20_000..60_000].fill(0xcc);
    fs::write(code, bytes).unwrap();
    Chat::short("b").save(&world);
    assert_eq!(world.sessions().len(), 2);
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&world.path("own/agents").metadata().unwrap()) & 0o777, 0o700);
}

#[test]
fn one_of_many_new_files_is_read_whole_once_more_and_then_from_where_it_ended() {
    let world = World::new();
    (0..201).for_each(|number| Chat::short(&format!("chat{number}")).save(&world));
    assert_eq!(world.sessions().len(), 201);
    let mut chat = Chat::short("chat7");
    for how in ["(whole)", "(resumed)"] {
        let known = chat.text().len();
        chat = chat.talk();
        world.append(chat.path(), &chat.text()[known..]);
        let trace = world.run(&["list", "-v"]).stderr;
        assert!(trace.matches("scanned").count() == 1 && trace.contains(how), "{trace}");
        assert_as_with_an_empty_cache(&world);
    }
}
