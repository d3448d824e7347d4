//! Knowing what `agents` itself gave an agent, so that history which quotes history is not found as more of it.

use super::Redact;
use crate::model::transcript::{Block, ToolCall, Turn, View};

/// Every result of the MCP server starts with this. JSON escapes none of its characters.
pub const QUOTATION: &str = "[agents: quoted history";

/// The name under which the server is registered.
pub const SERVER: &str = "agents";

/// Makes a turn fit to be searched for a model: without our own results, and redacted. Says whether that changed it.
pub fn screen(turn: &mut Turn) -> bool {
    let count = turn.blocks.len();
    turn.blocks.retain(|block| !matches!(block, Block::ToolCall(call) if is_ours(call)));
    turn.redact() | (turn.blocks.len() < count)
}

fn is_ours(call: &ToolCall) -> bool {
    let is_named = match &call.view {
        View::Mcp { server, .. } => server == SERVER,
        View::Shell { command, .. } => {
            let mut words = command.split_whitespace();
            words.next() == Some(SERVER)
                && matches!(words.next(), Some("recall" | "search" | "show" | "blame" | "handoff"))
        }
        _ => false,
    };
    is_named || call.output.as_ref().is_some_and(|output| output.contains(QUOTATION))
}
