//! The state of each session, from the messages that the editor sends and gets.

mod accesses;
mod session;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::time::Duration;

use agent_client_protocol_schema::v1::{
    AGENT_METHOD_NAMES as AGENT, CLIENT_METHOD_NAMES as CLIENT, CancelRequestNotification, CompactionStatus,
    PROTOCOL_LEVEL_METHOD_NAMES, PromptRequest, Request, RequestId, SessionId, SessionUpdate, StateUpdate,
    TerminalOutputResponse, ToolCallUpdate, UsageUpdate,
};
use serde_json::Value;

pub use accesses::Action;

use super::message::{Direction, Message, Opening, session_id, typed};
use crate::config::Clock;
use crate::live::observers::Observed;
use crate::model::live::{Live, LiveSession, Outcome, State};
use crate::model::time::Time;
use accesses::Access;
use session::{Question, Session};

/// What happened in a session.
#[derive(Clone, Debug)]
pub enum Event {
    Opened,
    Accessed(String, Action),
    Usage(UsageUpdate),
    Compacted,
    TurnEnded { stop_reason: String, outcome: Outcome, cwd: Option<String> },
    Closed,
}

pub struct Tracker {
    /// Oldest first.
    sessions: Vec<Session>,
    /// The session that each sub-agent's works for.
    parents: HashMap<SessionId, SessionId>,
    /// The requests whose reply matters, by the way that they went: each side has ids of its own.
    pending: HashMap<(Direction, RequestId), Pending>,
    agent_name: Option<String>,
    /// From version 2 on, the reply to a prompt only acknowledges it.
    has_state_updates: bool,
    started_at: Time,
    events: Vec<(SessionId, Event)>,
}

enum Pending {
    Initialize,
    Open(Opening),
    Close(SessionId),
    Prompt(SessionId),
    TerminalOutput(SessionId),
}

impl Tracker {
    pub fn new() -> Self {
        Self {
            sessions: Vec::new(),
            parents: HashMap::new(),
            pending: HashMap::new(),
            agent_name: None,
            has_state_updates: false,
            started_at: Clock::SYSTEM.now(),
            events: Vec::new(),
        }
    }

    pub fn see(&mut self, direction: Direction, message: Message) -> Vec<(SessionId, Event)> {
        match (direction, message) {
            (Direction::ClientToAgent, Message::Request(request)) => self.client_asks(request),
            (Direction::ClientToAgent, Message::Response(id, reply)) => self.client_replies(id, reply.ok()),
            (Direction::AgentToClient, Message::Request(request)) => self.agent_asks(request),
            (Direction::AgentToClient, Message::Response(id, reply)) => self.agent_replies(id, reply),
            (Direction::AgentToClient, Message::Notification(it)) => self.agent_tells(&it.method, it.params),
            (Direction::ClientToAgent, Message::Notification(it)) if *it.method == *AGENT.session_cancel => {
                it.params.as_ref().and_then(session_id).and_then(|id| self.session(&id)).map(Session::cancel)
            }
            _ => None,
        };
        self.sessions.iter_mut().for_each(Session::settle);
        std::mem::take(&mut self.events)
    }

    /// What the agent calls itself.
    pub fn agent_name(&self) -> Option<&str> {
        self.agent_name.as_deref()
    }

    /// One for each session, or else one for the agent.
    pub fn observed(&self) -> Vec<Observed> {
        if self.sessions.is_empty() {
            let live = Live { since: Some(self.started_at), ..Live::default() };
            return vec![Observed {
                live_session: LiveSession { state: State::Ready, live, ..LiveSession::default() },
                is_blank: true,
            }];
        }
        self.sessions.iter().map(|it| Observed { live_session: it.live_session(), is_blank: it.is_blank }).collect()
    }

    /// The sessions that are in a turn, with their folders.
    pub fn busy(&self) -> impl Iterator<Item = (&SessionId, Option<&str>)> {
        self.sessions.iter().filter(|it| it.has_turn()).map(|it| (&it.id, it.cwd.as_deref()))
    }

    /// The sessions whose turn has just passed `timeout` in silence.
    pub fn time_out(&mut self, timeout: Duration) -> Vec<SessionId> {
        self.sessions.iter_mut().filter_map(|it| it.times_out(timeout).then(|| it.id.clone())).collect()
    }

