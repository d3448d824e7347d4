//! Reading and writing the lines of the protocol.

use agent_client_protocol_schema::v1::{
    AGENT_METHOD_NAMES as AGENT, JsonRpcMessage, Notification, Request, RequestId, Response, SessionId,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value};

use crate::model::json;

/// A longer line passes unread. Real ones reach tens of megabytes, with images or whole files.
pub const SIZE_LIMIT: usize = 256 << 20;

/// The schema names it only under a feature for what is not stable yet.
const SESSION_FORK: &str = "session/fork";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    ClientToAgent,
    AgentToClient,
    ObserverToAgent,
}

/// Payloads stay untyped until they are needed, so that what a later protocol adds is kept.
pub enum Message {
    Request(Request<Value>),
    Notification(Notification<Value>),
    Response(RequestId, Result<Value, Value>),
}

/// A request that gives the editor a session.
pub struct Opening {
    /// Unless the reply names another.
    pub session_id: Option<SessionId>,
    pub cwd: Option<String>,
}

impl Message {
    /// None for a line that is not one JSON-RPC message.
    pub fn parse(line: &[u8]) -> Option<Self> {
        Self::of(json::parse(line).ok()?)
    }

    /// The message of a line, or those of a batch.
    pub fn parse_all(line: &[u8]) -> Vec<Self> {
        match json::parse(line).ok() {
            Some(Value::Array(batch)) => batch.into_iter().filter_map(Self::of).collect(),
            other => other.and_then(Self::of).into_iter().collect(),
        }
    }

    fn of(value: Value) -> Option<Self> {
        Some(match (value.get("method"), value.get("id")) {
            (Some(_), Some(_)) => Self::Request(typed(value)?),
            (Some(_), None) => Self::Notification(typed(value)?),
            (None, _) => match typed::<Response<Value, Value>>(value)? {
                Response::Result { id, result } => Self::Response(id, Ok(result)),
                Response::Error { id, error } => Self::Response(id, Err(error)),
            },
        })
    }
}

impl Opening {
    pub fn of(request: &Request<Value>) -> Option<Self> {
        let opens = [AGENT.session_new, AGENT.session_load, AGENT.session_resume, SESSION_FORK];
        let params = request.params.as_ref().filter(|_| opens.contains(&&*request.method))?;
        Some(Self { session_id: session_id(params), cwd: params["cwd"].as_str().map(str::to_owned) })
    }

    pub fn opened(&self, result: &Value) -> Option<SessionId> {
        session_id(result).or_else(|| self.session_id.clone())
    }
}

pub fn session_id(payload: &Value) -> Option<SessionId> {
    payload["sessionId"].as_str().map(SessionId::new)
}

/// None if the value has another shape, which `-v` tells.
pub fn typed<T: DeserializeOwned>(value: Value) -> Option<T> {
    from_value(value).inspect_err(|error| tracing::debug!("a message is not understood: {error}")).ok()
}

pub fn request(id: RequestId, method: &str, params: impl Serialize) -> Vec<u8> {
    line(JsonRpcMessage::wrap(Request { id, method: method.into(), params: Some(params) }))
}

pub fn notification(method: &str, params: impl Serialize) -> Vec<u8> {
    line(JsonRpcMessage::wrap(Notification { method: method.into(), params: Some(params) }))
}

pub fn result(id: RequestId, result: impl Serialize) -> Vec<u8> {
    line(JsonRpcMessage::wrap(Response::<_>::Result { id, result }))
}

pub fn error(id: RequestId, error: agent_client_protocol_schema::v1::Error) -> Vec<u8> {
    line(JsonRpcMessage::wrap(Response::<()>::Error { id, error }))
}

pub fn line(value: impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(&value).expect("every key is a string");
    line.push(b'\n');
    line
}
