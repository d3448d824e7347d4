//! pi: one JSONL file for each session, holding a header and a tree of entries.

mod file_name;
mod live;
mod record;
mod relatives;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};

use agents_sdk::live::{LiveSession, Observation};
use agents_sdk::{Adapter, Recorder, Relation, Result, Source, Timestamp, jsonl};
use serde::{Deserialize, Serialize};

use file_name::{created_at, folder_name, id_from_path, parent_path, session_id};
use record::{Entry, Message};

/// What `/skill:NAME` and `@FILE` put ahead of the words that were typed.
const INJECTED: [(&str, &str); 2] = [("<skill name=\"", "</skill>"), ("<file name=\"", "</file>")];

struct Pi;

impl Adapter for Pi {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        out.session(&id_from_path(source));
        jsonl::read(source, out, |state: &mut State, line, out| {
            let entry: Entry = line.parse()?;
            match entry.kind.as_str() {
                "session" => state.header(&entry, source, out),
                "message"
                | "model_change"
                | "thinking_level_change"
                | "session_info"
                | "compaction"
                | "branch_summary"
                | "usage"
                | "context_edit"
                | "label"
                | "custom"
                | "custom_message" => {
                    state.place(&entry, source, out);
                    record_entry(&entry, state.is_subagent, out)?;
                }
                _ => return line.unknown(),
            }
            Ok(())
        })
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        Ok(live::sessions(observation))
    }
}

agents_sdk::export!(Pi);

#[derive(Default, Serialize, Deserialize)]
struct State {
    has_begun: bool,
    is_subagent: bool,
    /// A fork starts with copies of its parent's entries, which are older than this.
    forked_at: Option<Timestamp>,
    /// Where the header is lost: who wrote each entry that may be a copy, until one is not.
    authors: BTreeMap<String, String>,
    /// For a transcript, the ids of the entries so far, and the last of them.
    #[serde(skip)]
    seen: (HashSet<String>, Option<String>),
}

impl State {
    fn header(&mut self, header: &Entry, source: &Source, out: &mut Recorder) {
        if std::mem::replace(&mut self.has_begun, true) {
            return;
        }
        if let Some(id) = &header.id {
            out.session(id);
        }
        out.at(header.time());
        out.cwd(header.cwd.as_deref().unwrap_or_default());
        out.model(header.model_id.as_deref().unwrap_or_default());
        if let Some(parent) = &header.parent_session {
            out.parent(session_id(parent), Relation::Fork);
            self.forked_at = header.time();
        }
        self.find_caller(source, out);
    }

    /// Only its place on disk shows a sub-agent, which may also start as a fork does.
    fn find_caller(&mut self, source: &Source, out: &mut Recorder) {
        if let Some(path) = parent_path(source) {
            out.parent(&relatives::id_of(&path), Relation::Subagent);
            self.is_subagent = true;
        }
    }

    fn begin_without_header(&mut self, first: &Entry, source: &Source, out: &mut Recorder) {
        let remains: Entry = jsonl::torn_header(source).unwrap_or_default();
        self.forked_at = remains.time().or_else(|| created_at(source));
        out.at(self.forked_at);
        out.cwd(&remains.cwd.or_else(|| jsonl::cwd_of_neighbours(source, folder_name)).unwrap_or_default());
        self.find_caller(source, out);
        if let Some(key) = first.key().filter(|_| first.time() < self.forked_at && !self.is_subagent) {
            self.authors = relatives::authors(source, &key);
        }
    }

