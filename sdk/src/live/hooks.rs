//! Hook payloads, in the shape that Claude Code introduced and other agents follow.

use serde::Deserialize;
use serde_json::Value;

use super::{KnownSession, Observation, State, Status};
use crate::{Timestamp, document};

/// An agent may write to a session for this many milliseconds after saying that it has ended.
const CLOSING_TIME: Timestamp = 2000;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    session_id: String,
    hook_event_name: String,
    /// Names the sub-agent that the event is about.
    agent_id: Option<String>,
    source: Option<String>,
    notification_type: Option<String>,
    tool_name: Option<String>,
    tool_input: Value,
    error: Value,
}

impl Observation {
    /// What the last hooks of a session say.
    pub(super) fn hook_status(&self, session_id: &str) -> Option<Status> {
        let mut subagents = Vec::new();
        let mut reminder = None;
        for (time, event) in self.events(session_id) {
            let Some(status) = event.status().map(|status| status.since(time)) else { continue };
            let is_waiting = status.state == State::Waiting;
            match event.agent_id {
                Some(id) if subagents.contains(&id) => {}
                Some(id) if !is_waiting => subagents.push(id),
                // It may only repeat an earlier event, which names the tool.
                None if is_waiting && event.tool_name.is_none() => reminder = Some(status),
                _ if is_waiting => return Some(status),
                _ => return reminder.or(Some(status)),
            }
        }
        reminder
    }

    pub(super) fn has_ended(&self, session: &KnownSession) -> bool {
        self.events(&session.session_id).next().is_some_and(|(time, event)| {
            event.hook_event_name == "SessionEnd" && session.updated_at <= Some(time + CLOSING_TIME)
        })
    }

    /// Newest first.
    fn events(&self, session_id: &str) -> impl Iterator<Item = (Timestamp, Event)> {
        let hooks = self.hooks.iter().rev().filter(move |hook| hook.payload.contains(session_id));
        let events = hooks.filter_map(|hook| Some((hook.received_at, document::parse(hook.payload.as_bytes()).ok()?)));
        events.filter(move |(_, event): &(_, Event)| event.session_id == session_id)
    }
}

impl Event {
    fn status(&self) -> Option<Status> {
        let with_tool = |status: Status| match &self.tool_name {
            Some(name) => status.tool(name, &self.tool_input),
            None => status,
        };
        Some(match (self.hook_event_name.as_str(), self.notification_type.as_deref()) {
            ("PermissionRequest", _) | ("Notification", Some("permission_prompt" | "ToolPermission")) => {
                with_tool(Status::needs_permission())
            }
            ("PreToolUse" | "BeforeTool", _) => with_tool(Status::working()),
            ("UserPromptSubmit" | "BeforeAgent" | "PostToolUse" | "PostToolUseFailure" | "AfterTool", _) => {
                Status::working()
            }
            ("SessionStart", _) if self.source.as_deref() == Some("compact") => return None,
            ("Stop", _) => Status::done(),
            ("StopFailure", _) => Status::failed(self.error.as_str().unwrap_or_default()),
            ("Interrupt", _) => Status::interrupted(),
            ("SessionStart" | "SessionEnd" | "SubagentStop" | "AfterAgent", _)
            | ("Notification", Some("idle_prompt")) => Status::ready(),
            _ => return None,
        })
    }
}
