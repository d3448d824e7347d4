//! `task-invocations.json`, which pairs each `Task` call with its sub-agent. Sessions can be read without it.

use agents_sdk::document::{self, Loose};
use agents_sdk::{Recorder, Source};
use serde_json::Value;

/// Links each `Task` call of a transcript to its session. A scan leaves the file alone, or it would depend on it.
pub fn link_subagents(session_id: &str, source: &Source, out: &mut Recorder) {
    for it in read(source).iter().filter(|invocation| invocation["parentSessionId"] == session_id) {
        if let Some(call) = it["parentToolUseId"].given().and_then(|id| out.find_tool_call(id)) {
            call.set_subagent(it["childSessionId"].text());
        }
    }
}

/// The session whose sub-agent this one is.
pub fn caller(source: &Source) -> Option<String> {
    let own = read(source).into_iter().find(|invocation| invocation["childSessionId"] == source.stem())?;
    own["parentSessionId"].as_str().map(str::to_owned)
}

fn read(source: &Source) -> Vec<Value> {
    let document = document::read(&format!("{}/task-invocations.json", source.root)).ok().flatten();
    document::objects_with(document.unwrap_or_default(), "childSessionId")
}
