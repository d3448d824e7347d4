//! Following a chat from one record to the next.

use std::collections::HashSet;

use agents_sdk::{Call, Error, Recorder, Relation, Result, Timestamp, document, time};
use serde::{Deserialize, Serialize};

use crate::project::{self, Project};
use crate::records::{self, Part, Record};
use crate::tools;
use crate::user::{self, Said};

/// Copies of the history are written in one burst, so a longer pause ends them even if their patch was lost.
const BURST_MS: Timestamp = 1000;

/// The CLI sends these words by itself, right after a reply that it judges unfinished.
const CONTINUE: &str = "Please continue.";
const CONTINUE_MS: Timestamp = 3000;

#[derive(Default, Serialize, Deserialize)]
pub struct Chat {
    is_started: bool,
    is_subagent: bool,
    /// The header's `projectHash`, for as long as the folder is unknown.
    unknown_folder: Option<String>,
    /// In an imported session, the time before which messages are the source's.
    imported_at: Option<Timestamp>,
    /// The id of the first `<session_context>`. One with another id begins a copy of the history.
    context_id: Option<String>,
    /// The kept turns are being written again under new ids, as after a compaction.
    is_copying: bool,
    last_time: Option<Timestamp>,
    /// The messages without a key of their own that a transcript already shows.
    #[serde(skip)]
    shown: HashSet<String>,
}

impl Chat {
    pub fn record(&mut self, record: Record, project: &Project, out: &mut Recorder) -> Result<()> {
        let is_message = record.id.is_some() && record.role.is_some();
        let is_operation = record.set.is_some() || record.patch.is_some() || record.rewind_to.is_some();
        if !is_message && !is_operation && record.session_id.is_none() {
            return Err(Error::UnknownRecord);
        }
        if !self.is_started {
            self.start(&record, project, out);
        }
        if is_message {
            return self.message(&record, out);
        }
        self.is_copying &= record.patch.is_none() && record.rewind_to.is_none();
        if record.rewind_to.is_some() {
            out.notice("The conversation was rewound to an earlier point.");
        }
        self.header(record.set.as_deref().unwrap_or(&record), out);
        Ok(())
    }

    fn start(&mut self, first: &Record, project: &Project, out: &mut Recorder) {
        let source = project.source;
        out.session(&first.session_id.clone().unwrap_or_else(|| project.salvaged_id()));
        // Twins and migrated copies keep their name. Old versions also spread one session over several names.
        out.part(source.stem(), source.path.ends_with(".jsonl").into());
        let started_at = first.start_time.as_deref().and_then(time::parse);
        out.at(started_at);
        match &project.cwd {
            Some(cwd) => out.cwd(cwd),
            None => self.unknown_folder.clone_from(&first.project_hash),
        }
        if let Some(parent) = project.parent {
            out.parent(parent, Relation::Subagent);
        }
        self.is_started = true;
        self.is_subagent = project.parent.is_some() || first.kind.as_deref() == Some("subagent");
        if self.is_subagent {
            out.subagent();
        }
        self.imported_at = started_at.filter(|_| project.is_imported());
    }

    fn header(&mut self, header: &Record, out: &mut Recorder) {
        self.find_folder(header.directories.iter().flatten().map(String::as_str), out);
        // A sub-agent's summary is its result.
        if let Some(summary) = header.summary.as_ref().filter(|_| !self.is_subagent) {
            out.agent_title(summary);
        }
        if let Some(messages) = &header.messages {
            for (number, raw) in (1..).zip(messages) {
                let told = document::parse(raw.get().as_bytes()).and_then(|message| self.message(&message, out));
                if let Err(error) = told {
                    out.damaged(&format!("message {number} is not understood ({error})"), raw.get());
                }
            }
            self.is_copying = false;
        }
        out.at(header.last_updated.as_deref().and_then(time::parse));
    }

