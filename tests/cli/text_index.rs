//! The text index changes no answer, whatever state it is in, and follows the sessions.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::Value;

use crate::cache::seeded;
use crate::chat::Chat;
use crate::recall::recalled;
use crate::wait::eventually;
use crate::world::{Outcome, World};

const TEXTS: [&str; 8] = [
    "the cartTotal is off",
    "a scart cable",
    "see src/cart_total.py:12",
    "CAFÉ Ωmega",
    "二重請求の修正",
    "sha 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef0123456789needle",
    "\u{1b}[31merr\u{1b}[mor -> here",
    "nothing",
];

#[rustfmt::skip]
const SEARCHES: [&[&str]; 14] = [
    &["cart"], &["ARTTOT"], &["cart", "off"], &["t_total.p"], &["/cart_"], &["café", "ωM"], &["請求"], &["重"], &[">"],
    &["ef0123456789abcdef0123456789need"], &["error"], &["--regex", "scart|nothi"], &["--regex", r"\w+l\.py"],
    &["cart", "--in", "tool_output", "--limit", "1"],
];

#[derive(Clone, Debug)]
enum Event {
    Say(usize, &'static str),
    Print(usize, &'static str),
    Delegate(usize, &'static str),
    Fork(usize, usize),
    Rewrite(usize, &'static str),
    Delete(usize),
    /// Of one agent, so that the other's sessions are left out.
    Build(&'static str),
    Scribble(Index, u8),
    Truncate(Index),
    Remove(&'static str),
}

fn event() -> impl Strategy<Value = Event> {
    let (session, text) = (|| 0..3_usize, || select(&TEXTS[..]));
    prop_oneof![
        3 => (session(), text()).prop_map(|(session, text)| Event::Say(session, text)),
        3 => (session(), text()).prop_map(|(session, text)| Event::Print(session, text)),
        1 => (session(), text()).prop_map(|(session, text)| Event::Delegate(session, text)),
        1 => (session(), session()).prop_map(|(from, to)| Event::Fork(from, to)),
        1 => (session(), text()).prop_map(|(session, text)| Event::Rewrite(session, text)),
        1 => session().prop_map(Event::Delete),
        5 => select(&["claude", "pi", "claude,pi"][..]).prop_map(Event::Build),
        1 => (any::<Index>(), any::<u8>()).prop_map(|(place, byte)| Event::Scribble(place, byte)),
        1 => any::<Index>().prop_map(Event::Truncate),
        1 => select(&["db", "seal", "sqlite"][..]).prop_map(Event::Remove),
    ]
}

/// The file in the cache that ends so.
fn cached(world: &World, extension: &str) -> Option<PathBuf> {
    let mut files = world.path(".cache/agents").read_dir().ok()?.map(|entry| entry.unwrap().path());
    files.find(|path| path.extension().is_some_and(|end| end == extension))
}

fn happen(event: Event, chats: &mut [Chat; 3], world: &World) {
    let database = || cached(world, "db").map(|path| File::options().write(true).open(path).unwrap());
    let length = |file: &File| file.metadata().unwrap().len() as usize + 1;
    let mut change = |session: usize, change: &dyn Fn(&[Chat; 3]) -> Chat| {
        chats[session] = change(chats);
        chats[session].save(world);
    };
    match event {
        Event::Say(at, text) => change(at, &|chats| chats[at].clone().ask(text).answer("ok")),
        Event::Print(at, text) => change(at, &|chats| chats[at].clone().run("ls", text)),
        Event::Fork(from, to) => change(to, &|chats| chats[from].fork(&chats[to].id)),
        Event::Rewrite(at, text) => change(at, &|chats| Chat::new(&chats[at].id).ask(text)),
        Event::Delegate(at, text) => Chat::new(&format!("helper{at}")).ask(text).save_under(&chats[at].id, world),
        Event::Delete(at) => drop(fs::remove_file(world.path(chats[at].path()))),
        Event::Build(agents) => drop(world.rows(&["recall", "cart", "--agent", agents])),
        Event::Scribble(at, byte) => {
            database().iter().for_each(|it| it.write_all_at(&[byte; 3000], at.index(length(it)) as u64).unwrap())
        }
        Event::Truncate(at) => database().iter().for_each(|file| file.set_len(at.index(length(file)) as u64).unwrap()),
        Event::Remove(extension) => cached(world, extension).iter().for_each(|path| fs::remove_file(path).unwrap()),
    }
}

/// What a command gives to someone who has no text index.
fn without_index(world: &World, arguments: &[&str]) -> Vec<Value> {
    let cache = tempfile::tempdir().unwrap();
    fs::create_dir(cache.path().join("agents")).unwrap();
    std::os::unix::fs::symlink(world.path(".cache/agents/compiled"), cache.path().join("agents/compiled")).unwrap();
    Outcome::of(world.command(arguments).arg("--json").env("XDG_CACHE_HOME", cache.path())).rows()
}

#[test]
fn search_and_recall_answer_the_same_with_the_index_missing_stale_half_built_or_damaged() {
    proptest!(seeded(24), |(events in prop::collection::vec(event(), 6..20), searches in prop::collection::vec(select(&SEARCHES[..]), 5))| {
        let (world, mut chats) = (World::new(), ["a", "b", "c"].map(|id| Chat::new(id).ask("hello")));
        world.copy(crate::world::checkout().join("fixtures/home/.pi"), ".pi");
        events.into_iter().for_each(|event| happen(event, &mut chats, &world));
        let searches = Vec::from_iter(searches.iter().map(|words| [&["search"], *words].concat()));
        let expected = Vec::from_iter(searches.iter().map(|search| without_index(&world, search)));
        let answers = || Vec::from_iter(searches.iter().map(|search| world.rows(search)));
        prop_assert_eq!(&answers(), &expected);
        let recall = ["recall", "cart total cafe error"];
        prop_assert_eq!(world.rows(&recall), without_index(&world, &recall));
        prop_assert_eq!(&answers(), &expected);
    });
}

#[test]
fn the_index_rules_sessions_out_and_nothing_that_is_there() {
    let world = World::new();
    for (number, text) in TEXTS.iter().enumerate() {
        Chat::new(&format!("s{number}")).ask("go").run("ls", text).save(&world);
    }
    recalled(&world, "go");
    for words in SEARCHES {
        let search = [&["search"], words].concat();
        assert_eq!(world.rows(&search), without_index(&world, &search), "{words:?}");
        assert_ne!(world.rows(&search).len(), 0, "{words:?}");
    }
    assert!(world.run(&["search", "-v", "scart"]).stderr.contains("the text index nominates 1 of 8 sessions"));
}

#[test]
fn only_questions_about_text_make_the_index_and_a_search_does_not_wait_for_it() {
    let world = World::new();
    for number in 0..500 {
        Chat::new(&format!("s{number}")).ask(format!("word{number}.")).save(&world);
    }
    world.write(".config/agents/config.toml", "search.background = false");
    for command in [&["list"][..], &["usage"], &["ps"], &["search", "word7."]] {
        world.rows(command);
    }
    assert_eq!(cached(&world, "db"), None);

    world.write(".config/agents/config.toml", "");
    assert_eq!(world.rows(&["search", "word7."]).len(), 1);
    eventually(|| world.run(&["search", "-v", "word7."]).stderr.contains("nominates").then_some(()));
    let lock = File::open(cached(&world, "lock").unwrap()).unwrap();
    lock.lock().unwrap();
    Chat::new("late").ask("word7.").save(&world);
    assert_eq!(world.rows(&["search", "word7."]).len(), 2);
}

#[test]
fn a_turn_that_is_appended_to_a_long_session_is_found_by_reading_its_end() {
    let (mut world, log) = (World::new(), "a line of the log\n".repeat(1500));
    let turn = |chat: Chat, number: usize| chat.ask(format!("step {number}")).run("cat log", &log);
    let mut chat = (0..60).fold(Chat::new("long"), turn);
    chat.save(&world);
    assert_eq!(recalled(&world, "quokka").len(), 0);
    for word in ["quokka", "wombat"] {
        let known = chat.text().len();
        chat = chat.answer("done").ask(format!("a {word}")).edit("zoo.txt", "", word);
        world.append(chat.path(), &chat.text()[known..]);
        assert!(world.run(&["recall", "-v", word]).stderr.contains("claude::long: indexed from its end"));
        for command in [&["recall", word][..], &["search", word], &["blame", "/work/app/zoo.txt"]] {
            assert_eq!(world.rows(command), without_index(&world, command));
        }
    }
    // A result for an early call is out of a splice's sight: a search finds it at once, and recall once the session rests.
    let result = serde_json::json!([{"type": "tool_result", "tool_use_id": "toolu_long_1", "content": "numbat"}]);
    let known = chat.text().len();
    chat = chat.ask(result);
    world.append(chat.path(), &chat.text()[known..]);
    recalled(&world, "step");
    assert_eq!(world.rows(&["search", "numbat"]).len(), 1);
    world.set("AGENTS_NOW", (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(1)).to_string());
    assert_eq!(recalled(&world, "numbat"), ["long"]);
}

#[test]
fn recall_answers_where_the_cache_cannot_be_written() {
    let mut world = World::new();
    Chat::new("a").ask("a quokka").save(&world);
    world.set("XDG_CACHE_HOME", world.write("file", ""));
    let outcome = world.run(&["recall", "quokka", "--json"]);
    assert!(outcome.rows().len() == 1 && outcome.stderr.contains("every session is read again"), "{outcome:?}");
}
