//! The JSON of sessions, messages and parts. The generations differ little, so each type covers all of them.

use agents_sdk::Timestamp;
use agents_sdk::document::Lazy;
use serde::Deserialize;
use serde_json::Value;

use crate::usage::Counts;

/// How a session is stored. An upgrade leaves the old copy behind, so a later generation outranks an earlier one.
#[derive(Clone, Copy, PartialEq)]
pub enum Generation {
    ProjectFiles,
    Files,
    V1,
    V2,
}

#[derive(Deserialize)]
pub struct Info {
    pub id: String,
    #[serde(rename = "parentID")]
    pub parent_id: Option<String>,
    pub fork_session_id: Option<String>,
    pub directory: Option<String>,
    pub title: Option<String>,
    pub version: Option<String>,
    #[serde(default)]
    pub time: Times,
    #[serde(default)]
    pub share: Value,
    /// Names the first message that `/undo` took back, until the next prompt deletes it.
    #[serde(default)]
    pub revert: Value,
    pub tokens: Option<Counts>,
    pub cost: Option<f64>,
}

#[derive(Default, Deserialize)]
pub struct Times {
    pub created: Option<Timestamp>,
    pub updated: Option<Timestamp>,
    pub completed: Option<Timestamp>,
    pub archived: Option<Timestamp>,
}

#[derive(Deserialize)]
pub struct Message {
    #[serde(default)]
    pub id: String,
    /// In version 2, the row's `type`.
    #[serde(default)]
    pub role: String,
    #[serde(default)]
    pub time: Times,
    #[serde(rename = "modelID")]
    pub model_id: Option<String>,
    #[serde(default)]
    pub model: Value,
    #[serde(default)]
    pub path: Value,
    pub tokens: Option<Counts>,
    pub cost: Option<f64>,
    #[serde(default)]
    pub error: Value,
    /// In version 1, `true` on the reply that sums up a compaction. In version 2, that summary.
    #[serde(default)]
    pub summary: Value,
    /// Stored apart before version 2.
    #[serde(default, rename = "content")]
    pub parts: Vec<Part>,
    pub text: Option<String>,
    #[serde(default)]
    pub files: Value,
    #[serde(default)]
    pub snapshot: Value,
    /// Of a skill that was loaded.
    pub name: Option<String>,
    pub command: Option<String>,
    #[serde(default)]
    pub output: Value,
    pub exit: Option<i32>,
}

#[derive(Deserialize)]
pub struct Part {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(alias = "prompt")]
    pub text: Option<String>,
    pub synthetic: Option<bool>,
    /// Shown to the user and kept from the model.
    pub ignored: Option<bool>,
    pub tool: Option<String>,
    pub name: Option<String>,
    /// A tool call's input and result: the bulk of a session, which a scan need not parse.
    #[serde(default)]
    pub state: Lazy,
    pub url: Option<String>,
    pub snapshot: Option<String>,
    pub tokens: Option<Counts>,
    pub cost: Option<f64>,
}

impl Part {
    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }
}

/// The words of an error, without the provider's response that may be stored beside them.
pub fn error_text(error: &Value) -> Option<&str> {
    [error, &error["message"], &error["data"]["message"], &error["name"]].into_iter().find_map(Value::as_str)
}

/// The media type and base64 of an image in a `data:` URL.
pub fn image_of_url(url: &str) -> Option<(&str, &str)> {
    url.strip_prefix("data:")?.split_once(";base64,").filter(|(media_type, _)| media_type.starts_with("image/"))
}

/// The media type and base64 of an attached file, if it is an image.
pub fn image_of_file(file: &Value) -> Option<(&str, &str)> {
    let inline = || file["mime"].as_str().filter(|mime| mime.starts_with("image/")).zip(file["data"].as_str());
    file["url"].as_str().or(file["uri"].as_str()).and_then(image_of_url).or_else(inline)
}

/// The items of a list, or none.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
