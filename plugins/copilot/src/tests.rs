use agents_sdk::Tokens;
use agents_sdk::testing::{self, Sample};

use super::Copilot;

const ROOT: &str = "../../fixtures/home/.copilot";

fn outline(id: &str) -> Vec<String> {
    let source = testing::source(ROOT, &format!("session-state/{id}/events.jsonl"));
    let mut lines = testing::outline(&testing::transcript::<Copilot>(id, &[source]));
    lines.retain(|line| !line.starts_with("Injected"));
    lines
}

#[test]
fn captured_sessions_are_exact() {
    let scan = testing::check::<Copilot>(&testing::sources(ROOT, &[".jsonl", ".yaml"]));
    testing::assert_expected(&scan, "../../fixtures/expected/copilot.json");
}

#[test]
fn a_subagent_is_shown_in_its_parent() {
    let expected = [
        "User: Have a sub-agent count the files",
        "Agent: task(Sub-task) Done: Two files.",
        "Task: Count the files in this folder",
        "Agent: bash(ls | wc -l) Done: 2\n<shellId: 0 completed with exit code 0>",
        "Agent: Two files.",
        "Agent: The sub-agent counted two files.",
    ];
    assert_eq!(outline("7c2818f7-9615-4ca2-b6a8-1cde7224a03c"), expected);
}

#[test]
fn a_refused_call_is_cancelled_and_a_command_that_exits_with_one_has_failed() {
    assert_eq!(outline("df72a2d2-f8b9-4600-acb6-806ab09acd16")[1], "Agent: bash(rm -f old.txt) Cancelled");
    assert!(outline("61de4a6e-50f2-4e3d-ba8e-754382f0c1c2")[2].starts_with("Agent: bash(cat build.log) Failed"));
}

#[test]
fn torn_lines_cost_neither_the_folder_nor_a_call_that_started() {
    let events = r#"{"type":"session.start","data":{"sess
{"type":"user.message","data":{"content":"go"}}
{"type":"assistant.message","data":{"toolReq
{"type":"tool.execution_start","data":{"toolCallId":"t","toolName":"bash"}}
"#;
    let workspace = "cwd: '/w/a: b'\nname: |-\n  Named\nuser_named: true\n";
    let sample =
        Sample::new(&[("session-state/s/events.jsonl", events), ("session-state/s/workspace.yaml", workspace)]);
    let scan = testing::check::<Copilot>(&sample.sources);
    let session = &scan.sessions[0];
    assert_eq!((session.cwd.as_deref(), session.title.as_deref()), (Some("/w/a: b"), Some("Named")));
    assert_eq!((session.prompts, session.tool_calls, scan.warnings.len()), (1, 1, 1));
}

#[test]
fn an_older_flat_file_is_counted_from_its_shutdowns() {
    let shutdown = |input, output| {
        let usage = format!(r#"{{"inputTokens":{input},"outputTokens":{output},"cacheReadTokens":10.0}}"#);
        format!(r#"{{"type":"session.shutdown","data":{{"modelMetrics":{{"m":{{"usage":{usage}}}}}}}}}"#) + "\n"
    };
    let usage = |events: &[String]| {
        let sample = Sample::new(&[("session-state/s.jsonl", &events.concat())]);
        testing::check::<Copilot>(&sample.sources).sessions[0].usage
    };
    let tokens = |input, output, cache_read| Tokens { input, output, cache_read, ..Tokens::default() };
    assert_eq!(usage(&[shutdown(30, 5), shutdown(50, 8)]), tokens(40, 8, 10));
    assert_eq!(usage(&[shutdown(30, 5), shutdown(20, 1)]), tokens(30, 6, 20));
}

#[test]
fn a_folder_in_which_nothing_was_asked_is_no_session() {
    let sample = Sample::new(&[("session-state/s/workspace.yaml", "cwd: /w\nname: x\n")]);
    assert_eq!(testing::check::<Copilot>(&sample.sources).sessions, []);
}

#[test]
fn only_typed_messages_are_prompts_and_only_the_agents_calls_count() {
    let events = r#"{"type":"user.message","data":{"content":"look","attachments":[{"mimeType":"image/png","data":"AA"}]}}
{"type":"user.message","data":{"content":"how to","source":"skill-pdf"}}
{"type":"user.message","data":{"content":"go on","isAutopilotContinuation":true}}
{"type":"tool.user_requested","data":{"toolCallId":"t","toolName":"bash","arguments":{"command":"pwd"}}}
{"type":"tool.execution_start","data":{"toolCallId":"t","toolName":"bash"}}
{"type":"tool.execution_complete","data":{"toolCallId":"t","success":true,"result":{"content":"/w"}}}
"#;
    let sample = Sample::new(&[("session-state/s.jsonl", events)]);
    let session = &testing::check::<Copilot>(&sample.sources).sessions[0];
    assert_eq!((session.prompts, session.tool_calls), (1, 0));
    let expected =
        ["User: look", "User: [image/png]", "Injected: how to", "Injected: go on", "Notice: bash(pwd) Done: /w"];
    assert_eq!(testing::outline(&testing::transcript::<Copilot>("s", &sample.sources)), expected);
}

#[test]
fn a_compaction_or_its_failure_is_shown_and_is_no_prompt() {
    let events = r#"{"type":"user.message","data":{"content":"before"}}
{"type":"session.compaction_complete","data":{"success":false,"error":"too long"}}
{"type":"session.compaction_complete","data":{"success":true,"summaryContent":"so far"}}
"#;
    let sample = Sample::new(&[("session-state/s.jsonl", events)]);
    assert_eq!(testing::check::<Copilot>(&sample.sources).sessions[0].prompts, 1);
    let expected = ["User: before", "Notice: too long", "Notice: Compacted\n\nso far"];
    assert_eq!(testing::outline(&testing::transcript::<Copilot>("s", &sample.sources)), expected);
}

#[test]
fn runs_count_once_whether_their_totals_restart_run_on_or_are_missing() {
    let reply = |output: u64| format!(r#"{{"type":"assistant.message","data":{{"outputTokens":{output}}}}}"#);
    let end = |input: u64, output: u64| {
        let usage = format!(r#"{{"inputTokens":{input},"outputTokens":{output}}}"#);
        format!(r#"{{"type":"session.shutdown","data":{{"modelMetrics":{{"m":{{"usage":{usage}}}}}}}}}"#)
    };
    let resume = || r#"{"type":"session.resume","data":{}}"#.to_owned();
    let record = r#"{"type":"session.usage_record","data":{"usage":{"inputTokens":7,"outputTokens":5}}}"#.to_owned();
    for (events, expected) in [
        (vec![reply(5), end(100, 5), resume(), reply(20), end(300, 20)], (400, 25)),
        (vec![reply(5), end(100, 5), resume(), reply(20), end(300, 25)], (300, 25)),
        (vec![reply(5), end(100, 5), resume(), reply(5), end(100, 5)], (200, 10)),
        (vec![reply(1), resume(), reply(5), end(100, 5), resume(), reply(20)], (100, 26)),
        (vec![reply(1), resume(), reply(5), record, reply(9)], (7, 6)),
    ] {
        let sample = Sample::new(&[("session-state/s.jsonl", &(events.join("\n") + "\n"))]);
        let usage = testing::check::<Copilot>(&sample.sources).sessions[0].usage;
        assert_eq!((usage.input, usage.output), expected, "{events:?}");
    }
}
