//! Amp: one JSON document for each thread, rewritten whole at every change.

mod live;
#[cfg(test)]
mod tests;

use agents_sdk::document::{self, Lazy, Object};
use agents_sdk::live::{LiveSession, Observation, Step};
use agents_sdk::time::Time;
use agents_sdk::{
    Adapter, Blocks, Call, ContentBlock, FileDiff, Recorder, Result, Source, ToolStatus, Usage, View, files,
};
use serde::Deserialize;
use serde_json::Value;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Thread {
    id: Option<String>,
    created: Time,
    title: Lazy,
    /// Each is parsed by itself, so that a strange one costs only itself.
    messages: Option<Vec<Lazy>>,
    usage_ledger: Object,
    env: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    role: String,
    /// A number or a string.
    message_id: Value,
    content: Blocks,
    meta: Value,
    state: Value,
    usage: Option<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LedgerEvent {
    timestamp: Time,
    model: Lazy,
    to_message_id: Value,
    operation_type: Lazy,
    tokens: Option<Usage>,
}

struct Amp;

impl Adapter for Amp {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        let Some(thread) = document::read_source::<Thread>(source, out)? else { return Ok(()) };
        if thread.created.get().is_none() && thread.messages.is_none() {
            return Err("not understood (it has neither `created` nor `messages`)".into());
        }
        out.session(thread.id.as_deref().unwrap_or(source.stem()));
        out.at(thread.created);
        out.step(Step::at_rest());
        out.agent_title(&thread.title.text());
        record_tree(&thread.env["initial"]["trees"][0], out);

        // An inference repeats the call of a message. The other events, such as the request for a title, are in none.
        let events = thread.usage_ledger.parse::<Option<Vec<LedgerEvent>>>("events")?.unwrap_or_default();
        let is_inference = |event: &LedgerEvent| matches!(&*event.operation_type.text(), "" | "inference");
        let (ledger, chores): (Vec<_>, Vec<_>) = events.into_iter().partition(is_inference);
        let mut has_usage = false;
        for (number, raw) in (1..).zip(thread.messages.iter().flatten()) {
            match raw.parse::<Message>() {
                Ok(message) => {
                    has_usage |= message.usage.is_some();
                    record_message(&message, &ledger, out);
                }
                Err(error) => {
                    out.damaged(&format!("message {number} is not understood ({error})"), &raw.value().to_string())
                }
            }
        }
        // The ledger describes the same calls less fully, so it counts only where the messages have no usage.
        for event in ledger.iter().filter(|_| !has_usage) {
            out.at(event.timestamp);
            out.model(&event.model.text());
            event.tokens.iter().for_each(|usage| out.call(Call::new(usage.tokens)));
        }
        for event in chores {
            out.at(event.timestamp);
            event.tokens.iter().for_each(|usage| out.call(Call::new(usage.tokens).model(&event.model.text())));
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
    out.at(Time::of(&message.meta["sentAt"]));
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
    let said = |key| message.usage.as_ref().map_or(&Value::Null, |usage| &usage.others[key]);
    // Older threads name the model and the time only in the ledger.
    let event = || ledger.iter().find(|it| !it.to_message_id.is_null() && it.to_message_id == message.message_id);
    let model = said("model").as_str().map(str::to_owned).or_else(|| event()?.model.given()).unwrap_or_default();
    out.at(Time::of(said("timestamp")).get().or_else(|| event()?.timestamp.get()));
    out.model(&model);
    message.content.record_reply(None, out);
    if let Some(mut tokens) = message.usage.as_ref().map(|usage| usage.tokens) {
        // Amp books the uncached input of OpenAI's models as cache writes, which they do not have.
        if model.starts_with("gpt-") {
            tokens.input = tokens.input.saturating_add(std::mem::take(&mut tokens.cache_write));
        }
        out.call(Call::new(tokens));
    }
    match message.state["type"].as_str() {
        Some("cancelled") => out.interrupted(),
        Some("error") => out.failed(message.state["error"]["message"].as_str().unwrap_or_default()),
        Some("streaming" | "running") => {}
        _ if message.state["stopReason"] == "tool_use" => {}
        _ => out.turn_ended(),
    }
}

fn record_result(block: &ContentBlock, out: &mut Recorder) {
    let run = block.content.value();
    let (status, outcome) = match run["status"].as_str() {
        Some("done") => (ToolStatus::Done, &run["result"]),
        Some("error") => (ToolStatus::Failed, &run["error"]),
        Some("cancelled" | "rejected-by-user") => {
            out.tool_result(&block.id, ToolStatus::Cancelled, &output(&run["reason"]));
            return out.step(Step::interrupted());
        }
        Some("blocked-on-user") => return out.asked(&block.id),
        _ => return out.allowed(&block.id),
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
