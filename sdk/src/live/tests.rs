use serde_json::{Value, json};

use super::*;
use crate::testing::Scene;

fn process(pid: u32, started_at: i64, arguments: &str) -> Value {
    json!({"pid": pid, "started_at": started_at, "cwd": "/shop", "arguments": arguments.split(' ').collect::<Vec<_>>()})
}

fn observe(processes: &[Value]) -> Observation {
    Scene::new(json!({"now": 100_000, "processes": processes})).observation
}

fn session(id: &str, started_at: i64, updated_at: i64) -> KnownSession {
    let (started_at, updated_at) = (Some(started_at), Some(updated_at));
    KnownSession {
        session_id: id.into(),
        cwd: "/shop".into(),
        title: None,
        started_at,
        updated_at,
        sources: Vec::new(),
    }
}

/// The session of each process, with a question mark for a guess.
fn paired(observation: &Observation, sessions: &[KnownSession]) -> Vec<String> {
    let reports = observation.pair(&observation.agents(&[]), sessions, |_, _| false).into_iter();
    let rows = reports.map(|report| report.status(Evidence::Title, Status::ready()).finish());
    rows.map(|row| row.session_id.unwrap_or_default() + if row.guess { "?" } else { "" }).collect()
}

fn on_screen(screen: &str) -> LiveSession {
    let pane = json!({"id": "%1", "command": "x", "title": "", "screen": screen});
    from_index(&Scene::new(json!({"processes": [{"pid": 1, "pane": "%1"}], "panes": [pane]})).observation).remove(0)
}

/// At 20 seconds, with an input box below `screen`.
fn after_step(screen: &str, time: i64, step: Step) -> LiveSession {
    let pane = json!({"id": "%1", "command": "x", "title": "", "screen": format!("{screen}{INPUT_BOX}")});
    let scene = Scene::new(json!({"now": 20_000, "processes": [{"pid": 1, "pane": "%1"}], "panes": [pane]}));
    let report = Report::new(&scene.observation, &scene.observation.processes[0]);
    report.transcript([(Some(time), step)]).screen(&[]).finish()
}

const INPUT_BOX: &str = "\n────────\n❯\n────────\n  -- INSERT -- ? for shortcuts\n";

#[test]
fn only_windows_folders_pair_in_another_spelling() {
    for (own, recorded, id) in [("C:/a/b/", r"c:\A\b", "a"), ("C:/a/b", r"C:\a", ""), ("/a/b", "/A/b", "")] {
        let observation = observe(&[json!({"pid": 1, "cwd": own})]);
        assert_eq!(paired(&observation, &[KnownSession { cwd: recorded.into(), ..session("a", 1, 2) }]), [id]);
    }
}

#[test]
fn launchers_and_helpers_are_no_agents() {
    let mut child = process(2, 1, "/usr/bin/node --max-old-space-size=9 /bin/x -m fast");
    child["parent_pid"] = 1.into();
    let mut nested = process(3, 2, "x -p hello");
    nested["parent_pid"] = 2.into();
    let mut fork = process(7, 60_000, "x -p hello");
    fork["parent_pid"] = 3.into();
    let observation = observe(&[
        fork,
        process(1, 0, "node /bin/x -m fast"),
        child,
        nested,
        process(4, 3, "python3.12 /bin/x --version"),
        process(5, 4, "x -c a=b serve"),
        process(6, 5, "x run serve the cart"),
        process(8, 6, "x --cd serve"),
        process(9, 7, "x --cd shop serve"),
        process(10, 8, "x -- serve"),
    ]);
    assert_eq!(observation.agents(&["serve"]).iter().map(|agent| agent.pid).collect::<Vec<_>>(), [2, 3, 6, 8, 10]);
}

