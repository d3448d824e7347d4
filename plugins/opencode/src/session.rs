//! Telling one session to the recorder, wherever it is stored.

use std::borrow::Cow;

use agents_sdk::{Recorder, Relation, time};

use crate::records::{Generation, Info, Message, Part, error_text, image_of_file, image_of_url, items};
use crate::tools;
use crate::usage::Usage;

/// What version 2 puts before a sub-agent's task.
const TASK_PREFACE: &str = "You are a subagent spawned by another session.";

/// What version 1 says in the user's name before a command that was run with `!`.
const SHELL_PREFACE: &str = "The following tool was executed by the user";

pub struct Session {
    info: Info,
    generation: Generation,
    /// What the session's totals hold beyond the messages told so far.
    unexplained: Usage,
    is_user_shell: bool,
}

impl Session {
    pub fn start(info: Info, generation: Generation, out: &mut Recorder) -> Self {
        out.session(&info.id);
        out.part("", generation as u32);
        out.restart();
        out.cwd(info.directory.as_deref().unwrap_or_default());
        out.at(info.time.updated);
        out.at(info.time.created);
        if let Some(title) = info.title.as_deref().filter(|title| !is_placeholder(title)) {
            out.agent_title(title);
        }
        match (&info.parent_id, &info.fork_session_id) {
            (Some(parent), _) => out.parent(parent, Relation::Subagent),
            (_, Some(parent)) => out.parent(parent, Relation::Fork),
            _ => {}
        }
        if info.share["url"].as_str().is_some_and(|url| !url.is_empty()) {
            out.badge("shared");
        }
        if info.time.archived.is_some() {
            out.badge("archived");
        }
        Self { unexplained: Usage::new(info.tokens, info.cost), info, generation, is_user_shell: false }
    }

    pub fn message(&mut self, message: &Message, out: &mut Recorder) {
        // A fork's copies keep their times, and nothing else marks them.
        let is_inherited = message.time.created.is_some() && message.time.created < self.info.time.created;
        out.inherited(is_inherited);
        out.at(message.time.completed);
        out.at(message.time.created);
        out.cwd(message.path["cwd"].as_str().unwrap_or_default());
        if self.info.revert["messageID"] == *message.id {
            out.notice("What follows was undone.");
        }
        if message.snapshot.is_object() || message.parts.iter().any(|part| part.snapshot.is_some()) {
            out.badge("snapshot");
        }
        if message.role != "user" {
            out.model(message.model_id.as_deref().or(message.model["id"].as_str()).unwrap_or_default());
        }
        self.words(message, out);
        self.bill(message, out);
        // Only a fork made by version 2 leaves its copies out of its totals.
        if !is_inherited || self.info.fork_session_id.is_none() {
            self.unexplained.subtract(Usage::new(message.tokens, message.cost));
        }
        if let Some(error) = error_text(&message.error).filter(|_| message.role != "idle") {
            out.notice(error);
        }
    }

    /// Bills what only the totals of version 2 know, without a model: the request for a title, and undone turns.
    pub fn finish(self, out: &mut Recorder) {
        if self.generation == Generation::V2 && out.wanted().is_none() {
            out.inherited(false);
            out.at(self.info.time.created);
            if let Some(call) = self.unexplained.call(None) {
                out.call(call.unknown_model().total());
            }
        }
    }

    fn words(&mut self, message: &Message, out: &mut Recorder) {
        let text = message.text.as_deref().unwrap_or_default();
        match message.role.as_str() {
            "user" => self.user(message, out),
            "assistant" if message.summary == true => {
                let texts = message.parts.iter().filter(|part| part.kind == "text");
                compaction(&texts.map(Part::text).collect::<String>(), out);
            }
            "assistant" => self.reply(&message.parts, out),
            "compaction" => compaction(message.summary.as_str().unwrap_or_default(), out),
            "system" | "synthetic" => out.injected(text),
            "skill" => {
                out.badge(&format!("skill:{}", message.name.as_deref().unwrap_or_default()));
                out.injected(text);
            }
            "shell" => {
                let output = message.output.as_str().or(message.output["output"].as_str()).unwrap_or_default();
                out.user_shell(message.command.as_deref().unwrap_or_default(), output, message.exit);
            }
            _ if !text.is_empty() => out.notice(text),
            _ => {}
        }
    }

    fn user(&mut self, message: &Message, out: &mut Recorder) {
        let texts = || message.parts.iter().filter(|part| matches!(part.kind.as_str(), "text" | "subtask"));
        let is_typed = |part: &&Part| part.synthetic != Some(true) && part.ignored != Some(true);
        let typed: Vec<_> =
            message.text.as_deref().into_iter().chain(texts().filter(is_typed).map(Part::text)).collect();
        if !typed.is_empty() || message.parts.iter().any(|part| part.kind == "file") {
            let text = typed.join("\n");
            match self.info.parent_id {
                Some(_) => out.task(None, text.strip_prefix(TASK_PREFACE).map_or(&text, str::trim_start)),
                None => out.prompt(None, &unquoted(&text)),
            }
            let images = message.parts.iter().filter_map(|part| image_of_url(part.url.as_deref()?));
            for (media_type, data) in images.chain(items(&message.files).iter().filter_map(image_of_file)) {
                out.image(media_type, data);
            }
        }
        self.is_user_shell = false;
        for part in texts().filter(|part| !is_typed(part)) {
            match part.text() {
                SHELL_PREFACE => self.is_user_shell = true,
                text if part.ignored == Some(true) => out.notice(text),
                text => out.injected(text),
            }
        }
    }

    fn reply(&mut self, parts: &[Part], out: &mut Recorder) {
        let is_user_shell = std::mem::take(&mut self.is_user_shell);
        out.reply(None);
        for part in parts {
            match part.kind.as_str() {
                "text" => out.text(part.text()),
                "reasoning" => out.thinking(part.text()),
                "tool" if is_user_shell => tools::record_user_shell(part, out),
                "tool" => tools::record(part, out),
                _ => {}
            }
        }
    }

    /// Early versions made several requests for one message, which then holds only the last one's tokens.
    fn bill(&self, message: &Message, out: &mut Recorder) {
        let steps = message.parts.iter().filter(|part| part.kind == "step-finish");
        let mut requests: Vec<_> = steps.map(|step| Usage::new(step.tokens, step.cost)).collect();
        if requests.len() < 2 {
            requests = vec![Usage::new(message.tokens, message.cost)];
        }
        for call in requests.into_iter().filter_map(|usage| usage.call(self.info.version.as_deref())) {
            out.call(call);
        }
    }
}

fn compaction(summary: &str, out: &mut Recorder) {
    out.notice(format!("The conversation was compacted.\n\n{summary}").trim_end());
}

fn is_placeholder(title: &str) -> bool {
    let date = title.strip_prefix("New session - ").or(title.strip_prefix("Child session - "));
    title.is_empty() || date.and_then(|date| time::parse(date.split(' ').next()?)).is_some()
}

/// `opencode run` puts quotes around an argument that has a space, and escapes those within.
fn unquoted(prompt: &str) -> Cow<'_, str> {
    match prompt.trim_end().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) if inner.contains(' ') && !inner.replace("\\\"", "").contains('"') => {
            inner.replace("\\\"", "\"").into()
        }
        _ => prompt.into(),
    }
}
