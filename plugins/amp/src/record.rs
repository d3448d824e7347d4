//! The thread document.

use agents_sdk::document::Lazy;
use agents_sdk::{Blocks, Timestamp, Tokens};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Thread {
    pub id: Option<String>,
    pub created: Option<Timestamp>,
    pub title: Option<String>,
    /// Each is parsed by itself, so that a strange one costs only itself.
    pub messages: Option<Vec<Lazy>>,
    pub usage_ledger: Option<Ledger>,
    #[serde(default)]
    pub env: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message {
    pub role: String,
    /// A number or a string.
    #[serde(rename = "messageId")]
    pub id: Value,
    pub content: Blocks,
    pub meta: Value,
    pub state: Value,
    pub usage: Option<Usage>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub model: Option<String>,
    pub timestamp: Option<String>,
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
}

impl Usage {
    pub fn tokens(&self, model: &str) -> Tokens {
        let written = self.cache_creation_input_tokens;
        let mut tokens = Tokens::new(self.input_tokens, self.output_tokens, self.cache_read_input_tokens, written);
        // Amp books the uncached input of OpenAI's models as cache writes, which they do not have.
        if model.starts_with("gpt-") {
            tokens.input = tokens.input.saturating_add(std::mem::take(&mut tokens.cache_write));
        }
        tokens
    }
}

#[derive(Deserialize)]
pub struct Ledger {
    pub events: Option<Vec<LedgerEvent>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LedgerEvent {
    pub timestamp: Option<String>,
    pub model: Option<String>,
    pub to_message_id: Value,
    operation_type: Option<String>,
    tokens: Value,
}

impl LedgerEvent {
    /// Whether it repeats the call of a message. The others, such as the request for a title, are in none.
    pub fn is_inference(&self) -> bool {
        matches!(self.operation_type.as_deref(), None | Some("inference" | ""))
    }

    pub fn tokens(&self) -> Tokens {
        let count = |key| self.tokens[key].as_f64().map(|count| count as u64);
        Tokens::new(count("input"), count("output"), None, None)
    }
}
