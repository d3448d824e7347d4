use agents_sdk::testing::{self, Sample, Session, outline};
use agents_sdk::{Relation, SessionSources, Source, TranscriptRequest};
use serde_json::{Value, json};

use crate::Codex;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");
const PARENT: &str = "01a20000-1000-7000-8000-000000000000";
const OWN: &str = "01a20000-3000-7000-8000-000000000000";

/// The captured sources whose names contain `id`.
fn captured(id: &str) -> Vec<Source> {
    let all = testing::sources(format!("{FIXTURES}/home/.codex"), &[".jsonl", ".zst"]);
    all.into_iter().filter(|source| source.name().contains(id) && source.name() != "history.jsonl").collect()
}

fn shown(id: &str, ancestors: &[&str]) -> Vec<String> {
    let of = |id: &&str| SessionSources { session_id: id.to_string(), sources: captured(id) };
    let ancestors = ancestors.iter().map(of).collect();
    let mut session = of(&id);
    session.session_id = testing::scan::<Codex>(&session.sources[0]).sessions.remove(0).session_id;
    let turns = testing::transcript_of::<Codex>(&TranscriptRequest { session, ancestors, attributes: Vec::new() });
    outline(&turns).into_iter().filter(|line| !line.contains("Injected: ")).collect()
}

fn read_file(extension: &str, content: &str) -> (Session, Vec<String>) {
    let sample = Sample::new(&[(&format!("sessions/rollout-2026-01-01T00-00-00-{OWN}.{extension}"), content)]);
    let mut scan = testing::check::<Codex>(&sample.sources);
    assert_eq!(scan.warnings, [""; 0]);
    (scan.sessions.remove(0), outline(&testing::transcript::<Codex>(OWN, &sample.sources)))
}

fn read(records: &[Value]) -> (Session, Vec<String>) {
    read_file("jsonl", &records.iter().map(|record| format!("{record}\n")).collect::<String>())
}

fn record(kind: &str, payload: Value) -> Value {
    json!({"timestamp": "2026-01-01T00:00:00Z", "type": kind, "payload": payload})
}

fn prompt(text: &str) -> Value {
    record("event_msg", json!({"type": "user_message", "message": text}))
}

fn turn(id: &str) -> Value {
    record("event_msg", json!({"type": "task_started", "turn_id": id}))
}

fn count(total: u64, last: u64) -> Value {
    let info = json!({"total_token_usage": {"output_tokens": total}, "last_token_usage": {"output_tokens": last}});
    record("event_msg", json!({"type": "token_count", "info": info}))
}

fn message(role: &str, text: &str) -> Value {
    json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]})
}

#[test]
fn captured_sessions_are_exact() {
    let scan = testing::check::<Codex>(&captured(""));
    let session = |id| scan.sessions.iter().find(|session| session.session_id.starts_with(id)).unwrap();
    assert_eq!(session("01a2acd2-19fc").title.as_deref(), Some("checkout-cleanup"));
    assert_eq!(session("01a2acd1-d0f3").badges, ["archived"]);
    assert_eq!(session("01a2acd1-5502").badges, ["mcp:stock"]);
    testing::assert_expected(&scan, format!("{FIXTURES}/expected/codex.json"));
}

#[test]
fn a_fork_shows_the_history_that_it_points_to() {
    let lines = shown("01a2acd1-c1da", &["01a2acd1-9917"]);
    assert_eq!(lines[..2], ["^User: Name a colour for the header", "^Agent: Teal."]);
    assert_eq!(lines[4..], ["User: Try a darker palette instead", "Agent: Navy and slate."]);
    assert!(shown("01a2acd1-c1da", &[])[0].ends_with("no longer on disk"));
}

#[test]
fn a_rewind_keeps_the_discarded_turn() {
    let expected = ["Agent: Nginx will do.", "Notice: Rewound to an earlier prompt", "User: Pick a queue"];
    assert_eq!(shown("01a2acd3-5efd", &[])[3..6], expected);
}

