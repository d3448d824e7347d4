//! The lines of a session file.

use agents_sdk::document::Lazy;
use agents_sdk::{Blocks, Call, Timestamp, Tokens, time};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry {
    #[serde(rename = "type")]
    pub kind: String,
    /// Entries of version 1 have none.
    pub id: Option<String>,
    pub parent_id: Option<String>,
    timestamp: Option<String>,
    pub cwd: Option<String>,
    /// The path of the parent's file.
    #[serde(alias = "branchedFrom")]
    pub parent_session: Option<String>,
    pub model_id: Option<String>,
    /// Of a `usage` entry.
    pub model: Option<String>,
    pub usage: Option<Usage>,
    pub name: Option<String>,
    pub summary: Lazy,
    pub content: Blocks,
    pub message: Option<Message>,
}

impl Entry {
    pub fn time(&self) -> Option<Timestamp> {
        time::parse(self.timestamp.as_deref()?)
    }

    /// What it shares with its copies alone. An id has only 32 bits, too few to be unique among all sessions.
    pub fn key(&self) -> Option<String> {
        Some(format!("{}/{}", self.id.as_ref()?, self.time()?))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message {
    pub role: String,
    pub content: Blocks,
    pub model: Option<String>,
    pub usage: Option<Usage>,
    pub stop_reason: Option<String>,
    pub error_message: Option<String>,
    pub tool_call_id: String,
    pub is_error: bool,
    pub summary: Lazy,
    pub command: Lazy,
    pub output: Lazy,
    pub exit_code: Option<i32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    input: Option<u64>,
    output: Option<u64>,
    cache_read: Option<u64>,
    cache_write: Option<u64>,
    cache_write1h: Option<u64>,
    cost: Option<Cost>,
}

#[derive(Deserialize)]
struct Cost {
    total: Option<f64>,
}

impl Usage {
    pub fn call(&self, entry: &Entry) -> Call {
        let tokens = Tokens::new(self.input, self.output, self.cache_read, self.cache_write);
        let cost = self.cost.as_ref().and_then(|cost| cost.total);
        Call::new(tokens.with_long_writes(self.cache_write1h)).cost_usd(cost).shared_key(entry.key().as_deref())
    }
}
