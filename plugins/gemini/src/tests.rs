use agents_sdk::testing::{self, Sample, Session, outline};
use serde_json::{Value, json};

use super::Gemini;

const ROOT: &str = "../../fixtures/home/.gemini";
const ID: &str = "3af2ea72-7ac5-48b0-925b-2dbd96d088a6";
/// Of `/home/dev/work/shop`.
const HASH: &str = "7d47439793f77eba5c486511f00de3cca1ddf7fdc579001fb744fb1eaa79c35c";

fn captured(id: &str) -> Vec<String> {
    let sources = testing::sources(ROOT, &[&format!("{}.jsonl", &id[..8])]);
    outline(&testing::transcript::<Gemini>(id, &sources))
}

fn header() -> Value {
    json!({"sessionId": ID, "projectHash": HASH, "startTime": "2026-12-25T11:00:00Z"})
}

fn message(id: &str, second: u32, role: &str, content: impl Into<Value>) -> Value {
    json!({"id": id, "timestamp": format!("2026-12-25T11:00:{second:02}Z"), "type": role, "content": content.into()})
}

fn check(records: &[Value]) -> (Session, Vec<String>) {
    let log: String = [header()].iter().chain(records).map(|record| format!("{record}\n")).collect();
    let sample = Sample::new(&[("tmp/shop/chats/session-2026-12-25T11-00-3af2ea72.jsonl", &log)]);
    let session = testing::check::<Gemini>(&sample.sources).sessions.remove(0);
    (session, outline(&testing::transcript::<Gemini>(ID, &sample.sources)))
}

#[test]
fn the_captures_are_exact() {
    let scan = testing::check::<Gemini>(&testing::sources(ROOT, &[".jsonl"]));
    testing::assert_expected(&scan, "../../fixtures/expected/gemini.json");
}

#[test]
fn a_restored_checkpoint_and_its_import_count_nothing_twice() {
    let root = "../../fixtures/gemini/restored";
    let scan = testing::check::<Gemini>(&testing::sources(root, &[".jsonl"]));
    testing::assert_expected(&scan, format!("{root}/expected.json"));
}

#[test]
fn tools_have_their_outcomes() {
    let failing = captured("5bd6f6af-c53e-4c08-a3e1-e29409c15602");
    assert_eq!(failing[2], "Agent: run_shell_command(echo broken >&2; exit 3) Failed: broken");
    let refused = "Agent: run_shell_command(touch scratch) Cancelled: ";
    assert!(captured("4d0080a9-e557-4ae6-8d51-05a9bf144273").iter().any(|line| line.starts_with(refused)));
}

#[test]
fn what_the_cli_says_in_the_users_name_is_no_prompt() {
    let shell =
        "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:\n```\na\n```";
    let (session, lines) = check(&[
        message("1", 1, "user", shell),
        message("2", 2, "user", "<hook_context>Be brief</hook_context>"),
        message("3", 3, "user", "<hook_context>Be brief</hook_context>\n\nHello"),
        message("4", 4, "user", "Please continue."),
        message("5", 30, "user", "Please continue."),
        message("6", 40, "user", json!([{"text": "See @a"}, {"text": "\n--- Content from referenced files ---"}])),
    ]);
    assert_eq!((session.prompts, session.tool_calls, session.first_prompt.as_deref()), (3, 0, Some("Hello")));
    assert_eq!((&*lines[0], &*lines[5]), ("Notice: shell(ls) Done: a", "User: See @a"));
}

#[test]
fn copies_of_the_history_are_skipped_even_without_their_patch() {
    for opening in ["<scratchpad>Hm</scratchpad><state_snapshot>Hi</state_snapshot>", "<session_context>"] {
        let (session, _) = check(&[
            message("context", 0, "user", "<session_context>"),
            message("1", 1, "user", "Hello"),
            message("2", 10, "user", opening),
            json!({"$set": {"lastUpdated": "2026-12-25T11:00:10Z"}}),
            message("3", 10, "user", "Hello"),
            message("4", 20, "user", "More"),
        ]);
        assert_eq!(session.prompts, 2, "{opening}");
    }
}

#[test]
fn a_replaced_list_of_messages_repeats_nothing() {
    let messages = [message("1", 1, "user", "Hello"), message("2", 2, "info", "Note")];
    let (_, lines) = check(&[messages[0].clone(), messages[1].clone(), json!({"$set": {"messages": messages}})]);
    assert_eq!(lines, ["User: Hello", "Notice: Note"]);
}

#[test]
fn an_old_chat_in_a_hashed_folder_finds_its_project() {
    let mut reply = message("2", 2, "gemini", "Hi");
    reply["tokens"] = json!({"input": 10, "cached": 4, "output": 2, "thoughts": 1});
    let mut with_path = reply.clone();
    with_path["toolCalls"] =
        json!([{"id": "c", "name": "read_file", "args": {"absolute_path": "/home/dev/work/shop/a/b"}}]);
    for (reply, registry) in [(reply, r#"{"projects": {"/home/dev/work/shop": "shop"}}"#), (with_path, "")] {
        let mut chat = header();
        chat["messages"] = json!([message("1", 1, "user", "Hello"), 7, reply]);
        let path = format!("tmp/{HASH}/chats/session-2025-10-01T11-00-3af2ea72.json");
        let sample = Sample::new(&[(&path, &format!("{chat:#}")), ("projects.json", registry)]);
        let scan = testing::check::<Gemini>(&sample.sources[..1]);
        let session = &scan.sessions[0];
        assert_eq!(session.cwd.as_deref(), Some("/home/dev/work/shop"));
        assert_eq!((session.prompts, session.usage.input, session.usage.output), (1, 6, 3));
        assert!(matches!(&scan.warnings[..], [warning] if warning.starts_with("message 2 is not understood")));
    }
}

#[test]
fn a_message_of_an_unknown_type_is_reported() {
    let mut reply = message("2", 2, "gemini", "Hi");
    reply["tokens"] = json!({"input": 10.0});
    let (session, lines) = check(&[message("1", 1, "human", "Hello"), reply]);
    assert!(lines[0].starts_with("Damaged: line 2 is not understood: a message has the unknown type `human`"));
    assert_eq!(session.usage.input, 10);
}

#[test]
fn a_torn_header_still_names_the_session() {
    let log = format!("{}\n{}\n", &header().to_string()[..70], message("1", 1, "user", "Hello"));
    let sample = Sample::new(&[("tmp/shop/chats/session-2026-12-25T11-00-3af2ea72.jsonl", &log)]);
    let scan = testing::check::<Gemini>(&sample.sources);
    assert_eq!((&*scan.sessions[0].session_id, scan.sessions[0].prompts, scan.warnings.len()), (ID, 1, 1));
}
