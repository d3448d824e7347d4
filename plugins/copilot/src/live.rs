//! Live state. A process leaves `inuse.<pid>.lock` in the folder of its session, whose events record even approvals.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use agents_sdk::document::Object;
use agents_sdk::live::{Evidence, LiveSession, Observation, Process, Report, Screen, State, Status};
use agents_sdk::{Timestamp, document, files};
use serde::de::IgnoredAny;

use crate::{Copilot, workspace};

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
        let facts = format!("{folder}/{}", workspace::NAME);
        cwd = workspace::load(&facts).ok().and_then(|it| it["cwd"].clone().into_string()).filter(|cwd| !cwd.is_empty());
        let events = format!("{folder}/events.jsonl");
        let is_unused = files::stat(&events).is_err();
        let sources = [facts, events].into_iter().filter(|it| files::stat(it).is_ok());
        report = report.session(files::name(&folder), sources);
        report = match is_unused {
            true => report.status(Evidence::Lock, Status::ready().since(locked_at)),
            false => report.replay::<Copilot>(),
        };
    }
    // The events say more than the screen, which adds only a dialog.
    let dialog = |screen: &mut Screen| screen.busy(&[]).filter(|status| status.state() == State::Waiting);
    LiveSession { cwd, ..report.screen_with(dialog).finish() }
}

/// Whether a checkpoint says that the conversation has lost its end.
pub fn is_rewound(checkpoint: &Object) -> bool {
    let caches = checkpoint.value("promptCacheBreakState");
    caches[0]["pendingRewriteSources"].as_array().is_some_and(|sources| sources.iter().any(|it| it == "rewind"))
}
