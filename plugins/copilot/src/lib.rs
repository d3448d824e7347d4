//! GitHub Copilot CLI: one JSONL file of events for each session and its sub-agents, and a YAML file with its title.

mod images;
mod live;
mod record;
#[cfg(test)]
mod tests;
mod usage;
mod workspace;

use std::collections::{HashMap, VecDeque};

use agents_sdk::live::{LiveSession, Observation};
use agents_sdk::{Adapter, McpView, Recorder, Result, Source, ToolStatus, View, files, jsonl, time};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use images::Assets;
use record::Event;
use usage::{Ledger, Reply};
use workspace::Workspace;

/// More tool calls than are ever waiting to start at once. It bounds the state, since some never start.
const REQUESTED_LIMIT: usize = 256;

/// What the names of Copilot's events start with.
const FAMILIES: &[&str] =
    &["session", "user", "system", "assistant", "tool", "permission", "subagent", "skill", "hook", "abort"];

struct Copilot;

impl Adapter for Copilot {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        match source.name() {
            workspace::NAME => return workspace::read_title(source, out),
            "events.jsonl" => {
                out.session(files::name(source.folder()));
                // Outranks the flat file of an older version that it was made from.
                out.part("", 1);
            }
            _ => out.session(source.stem()),
        }
        let mut unbooked = Vec::new();
        jsonl::read(source, out, |state: &mut State, line, out| {
            let event: Event = line.parse()?;
            if !FAMILIES.contains(&event.kind.split('.').next().unwrap_or_default()) {
                return line.unknown();
            }
            if !std::mem::replace(&mut state.has_begun, true) {
                begin(&event, source, out);
            }
            out.at(event.time());
            state.event(&event, out);
            state.bill(&event, &mut unbooked, out);
            // A sub-agent or a side request may have used another, which is not the session's.
            out.model(&state.model);
            Ok(())
        })?;
        // The run may yet end with a shutdown, whose totals would then count instead.
        if !unbooked.is_empty() {
            usage::book_replies(&mut unbooked, out);
            out.start_afresh_next_time();
        }
        Ok(())
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        Ok(live::sessions(observation))
    }
}

agents_sdk::export!(Copilot);

/// Takes the folder from `workspace.yaml` where the first event is lost, or is too old to have it.
fn begin(first: &Event, source: &Source, out: &mut Recorder) {
    out.at(first.data.start_time.value().as_str().and_then(time::parse));
    if first.data.context.value()["cwd"].is_null()
        && let Ok(workspace) = Workspace::read(source.folder())
    {
        out.cwd(workspace.text("cwd"));
        out.git_branch(workspace.text("branch"));
    }
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    has_begun: bool,
    /// The main agent's.
    model: String,
    /// The ids of the tool calls that were asked for and have not started.
    requested: VecDeque<String>,
    ledger: Ledger,
    /// For a transcript, the key of the reply that each agent is writing. Sub-agents run side by side.
    #[serde(skip)]
    replies: HashMap<Option<String>, Option<String>>,
    #[serde(skip)]
    assets: Assets,
}

impl State {
    fn event(&mut self, event: &Event, out: &mut Recorder) {
        let data = &event.data;
        let model = [&data.selected_model, &data.new_model, &data.model].map(|model| model.text()).concat();
        out.model(&model);
        let sets_model =
            matches!(&*event.kind, "session.start" | "session.resume" | "session.model_change" | "assistant.message");
        if sets_model && event.agent().is_none() && !model.is_empty() {
            self.model = model;
        }
        match event.kind.as_str() {
            "session.start" | "session.resume" => record_context(&data.context.value(), out),
            "session.context_changed" => out.git_branch(&data.branch.text()),
            "skill.invoked" => out.badge(&format!("skill:{}", data.name.text())),
            "user.message" => record_prompt(event, &self.assets, out),
            "session.binary_asset" if out.wanted().is_some() => self.assets.add(data),
            "assistant.turn_start" if out.wanted().is_some() => {
                self.replies.insert(event.agent(), event.id.clone());
            }
            "assistant.reasoning" => {
                self.open_reply(event, out);
                out.thinking(&data.content.text());
            }
            "assistant.message" => self.reply(event, out),
            "tool.user_requested" => {
                self.expect(data.tool_call_id.text());
                out.user_tool_call(&data.tool_call_id.text(), &data.tool_name.text(), &data.arguments.value());
            }
            "tool.execution_start" => self.start(event, out),
            _ if out.wanted().is_some() => record_outcome(event, &self.assets, out),
            _ => {}
        }
    }

