//! Live state. Tools need no approval, and a session has no file until its first reply is complete.

#[cfg(test)]
mod tests;

use agents_sdk::Timestamp;
use agents_sdk::live::{self, KnownSession, LiveSession, Observation, Process, Report, Step};

use crate::file_name::{folder_name, session_id};
use crate::record::Entry;

const HELPERS: &[&str] =
    &["-v", "config", "install", "list", "remove", "uninstall", "update", "--export", "--list-models"];

pub fn sessions(observation: &Observation) -> Vec<LiveSession> {
    let agents = observation.agents(HELPERS);
    // After `/new`, the file that fits the process is that of the session before.
    let (blank, open): (Vec<_>, Vec<_>) =
        agents.iter().partition(|agent| observation.pane(agent).is_some_and(|pane| is_new(&pane.screen)));
    let reports = observation.pair(&open, &recent(observation, &open), |_, _| false).into_iter();
    let reports = reports.chain(blank.iter().map(|agent| Report::new(observation, agent)));
    reports.map(|report| report.jsonl(steps).screen(&[]).finish()).collect()
}

/// From a session's first reply on, the status bar starts with its tokens instead.
fn is_new(screen: &str) -> bool {
    screen.contains("New session started")
        && screen.trim_end().lines().next_back().is_some_and(|bar| bar.starts_with("0.0%/"))
}

fn recent(observation: &Observation, agents: &[&Process]) -> Vec<KnownSession> {
    let mut sessions = Vec::new();
    for root in &observation.roots {
        let projects = observation.folders().map(|cwd| format!("{root}/sessions/{}", folder_name(cwd)));
        // A root that the user chose for sessions holds them directly.
        for folder in projects.chain([root.clone()]) {
            for source in live::recent_files(root, &folder, ".jsonl", agents) {
                let Some(header) = live::records::<Entry>(&source.path).next() else { continue };
                let id = session_id(&source.path);
                sessions
                    .extend(header.cwd.as_ref().map(|cwd| KnownSession::new(id, cwd, header.time(), source.clone())));
            }
        }
    }
    sessions
}

fn steps(entry: Entry) -> (Option<Timestamp>, Vec<Step>) {
    let time = entry.time();
    let Some(message) = entry.message else { return (time, Vec::new()) };
    let steps = match (message.role.as_str(), message.stop_reason.as_deref()) {
        ("user", _) => vec![Step::Prompt(message.content.text())],
        ("toolResult", _) => vec![Step::ToolResult(message.tool_call_id)],
        ("assistant", Some("toolUse")) => {
            let with_approval = |step: Step| match &step {
                Step::ToolCall { id, .. } => vec![step.clone(), Step::Allowed(id.clone())],
                _ => vec![step],
            };
            message.content.steps().into_iter().flat_map(with_approval).collect()
        }
        ("assistant", reason) => vec![Step::End(message.error_message.filter(|_| reason == Some("error")))],
        _ => Vec::new(),
    };
    (time, steps)
}
