//! Finding a session, and reading it.

use super::{Screen, stage};
use crate::resume::chat_in;

#[test]
fn type_a_word_see_the_preview_and_resume() {
    let stage = stage();
    let screen = Screen::dashboard(&stage);
    screen.shows(&["Fix the feed", "Write the docs", "Round the cart total", "~/blog", "it validates"]);
    let found = screen.press(&["zebra"]).shows(&[
        "In the conversation",
        "Round the cart",
        "hit 1/1",
        "log 39",
        "▌",
        "a Zebra crossed",
    ]);
    assert!(!found.contains("Fix the feed"), "{found}");
    screen
        .press(&["Enter"])
        .shows(&["claude in </home/dev/my shop> with root <unset>: <--resume> <old>", "restored after 7"]);
}

#[test]
fn the_best_answer_comes_first_and_exact_search_is_one_key_away() {
    let stage = stage();
    chat_in(&stage.world, "newest", "blog").ask("Look").run("cat log", "zebras validate").save(&stage.world);
    let screen = Screen::dashboard(&stage);
    screen.press(&["what was validated"]).shows(&["─ 2 ─", "Fix the feed", "it validates", "Look", "~/blog", "▌"]);
    screen.press(&["C-e"]).shows(&["exact", "No sessions match. Ctrl E"]);
    screen.press(&["C-u", "alidate"]).shows(&["─ 2 ─", "Look", "Fix the feed"]);
}

#[test]
fn a_changed_file_leads_to_its_blame() {
    let stage = stage();
    let chat = |id, day: u32| chat_in(&stage.world, id, "blog").at(&format!("2026-04-0{day}T10:00:00Z"));
    chat("first", 1).ask("Start").ask("Add dates").edit("feed.py", "a", "b").save(&stage.world);
    chat("second", 2).ask("Sort it").edit("index.py", "a", "b").edit("feed.py", "b", "c").save(&stage.world);
    let screen = Screen::dashboard(&stage);
    screen.shows(&["^F files"]);
    screen.press(&["C-f"]).shows(&["Files changed", "~/blog/index.py", "~/blog/feed.py"]);
    screen.press(&["feed", "Enter"]).shows(&[
        "feed.py",
        "Changed the file",
        "─ 2 ─",
        "Sort it",
        "Start",
        "└ Add dates",
    ]);
    screen.press(&["Escape"]).shows(&["History", "Fix the feed"]);
}

#[test]
fn a_session_is_handed_to_another_agent() {
    let stage = stage();
    let screen = Screen::dashboard(&stage);
    screen.shows(&["History", "Fix the feed"]);
    screen.press(&["C-t"]).shows(&["Hand this session to", "Claude Code", "Codex"]);
    screen.press(&["codex", "Enter"]).shows(&["Cannot hand it over: `codex` is not installed"]);
    screen.press(&["C-t", "claude", "Enter"]).shows(&["> Fix the feed", "> it validates", "restored after 7"]);
}

#[test]
fn the_transcript_scrolls_and_survives_a_resize() {
    let stage = stage();
    let screen = Screen::dashboard(&stage);
    screen.press(&["End"]).shows(&["the cart is rounded"]);
    screen.press(&["Tab", "Home"]).shows(&["#1 You", "log 10", "50 more lines"]);
    screen.press(&["C-o"]).shows(&["#1 You", "log 11"]);
    screen.press(&["Right", "Right"]).shows(&["▌#3 You"]);
    stage.tmux(&["resize-window", "-t", &screen.pane, "-x", "130", "-y", "20"]);
    screen.press(&["Tab"]).shows(&["History", "┬", "▌#3 You"]);
    stage.tmux(&["resize-window", "-t", &screen.pane, "-x", "30", "-y", "6"]);
    screen.until(|text| text.contains("Round the cart") && !text.contains("You"));
}

