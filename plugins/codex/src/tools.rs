//! Tool calls. The model's view has every call; items, where there are any, tell better what came of it.

use std::borrow::Cow;

use agents_sdk::{FileChange, FileDiff, McpView, Recorder, ShellView, ToolCall, ToolStatus, View, files};
use serde_json::Value;

use crate::records::{Item, Payload, PayloadKind, image_of, json_in};
use crate::script::Script;

/// Used only in a transcript.
#[derive(Default)]
pub struct Tools {
    script: Option<Script>,
}

/// What an item says that a tool did.
pub struct Outcome {
    pub view: View,
    pub status: ToolStatus,
    pub output: String,
    /// What happened to files as a whole, by path.
    pub changes: Vec<(String, FileChange)>,
}

impl Tools {
    pub fn call(&mut self, payload: &Payload, out: &mut Recorder) {
        let Some(name) = name(payload) else { return };
        let input = match payload.arguments.value() {
            Value::String(text) if payload.kind == PayloadKind::FunctionCall => json_in(&text).unwrap_or(text.into()),
            input => input,
        };
        let Some(call) = out.tool_call(payload.call_id.given(), &name, &input) else { return };
        if payload.kind == PayloadKind::WebSearchCall {
            call.status = ToolStatus::Done;
        } else if let [program, patch] = input["command"].as_array().map_or(&[][..], Vec::as_slice)
            && program == "apply_patch"
        {
            call.set_patch(patch.as_str().unwrap_or_default());
        }
        if name == "exec" {
            self.script = Some(Script::new(&payload.call_id, call));
        }
    }

    pub fn item(&mut self, item: &Item, out: &mut Recorder) {
        if &*item.kind == "McpToolCall" {
            out.badge(&format!("mcp:{}", &*item.server));
        }
        if out.wanted().is_none() {
            return;
        }
        let started = item.agent_thread_id.given().or(item.receiver_thread_ids.first().map(|id| &**id));
        if let Some((session_id, call)) = started.zip(out.find_tool_call(&item.id)) {
            call.set_subagent(session_id);
        }
        let Some(outcome) = outcome(item) else { return };
        if let Some(call) = out.find_tool_call(&item.id) {
            call.set_view(outcome.view);
            outcome.changes.iter().for_each(|(path, change)| call.set_file_change(path, change));
            call.status = outcome.status;
            call.output = Some(outcome.output).filter(|output| !output.is_empty() || &*item.kind == "CommandExecution");
        } else if let (View::Shell(shell), "user_shell") = (&outcome.view, &*item.source) {
            out.user_shell(&shell.command, &outcome.output, shell.exit_code);
        } else if let Some(script) = &mut self.script {
            script.add_step(outcome, out);
        }
    }

    /// Whether an output has anything to add to what an item has told of its call.
    pub fn needs_output(payload: &Payload, out: &mut Recorder) -> bool {
        let call = out.find_tool_call(&payload.call_id);
        call.is_none_or(|call| call.output.is_none() || call.name == "exec" || !matches!(call.view, View::Shell(_)))
    }

    pub fn output(&mut self, payload: &Payload, out: &mut Recorder) {
        if out.wanted().is_none() || !Self::needs_output(payload, out) {
            return;
        }
        let output = payload.output.value();
        let Some(call) = out.find_tool_call(&payload.call_id) else {
            // It lies ahead of its call.
            let text = texts(&output).join("\n");
            return out
                .tool_result(&payload.call_id, status_of(&text), "")
                .into_iter()
                .for_each(|it| finish(it, &text));
        };
        let blocks = output.as_array().map_or(&[][..], Vec::as_slice);
        call.images = blocks.iter().filter_map(|block| image_of(block["image_url"].as_str()?)).collect();
        if call.name == "exec" {
            Script::finish(&payload.call_id, &texts(&output), out);
        } else if call.output.is_none() {
            finish(call, &texts(&output).join("\n"));
        }
    }
}

fn name<'a>(payload: &'a Payload) -> Option<Cow<'a, str>> {
    Some(match payload.kind {
        PayloadKind::FunctionCall | PayloadKind::CustomToolCall if payload.namespace.starts_with("mcp__") => {
            [payload.namespace.trim_end_matches('_'), payload.name.trim_start_matches('_')].join("__").into()
        }
        PayloadKind::FunctionCall | PayloadKind::CustomToolCall => Cow::Borrowed(&*payload.name),
        PayloadKind::LocalShellCall => "shell".into(),
        PayloadKind::WebSearchCall => "web_search".into(),
        PayloadKind::ToolSearchCall => "tool_search".into(),
        _ => return None,
    })
}

