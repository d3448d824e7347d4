use agents_sdk::testing::{self, Sample, Session};
use agents_sdk::{Block, Relation, Role, Source, TodoStatus, ToolCall, ToolStatus, Turn, View};
use serde_json::{Value, json};

use crate::Claude;

mod billing;
mod voices;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");

/// The captured sources whose names contain `id`.
fn captured(id: &str) -> Vec<Source> {
    let all = testing::sources(format!("{FIXTURES}/home/.claude/projects"), &[".jsonl", ".record"]);
    all.into_iter().filter(|source| source.name().contains(id)).collect()
}

fn captured_calls(id: &str) -> Vec<ToolCall> {
    let sources = captured(id);
    calls(testing::transcript::<Claude>(sources[0].stem(), &sources))
}

fn calls(turns: Vec<Turn>) -> Vec<ToolCall> {
    let blocks = turns.into_iter().flat_map(|turn| turn.blocks);
    blocks.filter_map(|block| if let Block::ToolCall(call) = block { Some(call) } else { None }).collect()
}

/// Reads records as the session `own`, whole and in appends.
fn read(records: &[Value]) -> (Session, Vec<Turn>) {
    let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
    let sample = Sample::new(&[("own.jsonl", &lines)]);
    let mut scan = testing::check::<Claude>(&sample.sources);
    assert_eq!(scan.warnings, [""; 0]);
    (scan.sessions.remove(0), testing::transcript::<Claude>("own", &sample.sources))
}

fn user(content: impl Into<Value>) -> Value {
    json!({"type": "user", "sessionId": "own", "message": {"content": content.into()}})
}

fn assistant(id: &str, block: Value) -> Value {
    let message = json!({"id": id, "model": "m", "content": [block], "usage": {"output_tokens": 10}});
    json!({"type": "assistant", "sessionId": "own", "message": message})
}

fn reply(id: &str) -> Value {
    assistant(id, json!({"type": "text", "text": "ok"}))
}

fn tool(id: &str, name: &str, input: Value) -> Value {
    assistant(id, json!({"type": "tool_use", "id": id, "name": name, "input": input}))
}

fn with(mut record: Value, key: &str, value: impl Into<Value>) -> Value {
    record[key] = value.into();
    record
}

#[test]
fn captured_sessions_are_exact() {
    let mut scan = testing::check::<Claude>(&captured(""));
    let warm_ups = scan.sessions.extract_if(.., |session| session.first_prompt.is_none());
    assert_eq!(warm_ups.map(|session| session.parent.unwrap().1).collect::<Vec<_>>(), [Relation::Subagent; 4]);
    testing::assert_expected(&scan, format!("{FIXTURES}/expected/claude.json"));
}

#[test]
fn a_custom_title_beats_the_generated_one_and_head_is_no_branch() {
    let session = |id| testing::scan::<Claude>(&captured(id)[0]).sessions.remove(0);
    assert_eq!(session("130c3d9e").title.as_deref(), Some("checkout-cleanup"));
    assert_eq!(session("59b480d8").title.as_deref(), Some("Run the migration"));
    assert_eq!(session("05ee21cd").git_branch, None);
    assert_eq!(session("56fb54e0").badges, ["mcp:stock"]);
}

#[test]
fn results_give_calls_their_status_and_view() {
    let calls = captured_calls("56fb54e0");
    assert!(matches!(&calls[3].view, View::Diff(files) if files[0].patch.starts_with("@@ -1,2 +1,2 @@\n def total")));
    assert!(matches!(&calls[5].view, View::Shell(shell) if shell.exit_code == Some(1)));
    assert_eq!((calls[5].status, calls[6].output.as_deref()), (ToolStatus::Failed, Some("42 in stock")));
    assert_eq!(captured_calls("130c3d9e")[2].status, ToolStatus::Cancelled);
    assert_eq!(captured_calls("59b480d8")[0].status, ToolStatus::Pending);
    assert_eq!(captured_calls("05ee21cd")[0].images[0].media_type, "image/png");
    assert_eq!(captured_calls("a6cbe1ed")[0].output.as_deref(), Some("typed-in-shell-mode"));
}

#[test]
fn a_call_names_its_subagent() {
    let id = |call: &ToolCall| if let View::Subagent(view) = &call.view { view.session_id.clone() } else { None };
    let sources = captured("e5588c34");
    assert_eq!(id(&calls(testing::transcript::<Claude>(sources[0].stem(), &sources))[0]).unwrap(), "a15e82a83ab20372b");
    let (_, turns) = read(&[
        tool("a", "Task", json!({"prompt": "look"})),
        json!({"type": "progress", "parentToolUseID": "a", "data": {"type": "agent_progress", "agentId": "one"}}),
        tool("b", "Task", json!({"prompt": "look"})),
        user(json!([{"type": "tool_result", "tool_use_id": "b", "content": "Done.\nagentId: two (for resuming)"}])),
    ]);
    assert_eq!(calls(turns).iter().filter_map(id).collect::<Vec<_>>(), ["one", "two"]);
}

