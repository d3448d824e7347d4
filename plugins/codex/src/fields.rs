//! Which fields of a record are parsed. A scan's time goes by their number.

use agents_sdk::jsonl::Fields;

pub static SCAN: Fields = Fields::new(&[COUNTED, BILL, COPIES, TOTALS]);
pub static TRANSCRIPT: Fields = Fields::new(&[COUNTED, BILL, COPIES, TOTALS, SHOWN]);

#[rustfmt::skip]
pub static META: Fields = Fields::new(&[&[
    "payload.id", "payload.session_id", "payload.cwd", "payload.git.branch", "payload.source", "payload.parent_thread_id",
    "payload.forked_from_id", "payload.history_mode", "payload.history_base", "payload.subagent_history_start_ordinal",
]]);

#[rustfmt::skip]
const COUNTED: &[&str] = &[
    "timestamp", "type", "payload.type", "payload.cwd", "payload.model", "payload.message", "payload.thread_name",
    "payload.role", "payload.call_id", "payload.name", "payload.namespace",
    "payload.item.type", "payload.item.content", "payload.item.server", "payload.response_id",
    "payload.thread_settings.service_tier",
];

#[rustfmt::skip]
pub const BILL: &[&str; 4] = &[
    "payload.usage.input_tokens", "payload.usage.cached_input_tokens",
    "payload.usage.cache_write_input_tokens", "payload.usage.output_tokens",
];

const COPIES: &[&str] = &["ordinal", "payload.turn_id"];
const TOTALS: &[&str] = &[
    "payload.info.total_token_usage",
    "payload.info.last_token_usage",
    "payload.info.model_context_window",
    "payload.rate_limits",
];

#[rustfmt::skip]
const SHOWN: &[&str] = &[
    "payload.text", "payload.content", "payload.summary", "payload.arguments", "payload.input", "payload.action",
    "payload.output", "payload.error",
    "payload.item.id", "payload.item.summary_text", "payload.item.text", "payload.item.aggregated_output",
    "payload.item.status", "payload.item.source", "payload.item.exit_code", "payload.item.tool", "payload.item.path",
    "payload.item.agent_thread_id", "payload.item.receiver_thread_ids", "payload.item.command",
    "payload.item.changes", "payload.item.result",
];
