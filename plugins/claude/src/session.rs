//! The file of one session or sub-agent, read in file order: a rewind deletes nothing, and all of it was paid for.

use std::collections::HashMap;

use agents_sdk::jsonl::{self, Sieve};
use agents_sdk::{Error, Recorder, Relation, Result, Source, files, time};
use serde::{Deserialize, Serialize};

use crate::billing::{self, Replies};
use crate::lineage::Lineage;
use crate::queue::Queue;
use crate::records::{Attachment, Content, Kind, Record, text_of};
use crate::summaries::Summaries;
use crate::tools::Tools;
use crate::user_text::{self, Author, UserText};
use crate::{fields, routine, saved_output};

/// Nothing in here that changes affects a scan's result, so none of it is saved.
#[derive(Default)]
pub struct Session<'a> {
    id: &'a str,
    is_subagent: bool,
    has_cwd: bool,
    tools: Tools,
    /// The uuid of the last prompt that followed each record.
    prompts: HashMap<String, String>,
    /// A command that the user ran with `!`, whose output is the next record.
    shell_command: Option<String>,
    /// In a sub-agent's transcript, the file that showed each record.
    shown: HashMap<String, &'a str>,
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    lineage: Lineage,
    replies: Replies,
    queue: Queue,
    summaries: Summaries,
}

impl<'a> Session<'a> {
    pub fn read(&mut self, source: &'a Source, out: &mut Recorder) -> Result<()> {
        let subagent = source.stem().strip_prefix("agent-");
        (self.id, self.is_subagent) = (subagent.unwrap_or(source.stem()), subagent.is_some());
        out.session(self.id);
        // One that runs on after its parent has become another session goes on in that session's folder.
        if let Some((parent, _)) = source.path.rsplit_once("/subagents/").filter(|_| self.is_subagent) {
            out.part(files::name(parent), 0);
        }
        if out.wanted().is_some() {
            self.tools.saved_outputs = Some(saved_output::folder(source));
        }
        let mut sieve = Sieve::default();
        jsonl::read(source, out, |state: &mut State, line, out| {
            if out.wanted().is_none() && self.has_cwd && state.lineage.is_placed {
                let mut record = Record::default();
                if routine::read(line, &mut record).is_some() {
                    return self.record(&record, source, state, out);
                }
            }
            let fields = if out.wanted().is_some() { &fields::TRANSCRIPT } else { &fields::SCAN };
            let record = Record::parse(&mut sieve, line, fields)?;
            if out.wanted().is_some() && self.is_in_earlier_part(&record, source) {
                return Ok(());
            }
            self.record(&record, source, state, out)
        })?;
        self.show_shell("", out);
        Ok(())
    }

    fn is_in_earlier_part(&mut self, record: &Record, source: &'a Source) -> bool {
        let uuid = record.uuid.given().filter(|_| self.is_subagent);
        uuid.is_some_and(|uuid| *self.shown.entry(uuid.to_owned()).or_insert(&source.path) != source.path)
    }

    fn record(&mut self, record: &Record, source: &Source, state: &mut State, out: &mut Recorder) -> Result<()> {
        match record.kind {
            Kind::User | Kind::ToolResult | Kind::Assistant | Kind::System | Kind::Attachment => {
                self.event(record, state, out);
            }
            Kind::QueueOperation => queue_operation(record, state, out),
            Kind::Progress => crate::tools::progress(record, out),
            Kind::CustomTitle => out.user_title(&record.custom_title),
            Kind::AiTitle => out.agent_title(&record.ai_title),
            Kind::Summary => state.summaries.summary(record, source, out)?,
            Kind::Relocated => out.moved_to(&record.relocated_cwd),
            Kind::Bookkeeping => {}
            Kind::Unknown => return Err(Error::UnknownRecord),
        }
        Ok(())
    }

    fn event(&mut self, record: &Record, state: &mut State, out: &mut Recorder) {
        if !self.is_subagent {
            state.lineage.place(self.id, record, out);
            state.summaries.event(record, out);
        } else if !state.lineage.is_placed {
            out.subagent();
            if let Some(parent) = record.session_id.given() {
                state.lineage.is_placed = true;
                out.parent(parent, Relation::Subagent);
            }
        }
        self.has_cwd |= !record.cwd.is_empty();
        out.cwd(&record.cwd);
        if &*record.git_branch != "HEAD" {
            out.git_branch(&record.git_branch);
        }
        if matches!(record.kind, Kind::User | Kind::ToolResult) {
            state.replies.user_spoke();
        }
        match (record.kind, &record.attachment) {
            (Kind::User, _) => self.user(record, state, out),
            (Kind::Assistant, _) => self.assistant(record, state, out),
            (Kind::System, _) => system(record, out),
            (_, Some(queued)) if &*queued.kind == "queued_command" => {
                self.user_text(record, &queued.prompt, author_of_queued(queued), state, out);
            }
            _ => date(record, out),
        }
    }

