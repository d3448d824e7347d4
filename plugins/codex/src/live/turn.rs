//! The last turn of a thread.

use agents_sdk::document::Lazy;
use agents_sdk::live::{self, KnownSession, Step};
use agents_sdk::{Timestamp, time};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::javascript;
use crate::records::error_text;

#[derive(Default)]
pub struct Turn {
    /// Newest first.
    pub steps: Vec<(Option<Timestamp>, Step)>,
    has_plan: bool,
}

#[derive(Deserialize)]
struct Record {
    timestamp: String,
    #[serde(rename = "type")]
    kind: String,
    payload: Payload,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    #[serde(rename = "type")]
    kind: String,
    call_id: String,
    name: String,
    arguments: Lazy,
    input: Lazy,
    message: Lazy,
    item: Item,
    error: Value,
    approval_policy: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    #[serde(rename = "type")]
    kind: String,
    content: Lazy,
}

/// How many records before the end of a turn its plan may be.
const PLAN_REACH: usize = 6;

pub fn last(session: &KnownSession) -> Turn {
    let mut turn = Turn::default();
    let Some(source) = session.sources.last() else { return turn };
    let (mut records, mut policy) = (live::records_back::<Record>(&source.path), Value::Null);
    let mut ends_with_reply = false;
    while let Some(Record { timestamp, kind, payload }) = records.next() {
        let time = time::parse(&timestamp);
        ends_with_reply |= turn.steps.is_empty() && kind == "event_msg" && payload.kind == "agent_message";
        match payload.step() {
            Some(Step::Prompt(_)) if turn.steps.iter().any(|(_, step)| matches!(step, Step::Prompt(_))) => break,
            Some(Step::End(_)) if !turn.steps.is_empty() => break,
            Some(end @ Step::End(_)) => {
                let before = records.take(PLAN_REACH).map(|record| record.payload);
                let before: Vec<_> = before.take_while(|it| it.kind != "task_started").collect();
                turn.has_plan = payload.kind == "task_complete" && before.iter().any(|it| it.item.kind == "Plan");
                turn.steps.push((time, end));
                let last = before.iter().find(|it| it.step().is_some());
                turn.steps.extend(last.filter(|it| it.kind == "error").and_then(|it| Some((time, it.step()?))));
                break;
            }
            Some(step) => turn.steps.push((time, step)),
            None if kind == "turn_context" => policy = payload.approval_policy,
            None => {}
        }
        if payload.kind == "task_started" {
            ends_with_reply = false;
            break;
        }
    }
    // Older versions record neither the start nor the end of a turn.
    if ends_with_reply {
        turn.steps[0].1 = Step::End(None);
    }
    let allowed =
        turn.steps.iter().filter_map(|(time, step)| Some((*time, Step::Allowed(needs_no_approval(step, &policy)?))));
    turn.steps.splice(..0, allowed.collect::<Vec<_>>());
    turn
}

impl Turn {
    pub fn is_open(&self) -> bool {
        !matches!(self.steps.first(), None | Some((_, Step::End(_))))
    }

    /// When the turn ended, if it did with a plan.
    pub fn proposed_plan(&self) -> Option<Timestamp> {
        self.steps.first().filter(|_| self.has_plan)?.0
    }
}

impl Payload {
    fn step(&self) -> Option<Step> {
        Some(match (self.kind.as_str(), self.item.kind.as_str()) {
            ("turn_aborted", _) if self.error.is_null() => Step::interrupted(),
            ("task_complete" | "turn_aborted", _) => Step::End(self.error["message"].as_str().map(error_text)),
            // Older versions record a failure by itself.
            ("error", _) => Step::End(Some(error_text(&self.message.text()))),
            ("user_message", _) => Step::Prompt(self.message.text()),
            (_, "UserMessage") => {
                Step::Prompt(self.item.content.value()[0]["text"].as_str().unwrap_or_default().into())
            }
            ("task_started" | "reasoning" | "agent_message", _) => Step::Progress,
            ("function_call", _) => Step::tool_call(
                &self.call_id,
                &self.name,
                &serde_json::from_str(&self.arguments.text()).unwrap_or_default(),
            ),
            ("custom_tool_call", _) => self.custom_call(),
            ("function_call_output" | "custom_tool_call_output", _) => Step::ToolResult(self.call_id.clone()),
            _ => return None,
        })
    }

    /// In code mode the input is a script, and the tools that it calls are what the user would recognise.
    fn custom_call(&self) -> Step {
        let script = self.input.text();
        let calls = if self.name == "exec" { javascript::calls(&script) } else { Vec::new() };
        let commands: Vec<_> = calls.iter().filter_map(|(_, arguments)| arguments["cmd"].as_str()).collect();
        match calls.first() {
            _ if !commands.is_empty() => {
                Step::tool_call(&self.call_id, "exec_command", &json!({"cmd": commands.join("; "), "script": script}))
            }
            Some((name, arguments)) => Step::tool_call(&self.call_id, name, arguments),
            None => Step::tool_call(&self.call_id, &self.name, &script.as_str().into()),
        }
    }
}

/// The id of a call that the user is not asked about under this policy.
fn needs_no_approval(step: &Step, policy: &Value) -> Option<String> {
    let Step::ToolCall { id, name, input, .. } = step else { return None };
    let input = input.to_string();
    let leaves_sandbox = input.contains("require_escalated") || input.contains("with_escalated_permissions");
    let is_command = matches!(name.as_str(), "exec_command" | "shell_command" | "shell");
    let is_wait = matches!(name.as_str(), "wait" | "wait_agent" | "write_stdin");
    (policy == "never" || is_wait || is_command && !leaves_sandbox && policy != "untrusted").then(|| id.clone())
}
