//! A session in full: turns, their blocks, and how each tool call is drawn.
//!
//! Every text here has passed through [`printable`](super::text::printable).

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::session::Session;
use super::time::Time;
use super::tokens::Usage;

/// What `agents show --json` gives: the session's keys, and `turns`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transcript {
    #[serde(flatten)]
    pub session: Session,
    pub turns: Vec<Turn>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// Its position, from 1.
    pub number: usize,
    pub role: Role,
    pub time: Option<Time>,
    pub model: Option<String>,
    pub usage: Option<Usage>,
    /// History that came from the parent, and counts there.
    pub inherited: bool,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    User,
    /// What another agent asked of this one.
    Task,
    Agent,
    Injected,
    Notice,
    Damaged,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Block {
    Text { text: String },
    Thinking { text: String },
    Image(Image),
    ToolCall(Box<ToolCall>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub media_type: String,
    /// Base64, as the adapter gave it.
    pub data: String,
    /// The length of the data, where that has been left out.
    #[serde(skip)]
    pub omitted: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub name: String,
    pub summary: String,
    /// The arguments; a string where they are not JSON, and null where there are none.
    pub input: Value,
    pub output: Option<String>,
    pub images: Vec<Image>,
    pub status: ToolStatus,
    pub view: View,
    /// It is shown as a call, but its session does not count it as one.
    #[serde(skip)]
    pub is_step: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ToolStatus {
    Pending,
    Done,
    Failed,
    Cancelled,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum View {
    Shell {
        command: String,
        exit_code: Option<i32>,
    },
    Diff {
        files: Vec<FileDiff>,
    },
    Read {
        path: String,
    },
    Search {
        pattern: String,
        path: Option<String>,
    },
    Todo {
        items: Vec<Todo>,
    },
    Web {
        target: String,
    },
    /// `id` is the sub-agent's full id.
    Subagent {
        task: String,
        id: Option<String>,
    },
    Mcp {
        server: String,
        tool: String,
    },
    Skill {
        name: String,
    },
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileDiff {
    pub path: String,
    pub patch: String,
    pub change: FileChange,
    /// The path that a renamed file had.
    pub from: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileChange {
    Add,
    Edit,
    Delete,
    Rename,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Todo {
    pub text: String,
    pub status: TodoStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TodoStatus {
    Pending,
    Active,
    Done,
    Cancelled,
}

impl Turn {
    /// What stands where turns cannot be read.
    pub fn damaged(number: usize, text: String) -> Self {
        let blocks = vec![Block::Text { text }];
        Self { number, role: Role::Damaged, time: None, model: None, usage: None, inherited: false, blocks }
    }
}

impl Block {
    pub fn images_mut(&mut self) -> &mut [Image] {
        match self {
            Self::Image(image) => std::slice::from_mut(image),
            Self::ToolCall(call) => &mut call.images,
            Self::Text { .. } | Self::Thinking { .. } => &mut [],
        }
    }
}

impl Image {
    /// Takes off the `#NUMBER,LENGTH:` that an adapter puts before the data where it may leave that out.
    pub fn take_number(&mut self) -> Option<usize> {
        let label = self.data.strip_prefix('#')?.split_once(':')?.0;
        let (number, length) = label.split_once(',')?;
        let (number, length) = (number.parse().ok()?, length.parse().ok()?);
        self.data.drain(..label.len() + 2);
        self.omitted = if self.data.is_empty() { length } else { 0 };
        Some(number)
    }
}

impl Role {
    /// What a turn of this role is headed with.
    pub fn label(self, agent_name: &str) -> &str {
        match self {
            Self::User => "You",
            Self::Task => "Task",
            Self::Agent => agent_name,
            Self::Injected => "Injected",
            Self::Notice => "Notice",
            Self::Damaged => "Damaged record",
        }
    }
}

impl ToolStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Done => "done",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }
}

impl ToolCall {
    /// The arguments that its view does not show, each with the key that it stands under.
    pub fn other_arguments(&self) -> Vec<(&str, Cow<'_, str>)> {
        let mut arguments = Vec::new();
        match (&self.view, &self.input) {
            (View::Other | View::Mcp { .. }, input) => leaves("", input, &mut arguments),
            (View::Diff { .. } | View::Todo { .. }, _) => {}
            (view, Value::Object(members)) => {
                let scalars = members.iter().filter(|(_, value)| !value.is_array() && !value.is_object());
                scalars.for_each(|(key, value)| leaves(key, value, &mut arguments));
                let shown = view.texts();
                arguments.retain(|(_, value)| !shown.contains(&&**value));
            }
            _ => {}
        }
        arguments
    }
}

impl View {
    /// The texts that it shows; of a diff, each line without its sign.
    pub fn texts(&self) -> Vec<&str> {
        match self {
            Self::Shell { command: text, .. } | Self::Read { path: text } | Self::Web { target: text } => vec![text],
            Self::Subagent { task: text, .. } | Self::Skill { name: text } => vec![text],
            Self::Diff { files } => files
                .iter()
                .flat_map(|file| file.from.as_deref().into_iter().chain([&*file.path]).chain(file.lines()))
                .collect(),
            Self::Search { pattern, path } => std::iter::once(pattern).chain(path).map(String::as_str).collect(),
            Self::Todo { items } => items.iter().map(|item| &*item.text).collect(),
            Self::Mcp { .. } | Self::Other => Vec::new(),
        }
    }
}

impl FileDiff {
    /// Its path, and what happens to it if that is more than an edit.
    pub fn heading(&self) -> String {
        match (self.change, &self.from) {
            (FileChange::Rename, Some(from)) => format!("{from} → {}", self.path),
            (FileChange::Add, _) => format!("{} (new)", self.path),
            (FileChange::Delete, _) => format!("{} (deleted)", self.path),
            _ => self.path.clone(),
        }
    }

    fn lines(&self) -> impl Iterator<Item = &str> {
        self.patch.lines().filter_map(|line| line.strip_prefix(['+', '-', ' ']))
    }
}

fn leaves<'a>(key: &'a str, value: &'a Value, found: &mut Vec<(&'a str, Cow<'a, str>)>) {
    match value {
        Value::Null => {}
        Value::String(text) => found.push((key, text.into())),
        Value::Bool(_) | Value::Number(_) => found.push((key, value.to_string().into())),
        Value::Array(items) => items.iter().for_each(|item| leaves(key, item, found)),
        Value::Object(members) => members.iter().for_each(|(key, member)| leaves(key, member, found)),
    }
}
