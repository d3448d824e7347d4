//! What all questions have in common, whether flags, a query string or JSON ask them.

use std::str::FromStr;

use anyhow::Result;
use clap::ValueEnum;
use clap::builder::PossibleValue;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::History;
use crate::config::Environment;
use crate::model::live::State;
use crate::model::passage::Kind;

pub trait Request {
    type Answer;

    fn needs(&self, env: &Environment) -> Needs;

    fn answer(&self, history: &History) -> Result<Self::Answer>;
}

/// What must be brought up to date before a question is answered. By default, nothing.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    /// All, if empty.
    pub agents: Vec<String>,
    /// One that the user asked about, in which an agent may keep its history.
    pub folder: Option<String>,
    /// Every source is looked at.
    pub history: bool,
    /// Running agents are, and their own sources.
    pub live: bool,
    /// What the user has typed for the one session that it is about. If that names an agent, no other is needed.
    pub session: Option<String>,
    /// No question gets to see anything but the project of `folder`.
    pub is_confined: bool,
}

impl Needs {
    pub fn everything() -> Self {
        Self { history: true, live: true, ..Self::default() }
    }

    pub fn history() -> Self {
        Self { history: true, ..Self::default() }
    }

    pub fn session(id: &str) -> Self {
        Self { session: Some(id.to_owned()), ..Self::everything() }
    }
}

/// A list, or its items joined by commas.
pub(super) fn list<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let items = match Value::deserialize(deserializer)? {
        Value::String(text) => text.split(',').collect(),
        other => other,
    };
    serde_json::from_value(items).map_err(D::Error::custom)
}

/// A number, or its digits.
pub(super) fn number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
    let parse = |value| usize::from_str(&text(value)).map_err(|_| D::Error::custom("write a whole number"));
    Option::deserialize(deserializer)?.map(parse).transpose()
}

/// A boolean, or its name or number.
pub(super) fn flag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    match text(Value::deserialize(deserializer)?).as_str() {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err(D::Error::custom("write true or false")),
    }
}

fn text(value: Value) -> String {
    if let Value::String(text) = value { text } else { value.to_string() }
}

impl ValueEnum for State {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Waiting, Self::Working, Self::Ready, Self::Idle]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()).help(match self {
            Self::Waiting => "Blocked on the user",
            Self::Working => "Busy with a prompt",
            Self::Ready => "At the prompt",
            Self::Idle => "Not running",
        }))
    }
}

impl ValueEnum for Kind {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Prompt, Self::Reply, Self::Thinking, Self::ToolInput, Self::ToolOutput, Self::Title]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Prompt => PossibleValue::new("prompt"),
            Self::Reply => PossibleValue::new("reply"),
            Self::Thinking => PossibleValue::new("thinking"),
            Self::ToolInput => PossibleValue::new("tool_input").alias("tool-input"),
            Self::ToolOutput => PossibleValue::new("tool_output").alias("tool-output"),
            Self::Title => PossibleValue::new("title"),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::model::live::State;
    use crate::query::ListRequest;

    #[test]
    fn a_request_is_the_same_from_json_and_from_text() {
        let typed = json!({"agent": ["a", "b"], "state": ["ready"], "subagents": true, "limit": 3});
        let text = json!({"agent": "a,b", "state": "ready", "subagents": "1", "limit": "3"});
        for given in [typed, text] {
            let ListRequest { states, subagents, filter, .. } = serde_json::from_value(given).unwrap();
            assert_eq!((filter.agents.join(" "), filter.limit), ("a b".to_owned(), Some(3)));
            assert_eq!((states, subagents), (vec![State::Ready], true));
        }
    }
}
