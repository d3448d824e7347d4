//! Which records are one request, and which requests a record leaves out.

use super::*;

fn relayed(uuid: &str, input: u64, block: Value) -> Value {
    let mut record = with(assistant("relay", block), "uuid", uuid);
    record["message"]["usage"]["input_tokens"] = input.into();
    record
}

#[test]
fn behind_a_gateway_other_input_counts_after_a_result_start_a_new_reply() {
    let call = |id: &str| json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": "ls"}});
    let result = |id: &str| user(json!([{"type": "tool_result", "tool_use_id": id, "content": id}]));
    let (session, turns) = read(&[
        with(user("go"), "cwd", "/w"),
        relayed("a", 100, call("0")),
        result("0"),
        relayed("b", 100, call("1")),
        result("1"),
        relayed("c", 200, call("0")),
        result("0"),
    ]);
    assert_eq!((session.usage.input, session.usage.output, session.tool_calls, turns.len()), (300, 20, 3, 3));
}

#[test]
fn advisors_and_paused_responses_count_once_however_many_blocks_repeat_them() {
    let advisor = |input: u64| json!({"type": "advisor_message", "model": "wise", "input_tokens": input});
    let mut block = reply("a");
    block["message"]["usage"]["iterations"] = json!([{"type": "message", "output_tokens": 10}, advisor(1), advisor(2)]);
    block["message"]["pausedResponses"] = json!([{"usage": {"input_tokens": 40}}, {"usage": {"input_tokens": 40}}]);
    let (session, _) = read(&[with(user("go"), "cwd", "/w"), reply("a"), block.clone(), block]);
    assert_eq!((session.usage.input, session.usage.output, session.model.as_deref()), (83, 10, Some("m")));
}
