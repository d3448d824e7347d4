//! Changing the stream, line by line, for composers and modes. A line that nothing changes keeps its bytes.

mod chain;
mod delivery;
mod mode;
mod second_agent;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use agent_client_protocol_schema::v1::{
    AGENT_METHOD_NAMES as AGENT, CLIENT_METHOD_NAMES as CLIENT, CancelNotification, Request, RequestId, SessionId,
};
use serde_json::{Map, Value};

use super::message::{self, Message, Opening, session_id};
use super::relay::Wire;
use super::{Launch, Warn, lock, process};
use crate::adapters::composer::{Composer, Context, Hook};
use chain::{Chain, Passage};
use delivery::Original;
use mode::Modes;

pub struct Interceptor {
    wire: Arc<Wire>,
    agent: String,
    chain: Chain,
    second_agent: Option<Launch>,
    modes: Option<Mutex<Modes>>,
    openings: Mutex<HashMap<RequestId, Opening>>,
    sessions: Mutex<HashMap<SessionId, Session>>,
    /// The messages that wait for the second agent, each with whether its turn has been cancelled.
    held: Mutex<Vec<(SessionId, Arc<AtomicBool>)>>,
}

#[derive(Default)]
struct Session {
    cwd: Option<String>,
    /// All that is known of the unfinished tool calls: a request for permission may give no more than an id.
    calls: HashMap<String, Map<String, Value>>,
}

impl Interceptor {
    pub fn new(
        wire: Arc<Wire>,
        launch: &Launch,
        composers: Vec<Composer>,
        second_agent: Option<Launch>,
        warn: Warn,
    ) -> Arc<Self> {
        Arc::new(Self {
            modes: launch.session_mode.clone().map(|mode| Modes::new(wire.clone(), mode, warn).into()),
            wire,
            agent: launch.agent.clone(),
            chain: Chain::new(composers, warn),
            second_agent,
            openings: Mutex::default(),
            sessions: Mutex::default(),
            held: Mutex::default(),
        })
    }

    pub fn client_said(self: &Arc<Self>, line: &[u8]) {
        match Message::parse(line) {
            Some(Message::Request(request)) if *request.method == *AGENT.session_prompt => {
                return self.compose_request(Hook::UserPrompt, request, line);
            }
            Some(Message::Request(request)) => {
                lock(&self.openings).extend(Opening::of(&request).map(|it| (request.id, it)))
            }
            Some(Message::Notification(it)) if *it.method == *AGENT.session_cancel => {
                it.params.as_ref().and_then(session_id).inspect(|id| self.cancel_held(id));
            }
            _ => {}
        }
        self.wire.write_to_agent(line);
    }

    pub fn agent_said(self: &Arc<Self>, line: &[u8]) {
        match Message::parse(line) {
            Some(Message::Request(request)) if *request.method == *CLIENT.session_request_permission => {
                self.compose_request(Hook::ToolInvocation, request, line);
            }
            Some(Message::Notification(it)) if *it.method == *CLIENT.session_update => {
                let params = it.params.unwrap_or_default();
                if !self.modes.as_ref().is_some_and(|modes| lock(modes).defer(&params, line)) {
                    self.compose(Hook::AgentUpdate, Original { line: line.to_vec(), id: RequestId::Null, params });
                }
            }
            Some(Message::Response(id, reply)) => self.agent_replied(id, reply, line),
            _ => self.wire.write_to_client(line),
        }
    }

    /// Cancels a turn, as the editor would.
    pub fn cancel(self: &Arc<Self>, id: SessionId) {
        let this = self.clone();
        std::thread::spawn(move || {
            this.cancel_held(&id);
            this.wire.tell_agent(&message::notification(AGENT.session_cancel, CancelNotification::new(id)));
        });
    }

    /// Ends the second agents that are still at work.
    pub fn finish(&self) {
        lock(&self.held).iter().for_each(|(_, flag)| flag.store(true, Ordering::Relaxed));
        process::wait_until(2 * process::GRACE, || lock(&self.held).is_empty());
    }

