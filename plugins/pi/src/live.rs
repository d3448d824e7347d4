//! Live state. Tools need no approval. pi erases its arguments, so its screen must tell what it was started on.

mod screen;
#[cfg(test)]
mod tests;

use agents_sdk::live::{self, KnownSession, LiveSession, Observation, Process, Report, Step};
use agents_sdk::{Source, Timestamp, files};

use crate::file_name::{folder_name, session_id};
use crate::record::Entry;

const COMMANDS: &[&str] =
    &["-v", "auth", "config", "install", "list", "mcp", "remove", "uninstall", "update", "--export", "--list-models"];

/// How many of a folder's latest sessions are compared with a screen.
const EARLIER_LIMIT: usize = 64;

pub fn sessions(observation: &Observation) -> Vec<LiveSession> {
    let screen_of = |agent: &Process| observation.pane(agent).map_or("", |pane| pane.screen.as_str());
    let mut agents = observation.agents(COMMANDS);
    agents.retain(|agent| !screen::is_command(screen_of(agent)));
    // After `/new`, the file that fits the process is that of the session before.
    let (blank, open): (Vec<_>, Vec<_>) = agents.iter().partition(|agent| screen::is_new(screen_of(agent)));

    let mut known = recent(observation, &open);
    let mut shown = Vec::new();
    for agent in open.iter().filter(|agent| screen::has_history(screen_of(agent))) {
        let is_there = |session: &&KnownSession| agent.is_in(&session.cwd);
        let find = |sessions: Vec<_>| screen::shown(screen_of(agent), &sessions).map(|(it, sure)| (it.clone(), sure));
        let found = find(known.iter().filter(is_there).cloned().collect());
        let Some((session, is_sure)) = found.or_else(|| find(earlier(observation, agent))) else { continue };
        shown.push((agent.pid, session.session_id.clone(), is_sure));
        if known.iter().all(|other| other.session_id != session.session_id) {
            known.push(session);
        }
    }
    let certainty = |agent: &Process, id: &str| {
        shown.iter().find(|(pid, shown, _)| *pid == agent.pid && shown == id).map(|(.., is_sure)| *is_sure)
    };
    let finish = |report: Report| {
        let is_tie = report.session_id().and_then(|id| certainty(report.process(), id)) == Some(false);
        let mut is_edited = false;
        let steps = |entry: Entry| {
            let is_edit = entry.kind == "context_edit";
            steps(entry, std::mem::replace(&mut is_edited, is_edit))
        };
        if is_tie { report.guess() } else { report }.jsonl(steps).screen(&[]).finish()
    };
    let reports = observation.pair(&open, &known, |agent, it| certainty(agent, &it.session_id).is_some());
    reports.into_iter().chain(blank.iter().map(|agent| Report::new(observation, agent))).map(finish).collect()
}

/// The sessions that were written to while one of `agents` ran, or that one is known to resume.
fn recent(observation: &Observation, agents: &[&Process]) -> Vec<KnownSession> {
    let folders = folders(observation, observation.folders().collect());
    let sources = folders.iter().flat_map(|(root, folder)| live::recent_files(root, folder, ".jsonl", agents));
    sources.filter_map(session).collect()
}

/// The latest sessions of an agent's folder. Resuming one does not write to it.
fn earlier(observation: &Observation, agent: &Process) -> Vec<KnownSession> {
    let mut sources = Vec::new();
    for (root, folder) in folders(observation, agent.cwd.as_deref().into_iter().collect()) {
        let names = files::entries(&folder).into_iter().flatten().filter(|name| name.ends_with(".jsonl"));
        sources.extend(names.filter_map(|name| live::source(root, &format!("{folder}/{name}"))));
    }
    sources.sort_by_key(|source| std::cmp::Reverse(source.modified_at));
    sources.into_iter().take(EARLIER_LIMIT).filter_map(session).collect()
}

/// The folders that hold the sessions of these projects, each with its root.
fn folders<'a>(observation: &'a Observation, projects: Vec<&str>) -> Vec<(&'a str, String)> {
    let mut folders = Vec::new();
    for root in &observation.roots {
        folders.extend(projects.iter().map(|cwd| (root.as_str(), format!("{root}/sessions/{}", folder_name(cwd)))));
        // A root that the user chose for sessions holds them directly.
        folders.push((root.as_str(), root.clone()));
    }
    folders
}

fn session(source: Source) -> Option<KnownSession> {
    let header = live::records::<Entry>(&source.path).next()?;
    Some(KnownSession::new(session_id(&source.path), header.cwd.as_ref()?, header.time(), source.clone()))
}

/// The steps of an entry. `is_edited` says that the one after it edits the context, as a retry does to drop an error.
fn steps(entry: Entry, is_edited: bool) -> (Option<Timestamp>, Vec<Step>) {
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
        ("assistant", Some("aborted")) => vec![Step::interrupted()],
        ("assistant", Some("error")) if is_edited => vec![Step::Progress],
        ("assistant", Some("error")) => vec![Step::End(Some(message.error_message.unwrap_or_default()))],
        ("assistant", _) => vec![Step::Progress, Step::End(None)],
        _ => Vec::new(),
    };
    (time, steps)
}
