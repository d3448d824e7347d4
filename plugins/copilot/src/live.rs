//! Live state. A process leaves `inuse.<pid>.lock` in the folder of its session, whose events record even approvals.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use agents_sdk::live::{Evidence, LiveSession, Observation, Process, Report, Screen, State, Status, Step};
use agents_sdk::{Timestamp, document, files, time};
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::record::Event;
use crate::workspace::{self, Workspace};

#[rustfmt::skip]
const HELPERS: &[&str] = &[
    "-v", "app", "completion", "config", "help", "init", "instruction", "login", "lsp", "mcp", "memories", "plugin",
    "sandbox", "sessions", "skill", "update", "version", "workflow",
];

pub fn sessions(observation: &Observation) -> Vec<LiveSession> {
    let agents = observation.agents(HELPERS);
    let mut rows = Vec::new();
    for process in &observation.processes {
        let mut folders = locked_folders(process, &observation.roots);
        // The name is also that of other programs, such as an editor's language server, and those have no session.
        if !folders.is_empty() || observation.pane(process).is_some() && agents.contains(&process) {
            rows.push(describe(Report::new(observation, process), folders.pop()));
        }
        // A process may keep earlier sessions open beside the one that it shows.
        let hidden = Process { pane: None, ..process.clone() };
        let earlier = folders.into_iter().map(|folder| describe(Report::new(observation, &hidden), Some(folder)));
        rows.extend(earlier.filter(|row| row.state != State::Ready).map(LiveSession::shared));
    }
    rows
}

/// When this very process locked which session's folder, oldest first. A lock outlives a kill.
fn locked_folders(process: &Process, roots: &[String]) -> Vec<(Timestamp, String)> {
    // A clean exit removes the lock.
    if let Some(id) = process.last_session() {
        let folders = roots.iter().map(|root| format!("{root}/session-state/{id}"));
        let has_events = |folder: &String| files::stat(&format!("{folder}/events.jsonl")).is_ok();
        return folders.filter(has_events).map(|folder| (process.started_at, folder)).collect();
    }
    // Only interactive sessions are listed as open, so the others have to be searched for.
    let is_unlisted = process.is(&["-p", "--prompt", "--acp", "--server", "--headless"]);
    let folders = roots.iter().flat_map(|root| {
        let listed = document::read::<BTreeMap<String, IgnoredAny>>(&format!("{root}/open-sessions-state.json"));
        let ids = match listed {
            Ok(Some(listed)) if !is_unlisted => listed.into_keys().collect(),
            _ => files::entries(&format!("{root}/session-state")).unwrap_or_default(),
        };
        ids.into_iter().map(move |id| format!("{root}/session-state/{id}"))
    });
    let with_time =
        |folder: String| Some((files::stat(&format!("{folder}/inuse.{}.lock", process.pid)).ok()?.modified_at, folder));
    let mut locked: Vec<_> = folders.filter_map(with_time).filter(|(time, _)| *time >= process.started_at).collect();
    locked.sort();
    locked
}

fn describe(mut report: Report, folder: Option<(Timestamp, String)>) -> LiveSession {
    let mut cwd = None;
    if let Some((locked_at, folder)) = folder {
        cwd = Workspace::read(&folder).ok().map(|it| it.text("cwd").to_owned()).filter(|cwd| !cwd.is_empty());
        let events = format!("{folder}/events.jsonl");
        let is_unused = files::stat(&events).is_err();
        let sources =
            [format!("{folder}/{}", workspace::NAME), events].into_iter().filter(|it| files::stat(it).is_ok());
        report = report.session(files::name(&folder), sources);
        report = match is_unused {
            true => report.status(Evidence::Lock, Status::ready().since(locked_at)),
            false => report.jsonl(|event: Event| (event.timestamp.as_deref().and_then(time::parse), steps(&event))),
        };
    }
    // The events say more than the screen, which adds only a dialog.
    let dialog = |screen: &mut Screen| screen.busy(&[]).filter(|status| status.state() == State::Waiting);
    LiveSession { cwd, ..report.screen_with(dialog).finish() }
}

fn steps(event: &Event) -> Vec<Step> {
    let data = &event.data;
    let id = data.tool_call_id.text();
    vec![match (event.kind.as_str(), event.agent().is_some()) {
        ("tool.execution_start", _) => {
            return vec![Step::tool_call(&id, &data.tool_name.text(), &data.arguments.value()), Step::Allowed(id)];
        }
        ("tool.execution_complete", _) => Step::ToolResult(id),
        ("permission.requested", _) => {
            Step::Asked(data.permission_request.value()["toolCallId"].as_str().unwrap_or_default().to_owned())
        }
        // It comes after the `abort` that caused it.
        ("permission.completed", _) if data.result.value()["kind"] == "cancelled" => return Vec::new(),
        ("permission.completed", _) => Step::Allowed(id),
        ("user.message", false) => Step::Prompt(data.content.text()),
        ("assistant.message", false) if data.tool_requests.as_ref().is_none_or(Vec::is_empty) => {
            return vec![Step::Progress, Step::End(None)];
        }
        ("session.error", false) => Step::End(Some(data.message.text())),
        ("abort", false) => Step::interrupted(),
        // A turn that is stopped before its first word is cut from the file, which leaves only this.
        ("session.usage_checkpoint", false) if is_rewound(&data.prompt_cache_break_state.value()) => {
            Step::interrupted()
        }
        ("session.start" | "session.resume" | "session.shutdown", false) => Step::at_rest(),
        ("assistant.turn_start" | "assistant.message", _) => Step::Progress,
        _ => return Vec::new(),
    }]
}

fn is_rewound(caches: &Value) -> bool {
    caches[0]["pendingRewriteSources"].as_array().is_some_and(|sources| sources.iter().any(|it| it == "rewind"))
}
