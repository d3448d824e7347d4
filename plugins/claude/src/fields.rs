//! Which fields of a record are parsed. A scan's time goes by their number.

use agents_sdk::jsonl::Fields;

/// The few records that need more are parsed again, whole.
pub static SCAN: Fields = Fields::new(&[COUNTED]);
pub static TRANSCRIPT: Fields = Fields::new(&[COUNTED, SHOWN]);
pub static MODEL_CALL: Fields = Fields::new(&[&["type", "timestamp", "attachment.sent.model", "attachment.came"]]);
pub static UUID: Fields = Fields::new(&[&["type", "uuid"]]);

#[rustfmt::skip]
const COUNTED: &[&str] = &[
    "type", "uuid", "timestamp", "gitBranch", "slug", "forkedFrom.sessionId", "requestSessionId", "requestId",
    "customTitle", "aiTitle", "summary", "leafUuid", "relocatedCwd", "attachment.type", "sessionId", "cwd",
    "message.id", "message.model", "message.content.type", "message.content.id", "message.content.name",
    "costUSD", "message.usage", "message.pausedResponses.usage",
];

#[rustfmt::skip]
const SHOWN: &[&str] = &[
    "message.content.text", "message.content.thinking", "message.content.input", "message.content.tool_use_id",
    "message.content.content", "message.content.is_error",
    "toolUseResult.agentId", "toolUseResult.interrupted", "toolUseResult.structuredPatch", "toolUseResult.task",
    "toolDenialKind", "content", "parentToolUseID", "data.agentId",
];