#[test]
fn two_agents_in_one_folder_get_two_sessions() {
    let observation = observe(&[process(1, 1000, "x"), process(2, 5000, "x")]);
    let sessions = [session("old", 0, 500), session("a", 2000, 90_000), session("b", 6000, 7000)];
    assert_eq!(paired(&observation, &sessions), ["a?", "b?"]);
    assert_eq!(paired(&observation, &sessions[..2]), ["a?", ""]);
}

#[test]
fn a_session_from_before_the_process_is_its_own_only_if_resumed() {
    let sessions = [session("12345678-a", 0, 500)];
    assert_eq!(paired(&observe(&[process(1, 1000, "x")]), &sessions), [""]);
    assert_eq!(paired(&observe(&[process(1, 1000, "x --resume=12345678")]), &sessions), ["12345678-a"]);
    assert_eq!(paired(&observe(&[process(1, 1000, "x -s 12345678-a --fork")]), &sessions), [""]);
    assert_eq!(paired(&observe(&[process(1, 400, "x --continue")]), &sessions), ["12345678-a"]);
}

#[test]
fn of_sessions_with_one_title_a_process_has_the_one_that_it_resumed_until_it_writes_to_another() {
    let observation = observe(&[process(1, 1000, "x --resume session-a")]);
    let shown = |updated_at| {
        let sessions = [session("session-a", 1, 2), session("session-b", 3, updated_at)];
        observation.pair(&observation.agents(&[]), &sessions, |_, _| true).remove(0).finish().session_id.unwrap()
    };
    assert_eq!([shown(4), shown(2000)], ["session-a", "session-b"]);
}

#[test]
fn clearing_moves_on_but_a_visitor_does_not() {
    let observation = observe(&[process(1, 1000, "x")]);
    assert_eq!(paired(&observation, &[session("a", 2000, 9000), session("b", 9500, 9500)]), ["b?"]);
    assert_eq!(paired(&observation, &[session("a", 2000, 20_000), session("b", 9500, 30_000)]), ["a?"]);
}

#[test]
fn a_session_that_a_hook_ended_is_nobodys() {
    let mut observation = observe(&[process(1, 1000, "x")]);
    let payload = json!({"session_id": "b", "hook_event_name": "SessionEnd"}).to_string();
    observation.hooks = vec![Hook { received_at: 9600, payload }, Hook { received_at: 9700, payload: "{\"b".into() }];
    assert_eq!(paired(&observation, &[session("a", 2000, 9000), session("b", 9500, 9500)]), ["a"]);
}

#[test]
fn a_turn_left_open_by_an_earlier_process_is_over() {
    let observation = observe(&[process(1, 1000, "x")]);
    let state = |time| {
        let report = Report::new(&observation, &observation.processes[0]);
        report.transcript([(Some(time), Step::Prompt("Go".into()))]).finish().state
    };
    assert_eq!((state(999), state(1001)), (State::Ready, State::Working));
}

#[test]
fn an_error_is_kept_when_the_end_of_its_turn_is_recorded_again() {
    let observation = observe(&[process(1, 0, "x")]);
    let steps = [(None, Step::End(None)), (Some(5), Step::End(Some("Overloaded".into())))];
    let row = Report::new(&observation, &observation.processes[0]).transcript(steps).finish();
    assert_eq!((row.since, row.error.as_deref()), (Some(5), Some("Overloaded")));
}

#[test]
fn the_outcome_is_that_of_the_last_turn_in_this_process() {
    let observation = observe(&[process(1, 1000, "x")]);
    let outcome = |steps: &[(i64, Step)]| {
        let steps = steps.iter().rev().map(|(time, step)| (Some(*time), step.clone()));
        let row = Report::new(&observation, &observation.processes[0]).transcript(steps).finish();
        (row.outcome(), row.error)
    };
    let (done, failed) = ((2000, Step::End(None)), (2000, Step::End(Some("Overloaded".into()))));
    let (stopped, rest) = ((2000, Step::interrupted()), (3000, Step::at_rest()));
    assert_eq!(outcome(&[stopped, done.clone()]), (Some(Outcome::Interrupted), None));
    assert_eq!(outcome(&[failed.clone(), rest.clone()]), (Some(Outcome::Failed), Some("Overloaded".into())));
    assert_eq!(outcome(&[failed, (2000, Step::Progress), done]), (Some(Outcome::Done), None));
    assert_eq!(outcome(&[(2000, Step::Progress), rest.clone()]), (None, None));
    assert_eq!(outcome(&[(500, Step::End(None)), rest]), (None, None));
}

