use std::fs;

use agents_sdk::testing::{self, Sample, Scan, Session, outline};
use agents_sdk::time;
use serde_json::{Value, json};

use super::Aider;

const WORK: &str = "../../fixtures/home/work";
const HISTORY: &str = ".aider.chat.history.md";
const START: &str = "\n# aider chat started at 2026-12-25 10:00:00\n\n> /bin/aider␣\n> Aider v0.86.2␣\n";

fn scan(history: &str) -> Scan {
    testing::check::<Aider>(&Sample::new(&[(HISTORY, history)]).sources)
}

/// One run, in which `␣` stands for the two spaces that end Aider's own lines.
fn run(history: &str) -> (Session, Vec<String>) {
    let inputs = "\n# 2026-12-25 10:00:05.1\n+Hello\n";
    let sample = Sample::new(&[(HISTORY, &history.replace('␣', "  ")), (".aider.input.history", inputs)]);
    let sources = &sample.sources[..1];
    let session = testing::check::<Aider>(sources).sessions.remove(0);
    let lines = outline(&testing::transcript::<Aider>(&session.session_id, sources));
    (session, lines)
}

#[test]
fn the_captures_are_exact() {
    let scan = testing::check::<Aider>(&testing::sources(WORK, &[HISTORY]));
    let expected: Vec<Value> =
        serde_json::from_slice(&fs::read("../../fixtures/expected/aider.json").unwrap()).unwrap();
    assert_eq!((scan.sessions.len(), &scan.warnings), (expected.len(), &vec![]));
    for want in expected {
        let got = scan.sessions.iter().find(|got| want["first_prompt"] == json!(got.first_prompt)).unwrap();
        assert!(got.cwd.as_ref().unwrap().ends_with(&want["cwd"].as_str().unwrap()["/home/dev".len()..]));
        assert_eq!((json!(got.prompts), got.tool_calls), (want["prompts"].clone(), 0), "{want}");
        if !want["usage"]["input"].is_null() {
            assert_eq!(
                json!([got.usage.input, got.usage.output]),
                json!([want["usage"]["input"], want["usage"]["output"]])
            );
        }
    }
    let rounded = scan.sessions.iter().find(|session| session.usage.cache_write > 0).unwrap();
    assert_eq!((rounded.usage.input, rounded.usage.cache_read, rounded.usage.cache_write), (1072, 3500, 414));
    let several = scan.sessions.iter().find(|session| session.usage.input == 1915).unwrap();
    assert_eq!(several.updated_at, time::parse("2026-12-25T11:01:53.694Z"));
}

#[test]
fn a_history_that_an_editor_saved_gives_the_same_counts() {
    let counts = |history: &str| {
        let scan = scan(history);
        let mut sessions = scan.sessions;
        sessions.sort_by_key(|session| session.started_at);
        (sessions.into_iter().map(|s| (s.first_prompt, s.prompts, s.usage)).collect::<Vec<_>>(), scan.warnings)
    };
    let clean = fs::read_to_string(format!("{WORK}/shop/{HISTORY}")).unwrap();
    let trimmed = clean.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    for saved in [trimmed, format!("\u{feff}{}", clean.replace('\n', "\r\n")), clean.trim_end_matches('\n').into()] {
        assert_eq!(counts(&saved), counts(&clean));
    }
}

#[test]
fn the_command_line_is_never_shown() {
    let command = "> /bin/aider --api-key x=SECRET -m a\n\nSECRET\n#### SECRET␣";
    for history in [START.replace("> /bin/aider␣", command), format!("{START}{command}\n")] {
        let (_, lines) = run(&format!("{history}\n#### Hello␣\n"));
        assert_eq!(lines, ["Notice: Aider v0.86.2", "User: Hello"]);
    }
}

#[test]
fn a_reply_may_look_like_aiders_own_lines() {
    let reply = "One␣\n> Quote␣\n\n#### Heading␣\nTwo";
    let (_, lines) = run(&format!("{START}\n#### a␣\n#### ␣\n#### b␣\n\n{reply}\n\n\n#### Next␣\n"));
    assert_eq!(lines[1..], ["User: a\n\nb", &format!("Agent: {}", reply.replace('␣', "  ")), "User: Next"]);
}

#[test]
fn what_aider_types_by_itself_is_no_prompt() {
    let (session, lines) = run(&format!(
        "{START}> Main model: big with architect edit format␣\n> Editor model: small with diff edit format␣\n\n\
         #### Go␣\n\n<thinking-content-7b>\nHm\n</thinking-content-7b>\n\nThe plan\n\n> Tokens: 1,200 sent, 3 received.␣\n\n\
         #### The plan␣\n\n#### Add file to the chat? (Y)es/(N)o/(A)ll [Yes]: all␣\n\n#### <blank>␣\n\n#### !ls␣\n"
    ));
    assert_eq!((session.prompts, session.usage.input), (1, 1200));
    assert_eq!(lines[1..5], ["User: Go", "Agent: (Hm)", "Agent: The plan", "Injected: The plan"]);
}

#[test]
fn ids_differ_within_a_second_and_last_as_the_file_grows() {
    let sample = Sample::new(&[(HISTORY, START)]);
    let first = testing::scan::<Aider>(&sample.sources[0]).sessions.remove(0).session_id;
    fs::write(&sample.sources[0].path, START.repeat(2)).unwrap();
    let sessions = testing::scan::<Aider>(&sample.sources[0]).sessions;
    assert_eq!((sessions.len(), sessions.iter().filter(|session| session.session_id == first).count()), (2, 1));
}

#[test]
fn damage_is_reported_and_costs_only_itself() {
    let scan = scan(&format!("ted at 2026\n\n#### Before␣\n{START}\0\0\0\n#### After␣\n").replace('␣', "  "));
    assert_eq!((scan.sessions.iter().map(|session| session.prompts).sum::<usize>(), scan.warnings.len()), (2, 2));
}

#[test]
fn a_prompt_over_the_line_limit_still_counts() {
    let history = format!("{START}\n#### {}␣\n\nA reply\n", "x".repeat(32 << 20)).replace('␣', "  ");
    let sample = Sample::new(&[(HISTORY, &history)]);
    let scan = testing::scan::<Aider>(&sample.sources[0]);
    assert_eq!((scan.sessions[0].prompts, scan.warnings.len()), (1, 1));
}

#[test]
fn a_run_that_a_formatter_rewrote_is_judged_apart_from_the_next() {
    let formatted = "# aider chat started at 2026-12-24 10:00:00\n\n> Aider v0.86.2␣\n> Model: m with diff edit format\n\n\
                     #### one\n\n#### line two\n\nA reply\n\n#### two\n\nAnother\n\n\
                     > Tokens: 9 sent, 3 received.\n> Cost: $0.01 message, $0.01 session.\n\n#### /exit\n";
    let intact = format!("{START}\n#### three␣\n\nA reply\n\n#### Its heading\n");
    let mut sessions = scan(&[formatted, &intact].concat().replace('␣', "  ")).sessions;
    sessions.sort_by_key(|session| session.started_at);
    let found: Vec<_> = sessions.iter().map(|it| (it.title.as_deref().unwrap(), it.prompts, it.usage.output)).collect();
    assert_eq!(found, [("one\nline two", 2, 3), ("three", 1, 0)]);
}