#[test]
fn a_subagent_has_a_task_after_its_parents_history() {
    let lines = shown("01a2acd2-dc4a", &[]);
    assert_eq!(lines[..2], ["^User: Say hello first", "^Agent: Hello there."]);
    assert!(lines.contains(&"Task: Read cart.py and report problems".to_owned()));
}

#[test]
fn a_script_is_shown_as_its_steps() {
    let expected = [
        "Agent: exec(cat cart.py) Done: def total(prices):\n    return sum(prices) - 1\n",
        "Agent: exec(lookup) Done: 42 in stock",
        "Agent: exec(/home/dev/work/shop/cart.py) Done: ",
        "Agent: exec(cat missing.txt) Failed: cat: missing.txt: No such file or directory\n",
    ];
    assert_eq!(shown("01a2acd1-5502", &[])[3..7], expected);
    assert_eq!(shown("01a2acd3-3465", &[])[2], "Agent: exec(sleep 20) Pending");
}

#[test]
fn an_old_release_shows_each_thing_once_and_outputs_unwrapped() {
    let expected = [
        "User: Correct the cart total",
        "Agent: (Read it first.)",
        "Agent: update_plan(0 of 1 done) Done: Plan updated",
        "Agent: shell_command(cat cart.py) Done: def total(prices):\n    return sum(prices) - 1\n",
        "Agent: shell_command(cat missing.txt) Failed: cat: missing.txt: No such file or directory\n",
        "Agent: apply_patch(NOTES.md) Done: Success. Updated the following files:\nA NOTES.md\n",
        "Agent: Corrected.",
        "User: Is anything left to do?",
        "Agent: Nothing is left.",
    ];
    assert_eq!(shown("01a2acd1-3c61", &[]), expected);
}

#[test]
fn images_errors_and_shell_escapes_are_shown() {
    assert_eq!(shown("01a2acd1-7723", &[])[1], "User: [image/png]");
    assert_eq!(shown("01a2acd1-e48f", &[])[1], "Notice: Error: The mock was told to fail.");
    assert_eq!(shown("01a2acd2-19fc", &[])[5], "Notice: shell(echo typed-in-shell-mode) Done: typed-in-shell-mode\n");
}

#[test]
fn totals_count_when_they_change() {
    let (session, _) = read(&[count(5, 5), count(5, 5), count(10, 5), count(3, 3)]);
    assert_eq!(session.usage.output, 13);
}

#[test]
fn a_fork_does_not_count_the_totals_of_its_base() {
    let meta = record("session_meta", json!({"id": OWN, "history_base": {"thread_id": PARENT}}));
    let (session, _) = read(&[meta, count(50, 5), record("response_item", message("assistant", "ok")), count(57, 7)]);
    assert_eq!(session.usage.output, 7);
}

#[test]
fn an_unmarked_copy_ends_at_a_newer_turn_or_a_pause() {
    let (old_turn, new_turn) = (turn(&PARENT.replace("-1000", "-2000")), turn(&OWN.replace("-3000", "-4000")));
    let mut late_turn = turn("1");
    late_turn["timestamp"] = "2026-01-01T00:00:05Z".into();
    for (old_turn, new_turn) in [(old_turn, new_turn), (turn("0"), late_turn)] {
        let [own, parent] = [OWN, PARENT].map(|id| record("session_meta", json!({"id": id})));
        let (session, lines) =
            read(&[own, parent, old_turn, prompt("old"), count(5, 5), new_turn, prompt("new"), count(12, 7)]);
        assert_eq!((session.parent, session.usage.output), (Some((PARENT.into(), Relation::Fork)), 7));
        assert_eq!(lines, ["^User: old", "User: new"]);
    }
}

