//! GitHub Copilot CLI: one JSONL file of events for each session and its sub-agents, and a YAML file with its title.

mod live;
#[cfg(test)]
mod tests;
mod workspace;

use agents_sdk::document::{Loose, Object};
use agents_sdk::live::{LiveSession, Observation, Step};
use agents_sdk::time::Time;
use agents_sdk::{Adapter, Call, Recorder, Result, RunningTotal, Source, Tokens, ToolStatus, Usage, files, jsonl};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What the names of Copilot's events start with.
const FAMILIES: &str = "session user system assistant tool permission subagent skill hook abort";

const SETS_MODEL: [&str; 4] = ["session.start", "session.resume", "session.model_change", "assistant.message"];

/// A credit is 1e9 of Copilot's units, and a cent.
const UNITS_IN_DOLLAR: f64 = 1e11;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event {
    r#type: String,
    id: Option<String>,
    timestamp: Time,
    /// Set for a sub-agent's events.
    agent_id: Option<String>,
    data: Object,
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    /// The main agent's. A sub-agent or a side request may use another.
    model: String,
    /// Newer versions record each request. Older ones have totals at each shutdown, and the length of each reply.
    has_records: bool,
    totals: RunningTotal,
}

struct Copilot;

impl Adapter for Copilot {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        let is_flat = source.name() != "events.jsonl";
        if source.name() == workspace::NAME {
            return workspace::read(source, out);
        }
        out.session(if is_flat { source.stem() } else { files::name(source.folder()) });
        // Outranks the flat file of an older version that it was made from.
        out.part("", (!is_flat).into());
        jsonl::read(source, out, |state: &mut State, line, out| {
            let mut event: Event = line.parse()?;
            if !FAMILIES.split(' ').any(|family| event.r#type.split('.').next() == Some(family)) {
                return line.unknown();
            }
            // Older versions tell a sub-agent's events only by the call that started it.
            event.agent_id = event.agent_id.take().or(event.data.given("parentToolCallId"));
            state.follow_model(&event, out);
            state.record(&event, out)?;
            out.model(&state.model);
            Ok(())
        })
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        Ok(live::sessions(observation))
    }
}

agents_sdk::export!(Copilot);