    fn client_asks(&mut self, request: Request<Value>) -> Option<()> {
        let pending = match (Opening::of(&request), &*request.method, request.params) {
            (Some(opening), ..) => Pending::Open(opening),
            (_, method, _) if method == AGENT.initialize => Pending::Initialize,
            (_, method, Some(params)) if method == AGENT.session_close || method == AGENT.session_delete => {
                Pending::Close(session_id(&params)?)
            }
            (_, method, Some(params)) if method == AGENT.session_prompt => {
                let id = session_id(&params)?;
                self.open(&id).begin_turn();
                self.access(&id, typed(params).iter().flat_map(|it: &PromptRequest| accesses::of_prompt(&it.prompt)));
                Pending::Prompt(id)
            }
            _ => return None,
        };
        self.pending.insert((Direction::ClientToAgent, request.id), pending).map(drop)
    }

    fn agent_replies(&mut self, id: RequestId, reply: Result<Value, Value>) -> Option<()> {
        match (self.pending.remove(&(Direction::ClientToAgent, id))?, reply) {
            (Pending::Initialize, Ok(result)) => {
                self.has_state_updates = result["protocolVersion"].as_u64() >= Some(2);
                self.agent_name = result["agentInfo"]["name"].as_str().map(str::to_owned);
            }
            (Pending::Open(opening), Ok(result)) => {
                let session = self.open(&opening.opened(&result)?);
                (session.cwd, session.is_blank) = (opening.cwd, opening.session_id.is_none());
            }
            (Pending::Close(id), Ok(_)) => {
                self.sessions.retain(|session| session.id != id);
                self.parents.retain(|_, parent| *parent != id);
                self.events.push((id, Event::Closed));
            }
            (Pending::Prompt(_), Ok(_)) if self.has_state_updates => {}
            (Pending::Prompt(id), Ok(result)) => self.end_turn(&id, result["stopReason"].as_str(), None)?,
            (Pending::Prompt(id), Err(error)) => self.end_turn(&id, Some("error"), error["message"].as_str())?,
            _ => {}
        }
        Some(())
    }

    fn agent_asks(&mut self, Request { id: request_id, method, params }: Request<Value>) -> Option<()> {
        let params = params?;
        let id = session_id(&params);
        self.hear(id.as_ref());
        if *method == *CLIENT.session_request_permission {
            self.ask_permission(request_id, &id?, params);
        } else if *method == *CLIENT.elicitation_create {
            let text = params["message"].as_str().map(str::to_owned);
            self.questioned(id.as_ref())?.questions.push(Question::open(request_id, text));
        } else if *method == *CLIENT.terminal_output {
            self.pending.insert((Direction::AgentToClient, request_id), Pending::TerminalOutput(id?));
        } else {
            self.access(&id?, accesses::of_file_request(&method, &params));
        }
        Some(())
    }

    /// The user is asked even if we understand only part of the request, so it is read piece by piece.
    fn ask_permission(&mut self, request_id: RequestId, id: &SessionId, params: Value) -> Option<()> {
        let id = self.questioned(Some(id))?.id.clone();
        let call_id = typed::<ToolCallUpdate>(params["toolCall"].clone()).map(|call| {
            let call_id = call.tool_call_id.clone();
            self.call(&id, call);
            call_id
        });
        let options = params["options"].as_array().into_iter().flatten();
        let choices = options.filter_map(|option| option["name"].as_str()).map(str::to_owned).collect();
        let session = self.session(&id)?;
        session.questions.push(Question::permission(request_id, call_id.and_then(|it| session.title_of(&it)), choices));
        Some(())
    }

    fn client_replies(&mut self, id: RequestId, result: Option<Value>) -> Option<()> {
        self.sessions.iter_mut().for_each(|session| session.close_question(&id));
        if let Pending::TerminalOutput(session_id) = self.pending.remove(&(Direction::AgentToClient, id))? {
            self.access(&session_id, accesses::of_output(&typed::<TerminalOutputResponse>(result?)?.output));
        }
        Some(())
    }

