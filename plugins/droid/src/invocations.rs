//! `task-invocations.json`, which pairs each `Task` call with its sub-agent. Sessions can be read without it.

use agents_sdk::{Recorder, Source, document};
use serde_json::Value;

/// Links each `Task` call of a transcript to its session.
pub fn link_subagents(source: &Source, out: &mut Recorder) {
    for invocation in read(source) {
        let field = |key| invocation[key].as_str();
        if let (Some(key), Some(child)) = (field("parentToolUseId"), field("childSessionId"))
            && field("parentSessionId") == out.wanted()
            && let Some(call) = out.find_tool_call(key)
        {
            call.set_subagent(child);
        }
    }
}

/// The session whose sub-agent this one is.
pub fn caller(source: &Source) -> Option<String> {
    let own = read(source).into_iter().find(|invocation| invocation["childSessionId"] == source.stem())?;
    own["parentSessionId"].as_str().map(str::to_owned)
}

/// The invocations, wherever in the document they are listed.
fn read(source: &Source) -> Vec<Value> {
    let document = document::read(&format!("{}/task-invocations.json", source.root)).ok().flatten();
    let (mut found, mut rest) = (Vec::new(), Vec::from_iter(document));
    while let Some(value) = rest.pop() {
        match value {
            Value::Object(_) if value["childSessionId"].is_string() => found.push(value),
            Value::Object(members) => rest.extend(members.into_values()),
            Value::Array(items) => rest.extend(items),
            _ => {}
        }
    }
    found
}
