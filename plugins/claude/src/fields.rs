//! Which fields of a record are parsed. A scan's time goes by their number.

use agents_sdk::jsonl::Fields;

/// The few records that need more are parsed again, whole.
pub static SCAN: Fields = Fields::new(&[COUNTED, BILL]);
pub static TRANSCRIPT: Fields = Fields::new(&[COUNTED, BILL, SHOWN]);
pub static MODEL_CALL: Fields = Fields::new(&[&["type", "timestamp", "attachment.sent.model", "attachment.came"]]);

#[rustfmt::skip]
const COUNTED: &[&str] = &[
    "type", "timestamp", "gitBranch", "slug", "forkedFrom.sessionId", "requestSessionId",
    "customTitle", "aiTitle", "summary", "attachment.type", "sessionId", "cwd",
    "message.id", "message.model", "message.content.type", "message.content.id", "message.content.name",
];

#[rustfmt::skip]
pub const BILL: &[&str; 6] = &[
    "costUSD", "message.usage.input_tokens", "message.usage.output_tokens", "message.usage.cache_read_input_tokens",
    "message.usage.cache_creation_input_tokens", "message.usage.cache_creation.ephemeral_1h_input_tokens",
];

#[rustfmt::skip]
const SHOWN: &[&str] = &[
    "message.content.text", "message.content.thinking", "message.content.input", "message.content.tool_use_id",
    "message.content.content", "message.content.is_error",
    "toolUseResult.agentId", "toolUseResult.interrupted", "toolUseResult.structuredPatch", "toolUseResult.task",
    "toolDenialKind", "content", "parentToolUseID", "data.agentId",
];
