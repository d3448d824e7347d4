//! `agents show --follow`

use std::fs;
use std::io::Write;

use crate::chat::Chat;
use crate::wait::Feed;
use crate::world::World;

/// A session whose last record is the result of a tool call, saved without that record.
fn running_a_tool(world: &World) -> Chat {
    let chat = Chat::new("abc").ask("build it").run("make all", "it is built");
    Chat { records: chat.records[..2].to_vec(), ..chat.clone() }.save(world);
    chat
}

/// Appends the records from `first` on.
fn append(world: &World, chat: &Chat, first: usize) {
    world.append(chat.path(), Chat { records: chat.records[first..].to_vec(), ..chat.clone() }.text());
}

/// The lines up to the first that holds `last`, without the blank ones.
fn through(feed: &Feed, last: &str) -> Vec<String> {
    let mut lines = vec![feed.line()];
    while !lines[lines.len() - 1].contains(last) {
        lines.push(feed.line());
    }
    lines.into_iter().filter(|line| !line.is_empty()).collect()
}

#[test]
fn text_tells_a_result_when_it_comes_and_a_rewrite_from_where_it_differs() {
    let world = World::new();
    let chat = running_a_tool(&world).ask("thanks");
    let shown = world.stdout(&["show", "abc"]);
    let feed = Feed::of(world.command(&["show", "abc", "--follow"]));
    assert_eq!(through(&feed, "$ make all"), Vec::from_iter(shown.lines().filter(|line| !line.is_empty())));
    append(&world, &chat, 2);
    assert_eq!(
        through(&feed, "thanks"),
        ["  ✓ Bash", "    $ make all", "    │ it is built", "#3 You · 10:00", "  thanks"]
    );

    // The file is missing for a while, as under an editor that saves by renaming.
    fs::remove_file(world.path(chat.path())).unwrap();
    let newer = world.write("newer", Chat::new("abc").ask("build it").answer("rather not").text());
    fs::rename(newer, world.path(chat.path())).unwrap();
    let notice = "The session was rewritten: turn 2 and those after it no longer hold.";
    assert_eq!(through(&feed, "rather not"), [notice, "#2 Claude Code · 10:00 · 1.1k tokens", "  rather not"]);
}

#[test]
fn markdown_goes_on_in_the_same_turn() {
    let world = World::new();
    let chat = running_a_tool(&world).ask("thanks");
    let feed = Feed::of(world.command(&["show", "abc", "--follow", "--format", "markdown"]));
    assert!(through(&feed, "```sh").contains(&"**Bash** make all (pending)".to_owned()));
    through(&feed, "```");
    append(&world, &chat, 2);
    let rest = ["**Bash** make all", "```sh", "make all", "```", "```", "it is built", "```", "## 3. You", "thanks"];
    assert_eq!(through(&feed, "thanks"), rest);
}

#[test]
fn json_lines_add_up_to_the_transcript() {
    let world = World::new();
    let chat = running_a_tool(&world).answer("done");
    let (feed, mut turns) = (Feed::of(world.command(&["show", "abc", "--follow", "--json"])), Vec::new());
    let mut read = |lines: usize| {
        for turn in (0..lines).map(|_| feed.next()) {
            turns.truncate(turn["number"].as_u64().unwrap() as usize - 1);
            turns.push(turn);
        }
        assert_eq!(&turns, world.json(&["show", "abc"])["turns"].as_array().unwrap());
    };
    read(2);
    append(&world, &chat, 2);
    read(2);
    fs::rename(world.write("shorter", Chat::new("abc").ask("build it").text()), world.path(chat.path())).unwrap();
    read(1);
}

#[test]
fn a_write_that_causes_no_event_is_still_followed() {
    let world = World::new();
    let chat = running_a_tool(&world).ask("thanks");
    let mut file = world.open_unwatched(chat.path());
    let feed = Feed::of(world.command(&["show", "abc", "--follow"]));
    through(&feed, "$ make all");
    for (record, text) in chat.records[2..].iter().zip(["it is built", "thanks"]) {
        writeln!(file, "{record}").unwrap();
        assert!(through(&feed, text).last().unwrap().ends_with(text));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_agent_can_be_followed_before_it_has_saved_anything() {
    let stage = crate::stage::Stage::new(World::new());
    let claude = stage.start("claude", "work/shop");
    claude.replay("claude/fresh");
    let running = stage.world.rows(&["ps"]).remove(0);
    let feed = Feed::of(stage.world.command(&["show", running["live"]["instance_id"].as_str().unwrap(), "--follow"]));
    through(&feed, "0 prompts");
    Chat::new(running["session_id"].as_str().unwrap()).ask("at last").save(&stage.world);
    assert!(through(&feed, "at last").contains(&"#1 You · 10:00".to_owned()));
}
