use agents_sdk::live::Outcome;
use agents_sdk::testing::Scene;
use serde_json::{Value, json};

use crate::Qwen;

#[test]
fn a_reply_that_no_response_announced_was_stopped() {
    let outcome = |rest: &[&Value]| {
        let process = json!({"pid": 1, "arguments": ["qwen"], "cwd": "/work"});
        let scene = Scene::new(json!({"now": 9000, "roots": ["~"], "processes": [process]}));
        let prompt = json!({"type": "user", "message": {"parts": [{"text": "Go"}]}});
        let mut records = Vec::from_iter([&prompt].iter().chain(rest).map(|&record| record.clone()));
        for record in &mut records {
            (record["cwd"], record["timestamp"]) = ("/work".into(), "1970-01-01T00:00:01Z".into());
        }
        scene.write("~/projects/-work/chats/s.jsonl", &records.into());
        scene.only::<Qwen>().outcome()
    };
    let event = |event| json!({"type": "system", "subtype": "ui_telemetry", "systemPayload": {"uiEvent": event}});
    let reply = json!({"type": "assistant", "message": {"parts": [{"text": "So far"}]}});
    let response = event(json!({"event.name": "qwen-code.api_response"}));
    let error = event(json!({"event.name": "qwen-code.api_error", "error_message": "400"}));
    assert_eq!(outcome(&[&response, &reply]), Some(Outcome::Done));
    assert_eq!(outcome(&[&reply]), Some(Outcome::Interrupted));
    assert_eq!(outcome(&[&error]), Some(Outcome::Failed));
}
