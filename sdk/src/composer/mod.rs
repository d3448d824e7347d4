//! Write a composer for `agents observe`: implement [`Composer`] and name it in [`export_composer!`].
//!
//! ```
//! use agents_sdk::Result;
//! use agents_sdk::composer::{Composer, Context, Prompt, PromptAction, Settings};
//!
//! struct Ping;
//!
//! impl Composer for Ping {
//!     fn start(_: Settings) -> Result<Self> {
//!         Ok(Self)
//!     }
//!
//!     fn on_user_prompt(&mut self, _: &mut Context, prompt: Prompt) -> Result<PromptAction> {
//!         Ok(match prompt.text() {
//!             Some("/ping") => PromptAction::Answer("pong".into()),
//!             _ => PromptAction::Pass,
//!         })
//!     }
//! }
//!
//! agents_sdk::export_composer!(Ping);
//! ```
//!
//! [`export_composer!`]: crate::export_composer

#[doc(hidden)]
pub mod guest;

use std::collections::VecDeque;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Result;

/// A plugin that stands between an editor and an agent. Each hook passes its message on by default.
///
/// After an error the message goes on as it was, and a permission request goes to the user.
#[allow(unused_variables)]
pub trait Composer: Sized + 'static {
    /// Makes the composer. An error keeps `agents observe` from starting.
    fn start(settings: Settings) -> Result<Self>;

    /// Sees a prompt before the agent does.
    fn on_user_prompt(&mut self, context: &mut Context, prompt: Prompt) -> Result<PromptAction> {
        Ok(PromptAction::Pass)
    }

    /// Sees a session update, as the protocol's JSON, before the editor does.
    fn on_agent_update(&mut self, context: &Context, update: Value) -> Result<UpdateAction> {
        Ok(UpdateAction::Pass)
    }

    /// Sees a request for permission before the user does.
    fn on_tool_invocation(&mut self, context: &mut Context, invocation: ToolInvocation) -> Result<ToolAction> {
        Ok(ToolAction::Pass)
    }
}

/// The composer's TOML file; an empty table if there is none.
#[derive(Clone, Debug)]
pub struct Settings(Value);

/// Where a message belongs.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// The id of the observed agent.
    pub agent: String,
    /// The session's id.
    pub session_id: String,
    /// The session's folder.
    pub cwd: Option<String>,
    replies: VecDeque<std::result::Result<String, String>>,
    unanswered: Option<String>,
}

/// What the user sent: the protocol's content blocks.
#[derive(Clone, Debug, PartialEq)]
pub struct Prompt(pub Vec<Value>);

/// What the agent asks to do: the protocol's tool call.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolInvocation(pub Value);

/// What becomes of a prompt.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum PromptAction {
    /// It goes on as it is.
    Pass,
    /// This goes on in its place.
    Rewrite(Prompt),
    /// The user gets this text, and the agent never sees the prompt.
    Answer(String),
}

/// What becomes of a session update.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum UpdateAction {
    /// It goes on as it is.
    Pass,
    /// This goes on in its place.
    Rewrite(Value),
}

/// What becomes of a request for permission.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ToolAction {
    /// Another composer or the user decides.
    Pass,
    /// It is allowed once, provided that no other composer refuses or fails.
    Allow,
    /// It is refused, and the user is told this reason.
    Refuse(String),
}

impl Settings {
    /// The settings as a type of the composer's own.
    pub fn parse<T: DeserializeOwned>(self) -> Result<T> {
        Ok(serde_json::from_value(self.0)?)
    }
}

impl From<Value> for Settings {
    fn from(table: Value) -> Self {
        Self(table)
    }
}

impl Context {
    /// The second agent's reply to `prompt`.
    ///
    /// The hook does not wait for it: this fails at first, and the hook is called again once the reply is there.
    /// So pass the error on with `?`, and change nothing before the last `ask`.
    pub fn ask(&mut self, prompt: &str) -> Result<String> {
        match self.replies.pop_front() {
            Some(reply) => Ok(reply?),
            None => {
                self.unanswered.get_or_insert_with(|| prompt.to_owned());
                Err("the second agent has not replied yet".into())
            }
        }
    }
}

impl Prompt {
    /// The first block of text.
    pub fn text(&self) -> Option<&str> {
        self.0.iter().find(|block| is_text(block))?["text"].as_str()
    }

    /// The same prompt with `text` as its first block of text. Attachments stay.
    pub fn with_text(mut self, text: &str) -> Self {
        match self.0.iter_mut().find(|block| is_text(block)) {
            Some(block) => block["text"] = text.into(),
            None => self.0.insert(0, json!({"type": "text", "text": text})),
        }
        self
    }
}

impl ToolInvocation {
    /// The command line, if it runs one. Some agents give that only as the title.
    pub fn command(&self) -> Option<String> {
        match &self.0["rawInput"]["command"] {
            Value::String(line) => Some(line.clone()),
            Value::Array(words) => Some(words.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ")),
            _ => self.0["title"].as_str().filter(|_| self.0["kind"] == "execute").map(str::to_owned),
        }
    }
}

fn is_text(block: &Value) -> bool {
    block["type"] == "text"
}

/// Makes a [`Composer`](crate::composer::Composer) the component's export.
#[macro_export]
macro_rules! export_composer {
    ($composer:ty) => {
        #[cfg(target_family = "wasm")]
        const _: () = {
            type Exported = $crate::composer::guest::Guest<$composer>;
    $crate::composer::guest::bindings::export_hooks!(Exported with_types_in $crate::composer::guest::bindings);
        };

        // Keeps the composer from being dead code in a native build.
        #[cfg(not(target_family = "wasm"))]
        const _: fn($crate::composer::Settings) -> $crate::Result<$composer> =
            <$composer as $crate::composer::Composer>::start;
    };
}
