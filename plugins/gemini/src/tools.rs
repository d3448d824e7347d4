//! Tool calls and their results.

use agents_sdk::{FileDiff, Image, McpView, Recorder, ToolCall, ToolStatus, View};
use serde_json::Value;

use crate::records::{Part, StoredCall, parts};

pub fn record(message_id: &str, stored: &StoredCall, out: &mut Recorder) {
    let mcp = stored.display_name.as_deref().and_then(mcp);
    if let Some(mcp) = &mcp {
        out.badge(&format!("mcp:{}", mcp.server));
    }
    let Some(call) = out.tool_call_in(Some(message_id), &stored.id, &stored.name, &stored.args) else { return };
    call.status = match stored.status.as_deref() {
        Some("success") => ToolStatus::Done,
        Some("error") => ToolStatus::Failed,
        Some("cancelled") => ToolStatus::Cancelled,
        _ => ToolStatus::Pending,
    };
    let (result, display) = (parts(stored.result.as_deref()).unwrap_or_default(), stored.result_display.value());
    // Old versions stored the responses of a whole batch with each of its calls.
    let responses: Vec<_> = responses(&result).collect();
    let own = responses.iter().find(|response| response["id"] == *stored.id).or(responses.first());
    set_output(call, own.and_then(words).or(display.as_str()));
    let images = result.iter().filter_map(Part::image);
    call.images = images.map(|(media_type, data)| Image { media_type: media_type.into(), data: data.into() }).collect();
    if let Some(view) = mcp.map(View::Mcp).or_else(|| diff(&display)) {
        call.set_view(view);
    }
    if let Some(child) = &stored.agent_id {
        call.set_subagent(child);
    }
}

/// Settles the calls that are still pending by what the model was told, as one that an editor refused must be.
pub fn settle(parts: &[Part], out: &mut Recorder) {
    if out.wanted().is_none() {
        return;
    }
    for response in responses(parts) {
        let call = out.find_tool_call(response["id"].as_str().unwrap_or_default());
        let Some(call) = call.filter(|call| call.status == ToolStatus::Pending) else { continue };
        call.status = match response["response"]["error"].as_str() {
            Some(error) if error.contains("cancel") || error.contains("interrupted") => ToolStatus::Cancelled,
            Some(_) => ToolStatus::Failed,
            None => ToolStatus::Done,
        };
        set_output(call, words(&response));
    }
}

fn responses(parts: &[Part]) -> impl Iterator<Item = Value> {
    parts.iter().filter_map(|part| Some(part.function_response.as_ref()?.value()))
}

fn words(response: &Value) -> Option<&str> {
    ["output", "error"].iter().find_map(|key| response["response"][key].as_str())
}

fn set_output(call: &mut ToolCall, output: Option<&str>) {
    let Some(mut output) = output else { return };
    let inner =
        output.strip_prefix("<untrusted_context>\n").and_then(|rest| rest.strip_suffix("\n</untrusted_context>"));
    output = inner.unwrap_or(output);
    if matches!(call.view, View::Shell(_)) {
        output = without_last_line(output, "\nProcess Group PGID: ").0;
        let (rest, code) = without_last_line(output, "\nExit Code: ");
        // Old versions wrote further lines after the code, and wrote it even when it was zero.
        let earlier = || output.rsplit_once("\nExit Code: ")?.1.split_once("\nSignal: ").map(|(code, _)| code);
        let success = (call.status == ToolStatus::Done && output.starts_with("Output: ")).then_some(0);
        call.set_exit_code(code.or_else(earlier).map_or(success, |code| code.parse().ok()));
        output = rest.strip_prefix("Output: ").unwrap_or(rest);
    }
    call.output = Some(output.to_owned());
}

/// Splits off the value of the last line, if that line has this label.
fn without_last_line<'a>(text: &'a str, label: &str) -> (&'a str, Option<&'a str>) {
    let split = text.rsplit_once(label).filter(|(_, value)| !value.contains('\n'));
    split.map_or((text, None), |(rest, value)| (rest, Some(value)))
}

/// From a name such as `find (docs MCP Server)`; the tool's own name joins the two ambiguously.
fn mcp(display_name: &str) -> Option<McpView> {
    let (tool, server) = display_name.strip_suffix(" MCP Server)")?.split_once(" (")?;
    Some(McpView { server: server.to_owned(), tool: tool.to_owned() })
}

fn diff(display: &Value) -> Option<View> {
    let path = display["filePath"].as_str().or(display["fileName"].as_str())?;
    Some(View::Diff(vec![FileDiff::from_unified(path, display["fileDiff"].as_str()?)?]))
}
