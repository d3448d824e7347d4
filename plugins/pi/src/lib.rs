//! pi: one JSONL file for each session, holding a header and a tree of entries.

mod file_name;
mod live;
#[cfg(test)]
mod tests;

use agents_sdk::document::Lazy;
use agents_sdk::jsonl::{self, Layout};
use agents_sdk::live::{LiveSession, Observation};
use agents_sdk::time::Time;
use agents_sdk::{Adapter, Blocks, Call, Recorder, Relation, Result, Source, Usage};
use serde::Deserialize;

use file_name::{caller, created_at, folder_name, id_from_path, session_id};

#[rustfmt::skip]
const TYPES: &[&str] = &[
    "session", "message", "model_change", "thinking_level_change", "session_info", "compaction", "branch_summary",
    "usage", "context_edit", "label", "custom", "custom_message",
];

/// What `/skill:NAME` and `@FILE` put ahead of the words that were typed.
const INJECTED: [(&str, &str); 2] = [("<skill name=\"", "</skill>"), ("<file name=\"", "</file>")];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    r#type: String,
    /// Entries of version 1 have none.
    id: Option<String>,
    parent_id: Option<String>,
    timestamp: Time,
    /// The path of the parent's file.
    #[serde(alias = "branchedFrom")]
    parent_session: Option<String>,
    model_id: Lazy,
    model: Option<String>,
    usage: Option<Usage>,
    name: Lazy,
    summary: Lazy,
    content: Blocks,
    message: Option<Message>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    role: String,
    content: Blocks,
    model: Lazy,
    usage: Option<Usage>,
    stop_reason: Lazy,
    error_message: Lazy,
    tool_call_id: String,
    is_error: bool,
    summary: Lazy,
    command: Lazy,
    output: Lazy,
    exit_code: Option<i32>,
}

struct Pi;

impl Adapter for Pi {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        out.session(&id_from_path(source));
        let begin = |_: &mut (), header, is_whole, out: &mut _| begin(header, is_whole, source, out);
        let layout = Layout::new(TYPES, folder_name).names_in_order(session_id);
        jsonl::read_with_header(source, &layout, out, begin, |_, entry, out| record_entry(&entry, out))
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        Ok(live::sessions(observation))
    }
}

agents_sdk::export!(Pi);

fn begin(header: Entry, is_whole: bool, source: &Source, out: &mut Recorder) {
    header.id.iter().for_each(|id| out.session(id));
    let started_at = header.timestamp.get().or(created_at(source).filter(|_| !is_whole));
    out.at(started_at);
    out.model(&header.model_id.text());
    header.parent_session.iter().for_each(|path| out.parent(session_id(path), Relation::Fork));
    // A fork starts with copies of its parent's entries, which are older than its header.
    out.forked_at(started_at.filter(|_| header.parent_session.is_some() || !is_whole));
    // Only its place on disk shows a sub-agent, which may also start as a fork does.
    caller(source).iter().for_each(|id| out.parent(id, Relation::Subagent));
}

fn record_entry(entry: &Entry, out: &mut Recorder) -> Result<()> {
    out.at(entry.timestamp);
    out.node(entry.id.as_deref().filter(|_| entry.r#type != "session"), entry.parent_id.as_deref());
    match (entry.r#type.as_str(), &entry.message) {
        ("message", Some(message)) => record_message(entry, message, out)?,
        ("model_change", _) => out.model(&entry.model_id.text()),
        ("session_info", _) => out.user_title(&entry.name.text()),
        ("compaction", _) => out.compacted(&entry.summary.text()),
        ("branch_summary", _) => {
            out.notice(&format!("Summary of the branch that was left\n\n{}", entry.summary.text()))
        }
        ("custom_message", _) => out.injected(&entry.content.text()),
        // A retry first takes its error out of the context.
        ("context_edit", _) => out.retrying(),
        _ => {}
    }
    // A summary can take two requests, and an extension can report any number as one.
    if let Some(total) = entry.usage.as_ref().map(|usage| call(usage, entry).total()) {
        out.call(entry.model.iter().fold(total, |call, model| call.model(model)));
    }
    Ok(())
}

fn record_message(entry: &Entry, message: &Message, out: &mut Recorder) -> Result<()> {
    let (id, content) = (entry.id.as_deref(), &message.content);
    match message.role.as_str() {
        "user" => {
            let text = content.text();
            let [skill, file] =
                INJECTED.map(|(open, _)| Some(text.trim_start().strip_prefix(open)?.split_once('"')?.0));
            skill.iter().for_each(|skill| out.badge(&format!("skill:{skill}")));
            let command = skill.map(|skill| format!("/skill:{skill}")).or(file.map(|file| format!("@{file}")));
            content.record_prompt_or(command.as_deref(), &INJECTED, out, |out, text| out.prompt_or_task(id, text));
        }
        "assistant" => {
            out.model(&message.model.text());
            content.record_reply(id, out);
            message.usage.iter().for_each(|usage| out.call(call(usage, entry)));
            record_ending(message, out);
        }
        "toolResult" => {
            let result = content.record_result(&message.tool_call_id, message.is_error, out);
            if let Some(call) = result.filter(|_| message.is_error) {
                call.set_exit_code_after("Command exited with code ");
            }
            // A tool may have asked models of its own.
            message.usage.iter().for_each(|usage| out.call(call(usage, entry).unknown_model().total()));
        }
        "bashExecution" => out.user_shell(&message.command.text(), &message.output.text(), message.exit_code),
        // The last is the name of `custom` before version 3.
        "system" | "custom" | "hookMessage" => out.injected(&content.text()),
        "branchSummary" | "compactionSummary" => out.notice(&message.summary.text()),
        role => return Err(format!("unknown role `{role}`").into()),
    }
    Ok(())
}

fn record_ending(reply: &Message, out: &mut Recorder) {
    match reply.stop_reason.text().as_str() {
        "toolUse" => {}
        "aborted" => out.interrupted(),
        "error" => out.failed(&reply.error_message.text()),
        "length" => {
            out.notice("The reply was cut off at the output limit");
            out.turn_ended();
        }
        _ => out.turn_ended(),
    }
}

/// An id has only 32 bits, too few to be unique among all sessions, so the key has the time too.
fn call(usage: &Usage, entry: &Entry) -> Call {
    let key = entry.id.as_ref().zip(entry.timestamp.get()).map(|(id, time)| format!("{id}/{time}"));
    Call::new(usage.tokens).cost_usd(usage.others["cost"]["total"].as_f64()).shared_key(key.as_deref())
}
