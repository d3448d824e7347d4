//! Putting each session in the agent's own mode before the editor gets it, and so before any prompt.

use std::collections::HashMap;
use std::sync::Arc;

use agent_client_protocol_schema::v1::{
    AGENT_METHOD_NAMES as AGENT, Error, ErrorCode, RequestId, SessionId, SetSessionModeRequest,
};
use serde_json::Value;

use crate::acp::Warn;
use crate::acp::message::{self, session_id};
use crate::acp::relay::Wire;

pub struct Modes {
    wire: Arc<Wire>,
    mode: String,
    /// By the id of our `session/set_mode`.
    held: HashMap<RequestId, Held>,
    requests_made: u64,
    warn: Warn,
}

/// The reply that opens a session.
struct Held {
    id: RequestId,
    result: Value,
    session_id: SessionId,
    /// An editor drops the updates of a session that it has not been given.
    updates: Vec<Vec<u8>>,
}

impl Modes {
    pub fn new(wire: Arc<Wire>, mode: String, warn: Warn) -> Self {
        Self { wire, mode, held: HashMap::new(), requests_made: 0, warn }
    }

    pub fn hold(&mut self, id: RequestId, result: Value, session_id: SessionId) {
        self.requests_made += 1;
        let ours = RequestId::Str(format!("agents-observe-{}", self.requests_made));
        let request = SetSessionModeRequest::new(session_id.clone(), self.mode.clone());
        self.wire.tell_agent_soon(message::request(ours.clone(), AGENT.session_set_mode, request));
        self.held.insert(ours, Held { id, result, session_id, updates: Vec::new() });
    }

    /// Keeps an update if its session is being held, and says whether it did.
    pub fn defer(&mut self, params: &Value, line: &[u8]) -> bool {
        let id = session_id(params);
        let held = self.held.values_mut().find(|held| Some(&held.session_id) == id.as_ref());
        held.map(|held| held.updates.push(line.to_vec())).is_some()
    }

    /// If this is the reply to our request, answers the editor and returns the updates that are now due.
    pub fn release(&mut self, ours: &RequestId, reply: &Result<Value, Value>) -> Option<Vec<Vec<u8>>> {
        let Held { id, mut result, updates, .. } = self.held.remove(ours)?;
        if let Err(error) = reply {
            let text = format!("the agent cannot honour `--mode`: {}", refusal(&self.mode, error));
            (self.warn)(&text);
            self.wire.write_to_client(&message::error(id, Error::new(ErrorCode::InternalError.into(), text)));
            return Some(Vec::new());
        }
        self.show_in(&mut result);
        self.wire.write_to_client(&message::result(id, result));
        Some(updates)
    }

    fn show_in(&self, result: &mut Value) {
        if let Some(current) = result.pointer_mut("/modes/currentModeId") {
            *current = self.mode.clone().into();
        }
        let options = result.get_mut("configOptions").and_then(Value::as_array_mut).into_iter().flatten();
        for option in options.filter(|option| option["category"] == "mode") {
            option["currentValue"] = self.mode.clone().into();
        }
    }
}

fn refusal(mode: &str, error: &Value) -> String {
    let reason = error["data"]["details"].as_str().or(error["message"].as_str()).unwrap_or("no reason given");
    format!("it refused its mode `{mode}` ({reason})")
}