    fn agent_replied(self: &Arc<Self>, id: RequestId, reply: Result<Value, Value>, line: &[u8]) {
        if let Some(deferred) = self.modes.as_ref().and_then(|modes| lock(modes).release(&id, &reply)) {
            return deferred.iter().for_each(|line| self.agent_said(line));
        }
        let opening = lock(&self.openings).remove(&id);
        if let (Some(opening), Ok(result)) = (opening, reply)
            && let Some(session_id) = opening.opened(&result)
        {
            lock(&self.sessions).insert(session_id.clone(), Session { cwd: opening.cwd, ..Session::default() });
            if let Some(modes) = &self.modes {
                return lock(modes).hold(id, result, session_id);
            }
        }
        self.wire.write_to_client(line);
    }

    fn compose_request(self: &Arc<Self>, hook: Hook, request: Request<Value>, line: &[u8]) {
        self.compose(
            hook,
            Original { line: line.to_vec(), id: request.id, params: request.params.unwrap_or_default() },
        );
    }

    /// Stays on the relay's thread, which keeps the order, unless the second agent has to be waited for.
    fn compose(self: &Arc<Self>, hook: Hook, original: Original) {
        let Some(mut passage) = self.passage(hook, &original.params) else { return original.pass(hook, &self.wire) };
        let Some(mut ask) = self.chain.advance(&mut passage) else { return original.deliver(passage, &self.wire) };
        let (this, is_cancelled) = (self.clone(), Arc::new(AtomicBool::new(false)));
        lock(&self.held).push((SessionId::new(&*passage.context.session_id), is_cancelled.clone()));
        std::thread::spawn(move || {
            while !is_cancelled.load(Ordering::Relaxed) {
                let reply = second_agent::ask(this.second_agent.as_ref(), &passage.context, &ask, &is_cancelled);
                passage.context.replies.push(reply.map_err(|error| format!("{error:#}")));
                let Some(next) = this.chain.advance(&mut passage) else { break };
                ask = next;
            }
            // Under the lock, so that a cancel comes either before this or after the message.
            let mut held = lock(&this.held);
            held.retain(|(_, flag)| !Arc::ptr_eq(flag, &is_cancelled));
            match is_cancelled.load(Ordering::Relaxed) {
                true => original.cancel(hook, &this.wire),
                false => original.deliver(passage, &this.wire),
            }
        });
    }

    /// None for a message that lacks what the protocol requires.
    fn passage(&self, hook: Hook, params: &Value) -> Option<Passage> {
        let (id, mut payload) = (session_id(params)?, params.get(delivery::payload_key(hook))?.clone());
        let mut sessions = lock(&self.sessions);
        let session = sessions.entry(id.clone()).or_default();
        match hook {
            Hook::UserPrompt => {}
            Hook::AgentUpdate => drop(session.learn(&payload)),
            Hook::ToolInvocation => payload = session.learn(&payload)?.into(),
        }
        let (agent, session_id) = (self.agent.clone(), id.to_string());
        Some(Passage::new(hook, Context { agent, session_id, cwd: session.cwd.clone(), replies: Vec::new() }, payload))
    }

    fn cancel_held(&self, id: &SessionId) {
        lock(&self.held)
            .iter()
            .filter(|(held, _)| held == id)
            .for_each(|(_, flag)| flag.store(true, Ordering::Relaxed));
    }
}

impl Session {
    /// Adds what an update says of a tool call, and returns all that is known of it.
    fn learn(&mut self, update: &Value) -> Option<Map<String, Value>> {
        let (id, fields) = (update["toolCallId"].as_str()?, update.as_object()?);
        let mut call = self.calls.remove(id).unwrap_or_default();
        let news = fields.iter().filter(|(key, value)| *key != "sessionUpdate" && !value.is_null());
        call.extend(news.map(|(key, value)| (key.clone(), value.clone())));
        if !matches!(update["status"].as_str(), Some("completed" | "failed")) {
            self.calls.insert(id.to_owned(), call.clone());
        }
        Some(call)
    }
}
