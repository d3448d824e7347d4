//! Droid: one JSONL file for each session, and beside it a settings file with the running total of tokens.

mod invocations;
mod live;
mod prompt;
mod record;
mod relatives;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use agents_sdk::live::{LiveSession, Observation};
use agents_sdk::{Adapter, Blocks, Call, Recorder, Relation, Result, Source, TranscriptRequest};
use agents_sdk::{document, jsonl, time};
use serde::{Deserialize, Serialize};

use record::{Message, Record, Settings};

const SETTINGS: &str = ".settings.json";

struct Droid;

impl Adapter for Droid {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        match source.name().strip_suffix(SETTINGS) {
            Some(session_id) => read_settings(session_id, source, out),
            None => read_records(source, out),
        }
    }

    fn transcript(request: &TranscriptRequest, out: &mut Recorder) -> Result<()> {
        for source in request.session.sources.iter().filter(|source| !source.path.ends_with(SETTINGS)) {
            read_records(source, out)?;
            invocations::link_subagents(source, out);
        }
        Ok(())
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        Ok(live::sessions(observation))
    }
}

agents_sdk::export!(Droid);

fn read_settings(session_id: &str, source: &Source, out: &mut Recorder) -> Result<()> {
    let Some(settings) = document::read::<Settings>(&source.path)? else { return Ok(()) };
    out.session(session_id);
    out.supplement("settings");
    out.selected_model(settings.model.as_deref().unwrap_or_default());
    if let Some(usage) = settings.token_usage {
        out.call(Call::new(usage.tokens()).total());
    }
    Ok(())
}

fn read_records(source: &Source, out: &mut Recorder) -> Result<()> {
    out.session(source.stem());
    jsonl::read(source, out, |state: &mut State, line, out| {
        let record: Record = line.parse()?;
        match (record.kind.as_str(), &record.message) {
            ("session_start", _) => state.header(&record, out),
            ("message", Some(Message { role, .. })) if !matches!(role.as_str(), "user" | "assistant" | "system") => {
                return Err(format!("unknown role `{role}`").into());
            }
            ("message", Some(message)) => {
                if !std::mem::replace(&mut state.has_begun, true) {
                    state.begin_without_header(&record, source, out);
                }
                let is_inherited = state.is_copy(&record, out) || state.ends_history(&record, message, out);
                out.at(record.timestamp.as_deref().and_then(time::parse));
                state.message(record.id.as_deref(), message, out);
                if is_inherited {
                    out.inherited_so_far();
                }
            }
            ("compaction_state", _) => out.notice(&format!("Compacted\n\n{}", record.summary_text.text())),
            ("agent_turn_outcome" | "todo_state" | "session_end", _) => {}
            _ => return line.unknown(),
        }
        Ok(())
    })
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    has_begun: bool,
    is_subagent: bool,
    /// In a fork, the id of the parent's last message, until that has gone by.
    forked_at: Option<String>,
    /// It has, and nothing of the fork's own has come yet.
    is_at_fork: bool,
    /// Where the header is lost: who wrote each message that may be a copy, until one is not.
    authors: BTreeMap<String, String>,
}

impl State {
    fn header(&mut self, header: &Record, out: &mut Recorder) {
        self.has_begun = true;
        out.cwd(header.cwd.as_deref().unwrap_or_default());
        match header.session_title.as_deref().or(header.title.as_deref()) {
            Some(title) if header.is_session_title_manually_set == Some(true) => out.user_title(title),
            // A fork's is its parent's, and would make the two look alike.
            Some(title) if title != "New Session" && header.parent.is_none() && !prompt::is_injected(title) => {
                out.agent_title(title);
            }
            _ => {}
        }
        if let Some(caller) = &header.calling_session_id {
            out.parent(caller, Relation::Subagent);
            self.is_subagent = true;
        } else if let Some(parent) = &header.parent {
            out.parent(parent, Relation::Fork);
        }
        self.forked_at.clone_from(&header.forked_at_message_id);
    }

    fn begin_without_header(&mut self, first: &Record, source: &Source, out: &mut Recorder) {
        let remains: Record = jsonl::torn_header(source).unwrap_or_default();
        out.cwd(&remains.cwd.or_else(|| jsonl::cwd_of_neighbours(source, folder_name)).unwrap_or_default());
        if let Some(caller) = remains.calling_session_id.or_else(|| invocations::caller(source)) {
            out.parent(&caller, Relation::Subagent);
            self.is_subagent = true;
        } else if let Some(id) = &first.id {
            self.authors = relatives::authors(source, id);
        }
    }

    /// The author of the last copied message is the parent.
    fn is_copy(&mut self, record: &Record, out: &mut Recorder) -> bool {
        let Some(author) = record.id.as_ref().and_then(|id| self.authors.get(id)) else {
            self.authors.clear();
            return false;
        };
        out.parent(author, Relation::Fork);
        true
    }

    /// Whether the parent's history reaches at least to this message.
    fn ends_history(&mut self, record: &Record, message: &Message, out: &mut Recorder) -> bool {
        // The message that was forked at may be damaged, so its child marks the place too.
        if self.forked_at.take_if(|id| record.parent_id.as_ref() == Some(id)).is_some() {
            out.inherited_so_far();
            self.is_at_fork = true;
        }
        // Notices that followed it, such as of an error, are copied as well.
        let is_notice = message.visibility.as_deref() == Some("user_only");
        let is_last = self.forked_at.take_if(|id| record.id.as_ref() == Some(id)).is_some();
        self.is_at_fork = is_last || (self.is_at_fork && is_notice);
        self.is_at_fork
    }

    fn message(&self, id: Option<&str>, message: &Message, out: &mut Recorder) {
        let content = &message.content;
        if message.role == "assistant" {
            out.model(message.model_id.as_deref().unwrap_or_default());
            return content.record_reply(id, out);
        }
        if out.wanted().is_some() {
            record_results(content, out);
        }
        match message.visibility.as_deref() {
            None if message.role == "user" => {
                let say = if self.is_subagent { Recorder::task } else { Recorder::prompt };
                prompt::record(content, out, |out, text| say(out, id, text));
            }
            _ if out.wanted().is_none() => {}
            None | Some("llm_only") => out.injected(&content.text()),
            Some(_) => out.notice(&content.text()),
        }
    }
}

fn record_results(content: &Blocks, out: &mut Recorder) {
    for block in content.tool_results() {
        let is_error = block.is_error == Some(true);
        if let Some(call) = block.output().record_result(&block.id, is_error, out) {
            call.set_exit_code_after("[Process exited with code ");
        }
    }
}

/// The name of the folder that holds the sessions of `cwd`.
fn folder_name(cwd: &str) -> String {
    cwd.replace(['/', '\\'], "-")
}
