//! The text of a transcript that can be searched.

use serde::{Deserialize, Serialize};

use super::transcript::{Block, Role, ToolCall, Turn};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Prompt,
    Reply,
    Thinking,
    ToolInput,
    ToolOutput,
    Title,
}

/// One block's text, or one side of a tool call.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Passage {
    pub turn: usize,
    pub kind: Kind,
    pub text: String,
}

impl Kind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Prompt => "prompt",
            Self::Reply => "reply",
            Self::Thinking => "thinking",
            Self::ToolInput => "tool",
            Self::ToolOutput => "output",
            Self::Title => "title",
        }
    }
}

impl Passage {
    /// A session's title, which counts as part of its first turn.
    pub fn title(text: String) -> Self {
        Self { turn: 1, kind: Kind::Title, text }
    }
}

/// What people and models wrote, and what tools took and gave: not injected text, notices or JSON keys.
pub fn passages(turns: impl IntoIterator<Item = Turn>) -> Vec<Passage> {
    let mut passages = Vec::new();
    for Turn { number: turn, role, blocks, .. } in turns {
        let mut add = |kind, text| passages.push(Passage { turn, kind, text });
        for block in blocks {
            match (role, block) {
                (Role::Injected | Role::Damaged, _) | (Role::Notice, Block::Text { .. }) | (_, Block::Image(_)) => {}
                (Role::User | Role::Task, Block::Text { text }) => add(Kind::Prompt, text),
                (_, Block::Text { text }) => add(Kind::Reply, text),
                (_, Block::Thinking { text }) => add(Kind::Thinking, text),
                (_, Block::ToolCall(call)) => {
                    add(Kind::ToolInput, input_text(&call));
                    add(Kind::ToolOutput, call.output.unwrap_or_default());
                }
            }
        }
    }
    passages
}

fn input_text(call: &ToolCall) -> String {
    let arguments = call.other_arguments();
    // `true` is as little what anyone said as the keys are.
    let is_text = |value: &&str| !matches!(*value, "true" | "false");
    let values = arguments.iter().map(|(_, value)| &**value).filter(is_text);
    call.view.texts().into_iter().chain(values).collect::<Vec<_>>().join("\n")
}
