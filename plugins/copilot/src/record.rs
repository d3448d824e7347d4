//! The lines of `events.jsonl`.

use agents_sdk::document::Lazy;
use agents_sdk::{Timestamp, time};
use serde::Deserialize;
use serde_json::Value;

use crate::usage::Usage;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event {
    #[serde(rename = "type")]
    pub kind: String,
    pub id: Option<String>,
    pub timestamp: Option<String>,
    agent_id: Option<String>,
    pub data: Data,
}

impl Event {
    pub fn time(&self) -> Option<Timestamp> {
        time::parse(self.timestamp.as_deref()?)
    }

    /// What tells apart the sub-agent whose event this is. Older versions give only the call that started it.
    pub fn agent(&self) -> Option<String> {
        self.agent_id.clone().or_else(|| self.data.parent_tool_call_id.clone())
    }
}

/// The fields of all kinds of event. Most are lazy, since another kind may use the same name for another shape.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Data {
    pub start_time: Lazy,
    pub context: Lazy,
    pub selected_model: Lazy,
    pub new_model: Lazy,
    pub model: Lazy,
    pub content: Lazy,
    pub transformed_content: Lazy,
    pub output_tokens: Lazy,
    pub asset_id: Lazy,
    pub mime_type: Lazy,
    pub data: Lazy,
    /// Who sent a `user.message`, where no person did.
    pub source: Lazy,
    pub is_autopilot_continuation: Option<bool>,
    pub attachments: Lazy,
    pub branch: Lazy,
    pub name: Lazy,
    pub reasoning_text: Lazy,
    pub tool_requests: Option<Vec<ToolRequest>>,
    parent_tool_call_id: Option<String>,
    pub tool_call_id: Lazy,
    pub tool_name: Lazy,
    pub arguments: Lazy,
    pub mcp_server_name: Lazy,
    pub mcp_tool_name: Lazy,
    pub success: Lazy,
    pub result: Lazy,
    pub error: Lazy,
    pub shell_execution: Lazy,
    pub message: Lazy,
    pub summary_content: Lazy,
    pub usage: Option<Usage>,
    pub model_metrics: Lazy,
    pub permission_request: Lazy,
    pub prompt_cache_break_state: Lazy,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ToolRequest {
    pub tool_call_id: String,
    pub name: String,
    pub arguments: Value,
}
