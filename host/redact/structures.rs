//! Every text of a session and of a transcript.

use serde_json::Value;

use super::assigned::is_secret_member;
use super::{MASK, Redact};
use crate::model::live::Live;
use crate::model::passage::{Kind, Passage};
use crate::model::session::Session;
use crate::model::transcript::{Block, FileDiff, Todo, ToolCall, Transcript, Turn, View};

impl Redact for Transcript {
    fn redact(&mut self) -> bool {
        self.session.redact() | self.turns.redact()
    }
}

impl Redact for Session {
    fn redact(&mut self) -> bool {
        let Self { title, first_prompt, detail, working_on, git_branch, badges, live, .. } = self;
        title.redact()
            | first_prompt.redact()
            | detail.redact()
            | working_on.redact()
            | git_branch.redact()
            | badges.redact()
            | live.redact()
    }
}

impl Redact for Live {
    fn redact(&mut self) -> bool {
        // A screen wraps a key over its lines, where no rule would find it.
        let Self { question, choices, error, activity, screen, .. } = self;
        question.redact() | choices.redact() | error.redact() | activity.redact() | screen.take().is_some()
    }
}

impl Redact for Turn {
    fn redact(&mut self) -> bool {
        self.blocks.redact()
    }
}

impl Redact for Block {
    fn redact(&mut self) -> bool {
        match self {
            Self::Text { text } | Self::Thinking { text } => text.redact(),
            Self::ToolCall(call) => call.redact(),
            Self::Image(_) => false,
        }
    }
}

impl Redact for ToolCall {
    fn redact(&mut self) -> bool {
        let mut members = Vec::new();
        let has_changed = redact_json("", &mut self.input, &mut members) | self.view.redact() | self.output.redact();
        // A summary is the start of an argument, which may be cut within a secret or lack the name that gave it away.
        let start = self.summary.trim_end_matches('…');
        if members.iter().any(|secret| !start.is_empty() && (secret.starts_with(start) || start.contains(secret))) {
            self.summary = MASK.to_owned();
        } else if let Some((whole_words, _)) = start.rsplit_once(' ').filter(|_| has_changed && start != self.summary) {
            self.summary = format!("{whole_words}…");
        }
        for secret in &members {
            self.output = self.output.take().map(|output| output.replace(secret, MASK));
        }
        self.summary.redact() | has_changed
    }
}

impl Redact for View {
    fn redact(&mut self) -> bool {
        match self {
            Self::Shell { command: text, .. } | Self::Read { path: text } | Self::Web { target: text } => text.redact(),
            Self::Subagent { task: text, .. } | Self::Skill { name: text } => text.redact(),
            Self::Search { pattern, path } => pattern.redact() | path.redact(),
            Self::Diff { files } => files.redact(),
            Self::Todo { items } => items.redact(),
            Self::Mcp { .. } | Self::Other => false,
        }
    }
}

impl Redact for FileDiff {
    fn redact(&mut self) -> bool {
        self.path.redact() | self.from.redact() | self.patch.redact()
    }
}

impl Redact for Passage {
    fn redact(&mut self) -> bool {
        // The others have lost the names of their arguments, and must be made from a redacted turn.
        self.kind == Kind::Prompt && self.text.redact()
    }
}

impl Redact for Todo {
    fn redact(&mut self) -> bool {
        self.text.redact()
    }
}

/// `members` gets the values that were masked for their names.
fn redact_json(name: &str, value: &mut Value, members: &mut Vec<String>) -> bool {
    let mut has_changed = false;
    match value {
        Value::String(text) if is_secret_member(name, text) => {
            members.push(std::mem::replace(text, MASK.to_owned()));
            has_changed = true;
        }
        Value::String(text) => has_changed = text.redact(),
        Value::Array(items) => {
            // The words of a command line, where a flag names the word after it.
            let mut flag = None;
            for item in items {
                let next = item.as_str().filter(|word| word.starts_with("--")).map(str::to_owned);
                has_changed |=
                    redact_json(std::mem::replace(&mut flag, next).as_deref().unwrap_or(name), item, members);
            }
        }
        Value::Object(fields) => {
            for (mut name, mut field) in std::mem::take(fields) {
                has_changed |= redact_json(&name, &mut field, members) | name.redact();
                fields.insert(name, field);
            }
        }
        _ => {}
    }
    has_changed
}
