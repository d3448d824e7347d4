//! Turning what the composers made of a message into lines for the editor and the agent.

use std::sync::Arc;

use agent_client_protocol_schema::v1::{
    AGENT_METHOD_NAMES as AGENT, CLIENT_METHOD_NAMES as CLIENT, ContentChunk, PermissionOption, PermissionOptionKind,
    PromptResponse, RequestId, RequestPermissionOutcome, RequestPermissionResponse, SelectedPermissionOutcome,
    SessionNotification, SessionUpdate, StopReason,
};
use serde_json::Value;

use super::chain::{Outcome, Passage};
use crate::acp::message::{self, session_id, typed};
use crate::acp::relay::Wire;
use crate::adapters::composer::Hook;

/// A message as it came.
pub struct Original {
    pub line: Vec<u8>,
    /// Null for an update.
    pub id: RequestId,
    pub params: Value,
}

/// The part of a message's parameters that a hook is given.
pub fn payload_key(hook: Hook) -> &'static str {
    match hook {
        Hook::UserPrompt => "prompt",
        Hook::AgentUpdate => "update",
        Hook::ToolInvocation => "toolCall",
    }
}

impl Original {
    pub fn pass(self, hook: Hook, wire: &Wire) {
        match hook {
            Hook::UserPrompt => wire.write_to_agent(&self.line),
            _ => wire.write_to_client(&self.line),
        }
    }

    pub fn deliver(mut self, passage: Passage, wire: &Arc<Wire>) {
        let hook = passage.hook;
        match passage.outcome() {
            Outcome::Pass => self.pass(hook, wire),
            Outcome::Rewrite(payload) => {
                self.params[payload_key(hook)] = payload;
                match hook {
                    Hook::UserPrompt => wire.tell_agent(&message::request(self.id, AGENT.session_prompt, self.params)),
                    _ => wire.write_to_client(&message::notification(CLIENT.session_update, self.params)),
                }
            }
            Outcome::Answer(text) => {
                self.tell_user(text, wire);
                self.end_turn(StopReason::EndTurn, wire);
            }
            // Never the option that allows for good: the composers would not be asked again.
            Outcome::Allow => match option(&self.params, PermissionOptionKind::AllowOnce) {
                Some(outcome) => self.decide(outcome, wire),
                None => self.pass(hook, wire),
            },
            Outcome::Refuse(reason) => {
                self.tell_user(format!("\n\n{reason}\n\n"), wire);
                let outcome = refusal(&self.params);
                self.decide(outcome, wire);
            }
        }
    }

    /// Answers a request whose turn was cancelled while it was held.
    pub fn cancel(self, hook: Hook, wire: &Arc<Wire>) {
        match hook {
            Hook::UserPrompt => self.end_turn(StopReason::Cancelled, wire),
            _ => self.decide(RequestPermissionOutcome::Cancelled, wire),
        }
    }

    fn tell_user(&self, text: String, wire: &Wire) {
        let Some(id) = session_id(&self.params) else { return };
        let update = SessionUpdate::AgentMessageChunk(ContentChunk::new(text.into()));
        wire.write_to_client(&message::notification(CLIENT.session_update, SessionNotification::new(id, update)));
    }

    fn end_turn(self, reason: StopReason, wire: &Wire) {
        wire.write_to_client(&message::result(self.id, PromptResponse::new(reason)));
    }

    fn decide(self, outcome: RequestPermissionOutcome, wire: &Arc<Wire>) {
        wire.tell_agent_soon(message::result(self.id, RequestPermissionResponse::new(outcome)));
    }
}

/// How to say no to a request for permission.
pub fn refusal(params: &Value) -> RequestPermissionOutcome {
    option(params, PermissionOptionKind::RejectOnce).unwrap_or(RequestPermissionOutcome::Cancelled)
}

fn option(params: &Value, kind: PermissionOptionKind) -> Option<RequestPermissionOutcome> {
    let mut options = params["options"].as_array()?.iter().cloned().filter_map(typed::<PermissionOption>);
    let option = options.find(|option| option.kind == kind)?;
    Some(RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id)))
}