    fn message(&mut self, message: &Record, out: &mut Recorder) -> Result<()> {
        let parts = records::parts(message.content.as_deref())?;
        let shown = records::parts(message.display_content.as_deref())?;
        let (id, role) = (message.id.as_deref().unwrap_or_default(), message.role.as_deref().unwrap_or_default());
        if !matches!(role, "user" | "gemini" | "info" | "warning" | "error") {
            return Err(format!("a message has the unknown type `{role}`").into());
        }
        let time = message.timestamp.as_deref().and_then(time::parse);
        let pause = time.zip(self.last_time).map(|(now, last)| now - last);
        self.last_time = time;
        let may_be_copy = matches!(role, "user" | "gemini") && message.model.is_none() && message.tokens.is_none();
        self.is_copying &= may_be_copy && pause.is_some_and(|pause| pause <= BURST_MS);
        if self.is_copying {
            return Ok(());
        }
        if id.starts_with("import-") {
            self.imported_at = self.imported_at.or(time);
        }
        out.inherited(time.is_some() && time < self.imported_at);
        out.at(time);
        let text = records::text(if shown.is_empty() { &parts } else { &shown });
        match role {
            "gemini" => self.reply(id, message, &text, out),
            "user" if user::is_tool_output(&parts) => tools::settle(&parts, out),
            "user" if text == CONTINUE && pause.is_some_and(|pause| pause < CONTINUE_MS) => out.injected(&text),
            "user" => self.user(id, &text, &parts, out),
            _ if self.is_new(id, out) => out.notice(&text),
            _ => {}
        }
        out.inherited(false);
        Ok(())
    }

    fn user(&mut self, id: &str, text: &str, parts: &[Part], out: &mut Recorder) {
        let said = user::classify(text);
        self.is_copying = matches!(said, Said::Snapshot);
        if text.starts_with("<session_context>") {
            self.is_copying = self.context_id.get_or_insert_with(|| id.to_owned()) != id;
            self.find_folder(text.lines().filter_map(|line| line.strip_prefix("  - ")), out);
        }
        match said {
            Said::Prompt(task) if self.is_subagent => out.task(Some(id), task),
            Said::Prompt(prompt) => {
                out.prompt(Some(id), prompt);
                parts.iter().filter_map(Part::image).for_each(|(media_type, data)| out.image(media_type, data));
            }
            _ if !self.is_new(id, out) => {}
            Said::Injected => out.injected(text),
            Said::Snapshot => out.notice(&format!("The conversation was compacted.\n\n{text}")),
            Said::Shell { command, output } => out.user_shell(command, output, None),
        }
    }

    fn reply(&mut self, id: &str, message: &Record, text: &str, out: &mut Recorder) {
        out.model(message.model.as_deref().unwrap_or_default());
        out.rewrite_reply(id);
        for thought in message.thoughts.iter().flatten() {
            let lines = [&thought.subject, &thought.description].map(|line| line.as_deref().unwrap_or_default());
            out.thinking(lines.join("\n").trim());
        }
        out.text(text);
        for call in message.tool_calls.iter().flatten() {
            tools::record(id, call, out);
            self.find_folder(
                ["file_path", "absolute_path", "path"].iter().filter_map(|key| call.args[key].as_str()),
                out,
            );
        }
        if let Some(counts) = &message.tokens {
            out.call(Call::new(counts.tokens()).key(id));
            // No file has it. These are the figures that Gemini CLI itself goes by.
            let is_gemma = message.model.as_ref().is_some_and(|model| model.starts_with("gemma-4"));
            out.context_window(if is_gemma { 256_000 } else { 1_048_576 });
        }
    }

    /// Where nothing on disk names the folder, a path in the chat that has the right hash does.
    fn find_folder<'p>(&mut self, mut paths: impl Iterator<Item = &'p str>, out: &mut Recorder) {
        let Some(hash) = &self.unknown_folder else { return };
        if let Some(folder) = paths.find_map(|path| project::with_hash(path, hash)) {
            out.cwd(folder);
            self.unknown_folder = None;
        }
    }

    fn is_new(&mut self, id: &str, out: &Recorder) -> bool {
        out.wanted().is_some() && self.shown.insert(id.to_owned())
    }
}