#[test]
fn filters_keep_one_project_or_agent() {
    let stage = stage();
    stage.world.copy(crate::world::checkout().join("fixtures/home/.pi"), ".pi");
    let screen = Screen::dashboard(&stage);
    let choices = screen.press(&["C-a"]).shows(&["All agents", "Claude Code"]);
    assert!(!choices.contains("codex"), "{choices}");
    screen.press(&["pi", "Enter"]).until(|text| text.contains("─ 6 ─") && !text.contains("claude  "));
    screen.press(&["Escape"]).shows(&["─ 9 ─"]);
    screen.press(&["C-p", "my shop", "Enter"]).shows(&["─ 2 ─", "Write the docs", "Round the cart total"]);
    screen.press(&["validates"]).shows(&["No sessions match."]);
    screen.press(&["C-p", "Home", "Enter"]).shows(&["In the conversation", "Fix the feed"]);
}

#[test]
fn more_hits_are_found_towards_the_end_of_the_list() {
    let stage = stage();
    for number in 0..70 {
        chat_in(&stage.world, &format!("many-{number}"), "blog").ask("Again").answer("a giraffe").save(&stage.world);
    }
    let screen = Screen::dashboard(&stage);
    screen.press(&["giraffe"]).shows(&["─ 40+ ─"]);
    screen.press(&["End"]).shows(&["─ 70 ─"]);
}

#[test]
fn it_updates_by_itself_and_keeps_the_selection() {
    let stage = stage();
    let (screen, world) = (Screen::dashboard(&stage), &stage.world);
    screen.shows(&["it validates"]);
    chat_in(world, "newest", "blog").ask("Add \x1b]2;owned\x07comments").save(world);
    let chat = chat_in(world, "new", "blog").at("2026-03-01T10:00:00Z").ask("Fix the feed").answer("it validates");
    let chat = chat.ask("one more thing");
    world.append(chat.path(), format!("{{torn\n{}\n", chat.records[2]));
    screen.shows(&["Add comments", "Fix the feed", "one more thing", "! 1 warning"]);
    assert_ne!(screen.fact("#{pane_title}"), "owned");
    screen.press(&["!"]).shows(&["Warnings", "new.jsonl"]);
    screen.press(&["x", "?"]).shows(&["Keys", "Resume the session"]);
}

#[test]
fn a_pasted_newline_resumes_nothing_and_an_obstacle_is_said_in_place() {
    let stage = stage();
    let screen = Screen::dashboard(&stage);
    std::fs::remove_dir(stage.world.path("blog")).unwrap();
    stage.tmux(&["set-buffer", "the\nfeed\n", ";", "paste-buffer", "-p", "-t", &screen.pane]);
    screen.shows(&["❯ the feed", "Fix the feed"]);
    screen.press(&["Enter"]).shows(&["Fix the feed", "Cannot resume: the session's folder, ~/blog, does not exist"]);
}

#[test]
fn no_color_leaves_the_selection_visible() {
    let stage = stage();
    let color = regex::Regex::new(r"\x1b\[(\d+;)*(3[0-8]|9[0-7])[;m]").unwrap();
    for (line, has_color) in [(r#""$0""#, true), (r#"NO_COLOR=1 "$0""#, false)] {
        let screen = Screen::run(&stage, line);
        screen.shows(&["it validates"]);
        let painted = stage.tmux(&["capture-pane", "-p", "-e", "-t", &screen.pane]);
        assert_eq!((color.is_match(&painted), painted.contains("7m")), (has_color, true), "{painted:?}");
    }
}

#[test]
fn quotes_keep_words_together_and_long_results_are_paged() {
    let stage = stage();
    let screen = Screen::dashboard(&stage);
    screen.press(&["C-e", "\"zebra crossed\""]).shows(&["In the conversation", "Round the cart"]);
    screen.press(&["C-u", "\"crossed zebra\""]).shows(&["No sessions match"]);
    (0..20).for_each(|number| crate::chat::Chat::new(&format!("many-{number}")).ask("an okapi").save(&stage.world));
    Screen::run(&stage, r#"PAGER='wc -l' "$0" search okapi"#).shows(&["59", "restored after 0"]);
}
