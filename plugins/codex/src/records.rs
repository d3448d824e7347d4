//! The shapes of a rollout's records.

use std::borrow::Cow;

use agents_sdk::document::Lazy;
use agents_sdk::jsonl::{self, Fields, Line, Sieve, Text};
use agents_sdk::{Error, Image, Result, document};
use serde::Deserialize;
use serde_json::Value;

use crate::usage::{Totals, Usage};

pub type Content<'a> = jsonl::Content<'a, Block<'a>>;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(field_identifier, rename_all = "snake_case")]
pub enum Kind {
    SessionMeta,
    TurnContext,
    EventMsg,
    ResponseItem,
    TokenUsageRecord,
    Compacted,
    #[serde(alias = "world_state", alias = "retained_context", alias = "inter_agent_communication_metadata")]
    Bookkeeping,
    #[default]
    #[serde(other)]
    Unknown,
}

/// The types of both events, which are the user's view, and response items, which are the model's.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(field_identifier, rename_all = "snake_case")]
pub enum PayloadKind {
    #[serde(alias = "turn_started")]
    TaskStarted,
    #[serde(alias = "turn_complete")]
    TaskComplete,
    TurnAborted,
    Error,
    TokenCount,
    ItemCompleted,
    UserMessage,
    AgentMessage,
    AgentReasoning,
    ThreadRolledBack,
    ThreadNameUpdated,
    ThreadSettingsApplied,
    Message,
    Reasoning,
    FunctionCall,
    CustomToolCall,
    LocalShellCall,
    WebSearchCall,
    ToolSearchCall,
    #[serde(alias = "function_call_output", alias = "custom_tool_call_output", alias = "local_shell_call_output")]
    #[serde(alias = "tool_search_output")]
    ToolOutput,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Record<'a> {
    pub timestamp: Text<'a>,
    pub ordinal: Option<u64>,
    #[serde(rename = "type")]
    pub kind: Kind,
    pub payload: Payload<'a>,
}

/// The fields of every kind of payload, so that a line is parsed once. Those whose shape varies are lazy.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Payload<'a> {
    #[serde(rename = "type")]
    pub kind: PayloadKind,
    pub turn_id: Text<'a>,
    pub cwd: Text<'a>,
    pub model: Text<'a>,
    pub response_id: Text<'a>,
    pub usage: Option<Usage>,
    pub info: Option<Box<Totals>>,
    pub rate_limits: Lazy,
    pub thread_settings: Lazy,
    pub item: Option<Box<Item<'a>>>,
    #[serde(alias = "text", alias = "thread_name")]
    pub message: Text<'a>,
    pub role: Text<'a>,
    pub content: Content<'a>,
    pub summary: Content<'a>,
    pub call_id: Text<'a>,
    pub name: Text<'a>,
    pub namespace: Text<'a>,
    #[serde(alias = "input", alias = "action")]
    pub arguments: Lazy,
    #[serde(alias = "error")]
    pub output: Lazy,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Item<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub id: Text<'a>,
    pub content: Content<'a>,
    pub summary_text: Vec<Text<'a>>,
    #[serde(alias = "aggregated_output")]
    pub text: Text<'a>,
    pub status: Text<'a>,
    pub source: Text<'a>,
    pub exit_code: Option<i32>,
    pub server: Text<'a>,
    pub tool: Text<'a>,
    pub agent_thread_id: Text<'a>,
    pub receiver_thread_ids: Vec<Text<'a>>,
    pub path: Text<'a>,
    pub command: Lazy,
    pub changes: Lazy,
    pub result: Lazy,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub text: Text<'a>,
    pub name: Text<'a>,
    pub image_url: Text<'a>,
    pub encrypted_content: Text<'a>,
}

/// A `session_meta`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Header {
    pub timestamp: String,
    pub payload: Meta,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Meta {
    pub id: String,
    /// The thread at the top of a tree of sub-agents.
    pub session_id: Option<String>,
    pub cwd: Option<String>,
    pub git: Value,
    pub source: Value,
    pub parent_thread_id: Option<String>,
    pub forked_from_id: Option<String>,
    pub history_mode: Option<String>,
    pub history_base: Value,
    pub subagent_history_start_ordinal: Option<u64>,
}

impl Meta {
    /// The thread that started this sub-agent.
    pub fn spawner(&self) -> Option<&str> {
        self.parent_thread_id.as_deref().or(self.source["subagent"]["thread_spawn"]["parent_thread_id"].as_str())
    }

    /// Reviews, guardians and the program's own chores are sub-agents too, and may name no parent.
    pub fn is_subagent(&self) -> bool {
        self.spawner().is_some() || ["subagent", "internal"].iter().any(|kind| !self.source[kind].is_null())
    }
}

impl<'a> Record<'a> {
    /// A record of a kind that is not read may give these names to other shapes, so its payload is dropped.
    pub fn parse(sieve: &'a mut Sieve, line: Line<'a>, fields: &Fields) -> Result<Self> {
        #[derive(Default, Deserialize)]
        #[serde(default, bound(deserialize = "'de: 'a"))]
        struct Head<'a> {
            timestamp: Text<'a>,
            ordinal: Option<u64>,
            #[serde(rename = "type")]
            kind: Kind,
            payload: Value,
        }

        let parsed = sieve.parse(line, fields).and_then(|record: Self| {
            // A scan needs the text of no other response item than a sub-agent's task.
            let is_task = record.kind == Kind::ResponseItem && record.payload.kind == PayloadKind::AgentMessage;
            if is_task { line.parse() } else { Ok(record) }
        });
        parsed.or_else(|error: Error| {
            let Head { timestamp, ordinal, kind, payload } = line.parse()?;
            let is_read = PayloadKind::deserialize(&payload["type"]).is_ok_and(|kind| kind != PayloadKind::Other);
            match kind {
                Kind::TurnContext | Kind::TokenUsageRecord => Err(error),
                Kind::EventMsg | Kind::ResponseItem if is_read => Err(error),
                _ => Ok(Self { timestamp, ordinal, kind, payload: Payload::default() }),
            }
        })
    }
}

pub fn text_of<'a>(content: &'a Content) -> Cow<'a, str> {
    content.joined(|block| block.text.given())
}

/// The JSON that Codex often stores inside a string.
pub fn json_in(text: &str) -> Option<Value> {
    document::parse(text.as_bytes()).ok()
}

/// The JSON value with which a text starts.
fn leading_json(text: &str) -> Option<Value> {
    serde_json::Deserializer::from_str(text).into_iter().next()?.ok()
}

/// The words of an error, which may be the whole body of the provider's response.
pub fn error_text(error: &str) -> String {
    leading_json(error).unwrap_or_default()["error"]["message"].as_str().unwrap_or(error).to_owned()
}

/// The image in a `data:` URL.
pub fn image_of(url: &str) -> Option<Image> {
    let (media_type, data) = url.strip_prefix("data:")?.split_once(";base64,")?;
    Some(Image { media_type: media_type.to_owned(), data: data.to_owned() })
}