    fn agent_tells(&mut self, method: &str, params: Option<Value>) -> Option<()> {
        let mut params = params?;
        if method == PROTOCOL_LEVEL_METHOD_NAMES.cancel_request {
            return self.client_replies(typed::<CancelRequestNotification>(params)?.request_id, None);
        }
        let id = session_id(&params)?;
        self.hear(Some(&id));
        let update = params.get_mut("update").filter(|_| method == CLIENT.session_update)?.take();
        if update["sessionUpdate"] == "state_update" {
            return self.change_state(&id, update);
        }
        match typed(update)? {
            SessionUpdate::ToolCall(call) => self.call(&id, call.into()),
            SessionUpdate::ToolCallUpdate(call) => self.call(&id, call),
            SessionUpdate::UsageUpdate(usage) => self.events.push((id, Event::Usage(usage))),
            SessionUpdate::CompactionUpdate(it) if it.status == CompactionStatus::Completed => {
                self.events.push((id, Event::Compacted));
            }
            SessionUpdate::SubagentUpdate(child) => {
                let parent = self.session(&id)?.id.clone();
                self.parents.insert(child.session_id, parent);
            }
            _ => {}
        }
        Some(())
    }

    fn change_state(&mut self, id: &SessionId, update: Value) -> Option<()> {
        let session = self.sessions.iter_mut().find(|session| session.id == *id)?;
        match typed(update.clone())? {
            StateUpdate::Running(_) if !session.has_turn() => session.begin_turn(),
            StateUpdate::Idle(_) => {
                session.join_turns();
                self.end_turn(id, update["stopReason"].as_str(), update["error"]["message"].as_str());
            }
            _ => {}
        }
        Some(())
    }

    fn call(&mut self, id: &SessionId, update: ToolCallUpdate) {
        let kind = self.session(id).map(|session| session.update_call(&update)).or(update.fields.kind);
        self.access(id, accesses::of_tool_call(kind.unwrap_or_default(), &update.fields));
    }

    fn access(&mut self, id: &SessionId, accesses: impl IntoIterator<Item = Access>) {
        let (id, cwd) =
            self.session(id).map_or((id.clone(), None), |session| (session.id.clone(), session.cwd.clone()));
        let files =
            accesses.into_iter().filter_map(|(path, action)| Some((accesses::locate(&path, cwd.as_deref())?, action)));
        self.events.extend(files.map(|(path, action)| (id.clone(), Event::Accessed(path, action))));
    }

    fn end_turn(&mut self, id: &SessionId, stop_reason: Option<&str>, error: Option<&str>) -> Option<()> {
        let (session, stop_reason) = (self.session(id)?, stop_reason.unwrap_or_default().to_owned());
        let outcome = session.end_turn(&stop_reason, error)?;
        let event = Event::TurnEnded { stop_reason, outcome, cwd: session.cwd.clone() };
        self.events.push((id.clone(), event));
        Some(())
    }

    /// A sub-agent that was never announced may be any session's.
    fn hear(&mut self, id: Option<&SessionId>) {
        match id.and_then(|id| self.session(id)) {
            Some(session) => session.hear(),
            None => self.sessions.iter_mut().for_each(Session::hear),
        }
    }

    /// The session that a question blocks. It is never dropped for naming one that the editor did not open.
    fn questioned(&mut self, id: Option<&SessionId>) -> Option<&mut Session> {
        let known = id.and_then(|id| self.session(id)).map(|session| session.id.clone());
        let busy = || self.sessions.iter().rfind(|session| session.has_turn()).map(|session| session.id.clone());
        let id = known.or_else(busy).or(id.cloned())?;
        Some(self.open(&id))
    }

    fn session(&mut self, id: &SessionId) -> Option<&mut Session> {
        let id = self.parents.get(id).unwrap_or(id);
        self.sessions.iter_mut().find(|session| session.id == *id)
    }

    fn open(&mut self, id: &SessionId) -> &mut Session {
        if self.session(id).is_none() {
            self.parents.remove(id);
            self.sessions.push(Session::new(id.clone()));
            self.events.push((id.clone(), Event::Opened));
        }
        self.session(id).expect("it has just been added")
    }
}