#[test]
fn a_new_terminal_of_an_old_worker_takes_over_its_open_turn_and_not_its_last_outcome() {
    let observation = observe(&[process(1, 5000, "x"), process(2, 1000, "daemon")]);
    let seen = |time, step| {
        let report = Report::new(&observation, &observation.processes[0]).served_by(observation.processes.last());
        let row = report.transcript([(Some(time), step)]).finish();
        (row.state, row.outcome())
    };
    assert_eq!(seen(2000, Step::Progress), (State::Working, None));
    assert_eq!(seen(2000, Step::End(None)), (State::Ready, None));
    assert_eq!(seen(6000, Step::End(None)), (State::Ready, Some(Outcome::Done)));
}

#[test]
fn a_state_file_that_is_ahead_of_its_transcript_is_unsettled_and_then_interrupted() {
    let observation = observe(&[process(1, 0, "x")]);
    let ready_since = |time| {
        let report = Report::new(&observation, &observation.processes[0]).transcript([(Some(5000), Step::Progress)]);
        let row = report.status(Evidence::StateFile, Status::ready().since(time)).finish();
        (row.is_unsettled(), row.outcome())
    };
    assert_eq!(ready_since(99_900), (true, None));
    assert_eq!(ready_since(98_000), (false, Some(Outcome::Interrupted)));
    assert_eq!(ready_since(4000), (false, None));
}

#[test]
fn a_screen_neither_ends_a_turn_that_has_just_begun_nor_begins_one_while_loading() {
    let state = |screen, time, step| after_step(screen, time, step).state;
    assert_eq!(state("❯ Go", 19_000, Step::Progress), State::Working);
    assert_eq!(state("❯ Go", 1000, Step::Progress), State::Ready);
    assert_eq!(state("⠋ Loading...", 1000, Step::at_rest()), State::Ready);
    assert_eq!(state("⠋ Compacting...", 1000, Step::End(None)), State::Working);
    let booting = format!("• Booting MCP server: stock (2s • esc to interrupt){INPUT_BOX}");
    assert_eq!(on_screen(&booting).state, State::Ready);
}

#[test]
fn a_screen_alone_shows_a_failure_or_an_interruption_of_a_turn() {
    let outcome = |screen| on_screen(&format!("{screen}{INPUT_BOX}")).outcome();
    assert_eq!(outcome("❯ Go\n∷ API Error: 400"), Some(Outcome::Failed));
    assert_eq!(outcome("› Go\n✗ You canceled it\n■ Conversation interrupted"), Some(Outcome::Interrupted));
    assert_eq!([outcome("❯ Go\n● Gone."), outcome("Error: a plugin did not load")], [None, None]);
}

#[test]
fn the_screen_tells_how_a_turn_ended_that_has_no_record_of_its_end() {
    let outcome = |screen, step| after_step(screen, 1000, step).outcome();
    assert_eq!(outcome("● Go\nError: 400", Step::Progress), Some(Outcome::Failed));
    assert_eq!(outcome("> Go\nRan into this error: 400\nPlease retry.", Step::Progress), Some(Outcome::Failed));
    assert_eq!(outcome("Error: 400\n● Go\nInterrupted by user", Step::Progress), Some(Outcome::Interrupted));
    assert_eq!(outcome("Error: 400\n● Go", Step::Progress), None);
    assert_eq!(outcome("● It prints\nError: 400", Step::End(None)), Some(Outcome::Done));
}

