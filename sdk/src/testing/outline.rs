//! A transcript in a form that a test can spell out.

use crate::{Block, Turn};

/// One line for each block of a transcript, such as `Agent: bash(ls) Done: a.txt`. Inherited ones start with `^`.
pub fn outline(turns: &[Turn]) -> Vec<String> {
    let line = |turn: &Turn, block: &Block| {
        let gist = match block {
            Block::Text(text) => text.clone(),
            Block::Thinking(text) => format!("({text})"),
            Block::Image(image) => format!("[{}]", image.media_type),
            Block::ToolCall(call) => {
                let output = call.output.as_ref().map(|output| format!(": {output}")).unwrap_or_default();
                format!("{}({}) {}{output}", call.name, call.summary, case(call.status))
            }
            Block::Other(attributes) => format!("{attributes:?}"),
        };
        format!("{}{}: {gist}", if turn.inherited { "^" } else { "" }, case(turn.role))
    };
    turns.iter().flat_map(|turn| turn.blocks.iter().map(move |block| line(turn, block))).collect()
}

/// The name of an enum's case, without the type that the bindings print before it.
pub(super) fn case(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").rsplit("::").next().unwrap_or_default().to_owned()
}