fn outcome(item: &Item) -> Option<Outcome> {
    let result = item.result.value();
    let (view, output) = match &*item.kind {
        "CommandExecution" => {
            let arguments = serde_json::json!({ "command": item.command.value() });
            let View::Shell(shell) = ToolCall::new("shell", &arguments).view else { return None };
            (View::Shell(ShellView { exit_code: item.exit_code, ..shell }), item.text.to_string())
        }
        "FileChange" => (View::Diff(item.changes.value().as_object()?.iter().map(diff).collect()), String::new()),
        "McpToolCall" => (
            View::Mcp(McpView { server: item.server.to_string(), tool: item.tool.to_string() }),
            texts(&result).join("\n"),
        ),
        "ImageView" => (View::Read(files::path_of_uri(&item.path)), String::new()),
        _ => return None,
    };
    let status = match &*item.status {
        "declined" => ToolStatus::Cancelled,
        "failed" => ToolStatus::Failed,
        _ if result["isError"] == true || item.exit_code.is_some_and(|code| code != 0) => ToolStatus::Failed,
        _ => ToolStatus::Done,
    };
    let changes = item.changes.value().as_object().into_iter().flatten().filter_map(file_change).collect();
    Some(Outcome { view, status, output, changes })
}

fn file_change((path, change): (&String, &Value)) -> Option<(String, FileChange)> {
    let path = files::path_of_uri(path);
    Some(match change["type"].as_str()? {
        "add" => (path, FileChange::Add),
        "delete" => (path, FileChange::Delete),
        _ => (files::path_of_uri(change["move_path"].as_str()?), FileChange::Rename(path)),
    })
}

fn diff((path, change): (&String, &Value)) -> FileDiff {
    let path = files::path_of_uri(change["move_path"].as_str().unwrap_or(path));
    let content = change["content"].as_str().unwrap_or_default();
    match change["unified_diff"].as_str() {
        Some(patch) => FileDiff { path, patch: patch.to_owned() },
        None if change["type"] == "delete" => FileDiff::between(&path, content, ""),
        None => FileDiff::between(&path, "", content),
    }
}

/// The texts of an output: a string, blocks, or an object whose `content` is either.
pub fn texts(output: &Value) -> Vec<&str> {
    match output.get("content").unwrap_or(output) {
        Value::String(text) => vec![text],
        Value::Array(blocks) => blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
        _ => Vec::new(),
    }
}

/// Gives a call the output that the model saw, without the wrapping that was meant for the model.
fn finish(call: &mut ToolCall, text: &str) {
    let wrapped = text.starts_with('{').then(|| json_in(text)).flatten().unwrap_or_default();
    let (output, exit_code) = match (wrapped["output"].as_str(), wrapped["metadata"]["exit_code"].as_i64()) {
        (Some(output), Some(code)) => (output, code.try_into().ok()),
        _ => without_header(text),
    };
    if call.status == ToolStatus::Pending {
        call.status = status_of(text);
    }
    call.output = Some(output.to_owned());
    call.set_exit_code(exit_code);
    wrapped["agent_id"].as_str().into_iter().for_each(|id| call.set_subagent(id));
}

fn without_header(text: &str) -> (&str, Option<i32>) {
    const EXIT: [&str; 2] = ["Exit code: ", "Process exited with code "];
    let has_header = EXIT.iter().chain(&["Chunk ID: ", "Wall time: "]).any(|start| text.starts_with(start));
    let Some((header, output)) = text.split_once("\nOutput:").filter(|_| has_header) else { return (text, None) };
    let code = header.lines().find_map(|line| EXIT.iter().find_map(|start| line.strip_prefix(start)?.parse().ok()));
    (output.strip_prefix('\n').unwrap_or(output), code)
}

/// What the first line of an output says of a call that has no exit code.
pub fn status_of(output: &str) -> ToolStatus {
    let first = output.lines().next().unwrap_or_default();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| first.contains(phrase));
    if first == "aborted" || says(&["aborted by user", "rejected by user", "Script terminated"]) {
        ToolStatus::Cancelled
    } else if says(&["Script failed", "verification failed", "failed to parse function", "unsupported call"]) {
        ToolStatus::Failed
    } else {
        ToolStatus::Done
    }
}
