//! Who said what, and which session a title describes.

use super::*;

fn queue(operation: &str, content: impl Into<Value>) -> Value {
    json!({"type": "queue-operation", "operation": operation, "content": content.into()})
}

fn attached(prompt: &str) -> Value {
    json!({"type": "attachment", "attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": prompt}})
}

fn prompts(records: &[Value]) -> Vec<String> {
    let lines = testing::outline(&read(records).1);
    lines.iter().filter_map(|line| line.strip_prefix("User: ")).map(str::to_owned).collect()
}

#[test]
fn the_queue_gives_each_prompt_that_a_turn_took_once_and_in_order() {
    let take = || queue("remove", ());
    let records = [
        user("start"),
        queue("enqueue", "taken back"),
        queue("popAll", "taken back"),
        queue("enqueue", "<task-notification><summary>Done</summary></task-notification>"),
        queue("enqueue", json!([{"type": "text", "text": "again"}])),
        queue("enqueue", "again"),
        queue("enqueue", "next turn"),
        take(),
        take(),
        take(),
        reply("a"),
        queue("dequeue", ()),
        user("next turn"),
        queue("enqueue", "in two forms"),
        take(),
        attached("in two forms"),
        queue("enqueue", "withdrawn"),
        with(queue("remove", "withdrawn"), "reason", "cancelled"),
    ];
    assert_eq!(prompts(&records), ["start", "again", "again", "next turn", "in two forms"]);
}

#[test]
fn what_was_queued_when_the_program_ended_is_not_taken_for_a_later_prompt() {
    let at = |second: u8, record| with(record, "timestamp", format!("2026-01-01T00:00:0{second}Z"));
    let records = [at(1, queue("enqueue", "lost")), at(2, user("resumed")), at(3, queue("enqueue", "kept"))];
    assert_eq!(prompts(&[&records[..], &[queue("remove", ())]].concat()), ["resumed", "kept"]);
}

#[test]
fn commands_that_the_model_answers_are_prompts_and_the_programs_rows_are_not() {
    let records = [
        user("<command-message>init is analyzing…</command-message>\n<command-name>/init</command-name>"),
        user("<command-message>The \"pdf\" skill is loading</command-message>\n<command-name>pdf</command-name>"),
        user("Unknown skill: deplyo"),
        user("Unknown slash command: deplyo"),
        user("Unknown skill: deplyo is what it tells me"),
    ];
    assert_eq!(prompts(&records), ["/init", "Unknown skill: deplyo is what it tells me"]);
}

#[test]
fn a_teammate_is_shown_but_gives_no_title() {
    let message = "<teammate-message teammate_id=\"lead\" summary=\"a > b\">\nCheck it\n</teammate-message>";
    let (session, turns) = read(&[user(message), reply("a"), queue("enqueue", message), queue("remove", ())]);
    assert_eq!((session.prompts, session.title), (0, None));
    assert_eq!(testing::outline(&turns), ["Task: Check it", "Agent: ok"]);
}

#[test]
fn the_title_is_the_last_summary_of_a_record_in_the_file_wherever_each_lies() {
    let summary = |leaf: &str| json!({"type": "summary", "summary": format!("Up to {leaf}"), "leafUuid": leaf});
    let said = |uuid: &str| with(user("hi"), "uuid", uuid);
    for (records, title) in [
        (vec![said("a"), said("b"), summary("a"), summary("other")], "Up to a"),
        (vec![summary("b"), summary("a"), said("a"), said("b")], "Up to a"),
        (vec![said("a"), summary("a"), summary("b"), said("b")], "Up to b"),
        (vec![said("a"), summary("other")], "hi"),
    ] {
        assert_eq!(read(&records).0.title.as_deref(), Some(title));
    }
}

#[test]
fn a_result_ahead_of_its_call_gives_all_that_it_would_behind_it() {
    let result = json!([{"type": "tool_result", "tool_use_id": "a", "content": "Exit code 3", "is_error": true}]);
    let (call, result) = (tool("a", "Bash", json!({"command": "false"})), user(result));
    let early = calls(read(&[result.clone(), reply("b"), call.clone()]).1);
    assert_eq!((early[0].status, &early), (ToolStatus::Failed, &calls(read(&[call, result]).1)));
}