#[test]
fn both_generations_without_envelopes_are_read() {
    let header = json!({"id": OWN, "timestamp": "1970-01-01T00:00:01Z", "git": {"branch": "main"}});
    let items = [
        message("user", "<environment_context><cwd>/w</cwd></environment_context>"),
        message("user", "List"),
        json!({"type": "local_shell_call", "call_id": "a", "action": {"command": ["bash", "-lc", "ls"]}}),
        json!({"type": "function_call_output", "call_id": "a", "output": r#"{"output":"no","metadata":{"exit_code":2}}"#}),
    ];
    let document = read_file("json", &json!({"session": header, "items": items}).to_string());
    let (session, lines) = read(&[&[header, json!({"record_type": "state"})], &items[..]].concat());
    assert_eq!((session.cwd.as_deref(), session.started_at), (Some("/w"), Some(1000)));
    assert_eq!(lines[1..], ["User: List", "Agent: shell(ls) Failed: no"]);
    assert_eq!(document, (session, lines));
}

#[test]
fn other_kinds_of_event_may_have_any_shape() {
    let renamed = record("event_msg", json!({"type": "thread_name_updated", "thread_name": "Named"}));
    let (session, _) = read(&[record("event_msg", json!({"type": "new", "model": [], "usage": 1})), renamed]);
    assert_eq!(session.title.as_deref(), Some("Named"));
}

#[test]
fn every_frame_of_a_compressed_file_is_read_and_a_cut_is_reported() {
    let frame = std::fs::read(&captured(".zst")[0].path).unwrap();
    let skippable = b"\x50\x2a\x4d\x18\x02\0\0\0hi";
    let sample = Sample::new(&[(&format!("sessions/rollout-{OWN}.jsonl.zst"), "")]);
    std::fs::write(&sample.sources[0].path, [&frame, &skippable[..], &frame, &frame[..100]].concat()).unwrap();
    let scan = testing::scan::<Codex>(&sample.sources[0]);
    assert!(scan.warnings[0].ends_with("ends too early"), "{:?}", scan.warnings);
    let turns = testing::transcript::<Codex>(OWN, &sample.sources);
    assert_eq!(outline(&turns).iter().filter(|line| line.ends_with("MIT is a fine choice.")).count(), 2);
}

/// The session of a captured file of whose first line only `kept` bytes are left, and the same of the whole file.
fn with_torn_header(id: &str, kept: usize) -> (Session, Session) {
    let source = &captured(id)[0];
    let text = std::fs::read_to_string(&source.path).unwrap();
    let sample = Sample::new(&[(source.name(), &[&text[..kept], &text[text.find('\n').unwrap()..]].concat())]);
    let mut scan = testing::check::<Codex>(&sample.sources);
    assert_eq!(scan.warnings.len(), usize::from(kept > 0));
    (scan.sessions.remove(0), testing::scan::<Codex>(source).sessions.remove(0))
}

#[test]
fn a_subagent_stays_one_wherever_its_header_is_torn() {
    for kept in [0, 60, 159, 259, 500, 800, 1000] {
        let (torn, whole) = with_torn_header("01a2acd2-dc4a", kept);
        assert_eq!(whole.parent.as_ref().unwrap().1, Relation::Subagent);
        assert_eq!((torn.parent, torn.first_prompt, torn.cwd), (whole.parent, whole.first_prompt, whole.cwd), "{kept}");
        assert_eq!((torn.prompts, torn.tool_calls, torn.usage), (0, whole.tool_calls, whole.usage), "{kept}");
    }
}

#[test]
fn a_fork_keeps_its_parent_if_the_torn_header_still_names_it() {
    for (kept, is_named) in [(0, false), (240, false), (260, true), (600, true), (900, true)] {
        let (torn, whole) = with_torn_header("01a2acd1-c1da", kept);
        assert_eq!(torn.parent, whole.parent.filter(|_| is_named), "{kept}");
        assert_eq!((torn.prompts, torn.usage, torn.cwd), (1, whole.usage, whole.cwd), "{kept}");
    }
}

#[test]
fn without_a_header_the_top_of_the_tree_is_the_parent_only_if_it_gave_the_task() {
    for (author, parent) in [("/root", Some((PARENT.into(), Relation::Subagent))), ("/root/a", None)] {
        let content = json!([{"type": "input_text", "text": "Message Type: NEW_TASK\nPayload:\ncount"}]);
        let task = record("response_item", json!({"type": "agent_message", "author": author, "content": content}));
        let usage = record("token_usage_record", json!({"session_id": PARENT, "usage": {"output_tokens": 1}}));
        assert_eq!(read(&[task, usage]).0.parent, parent);
    }
}

#[test]
fn an_old_copy_has_a_parent_only_if_the_torn_header_tells_a_fork_from_a_subagent() {
    let rest = [
        record("session_meta", json!({"id": PARENT})),
        turn(&PARENT.replace("-1000", "-2000")),
        prompt("old"),
        turn(&OWN.replace("-3000", "-4000")),
        prompt("new"),
    ];
    let rest = rest.map(|record| format!("{record}\n")).concat();
    for (left, relation) in [
        ("", None),
        (r#""source":"cli","#, Some(Relation::Fork)),
        (r#""source":{"subagent":"review"},"#, Some(Relation::Subagent)),
    ] {
        let text = format!("{{\"payload\":{{{left}\"i\n{rest}");
        let sample = Sample::new(&[(&format!("rollout-{OWN}.jsonl"), &text)]);
        let session = testing::check::<Codex>(&sample.sources).sessions.remove(0);
        assert_eq!(session.parent, relation.map(|relation| (PARENT.into(), relation)));
        assert_eq!(session.first_prompt.as_deref(), Some("new"));
    }
}

#[test]
fn a_reply_in_two_forms_is_shown_once_in_whichever_order_they_come() {
    let event = |text: &str| record("event_msg", json!({"type": "agent_message", "message": text}));
    let plan = record("event_msg", json!({"type": "item_completed", "item": {"type": "Plan", "text": "1. Do\n"}}));
    let copy = "Before\n<proposed_plan>\n1. Do\n</proposed_plan>\nAfter\n\n<oai-mem-citation>x</oai-mem-citation>";
    let copy = record("response_item", message("assistant", copy));
    for seen in [vec![event("Before\nAfter"), plan.clone()], vec![event("Before"), plan, event("After")], vec![]] {
        for records in
            [[&seen[..], std::slice::from_ref(&copy)].concat(), [std::slice::from_ref(&copy), &seen[..]].concat()]
        {
            let shown = read(&[&[prompt("go")], &records[..]].concat()).1.concat();
            let counts = ["Before", "1. Do", "After", "<"].map(|words| shown.matches(words).count());
            assert_eq!(counts, [1, 1, 1, 0], "{shown}");
        }
    }
}

#[test]
fn only_an_apps_context_is_taken_off_a_prompt() {
    let browser = "<in-app-browser-context source=\"tab\">a page</in-app-browser-context>";
    let own = "# Bug\n\n## My request:\nFix it";
    for (text, typed) in [
        (format!("{browser}\n\n## My request:\nFix it\n"), "Fix it"),
        (format!("{browser}\nFix it"), "Fix it"),
        ("# Context from my IDE setup:\n\n## Open tabs:\n\n## My request for Codex:\nFix it".to_owned(), "Fix it"),
        (own.to_owned(), own),
    ] {
        assert_eq!(read(&[prompt(&text)]).0.first_prompt.as_deref(), Some(typed));
    }
}

#[test]
fn an_output_ahead_of_its_call_is_shown_with_it() {
    let call = json!({"type": "function_call", "call_id": "c", "name": "shell", "arguments": "{\"command\": \"ls\"}"});
    let output = json!({"type": "function_call_output", "call_id": "c", "output": "Exit code: 2\nOutput:\nnone"});
    let (_, lines) = read(&[prompt("go"), record("response_item", output), record("response_item", call)]);
    assert_eq!(lines, ["User: go", "Agent: shell(ls) Failed: none"]);
}