    /// Says when an entry was made, whose it is, and whether it starts a branch.
    fn place(&mut self, entry: &Entry, source: &Source, out: &mut Recorder) {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.begin_without_header(entry, source, out);
        }
        let time = entry.time();
        self.forked_at = self.forked_at.filter(|&forked_at| time.is_none_or(|time| time < forked_at));
        out.inherited(self.forked_at.is_some());
        if self.forked_at.is_none() {
            self.authors.clear();
        } else if let Some(author) = entry.key().and_then(|key| self.authors.get(&key)) {
            // The author of the last copy is the parent.
            out.parent(author, Relation::Fork);
        }
        out.at(time);
        if let Some(id) = entry.id.as_ref().filter(|_| out.wanted().is_some()) {
            let (ids, last) = &mut self.seen;
            let goes_back = entry.parent_id != *last && entry.parent_id.as_ref().is_none_or(|id| ids.contains(id));
            if ids.insert(id.clone()) && goes_back {
                out.notice("Went back to an earlier point; a new branch starts here");
            }
            *last = Some(id.clone());
        }
    }
}

fn record_entry(entry: &Entry, is_subagent: bool, out: &mut Recorder) -> Result<()> {
    match (entry.kind.as_str(), &entry.message) {
        ("message", Some(message)) => record_message(entry, message, is_subagent, out)?,
        ("model_change", _) => out.model(entry.model_id.as_deref().unwrap_or_default()),
        ("session_info", _) => out.user_title(entry.name.as_deref().unwrap_or_default()),
        ("compaction", _) => out.notice(&format!("Compacted\n\n{}", entry.summary.text())),
        ("branch_summary", _) => {
            out.notice(&format!("Summary of the branch that was left\n\n{}", entry.summary.text()))
        }
        ("custom_message", _) => out.injected(&entry.content.text()),
        _ => {}
    }
    // A summary can take two requests, and an extension can report any number as one.
    if let Some(call) = entry.usage.as_ref().map(|usage| usage.call(entry).total()) {
        out.call(entry.model.iter().fold(call, |call, model| call.model(model)));
    }
    Ok(())
}

fn record_message(entry: &Entry, message: &Message, is_subagent: bool, out: &mut Recorder) -> Result<()> {
    match message.role.as_str() {
        "user" => {
            let text = message.content.text();
            let [skill, file] =
                INJECTED.map(|(open, _)| Some(text.trim_start().strip_prefix(open)?.split_once('"')?.0));
            skill.iter().for_each(|skill| out.badge(&format!("skill:{skill}")));
            let command = skill.map(|skill| format!("/skill:{skill}")).or(file.map(|file| format!("@{file}")));
            let say = if is_subagent { Recorder::task } else { Recorder::prompt };
            let say = |out: &mut Recorder, text: &str| say(out, entry.id.as_deref(), text);
            message.content.record_prompt_or(command.as_deref(), &INJECTED, out, say);
        }
        "assistant" => record_reply(entry, message, out),
        "toolResult" => {
            let call = message.content.record_result(&message.tool_call_id, message.is_error, out);
            if let Some(call) = call.filter(|_| message.is_error) {
                call.set_exit_code_after("Command exited with code ");
            }
            // A tool may have asked models of its own.
            message.usage.iter().for_each(|usage| out.call(usage.call(entry).unknown_model().total()));
        }
        "bashExecution" => out.user_shell(&message.command.text(), &message.output.text(), message.exit_code),
        // The last is the name of `custom` before version 3.
        "system" | "custom" | "hookMessage" => out.injected(&message.content.text()),
        "branchSummary" | "compactionSummary" => out.notice(&message.summary.text()),
        role => return Err(format!("unknown role `{role}`").into()),
    }
    Ok(())
}

fn record_reply(entry: &Entry, message: &Message, out: &mut Recorder) {
    out.model(message.model.as_deref().unwrap_or_default());
    message.content.record_reply(entry.id.as_deref(), out);
    message.usage.iter().for_each(|usage| out.call(usage.call(entry)));
    let ending = match message.stop_reason.as_deref() {
        Some("aborted") => "Interrupted",
        Some("error") => "The request failed",
        Some("length") => return out.notice("The reply was cut off at the output limit"),
        _ => return,
    };
    // pi runs none of the tool calls of a reply that ended this way.
    out.cancel_pending_tool_calls();
    out.notice(message.error_message.as_deref().unwrap_or(ending));
}