#[test]
fn queued_and_rewound_prompts_are_shown_in_order() {
    let sources = captured("5c19c25a");
    let mut lines = testing::outline(&testing::transcript::<Claude>(sources[0].stem(), &sources));
    lines.retain(|line| !line.starts_with("Agent: "));
    let rewound = "Notice: Rewound to an earlier prompt";
    assert_eq!(lines[1..], ["User: Keep it small", "User: Pick a web server", rewound, "User: Pick a queue"]);
}

#[test]
fn injected_text_is_no_prompt() {
    let (session, turns) = read(&[
        with(user("Caveat"), "isMeta", true),
        user("<command-name>/clear</command-name>\n<command-message>clear</command-message>"),
        user("<ide_opened_file>a.py</ide_opened_file>"),
        user("<task-notification><summary>Done</summary></task-notification>"),
        json!({"type": "attachment", "attachment": {"type": "queued_command", "commandMode": "task", "prompt": "x"}}),
        with(user("Look around"), "isSidechain", true),
        user(json!([{"type": "text", "text": "<ide_selection>x</ide_selection>"}, {"type": "text", "text": "Why?"}])),
    ]);
    assert_eq!((session.prompts, session.first_prompt.as_deref()), (1, Some("Why?")));
    let roles = [Role::Injected, Role::Notice, Role::Injected, Role::Notice, Role::Injected, Role::Task, Role::User];
    assert_eq!(turns.iter().map(|turn| turn.role).collect::<Vec<_>>(), roles);
}

#[test]
fn a_fork_starts_at_its_own_first_prompt() {
    let (session, _) = read(&[
        with(user("old"), "timestamp", "1970-01-01T00:00:01Z"),
        with(reply("a"), "requestSessionId", "grandparent"),
        with(reply("b"), "requestSessionId", "parent"),
        json!({"type": "system", "subtype": "turn_duration", "timestamp": "1970-01-01T00:00:02Z"}),
        with(user("new"), "timestamp", "1970-01-01T00:00:03Z"),
        reply("c"),
    ]);
    assert_eq!(session.parent, Some(("parent".into(), Relation::Fork)));
    assert_eq!((session.prompts, session.usage.output, session.started_at), (1, 10, Some(3000)));
}

#[test]
fn a_file_that_opens_under_another_id_continues_that_session() {
    let other = |record| with(record, "sessionId", "other");
    let (renamed, _) = read(&[other(user("old")), other(reply("a"))]);
    assert_eq!((renamed.parent, renamed.usage.output), (None, 10));
    let (continued, _) = read(&[other(user("old")), other(reply("a")), user("new"), reply("b")]);
    assert_eq!(continued.parent, Some(("other".into(), Relation::Fork)));
    assert_eq!((continued.first_prompt.as_deref(), continued.usage.output), (Some("new"), 10));
}

#[test]
fn a_plan_and_its_implementation_offer_their_slug() {
    let keys =
        |prompt| read(&[with(user("[Request interrupted]"), "slug", "s"), user(prompt), user("more")]).0.link_keys;
    assert_eq!(keys("Plan it")["s"], "plan");
    assert_eq!(keys("Implement the following plan:\n1.")["s"], "implementation");
}

#[test]
fn cache_writes_are_split_by_lifetime() {
    let mut record = reply("a");
    record["message"]["usage"] = json!({"input_tokens": null, "cache_creation_input_tokens": 9, "cache_creation": {"ephemeral_1h_input_tokens": 7}});
    let usage = read(&[record]).0.usage;
    assert_eq!((usage.cache_write, usage.cache_write_long), (2, 7));
}

#[test]
fn tasks_build_a_todo_list_and_skills_earn_badges() {
    let (session, turns) = read(&[
        tool("a", "Skill", json!({"skill": "pdf"})),
        tool("b", "TaskCreate", json!({"subject": "Write"})),
        with(
            user(json!([{"type": "tool_result", "tool_use_id": "b"}])),
            "toolUseResult",
            json!({"task": {"id": "7", "subject": "Write"}}),
        ),
        tool("c", "TaskUpdate", json!({"taskId": "7", "status": "completed"})),
    ]);
    let update = calls(turns).remove(2);
    assert_eq!((session.badges, update.summary), (vec!["skill:pdf".to_owned()], "#7 → completed".to_owned()));
    assert!(matches!(&update.view, View::Todo(todos) if todos[0].status == TodoStatus::Done));
}

#[test]
fn other_kinds_of_record_may_have_any_shape() {
    let summary = json!({"type": "summary", "summary": "Old title", "leafUuid": "x"});
    let (session, _) =
        read(&[summary, json!({"type": "new", "message": "hello", "cwd": 1}), with(user("hi"), "uuid", "x")]);
    assert_eq!((session.title.as_deref(), session.prompts), (Some("Old title"), 1));
}

#[test]
fn a_saved_output_takes_the_place_of_its_preview() {
    let calls = captured_calls("05ee21cd");
    assert!(calls.iter().any(|call| call.output.as_ref().is_some_and(|output| output.contains("\n6999\n"))));
}