    /// `unbooked` are the replies of the run so far.
    fn bill(&mut self, event: &Event, unbooked: &mut Vec<Reply>, out: &mut Recorder) {
        let data = &event.data;
        match (event.kind.as_str(), &data.usage) {
            ("session.usage_record", Some(usage)) => {
                unbooked.clear();
                out.model(usage.model.as_deref().unwrap_or_default());
                self.open_reply(event, out);
                self.ledger.record(event.id.as_deref(), usage, out);
            }
            ("assistant.message", _) if !self.ledger.has_records => {
                let Some(output) = data.output_tokens.value().as_f64() else { return };
                let model = Some(data.model.text()).filter(|model| !model.is_empty()).unwrap_or(self.model.clone());
                let key = self.replies.get(&event.agent()).cloned().flatten();
                unbooked.push(Reply { key, time: event.time(), model, output: output as u64 });
            }
            ("session.shutdown", _) => self.ledger.shutdown(&data.model_metrics.value(), unbooked, out),
            ("session.resume", _) => usage::book_replies(unbooked, out),
            _ => {}
        }
    }

    fn open_reply(&self, event: &Event, out: &mut Recorder) {
        if out.wanted().is_some() {
            out.reply(self.replies.get(&event.agent()).and_then(Option::as_deref));
        }
    }

    fn reply(&mut self, event: &Event, out: &mut Recorder) {
        self.open_reply(event, out);
        if out.wanted().is_some() {
            out.thinking(&event.data.reasoning_text.text());
            out.text(&event.data.content.text());
        }
        for request in event.data.tool_requests.iter().flatten() {
            out.tool_call_in(event.id.as_deref(), &request.tool_call_id, &request.name, &request.arguments);
            self.expect(request.tool_call_id.clone());
        }
    }

    fn expect(&mut self, id: String) {
        self.requested.truncate(REQUESTED_LIMIT - 1);
        self.requested.push_front(id);
    }

    /// A call counts where it is asked for, or else here: the reply may be lost, or of a version that lists none.
    fn start(&mut self, event: &Event, out: &mut Recorder) {
        let (data, id) = (&event.data, event.data.tool_call_id.text());
        match self.requested.iter().position(|requested| *requested == id) {
            Some(at) => drop(self.requested.remove(at)),
            None => drop(out.tool_call_in(event.id.as_deref(), &id, &data.tool_name.text(), &data.arguments.value())),
        }
        let server = data.mcp_server_name.text();
        if !server.is_empty() {
            out.badge(&format!("mcp:{server}"));
            if let Some(call) = out.find_tool_call(&id) {
                call.set_view(View::Mcp(McpView { server, tool: data.mcp_tool_name.text() }));
            }
        }
    }
}

fn record_context(context: &Value, out: &mut Recorder) {
    out.cwd(context["cwd"].as_str().unwrap_or_default());
    out.git_branch(context["branch"].as_str().unwrap_or_default());
}

fn record_prompt(event: &Event, assets: &Assets, out: &mut Recorder) {
    let (key, text) = (event.id.as_deref(), event.data.content.text());
    let attachments = event.data.attachments.value();
    match event.data.source.text().as_str() {
        // In a scan, a sub-agent's task would stand in for the first prompt of the session that it is part of.
        _ if event.agent().is_some() && out.wanted().is_none() => {}
        _ if event.agent().is_some() => out.task(key, &text),
        // Autopilot's nudge, in versions that do not mark it.
        _ if text.trim().is_empty() && attachments[0].is_null() => out.injected(&event.data.transformed_content.text()),
        "" | "user" if event.data.is_autopilot_continuation != Some(true) => out.prompt(key, &text),
        _ => out.injected(&text),
    }
    if out.wanted().is_some() {
        assets.images(&attachments).iter().for_each(|image| out.image(&image.media_type, &image.data));
    }
}

/// Records the events that change no count.
fn record_outcome(event: &Event, assets: &Assets, out: &mut Recorder) {
    let data = &event.data;
    let (id, result) = (data.tool_call_id.text(), data.result.value());
    match event.kind.as_str() {
        "tool.execution_complete" => {
            let error = data.error.value();
            let output = [&result["content"], &error["message"], &result, &error].into_iter().find_map(|v| v.as_str());
            let status = match (data.success.value().as_bool(), error["code"].as_str()) {
                (Some(false), Some("rejected" | "denied")) => ToolStatus::Cancelled,
                (Some(false), _) => ToolStatus::Failed,
                _ => ToolStatus::Done,
            };
            if let Some(call) = out.tool_result(&id, status, output.unwrap_or_default()) {
                call.images = assets.images(&result["binaryResultsForLlm"]);
                match data.shell_execution.value()["exitCode"].as_i64() {
                    Some(code) => call.set_exit_code(code.try_into().ok()),
                    None => call.set_exit_code_after(" with exit code "),
                }
            }
        }
        "permission.completed" if result["kind"].as_str().is_some_and(|kind| !kind.starts_with("approved")) => {
            out.cancel_tool_call(&id);
        }
        "abort" => {
            out.cancel_pending_tool_calls();
            out.notice("Interrupted");
        }
        "session.error" | "session.warning" => out.notice(&data.message.text()),
        "session.context_cleared" => out.notice("Cleared the context"),
        "session.compaction_complete" if data.success.value() == false => out.notice(&data.error.text()),
        "session.compaction_complete" => out.notice(&format!("Compacted\n\n{}", data.summary_content.text())),
        "system.message" | "system.notification" => out.injected(&data.content.text()),
        _ => {}
    }
}
