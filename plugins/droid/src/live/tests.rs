use agents_sdk::live::Outcome;
use agents_sdk::testing::Scene;
use serde_json::json;

use crate::Droid;

#[test]
fn a_turn_is_followed_to_its_end() {
    let terminal = json!({"pid": 1, "arguments": ["droid"], "cwd": "/work/my app"});
    let worker = json!({"pid": 2, "parent_pid": 1, "arguments": ["droid", "exec"], "cwd": "/work/my app"});
    let mut scene = Scene::new(json!({"now": 9000, "roots": ["~"], "processes": [terminal, worker]}));
    let message = |role, content| json!({"type": "message", "timestamp": "1970-01-01T00:00:01Z", "message": {"role": role, "content": [content]}});
    let records = [
        json!({"type": "session_start", "cwd": "/work/my app"}),
        message("user", json!({"type": "text", "text": "Build it"})),
        message("assistant", json!({"type": "tool_use", "id": "a", "name": "Execute", "input": {"command": "make"}})),
        message("user", json!({"type": "tool_result", "tool_use_id": "a", "content": ""})),
        json!({"type": "agent_turn_outcome"}),
    ];
    let path = "~/sessions/-work-my app/s.jsonl";
    for (index, state) in ["ready", "working", "waiting?", "working", "ready"].iter().enumerate() {
        scene.write(path, &json!(records[..=index]));
        assert_eq!(scene.states::<Droid>(), format!("{state} transcript"));
    }
    assert_eq!(scene.only::<Droid>().since, Some(1000));
    let reasons = [
        ("completed", Outcome::Done),
        ("cancelled", Outcome::Interrupted),
        ("model_request_rejected", Outcome::Failed),
    ];
    for (reason, outcome) in reasons {
        scene.write(path, &json!([records[0], records[1], {"type": "agent_turn_outcome", "reason": reason}]));
        assert_eq!(scene.only::<Droid>().outcome(), Some(outcome));
    }

    scene.write(path, &json!(records[..3]));
    scene.write("~/sessions/-work-my app/sub.jsonl", &json!([{"type": "session_start", "callingSessionId": "s"}]));
    scene.observation.processes[1].children.push("make".into());
    assert_eq!(scene.states::<Droid>(), "working? transcript");
    assert_eq!(scene.only::<Droid>().working_on.as_deref(), Some("Execute: make"));
}
