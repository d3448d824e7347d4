//! Amp: one JSON document for each thread, rewritten whole at every change.

mod live;
mod record;
#[cfg(test)]
mod tests;

use agents_sdk::live::{LiveSession, Observation};
use agents_sdk::{Adapter, Call, ContentBlock, FileDiff, Recorder, Result, Source, ToolStatus, View};
use agents_sdk::{document, files, time};
use serde_json::Value;

use record::{LedgerEvent, Message, Thread};

struct Amp;

impl Adapter for Amp {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        let Some(thread) = document::read_source::<Thread>(source, out)? else { return Ok(()) };
        if thread.created.is_none() && thread.messages.is_none() {
            return Err("not understood (it has neither `created` nor `messages`)".into());
        }
        out.session(thread.id.as_deref().unwrap_or(source.stem()));
        out.at(thread.created);
        out.agent_title(thread.title.as_deref().unwrap_or_default());
        record_tree(&thread.env["initial"]["trees"][0], out);

        let events = thread.usage_ledger.and_then(|ledger| ledger.events).unwrap_or_default();
        let (ledger, chores): (Vec<_>, Vec<_>) = events.into_iter().partition(LedgerEvent::is_inference);
        let mut has_usage = false;
        for (index, message) in thread.messages.iter().flatten().enumerate() {
            match message.parse::<Message>() {
                Ok(message) => {
                    has_usage |= message.usage.is_some();
                    record_message(&message, &ledger, out);
                }
                Err(error) => {
                    let warning = format!("message {} is not understood ({error})", index + 1);
                    out.damaged(&warning, &message.value().to_string());
                }
            }
        }
        // The ledger describes the same calls less fully, so it counts only where the messages have no usage.
        for event in ledger.iter().filter(|_| !has_usage) {
            out.at(event.timestamp.as_deref().and_then(time::parse));
            out.model(event.model.as_deref().unwrap_or_default());
            out.call(Call::new(event.tokens()));
        }
        for event in chores {
            out.at(event.timestamp.as_deref().and_then(time::parse));
            out.call(Call::new(event.tokens()).model(event.model.as_deref().unwrap_or_default()));
        }
        Ok(())
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        Ok(live::sessions(observation))
    }
}

agents_sdk::export!(Amp);

/// Takes the folder and branch from the first of the workspace's trees.
fn record_tree(tree: &Value, out: &mut Recorder) {
    out.cwd(&files::path_of_uri(tree["uri"].as_str().unwrap_or_default()));
    if let Some(reference) = tree["repository"]["ref"].as_str() {
        out.git_branch(reference.strip_prefix("refs/heads/").unwrap_or(reference));
    }
}

fn record_message(message: &Message, ledger: &[LedgerEvent], out: &mut Recorder) {
    out.at(message.meta["sentAt"].as_i64());
    match message.role.as_str() {
        "assistant" => record_reply(message, ledger, out),
        "user" => {
            if out.wanted().is_some() {
                message.content.tool_results().for_each(|block| record_result(block, out));
            }
            message.content.record_prompt(&[], out, |out, text| out.prompt(None, text));
        }
        "info" => out.notice(&message.content.text()),
        role => out.damaged(&format!("messages of the role `{role}` are not understood"), &message.content.text()),
    }
}

fn record_reply(message: &Message, ledger: &[LedgerEvent], out: &mut Recorder) {
    let (model, timestamp) = message.usage.as_ref().map_or((None, None), |u| (u.model.as_ref(), u.timestamp.as_ref()));
    // Older threads name the model and the time only in the ledger.
    let event = || ledger.iter().find(|event| !event.to_message_id.is_null() && event.to_message_id == message.id);
    let model = model.or_else(|| event()?.model.as_ref()).map_or("", String::as_str);
    let time = timestamp.or_else(|| event()?.timestamp.as_ref()).and_then(|text| time::parse(text));
    out.at(time);
    out.model(model);
    message.content.record_reply(None, out);
    if let Some(usage) = &message.usage {
        out.call(Call::new(usage.tokens(model)));
    }
    if message.state["type"] == "cancelled" {
        out.cancel_pending_tool_calls();
        out.notice("Interrupted");
    }
}

fn record_result(block: &ContentBlock, out: &mut Recorder) {
    let run = block.content.value();
    let (status, outcome) = match run["status"].as_str() {
        Some("done") => (ToolStatus::Done, &run["result"]),
        Some("error") => (ToolStatus::Failed, &run["error"]),
        Some("cancelled" | "rejected-by-user") => (ToolStatus::Cancelled, &run["reason"]),
        _ => return,
    };
    let Some(call) = out.tool_result(&block.id, status, &output(outcome)) else { return };
    call.set_exit_code(outcome["exitCode"].as_i64().and_then(|code| code.try_into().ok()));
    if let (View::Diff(files), Some(diff)) = (&mut call.view, outcome["diff"].as_str())
        && let [FileDiff { patch, .. }] = &mut files[..]
        && let Some(hunks) = diff.find("@@ ")
    {
        // Amp's own diff has line numbers, and lies in a Markdown fence.
        *patch = diff[hunks..].trim_end().strip_suffix("```").unwrap_or(&diff[hunks..]).to_owned();
    }
}

/// The text of a result. Of an unknown shape only the values are given, since search looks for them in the file.
fn output(result: &Value) -> String {
    let lines = |values: &mut dyn Iterator<Item = &Value>| values.map(output).collect::<Vec<_>>().join("\n");
    match result {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => lines(&mut items.iter()),
        Value::Object(members) => {
            match ["output", "content", "diff", "message"].iter().find_map(|key| members.get(*key)) {
                Some(main) => output(main),
                None => lines(&mut members.values()),
            }
        }
        other => other.to_string(),
    }
}
