//! Live state. The title is exact; a session's file appears at launch, but nothing links it to its process.

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use agents_sdk::document::{self, Lazy};
use agents_sdk::live::{self, Evidence, KnownSession, LiveSession, Observation, Process, Report, Status, Step};
use agents_sdk::{Source, Timestamp, files, time};
use serde::Deserialize;
use serde_json::Value;

use crate::user::{self, Said};

#[rustfmt::skip]
const HELPERS: &[&str] = &[
    "-v", "extension", "extensions", "gemma", "hook", "hooks", "mcp", "models", "skill", "skills",
    "-l", "--delete-session", "--list-extensions", "--list-sessions",
];

/// For this many milliseconds, a process with no session is taken to be the launcher, which has yet to start the agent.
const LAUNCH_TIME: Timestamp = 5000;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    session_id: String,
    start_time: String,
    last_updated: String,
    #[serde(rename = "$set")]
    set: Option<Box<Self>>,
    id: String,
    timestamp: String,
    #[serde(rename = "type")]
    kind: String,
    content: Lazy,
    tool_calls: Vec<ToolCall>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolCall {
    id: String,
    name: String,
    args: Value,
    status: String,
}

pub fn sessions(observation: &Observation) -> Vec<LiveSession> {
    let agents = observation.agents(HELPERS);
    let is_launcher = |report: &Report| {
        let process = report.process();
        let is_launched = observation.processes.iter().any(|parent| parent.pid == process.parent_pid);
        report.session_id().is_none() && !is_launched && observation.now - process.started_at < LAUNCH_TIME
    };
    let finish = |report: Report| {
        let status = observation.pane(report.process()).and_then(|pane| title_status(&pane.title));
        let mut seen = HashSet::new();
        // A message is written again whenever it changes, and its last copy counts.
        let steps = |record: Record| {
            let is_last_copy = seen.insert(record.id.clone());
            (time::parse(&record.timestamp), if is_last_copy { record.steps() } else { Vec::new() })
        };
        report.status(Evidence::Title, status).jsonl(steps).screen(&["esc to cancel"]).finish()
    };
    let reports = observation.pair(&agents, &recent(observation, &agents), |_, _| false);
    reports.into_iter().filter(|report| !is_launcher(report)).map(finish).collect()
}

fn title_status(title: &str) -> Option<Status> {
    match title.chars().next()? {
        '◇' => Some(Status::ready()),
        '✦' | '⏲' => Some(Status::working()),
        '✋' => Some(Status::needs_permission()),
        _ => None,
    }
}

fn recent(observation: &Observation, agents: &[&Process]) -> Vec<KnownSession> {
    let mut sessions = Vec::new();
    for root in &observation.roots {
        let projects: Value = document::read(&format!("{root}/projects.json")).ok().flatten().unwrap_or_default();
        for cwd in observation.folders() {
            let listed =
                projects["projects"].as_object().and_then(|all| all.iter().find(|it| files::is_same(it.0, cwd)));
            let slug = listed.and_then(|(_, slug)| slug.as_str()).map(str::to_owned).or_else(|| marked_slug(root, cwd));
            let Some(slug) = slug else { continue };
            let sources = live::recent_files(root, &format!("{root}/tmp/{slug}/chats"), ".jsonl", agents);
            sessions.extend(sources.into_iter().filter_map(|source| session(source, cwd)));
        }
    }
    sessions
}

/// The folder under `tmp/` that says it is this project's.
fn marked_slug(root: &str, cwd: &str) -> Option<String> {
    let is_its = |slug: &String| {
        files::read_text(&format!("{root}/tmp/{slug}/.project_root")).is_ok_and(|it| files::is_same(it.trim(), cwd))
    };
    files::entries(&format!("{root}/tmp")).ok()?.into_iter().find(is_its)
}

fn session(source: Source, cwd: &str) -> Option<KnownSession> {
    let header: Record = live::records(&source.path).next()?;
    // A launch appends summaries to other sessions, so the time of the file says too much.
    let updated_at = live::records_back(&source.path).find_map(|record: Record| time::parse(&record.set?.last_updated));
    let session = KnownSession::new(&header.session_id, cwd, Some(time::parse(&header.start_time)?), source);
    Some(KnownSession { updated_at: updated_at.or(session.started_at), ..session })
}

fn is_cancelled(result: &Value) -> bool {
    result["response"]["error"].as_str().is_some_and(|error| error.starts_with("[Operation Cancelled]"))
}

impl Record {
    fn steps(&self) -> Vec<Step> {
        let content = self.content.value();
        let text = content.as_str().or(content[0]["text"].as_str()).unwrap_or_default();
        vec![match self.kind.as_str() {
            // The result of a call that the user has stopped comes after the end of the turn.
            "user" if is_cancelled(&content[0]["functionResponse"]) => return Vec::new(),
            "user" if content[0].get("functionResponse").is_some() => Step::Progress,
            "user" => match user::classify(text) {
                Said::Prompt(prompt) => Step::Prompt(prompt.to_owned()),
                // Context comes in tags, between turns. Plain words prod the model within one.
                Said::Injected if !text.starts_with('<') => Step::Progress,
                _ => Step::at_rest(),
            },
            "gemini" if !self.tool_calls.is_empty() => return self.call_steps(),
            // Its tool calls are about to be added.
            "gemini" if text.is_empty() => Step::Progress,
            // It mends the history of an interrupted turn when the next begins.
            "gemini" if text.starts_with("[The previous response was interrupted") => return Vec::new(),
            "gemini" => return vec![Step::Progress, Step::End(None)],
            "error" => Step::End(Some(text.to_owned())),
            "info" if text.starts_with("Request cancelled") => Step::interrupted(),
            _ => return Vec::new(),
        }]
    }

    fn call_steps(&self) -> Vec<Step> {
        if self.tool_calls.iter().all(|call| call.status == "cancelled") {
            return vec![Step::interrupted()];
        }
        let step = |call: &ToolCall| match call.status.as_str() {
            "success" | "error" | "cancelled" => Step::Progress,
            _ => Step::tool_call(&call.id, &call.name, &call.args),
        };
        self.tool_calls.iter().map(step).collect()
    }
}
