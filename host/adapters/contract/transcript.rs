//! What `transcript` takes and returns, as the model's types.

use std::collections::HashMap;

use serde_json::Value;

use super::exports::transcripts as wit;
use super::{fact, is_session_id, printable};
use crate::model::session::full_id;
use crate::model::source::SessionSources;
use crate::model::time::Time;
use crate::model::tokens::Usage;
use crate::model::transcript::{
    Block, FileChange, FileDiff, Image, Role, Todo, TodoStatus, ToolCall, ToolStatus, Turn, View,
};

pub fn request(
    session: &SessionSources,
    ancestors: &[SessionSources],
    attribute: Option<(&str, String)>,
) -> wit::TranscriptRequest {
    let convert = |session: &SessionSources| wit::SessionSources {
        session_id: session.session_id.clone(),
        sources: session.sources.iter().map(Into::into).collect(),
    };
    wit::TranscriptRequest {
        session: convert(session),
        ancestors: ancestors.iter().map(convert).collect(),
        attributes: Vec::from_iter(attribute.map(|(name, value)| (name.to_owned(), value))),
    }
}

/// Converts the turns of one transcript, and keeps count of the memory that they take.
pub struct Converter<'a> {
    pub agent: &'a str,
    pub weight: usize,
}

impl Converter<'_> {
    pub fn turn(&mut self, number: usize, turn: wit::Turn) -> Turn {
        self.weight += size_of::<Turn>();
        Turn {
            number,
            role: match turn.role {
                wit::Role::User => Role::User,
                wit::Role::Task => Role::Task,
                wit::Role::Agent => Role::Agent,
                wit::Role::Injected => Role::Injected,
                wit::Role::Notice => Role::Notice,
                wit::Role::Damaged => Role::Damaged,
            },
            time: turn.time.and_then(Time::from_millis),
            model: turn.model.map(|model| self.line(model)),
            usage: turn.tokens.map(|tokens| Usage::new(tokens.into(), false)),
            inherited: turn.inherited,
            blocks: turn.blocks.into_iter().filter_map(|block| self.block(block)).collect(),
        }
    }

    fn block(&mut self, block: wit::Block) -> Option<Block> {
        Some(match block {
            wit::Block::Text(text) => Block::Text { text: self.text(text) },
            wit::Block::Thinking(text) => Block::Thinking { text: self.text(text) },
            wit::Block::Image(image) => Block::Image(self.image(image)),
            wit::Block::ToolCall(call) => Block::ToolCall(Box::new(self.tool_call(call))),
            // A kind of block that this host does not know can say how it reads as text.
            wit::Block::Other(attributes) => {
                Block::Text { text: self.text(attributes.into_iter().find(|(name, _)| name == "text")?.1) }
            }
        })
    }

    fn tool_call(&mut self, call: wit::ToolCall) -> ToolCall {
        self.weight += size_of::<ToolCall>();
        let mut input = match serde_json::from_str(&call.input) {
            Ok(json @ (Value::Object(_) | Value::Array(_))) => json,
            _ if call.input.is_empty() => Value::Null,
            _ => Value::String(call.input),
        };
        self.clean(&mut input);
        ToolCall {
            name: self.line(call.name),
            summary: self.line(call.summary),
            input,
            output: call.output.map(|output| self.text(output)),
            images: call.images.into_iter().map(|image| self.image(image)).collect(),
            status: match call.status {
                wit::ToolStatus::Pending => ToolStatus::Pending,
                wit::ToolStatus::Done => ToolStatus::Done,
                wit::ToolStatus::Failed => ToolStatus::Failed,
                wit::ToolStatus::Cancelled => ToolStatus::Cancelled,
            },
            is_step: call.attributes.iter().any(|(name, _)| name == "step"),
            view: self.view(call.view, call.attributes.into_iter().collect()),
        }
    }

    fn view(&mut self, view: wit::View, mut attributes: HashMap<String, String>) -> View {
        match view {
            wit::View::Shell(shell) => View::Shell { command: self.text(shell.command), exit_code: shell.exit_code },
            wit::View::Diff(files) => {
                let convert = |(place, file): (usize, wit::FileDiff)| {
                    let mut said = |name| attributes.remove(&format!("file.{place}.{name}"));
                    let (change, from) = match (said("change").as_deref(), said("from")) {
                        (Some("add"), _) => (FileChange::Add, None),
                        (Some("delete"), _) => (FileChange::Delete, None),
                        (Some("rename"), Some(from)) => (FileChange::Rename, Some(self.text(from))),
                        _ => (FileChange::Edit, None),
                    };
                    FileDiff { path: self.text(file.path), patch: self.text(file.patch), change, from }
                };
                View::Diff { files: files.into_iter().enumerate().map(convert).collect() }
            }
            wit::View::Read(path) => View::Read { path: self.text(path) },
            wit::View::Search(search) => {
                View::Search { pattern: self.text(search.pattern), path: search.path.map(|path| self.text(path)) }
            }
            wit::View::Todo(items) => View::Todo { items: items.into_iter().map(|item| self.todo(item)).collect() },
            wit::View::Web(target) => View::Web { target: self.text(target) },
            wit::View::Subagent(subagent) => View::Subagent {
                task: self.text(subagent.task),
                id: subagent.session_id.filter(|id| is_session_id(id)).map(|id| full_id(self.agent, &id)),
            },
            wit::View::Mcp(mcp) => View::Mcp { server: self.line(mcp.server), tool: self.line(mcp.tool) },
            wit::View::Skill(name) => View::Skill { name: self.line(name) },
            wit::View::Other => View::Other,
        }
    }

    fn todo(&mut self, todo: wit::Todo) -> Todo {
        let status = match todo.status {
            wit::TodoStatus::Pending => TodoStatus::Pending,
            wit::TodoStatus::Active => TodoStatus::Active,
            wit::TodoStatus::Done => TodoStatus::Done,
            wit::TodoStatus::Cancelled => TodoStatus::Cancelled,
        };
        Todo { text: self.text(todo.text), status }
    }

    fn image(&mut self, image: wit::Image) -> Image {
        Image { media_type: self.line(image.media_type), data: self.text(image.data), omitted: 0 }
    }

    fn clean(&mut self, value: &mut Value) {
        self.weight += size_of::<Value>();
        match value {
            Value::String(text) => *text = self.text(std::mem::take(text)),
            Value::Array(items) => items.iter_mut().for_each(|item| self.clean(item)),
            Value::Object(members) => {
                members.values_mut().for_each(|member| self.clean(member));
                *members = std::mem::take(members).into_iter().map(|(key, member)| (self.text(key), member)).collect();
            }
            _ => {}
        }
    }

    fn text(&mut self, text: String) -> String {
        self.weight += size_of::<Block>() + text.len();
        printable(text)
    }

    fn line(&mut self, text: String) -> String {
        self.weight += size_of::<String>() + text.len();
        fact(text).unwrap_or_default()
    }
}
