//! The JSON of a chat file.

use agents_sdk::document::Lazy;
use agents_sdk::{Result, Tokens, document};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

/// A header, a message or an operation, which only their keys tell apart. An old chat is a header with `messages`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub session_id: Option<String>,
    pub project_hash: Option<String>,
    pub start_time: Option<String>,
    pub last_updated: Option<String>,
    pub kind: Option<String>,
    pub summary: Option<String>,
    pub directories: Option<Vec<String>>,
    pub messages: Option<Vec<Box<RawValue>>>,

    pub id: Option<String>,
    #[serde(rename = "type")]
    pub role: Option<String>,
    pub timestamp: Option<String>,
    pub content: Option<Box<RawValue>>,
    /// What was typed, where the model got more.
    pub display_content: Option<Box<RawValue>>,
    pub model: Option<String>,
    pub thoughts: Option<Vec<Thought>>,
    pub tokens: Option<Counts>,
    pub tool_calls: Option<Vec<StoredCall>>,

    #[serde(rename = "$set")]
    pub set: Option<Box<Record>>,
    #[serde(rename = "$rewindTo")]
    pub rewind_to: Option<IgnoredAny>,
    #[serde(rename = "$patch")]
    pub patch: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct Thought {
    pub subject: Option<String>,
    pub description: Option<String>,
}

#[derive(Deserialize)]
pub struct Counts {
    /// With `cached`.
    input: Option<f64>,
    /// Without `thoughts`.
    output: Option<f64>,
    cached: Option<f64>,
    thoughts: Option<f64>,
}

impl Counts {
    pub fn tokens(&self) -> Tokens {
        let [input, output, cache_read, thoughts] =
            [self.input, self.output, self.cached, self.thoughts].map(|count| count.unwrap_or_default() as u64);
        let output = output.saturating_add(thoughts);
        Tokens::from_total_input(Tokens { input, output, cache_read, ..Tokens::default() })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredCall {
    #[serde(default)]
    pub id: String,
    pub name: String,
    #[serde(default)]
    pub args: Value,
    pub status: Option<String>,
    pub display_name: Option<String>,
    pub result: Option<Box<RawValue>>,
    #[serde(default)]
    pub result_display: Lazy,
    pub agent_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Part {
    pub text: Option<String>,
    pub thought: Option<bool>,
    pub function_response: Option<Lazy>,
    pub inline_data: Option<InlineData>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InlineData {
    #[serde(default)]
    mime_type: String,
    #[serde(default)]
    data: String,
}

impl Part {
    /// Its media type and base64, if it is an image.
    pub fn image(&self) -> Option<(&str, &str)> {
        let inline = self.inline_data.as_ref().filter(|inline| inline.mime_type.starts_with("image/"))?;
        Some((&inline.mime_type, &inline.data))
    }
}

/// The parts of content that is a string, a part, or a list of either.
pub fn parts(content: Option<&RawValue>) -> Result<Vec<Part>> {
    let Some(content) = content else { return Ok(Vec::new()) };
    let part = |item: &RawValue| match item.get().as_bytes() {
        text @ [b'"', ..] => Ok(Part { text: Some(document::parse(text)?), ..Part::default() }),
        object => document::parse(object),
    };
    if content.get().starts_with('[') {
        serde_json::from_str::<Vec<&RawValue>>(content.get())?.into_iter().map(part).collect()
    } else {
        Ok(vec![part(content)?])
    }
}

/// The parts' texts, without thoughts.
pub fn text(parts: &[Part]) -> String {
    parts.iter().filter(|part| part.thought != Some(true)).filter_map(|part| part.text.as_deref()).collect()
}