#[test]
fn a_question_is_neither_a_row_of_tabs_nor_a_legend() {
    let choices = "❯ 1. [ ] VAT\n  2. [ ] Sales\n↑/↓ to navigate · space to toggle";
    for above in ["────\nAsk · Tax", "────\nAsk  Currency ✔   Tax   Submit", "⇆ select  enter confirm"]
    {
        let row = on_screen(&format!("{above}\nPick the taxes.\n{choices}"));
        assert_eq!(row.question.as_deref(), Some("Pick the taxes."), "{above}");
        assert_eq!(row.choices, ["VAT", "Sales"]);
    }
}

#[test]
fn a_list_is_no_menu() {
    let reply = format!("● Which would you like?\n● 1. Euro\n  2. Dollar{INPUT_BOX}");
    let typed = "● What next?\n────────\n❯ 1. Fix it\n  2. Test it\n────────\n  ? for shortcuts";
    for screen in [reply.as_str(), typed] {
        let row = on_screen(screen);
        assert_eq!((row.state, row.question), (State::Ready, None), "{screen}");
    }
}

#[test]
fn a_menu_in_a_box_has_its_wrapped_question_and_its_choices() {
    let row =
        on_screen("╭──────╮\n│ rm x │\n│ Do you want to run │\n│ this command? │\n│ ❯ 1. Yes │\n│   2. No │\n╰──────╯");
    assert_eq!((row.state, row.question.as_deref()), (State::Waiting, Some("Do you want to run this command?")));
    assert_eq!(row.choices, ["Yes", "No"]);
}

#[test]
fn only_the_last_turn_gives_an_error_or_an_activity() {
    let failed = on_screen(&format!("❯ Go\n  ⎿  API Error: 529 it is\n     overloaded{INPUT_BOX}"));
    assert_eq!(failed.error.as_deref(), Some("API Error: 529 it is overloaded"));
    let mended =
        on_screen(&format!("  ⎿  error: no file\n✶ Musing…\n● Press esc to interrupt.\n✻ Baked for 2s{INPUT_BOX}"));
    assert_eq!((mended.state, mended.error, mended.activity), (State::Ready, None, None));
    let busy = on_screen(&format!("❯ Go\n\n· Musing… (3s){INPUT_BOX}"));
    assert_eq!((busy.state, busy.activity.as_deref()), (State::Working, Some("Musing")));
    assert_eq!((busy.input_mode.as_deref(), busy.screen.as_deref()), (Some("insert"), Some("❯ Go\n\n· Musing… (3s)")));
}

#[test]
fn any_part_of_a_screen_can_be_read() {
    let lines = ["", "╹▀", "┃", "╰─╯", "╭─╮", "────", "❯", "❯ 1. a", "2. b?", "0. c", "enter select", "é…", "✕"];
    for (a, b, c) in lines.iter().flat_map(|a| lines.iter().flat_map(move |b| lines.map(|c| (a, b, c)))) {
        let text = format!("{a}\n{b}\n{c}");
        let screen = Screen::new(&text);
        let _ = (screen.status(&[]), screen.error(), screen.activity(), screen.input_mode());
        assert!(text.contains(&screen.without_status_bar()));
    }
}

#[test]
fn records_are_read_backwards_past_long_and_torn_lines() {
    let long = "x".repeat(100_000);
    let text = format!("\u{feff}{{\"n\":1}}\r\n{{\"n\":2,\"text\":\"{long}\"}}\n\ntorn\n{{\"n\":3}}\n{{\"n\":");
    let scene = Scene::new(json!({"files": {"~/log": text}}));
    let numbers: Vec<_> = records_back(&scene.path("~/log")).map(|record: Value| record["n"].clone()).collect();
    assert_eq!(numbers, [3, 2, 1]);
    assert_eq!(records(&scene.path("~/log")).next(), Some(json!({"n": 1})));
    assert_eq!(lines_back(&scene.path("~/missing")).count(), 0);
}
