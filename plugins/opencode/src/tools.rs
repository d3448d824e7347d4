//! Tool calls and their results.

use agents_sdk::{FileDiff, Image, Recorder, ToolCall, ToolStatus, View};
use serde_json::Value;

use crate::records::{Part, error_text, image_of_file, items};

pub fn record(part: &Part, out: &mut Recorder) {
    let name = part.tool.as_deref().or(part.name.as_deref()).unwrap_or_default();
    // A scan needs the input only to name a skill's badge.
    let state = if out.wanted().is_some() || name == "skill" { part.state.value() } else { Value::Null };
    if let Some(call) = out.tool_call(None, name, &state["input"]) {
        add_result(call, &state);
    }
}

/// Version 1 stores a command that the user ran with `!` as a call of `bash`.
pub fn record_user_shell(part: &Part, out: &mut Recorder) {
    let state = part.state.value();
    let command = state["input"]["command"].as_str().unwrap_or_default();
    out.user_shell(command, &output(&state).unwrap_or_default(), exit_code(&state));
}

fn add_result(call: &mut ToolCall, state: &Value) {
    let metadata = &state["metadata"];
    call.output = output(state);
    call.status = match state["status"].as_str() {
        // A call of an unknown tool becomes a successful call of this one.
        Some("completed") if call.name == "invalid" => ToolStatus::Failed,
        Some("completed") => ToolStatus::Done,
        Some("error") if is_cancelled(&state["error"]) => ToolStatus::Cancelled,
        Some("error") => ToolStatus::Failed,
        _ => ToolStatus::Pending,
    };
    call.set_exit_code(exit_code(state));
    if let Some(child) = metadata["sessionId"].as_str().or(metadata["sessionID"].as_str()) {
        call.set_subagent(child);
    }
    let diffs: Vec<_> = items(&metadata["files"]).iter().chain([&metadata["filediff"]]).filter_map(diff).collect();
    if !diffs.is_empty() {
        call.set_view(View::Diff(diffs));
    }
    let images = items(&state["attachments"]).iter().chain(items(&state["content"])).filter_map(image_of_file);
    call.images = images.map(|(media_type, data)| Image { media_type: media_type.into(), data: data.into() }).collect();
}

fn output(state: &Value) -> Option<String> {
    let content = items(&state["content"]).iter().map(|item| item["text"].as_str());
    let texts: Vec<_> = content.chain([state["output"].as_str(), error_text(&state["error"])]).flatten().collect();
    (!texts.is_empty()).then(|| texts.join("\n"))
}

fn exit_code(state: &Value) -> Option<i32> {
    state["metadata"]["exit"].as_i64()?.try_into().ok()
}

fn is_cancelled(error: &Value) -> bool {
    let openings = ["The user rejected", "The user dismissed", "Tool execution aborted"];
    error["type"] == "aborted" || error.as_str().is_some_and(|text| openings.iter().any(|start| text.contains(start)))
}

/// The change as it was applied, which has line numbers and context that the arguments lack.
fn diff(file: &Value) -> Option<FileDiff> {
    let path = ["movePath", "file", "filePath"].iter().find_map(|key| file[key].as_str())?;
    FileDiff::from_unified(path, file["patch"].as_str()?)
}
