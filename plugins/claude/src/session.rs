//! The file of one session or sub-agent, read in file order: a rewind deletes nothing, and all of it was paid for.

use std::collections::HashMap;

use agents_sdk::jsonl::{self, Sieve};
use agents_sdk::{Call, Error, Recorder, Relation, Result, Source, time};

use crate::lineage::Lineage;
use crate::records::{Attachment, Content, Kind, Record, text_of};
use crate::tools::Tools;
use crate::user_text::{self, Author, UserText};
use crate::{fields, routine, saved_output};

pub fn read(source: &Source, out: &mut Recorder) -> Result<()> {
    let subagent = source.stem().strip_prefix("agent-");
    let id = subagent.unwrap_or(source.stem());
    let mut session = Session { id, is_subagent: subagent.is_some(), ..Session::default() };
    if out.wanted().is_some() {
        session.tools.saved_outputs = Some(saved_output::folder(source));
    }
    let mut sieve = Sieve::default();
    out.session(id);
    jsonl::read(source, out, |lineage: &mut Lineage, line, out| {
        if out.wanted().is_none() && session.has_cwd && lineage.is_placed {
            let mut record = Record::default();
            if routine::read(line, &mut record).is_some() {
                return session.record(&record, lineage, out);
            }
        }
        let fields = if out.wanted().is_some() { &fields::TRANSCRIPT } else { &fields::SCAN };
        session.record(&Record::parse(&mut sieve, line, fields)?, lineage, out)
    })?;
    session.show_shell("", out);
    Ok(())
}

/// Nothing in here that changes affects a scan's result, so none of it is saved.
#[derive(Default)]
struct Session<'a> {
    id: &'a str,
    is_subagent: bool,
    has_cwd: bool,
    tools: Tools,
    /// The uuid of the last prompt that followed each record.
    prompts: HashMap<String, String>,
    /// A command that the user ran with `!`, whose output is the next record.
    shell_command: Option<String>,
}

impl Session<'_> {
    fn record(&mut self, record: &Record, lineage: &mut Lineage, out: &mut Recorder) -> Result<()> {
        match record.kind {
            Kind::User | Kind::Assistant | Kind::System | Kind::Attachment => self.event(record, lineage, out),
            Kind::Progress => crate::tools::progress(record, out),
            Kind::CustomTitle => out.user_title(&record.custom_title),
            Kind::AiTitle => out.agent_title(&record.ai_title),
            Kind::Summary => out.agent_title(&record.summary.text()),
            Kind::Bookkeeping => {}
            Kind::Unknown => return Err(Error::UnknownRecord),
        }
        Ok(())
    }

    fn event(&mut self, record: &Record, lineage: &mut Lineage, out: &mut Recorder) {
        if !self.is_subagent {
            lineage.place(self.id, record, out);
        } else if let Some(parent) = record.session_id.given().filter(|_| !lineage.is_placed) {
            lineage.is_placed = true;
            out.parent(parent, Relation::Subagent);
        }
        self.has_cwd |= !record.cwd.is_empty();
        out.cwd(&record.cwd);
        if &*record.git_branch != "HEAD" {
            out.git_branch(&record.git_branch);
        }
        match (record.kind, &record.attachment) {
            (Kind::User, _) => self.user(record, lineage, out),
            (Kind::Assistant, _) => self.assistant(record, out),
            (Kind::System, _) => system(record, out),
            (_, Some(queued)) if &*queued.kind == "queued_command" => {
                self.user_text(record, &queued.prompt, author_of_queued(queued), lineage, out);
            }
            _ => date(record, out),
        }
    }

    fn user(&mut self, record: &Record, lineage: &mut Lineage, out: &mut Recorder) {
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
        self.user_text(record, content, author, lineage, out);
    }

    fn user_text(&mut self, record: &Record, content: &Content, by: Author, lineage: &mut Lineage, out: &mut Recorder) {
        let text = text_of(content);
        let said = user_text::classify(&text, by);
        if matches!(said, UserText::Prompt(_) | UserText::Command(_) | UserText::ShellCommand(_)) {
            lineage.user_acted(out);
        }
        lineage.user_said(&text, matches!(said, UserText::Prompt(_)), out);
        if !matches!(said, UserText::ShellOutput(_)) {
            self.show_shell("", out);
        }
        date(record, out);
        // Early releases kept a sub-agent's records in its parent's file.
        let is_task = self.is_subagent || record.is_sidechain == Some(true);
        match said {
            UserText::Prompt(task) if is_task => out.task(record.uuid.given(), &task),
            UserText::Prompt(prompt) => {
                self.show_rewind(record, out);
                out.prompt(record.uuid.given(), &prompt);
            }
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

    fn assistant(&mut self, record: &Record, out: &mut Recorder) {
        let message = &record.message;
        self.show_shell("", out);
        date(record, out);
        if &*message.model == "<synthetic>" {
            return out.notice(&text_of(&message.content));
        }
        let key = message.id.given().or(record.uuid.given());
        out.model(&message.model);
        out.reply(key);
        out.text(&message.content.text);
        for block in &message.content.blocks {
            match &*block.kind {
                "thinking" => out.thinking(&block.text),
                "tool_use" => self.tools.call(block, out),
                _ => out.text(&block.text),
            }
        }
        if let Some(usage) = &message.usage {
            out.call(Call::new(usage.tokens()).cost_usd(record.cost_usd).shared_key(key));
        }
    }
}

fn system(record: &Record, out: &mut Recorder) {
    date(record, out);
    if let Some(text) = record.content.value().as_str() {
        match user_text::classify(text, Author::Unstated) {
            UserText::Command(command) => out.notice(&command),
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
