//! Recall finds a session without its exact words, and puts the best first.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::chat::Chat;
use crate::world::{World, checkout};

#[track_caller]
pub fn recalled(world: &World, question: &str) -> Vec<String> {
    let rows = world.rows(&["recall", "--strict", question]);
    rows.iter().map(|row| row["session_id"].as_str().unwrap().to_owned()).collect()
}

#[derive(Deserialize)]
struct Labelled {
    id: String,
    project: String,
    turns: Vec<Value>,
    questions: Vec<String>,
}

#[test]
fn the_labelled_questions_find_their_sessions() {
    let (world, lines) = (World::new(), std::fs::read_to_string(checkout().join("fixtures/recall.jsonl")).unwrap());
    let set = Vec::from_iter(lines.lines().map(|line| serde_json::from_str::<Labelled>(line).unwrap()));
    for Labelled { id, project, turns, .. } in &set {
        let (mut chat, mut is_prompt) = (Chat::new(id).within(&format!("/work/{project}")), false);
        for turn in turns {
            is_prompt ^= turn.is_string();
            chat = match turn.as_str() {
                Some(text) if is_prompt => chat.ask(text),
                Some(text) => chat.answer(text),
                None => chat.run(turn[0].as_str().unwrap(), turn[1].as_str().unwrap()),
            };
        }
        chat.save(&world);
    }
    let questions = set.iter().flat_map(|it| it.questions.iter().map(|question| (question, &it.id)));
    let places =
        questions.map(|(question, id)| (question, recalled(&world, question).iter().position(|found| found == id)));
    let places = Vec::from_iter(places);
    let missed = |depth| Vec::from_iter(places.iter().filter(|(_, place)| place.is_none_or(|place| place >= depth)));
    println!("of {}, not first: {:?}", places.len(), missed(1));
    assert!(missed(1).len() * 20 <= places.len() && missed(5).is_empty());
}

#[test]
fn a_session_that_discussed_a_word_ranks_over_one_whose_tool_printed_it() {
    let world = World::new();
    let talk = (0..40).fold(Chat::new("discussed").at("2026-01-01T10:00:00Z"), |chat, _| chat.talk());
    talk.ask("Why does it hang?").answer("It was a deadlock.").save(&world);
    let log = "a deadlock line\n".repeat(500);
    (0..5).fold(Chat::new("printed").ask("Show the log"), |chat, _| chat.run("cat log", &log)).save(&world);
    let rows = world.rows(&["recall", "deadlocks"]);
    let said = json!([{"id": "claude::discussed", "turn": 162, "kind": "reply", "excerpt": "It was a deadlock.", "ranges": [[9, 17]]}]);
    assert_eq!((&rows[0]["matches"], &rows[1]["matches"][0]["kind"]), (&said, &json!("tool_output")));
    assert!(rows[0]["score"].as_f64() > rows[1]["score"].as_f64());
}

#[test]
fn no_question_is_a_syntax_error() {
    let world = World::new();
    Chat::new("a").ask("NEAR the cart").save(&world);
    #[rustfmt::skip]
    let questions = [
        "\"cart", "cart AND", "OR cart NOT", "NEAR(cart", "cart*", "words:cart", "^cart", "-cart total", "--force cart",
        "{cart} [", "cart#3", "'; DROP TABLE cart; --", "cart\u{1b}[31m", "cart 😀 猫", "->cart",
    ];
    for question in questions {
        assert_eq!(recalled(&world, question), ["a"], "{question}");
    }
    assert_eq!((recalled(&world, "the").len(), recalled(&world, "?!").len(), recalled(&world, "->").len()), (1, 0, 0));
    let long = "cart ".repeat(4000);
    assert_eq!([" ", &long].map(|question| world.run(&["recall", question]).status), [2, 2]);
}

#[test]
fn words_that_stand_together_and_the_days_that_are_named_decide_between_equals() {
    let mut world = World::new();
    world.set("AGENTS_NOW", "2026-12-25T12:00:00Z");
    Chat::new("together").at("2026-10-05T10:00:00Z").ask("connection reset after idle peer shutdown").save(&world);
    Chat::new("apart").at("2026-11-20T10:00:00Z").ask("connection idle peer shutdown after reset").save(&world);
    assert_eq!(recalled(&world, "connection reset"), ["together", "apart"]);
    assert_eq!(recalled(&world, "peer"), ["apart", "together"]);
    assert_eq!(recalled(&world, "the peer, in October"), ["together", "apart"]);
}

#[test]
fn history_that_forks_inherited_is_found_once() {
    let world = World::new();
    let parent = Chat::new("parent").ask("Why the quokka?").answer("It hops.");
    parent.save(&world);
    for id in ["first", "second"] {
        parent.fork(id).ask(format!("Now the {id} wombat")).answer(id).save(&world);
    }
    assert_eq!((recalled(&world, "quokka"), recalled(&world, "wombats").len()), (vec!["parent".to_owned()], 2));
    assert_eq!(world.rows(&["search", "quokka"]).len(), 3);
    std::fs::remove_file(world.path(parent.path())).unwrap();
    assert_eq!(recalled(&world, "quokka").len(), 1);
}

#[test]
fn a_sub_agent_counts_for_its_parent_and_filters_apply() {
    let world = World::new();
    Chat::short("parent").save(&world);
    Chat::new("helper").ask("a task").answer("a quokka").save_under("parent", &world);
    for number in 0..12 {
        Chat::new(&format!("other-{number}")).within("/work/zoo").ask("the quokka").save(&world);
    }
    assert_eq!((recalled(&world, "quokka").len(), world.rows(&["recall", "quokka", "--limit", "50"]).len()), (10, 13));
    let rows = world.rows(&["recall", "quokka", "--project", "/work/app"]);
    assert_eq!((rows.len(), &rows[0]["id"]), (1, &json!("claude::parent")));
    assert!(world.stdout(&["recall", "quokka", "--project", "/work/app"]).contains("sub-agent"));
}

#[test]
fn every_agents_sessions_are_found_by_their_first_prompts() {
    let world = World::with_fixtures();
    let sessions = world.rows(&["list"]);
    for agent in sessions.chunk_by(|a, b| a["agent"] == b["agent"]) {
        let Some(session) = agent.iter().find(|it| it["relation"].is_null() && it["first_prompt"].is_string()) else {
            continue;
        };
        let [prompt, agent] = ["first_prompt", "agent"].map(|key| session[key].as_str().unwrap());
        let rows = world.rows(&["recall", "--agent", agent, prompt]);
        assert!(rows.iter().any(|row| row["id"] == session["id"]), "{}", session["id"]);
    }
}