impl State {
    fn follow_model(&mut self, Event { r#type: kind, agent_id, data, .. }: &Event, out: &mut Recorder) {
        let model = ["selectedModel", "newModel", "model"].iter().find_map(|key| data.given(key)).unwrap_or_default();
        out.model(&model);
        if SETS_MODEL.contains(&kind.as_str()) && agent_id.is_none() && !model.is_empty() {
            self.model = model;
        }
    }

    fn record(&mut self, event: &Event, out: &mut Recorder) -> Result<()> {
        let Event { r#type: kind, id, timestamp, agent_id: agent, data } = event;
        let (id, call_id, author) = (id.as_deref(), data.text("toolCallId"), agent.as_deref().unwrap_or_default());
        out.at(Time::of(&data.value("startTime")).get().filter(|_| kind == "session.start"));
        out.at(*timestamp);
        match kind.as_str() {
            "session.start" | "session.resume" => {
                out.cwd(data.value("context")["cwd"].text());
                out.git_branch(data.value("context")["branch"].text());
                out.keep_estimates();
                out.step(Step::at_rest());
            }
            "session.shutdown" => {
                let metrics = data.value("modelMetrics");
                let models = metrics.as_object().filter(|_| !self.has_records).into_iter().flatten();
                let total = |it: &Value| Some(call(&Usage::deserialize(&it["usage"]).ok()?, it));
                self.totals.book(models.filter_map(|(model, it)| Some((model.clone(), total(it)?))), out);
                out.step(Step::at_rest());
            }
            "session.usage_record" => {
                let Some(usage) = data.parse::<Option<Usage>>("usage")? else { return Ok(()) };
                self.has_records = true;
                out.drop_estimates();
                out.model(usage.others["model"].text());
                usage.others["maxPromptTokens"].as_u64().into_iter().for_each(|tokens| out.context_window(tokens));
                out.reply_of(author);
                out.call(call(&usage, &usage.others["copilotUsage"]).shared_key(id));
            }
            "session.context_changed" => out.git_branch(&data.text("branch")),
            "skill.invoked" => out.badge(&format!("skill:{}", data.text("name"))),
            "user.message" => prompt(id, data, agent.is_some(), out),
            "assistant.turn_start" => out.next_reply(author, id),
            "assistant.message" => {
                let requests = data.parse::<Option<Vec<Object>>>("toolRequests")?.unwrap_or_default();
                let reply = out.reply_of(author);
                out.thinking(&data.text("reasoningText"));
                out.text(&data.text("content"));
                for it in &requests {
                    out.tool_requested(id, &it.text("toolCallId"), &it.text("name"), &it.value("arguments"));
                }
                if let Some(output) = data.value("outputTokens").as_f64().filter(|_| !self.has_records) {
                    out.estimate(reply.as_deref(), Call::new(Tokens::new(None, Some(output as u64), None, None)));
                }
                if agent.is_none() && requests.is_empty() {
                    out.turn_ended();
                }
            }
            "tool.user_requested" => out.user_tool_call(&call_id, &data.text("toolName"), &data.value("arguments")),
            "tool.execution_start" => {
                out.tool_started(id, &call_id, &data.text("toolName"), &data.value("arguments"));
                out.served_by(&call_id, &data.text("mcpServerName"), &data.text("mcpToolName"));
            }
            _ if out.wanted().is_some() => tell(event, &call_id, out),
            _ => {}
        }
        Ok(())
    }
}

/// The events that only a transcript needs.
fn tell(Event { r#type: kind, agent_id: agent, data, .. }: &Event, call_id: &str, out: &mut Recorder) {
    match kind.as_str() {
        "assistant.reasoning" => {
            out.reply_of(agent.as_deref().unwrap_or_default());
            out.thinking(&data.text("content"));
        }
        "session.binary_asset" => out.asset(&data.text("assetId"), data.text("mimeType"), data.text("data")),
        "tool.execution_complete" => result(call_id, data, out),
        "permission.requested" => out.asked(data.value("permissionRequest")["toolCallId"].text()),
        "permission.completed" => match data.value("result")["kind"].as_str().unwrap_or("approved") {
            answer if answer.starts_with("approved") => out.allowed(call_id),
            _ => out.cancel_tool_call(call_id),
        },
        "abort" if agent.is_none() => out.interrupted(),
        "session.error" if agent.is_none() => out.failed(&data.text("message")),
        "session.error" | "session.warning" => out.notice(&data.text("message")),
        // A turn that is stopped before its first word is cut from the file, which leaves only this.
        "session.usage_checkpoint" if live::is_rewound(data) && agent.is_none() => out.step(Step::interrupted()),
        "session.context_cleared" => out.notice("Cleared the context"),
        "session.compaction_complete" if data.value("success") == false => out.notice(&data.text("error")),
        "session.compaction_complete" => out.compacted(&data.text("summaryContent")),
        "system.message" | "system.notification" => out.injected(&data.text("content")),
        _ => {}
    }
}

fn prompt(id: Option<&str>, data: &Object, is_task: bool, out: &mut Recorder) {
    let (text, attachments) = (data.text("content"), data.value("attachments"));
    match data.text("source").as_str() {
        // In a scan, a sub-agent's task would stand in for the first prompt of the session that it is part of.
        _ if is_task && out.wanted().is_none() => {}
        _ if is_task => out.task(id, &text),
        // Autopilot's nudge, in versions that do not mark it.
        _ if text.trim().is_empty() && attachments[0].is_null() => out.injected(&data.text("transformedContent")),
        "" | "user" if data.value("isAutopilotContinuation") != true => out.prompt(id, &text),
        _ => out.injected(&text),
    }
    out.attach(&attachments);
}

fn result(id: &str, data: &Object, out: &mut Recorder) {
    let (result, error) = (data.value("result"), data.value("error"));
    let output = [&result["content"], &error["message"], &result, &error].into_iter().find_map(Value::as_str);
    let status = match (data.value("success").as_bool(), error["code"].text()) {
        (Some(false), "rejected" | "denied") => ToolStatus::Cancelled,
        (Some(false), _) => ToolStatus::Failed,
        _ => ToolStatus::Done,
    };
    let images = out.images_in(&result["binaryResultsForLlm"]);
    let Some(call) = out.tool_result(id, status, output.unwrap_or_default()) else { return };
    call.images = images;
    match data.value("shellExecution")["exitCode"].code() {
        None => call.set_exit_code_after(" with exit code "),
        code => call.set_exit_code(code),
    }
}

/// `charge` is the object that has the units.
fn call(usage: &Usage, charge: &Value) -> Call {
    let units = charge["totalNanoAiu"].as_f64().unwrap_or(0.0);
    Call::new(Tokens::from_total_input(usage.tokens)).cost_usd(units / UNITS_IN_DOLLAR)
}