    fn user(&mut self, record: &Record, state: &mut State, out: &mut Recorder) {
        let (content, mut author) = (&record.message.content, author_of(record));
        let mut results = content.blocks.iter().filter(|block| &*block.kind == "tool_result").peekable();
        if results.peek().is_some() {
            results.for_each(|result| self.tools.result(result, record, out));
            if content.blocks.iter().all(|block| block.text.is_empty()) {
                return date(record, out);
            }
            if author == Author::Unstated {
                author = Author::Program;
            }
        }
        self.user_text(record, content, author, state, out);
    }

    fn user_text(&mut self, record: &Record, content: &Content, by: Author, state: &mut State, out: &mut Recorder) {
        let text = text_of(content);
        let said = user_text::classify(&text, by);
        if matches!(said, UserText::Prompt(_) | UserText::Command(_) | UserText::ShellCommand(_)) {
            state.lineage.user_acted(out);
        }
        state.lineage.user_said(&text, matches!(said, UserText::Prompt(_)), out);
        if !matches!(said, UserText::ShellOutput(_)) {
            self.show_shell("", out);
        }
        date(record, out);
        // Early releases kept a sub-agent's records in its parent's file.
        let is_task = self.is_subagent || record.is_sidechain == Some(true);
        match said {
            UserText::Prompt(task) if is_task => out.task(record.uuid.given(), &task),
            UserText::Prompt(prompt) if record.kind == Kind::Attachment => {
                out.prompt(state.queue.key_of(&text).as_deref().or(record.uuid.given()), &prompt);
            }
            UserText::Prompt(prompt) => {
                state.replies.turn_started();
                state.queue.turn_started(time::parse(&record.timestamp));
                self.show_rewind(record, out);
                out.prompt(record.uuid.given(), &prompt);
            }
            // In a scan, a task would stand in for the first prompt, and so for the title.
            UserText::Teammate(_) if out.wanted().is_none() && !self.is_subagent => {}
            UserText::Teammate(message) => out.task(record.uuid.given(), message),
            UserText::Command(command) => out.notice(&command),
            UserText::ShellCommand(command) => self.shell_command = Some(command.to_owned()),
            UserText::ShellOutput(output) => self.show_shell(&output, out),
            UserText::Notice(notice) => out.notice(notice),
            UserText::Injected => out.injected(&text),
        }
        content.blocks.iter().filter_map(|block| block.image()).for_each(|(kind, data)| out.image(kind, data));
    }

    /// A rewind leaves no record, only a second prompt with the same parent.
    fn show_rewind(&mut self, prompt: &Record, out: &mut Recorder) {
        if let Some(parent) = prompt.parent_uuid.given().filter(|_| out.wanted().is_some())
            && self.prompts.insert(parent.to_owned(), prompt.uuid.to_string()).is_some_and(|uuid| *uuid != *prompt.uuid)
        {
            out.notice("Rewound to an earlier prompt");
        }
    }

    fn show_shell(&mut self, output: &str, out: &mut Recorder) {
        match self.shell_command.take() {
            Some(command) => out.user_shell(&command, output, None),
            None if output.is_empty() => {}
            None => out.notice(output),
        }
    }

    fn assistant(&mut self, record: &Record, state: &mut State, out: &mut Recorder) {
        let message = &record.message;
        self.show_shell("", out);
        date(record, out);
        state.queue.model_replied();
        if &*message.model == "<synthetic>" {
            return out.notice(&text_of(&message.content));
        }
        let key = state.replies.key(record);
        out.model(&message.model);
        out.reply(key);
        out.text(&message.content.text);
        for block in &message.content.blocks {
            match &*block.kind {
                "thinking" => out.thinking(&block.text),
                "tool_use" => self.tools.call(block, key.filter(|_| record.request_id.is_empty()), out),
                _ => out.text(&block.text),
            }
        }
        billing::bill(record, key, out);
    }
}

fn queue_operation(record: &Record, state: &mut State, out: &mut Recorder) {
    if let Some(entry) = state.queue.apply(record)
        && let UserText::Prompt(prompt) = user_text::classify(&entry.text, Author::Unstated)
    {
        out.at(entry.time);
        out.prompt(Some(&entry.key), &prompt);
        state.queue.told(entry);
    }
}

fn system(record: &Record, out: &mut Recorder) {
    date(record, out);
    if let Some(text) = record.content.value().as_str() {
        match user_text::classify(text, Author::Unstated) {
            UserText::Command(command) => out.notice(&command),
            UserText::Prompt(text) => out.notice(&text),
            UserText::Notice(notice) => out.notice(notice),
            _ => out.notice(text),
        }
    }
}

fn date(record: &Record, out: &mut Recorder) {
    out.at(time::parse(&record.timestamp));
}

fn author_of(record: &Record) -> Author {
    match &*record.prompt_source {
        _ if record.is_meta == Some(true) || record.is_compact_summary == Some(true) => Author::Program,
        "typed" | "queued" | "sdk" => Author::Person,
        "system" => Author::Program,
        _ => Author::Unstated,
    }
}

fn author_of_queued(queued: &Attachment) -> Author {
    let origin = queued.origin.as_ref().and_then(|origin| origin.kind.given());
    match (&*queued.command_mode, origin) {
        _ if queued.is_meta == Some(true) => Author::Program,
        ("prompt", Some("human")) => Author::Person,
        ("prompt" | "", None) => Author::Unstated,
        _ => Author::Program,
    }
}
