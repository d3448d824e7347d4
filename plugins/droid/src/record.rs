//! The lines of a session file, and its settings file.

use agents_sdk::document::Lazy;
use agents_sdk::{Blocks, Tokens};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    #[serde(rename = "type")]
    pub kind: String,
    pub id: Option<String>,
    pub parent_id: Option<String>,
    pub timestamp: Option<String>,
    pub message: Option<Message>,
    pub summary_text: Lazy,
    pub reason: Lazy,
    pub cwd: Option<String>,
    pub title: Option<String>,
    pub session_title: Option<String>,
    pub is_session_title_manually_set: Option<bool>,
    pub parent: Option<String>,
    pub forked_at_message_id: Option<String>,
    pub calling_session_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message {
    pub role: String,
    pub content: Blocks,
    /// `llm_only` or `user_only` for what no person typed.
    pub visibility: Option<String>,
    pub model_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub model: Option<String>,
    /// The session's own total. `inclusiveTokenUsage` would count its sub-agents again.
    pub token_usage: Option<Usage>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    input_tokens: Option<u64>,
    /// Includes what `thinkingTokens` estimates.
    output_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    cache_creation_tokens: Option<u64>,
}

impl Usage {
    pub fn tokens(&self) -> Tokens {
        Tokens::new(self.input_tokens, self.output_tokens, self.cache_read_tokens, self.cache_creation_tokens)
    }
}
