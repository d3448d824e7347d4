//! Putting one prompt to the second agent. It is started for that alone, and is given no permission.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1::{
    AGENT_METHOD_NAMES as AGENT, CLIENT_METHOD_NAMES as CLIENT, ContentBlock, ContentChunk, Error, InitializeRequest,
    NewSessionRequest, NewSessionResponse, PromptRequest, PromptResponse, Request, RequestId,
    RequestPermissionResponse, SessionNotification, SessionUpdate, SetSessionModeRequest, StopReason,
};
use anyhow::{Context as _, Result, anyhow, bail, ensure};
use serde::Serialize;
use serde_json::{Value, from_value};

use super::delivery::refusal;
use crate::acp::message::{self, Message, SIZE_LIMIT, typed};
use crate::acp::{Launch, process, relay};
use crate::adapters::composer::Context;

/// Long enough for a model that reads a project before it answers.
const TIME_LIMIT: Duration = Duration::from_secs(600);

/// How soon a cancel is noticed.
const POLL: Duration = Duration::from_millis(50);

/// Its pipes have threads of their own, so that an agent which stops reading cannot block a cancel.
struct Conversation<'a> {
    outgoing: Sender<Vec<u8>>,
    incoming: Receiver<Message>,
    is_cancelled: &'a AtomicBool,
    deadline: Instant,
    requests_made: i64,
    text: String,
}

/// The text of its reply.
pub fn ask(launch: Option<&Launch>, context: &Context, prompt: &str, is_cancelled: &AtomicBool) -> Result<String> {
    let launch = launch.context("there is no second agent; name one with `--second-agent`")?;
    let (mut child, mut input, output) = process::spawn(launch)?;
    let ((outgoing, lines), (messages, incoming)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
    thread::spawn(move || lines.iter().try_for_each(|line| input.write_all(&line)));
    thread::spawn(move || {
        relay::pump(output, Some(SIZE_LIMIT), |line| Message::parse(line).is_none_or(|it| messages.send(it).is_ok()));
    });
    let deadline = Instant::now() + TIME_LIMIT;
    let mut talk = Conversation { outgoing, incoming, is_cancelled, deadline, requests_made: 0, text: String::new() };
    let ended = talk.hold(launch, context, prompt);
    process::end(&mut child)?;
    ended.map(|()| talk.text).context("the second agent failed")
}

impl Conversation<'_> {
    fn hold(&mut self, launch: &Launch, context: &Context, prompt: &str) -> Result<()> {
        self.call(AGENT.initialize, InitializeRequest::new(ProtocolVersion::V1))?;
        let cwd = context.cwd.as_ref().map_or_else(std::env::current_dir, |cwd| Ok(cwd.into()))?;
        let id =
            from_value::<NewSessionResponse>(self.call(AGENT.session_new, NewSessionRequest::new(cwd))?)?.session_id;
        if let Some(mode) = launch.session_mode.clone() {
            self.call(AGENT.session_set_mode, SetSessionModeRequest::new(id.clone(), mode))?;
        }
        self.text.clear();
        let reply = self.call(AGENT.session_prompt, PromptRequest::new(id, vec![prompt.into()]))?;
        let reason = from_value::<PromptResponse>(reply)?.stop_reason;
        ensure!(reason == StopReason::EndTurn, "it stopped early, with {}", serde_json::to_string(&reason)?);
        Ok(())
    }

    fn call(&mut self, method: &str, params: impl Serialize) -> Result<Value> {
        self.requests_made += 1;
        let ours = RequestId::Number(self.requests_made);
        self.outgoing.send(message::request(ours.clone(), method, params)).ok();
        loop {
            match self.receive()? {
                Message::Response(id, reply) if id == ours => {
                    return reply
                        .map_err(|error| anyhow!("{method}: {}", error["message"].as_str().unwrap_or("refused")));
                }
                Message::Request(request) => self.decline(request),
                Message::Notification(it) if *it.method == *CLIENT.session_update => self.hear(it.params),
                _ => {}
            }
        }
    }

    fn receive(&self) -> Result<Message> {
        loop {
            ensure!(!self.is_cancelled.load(Ordering::Relaxed), "the turn was cancelled");
            ensure!(Instant::now() < self.deadline, "it took more than {} minutes", TIME_LIMIT.as_secs() / 60);
            match self.incoming.recv_timeout(POLL) {
                Ok(message) => return Ok(message),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => bail!("it ended without a reply"),
            }
        }
    }

    fn decline(&self, Request { id, method, params }: Request<Value>) {
        let line = match *method == *CLIENT.session_request_permission {
            true => message::result(id, RequestPermissionResponse::new(refusal(&params.unwrap_or_default()))),
            false => message::error(id, Error::method_not_found()),
        };
        self.outgoing.send(line).ok();
    }

    fn hear(&mut self, params: Option<Value>) {
        if let Some(SessionUpdate::AgentMessageChunk(ContentChunk { content: ContentBlock::Text(chunk), .. })) =
            params.and_then(typed::<SessionNotification>).map(|notification| notification.update)
        {
            self.text.push_str(&chunk.text);
        }
    }
}
