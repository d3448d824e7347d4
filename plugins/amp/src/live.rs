//! Live state. Current versions keep threads on the server, which leaves the screen; older ones have local threads.

#[cfg(test)]
mod tests;

use agents_sdk::live::{self, KnownSession, LiveSession, Observation, Process, Profile, Report, Screen, Status};
use agents_sdk::{Source, document, files};
use serde_json::Value;

use crate::{Amp, Thread};

#[rustfmt::skip]
const HELPERS: &[&str] = &[
    "-V", "-v", "apps", "clone", "completions", "config", "diagnostics", "domains", "files", "git-setup", "login", "logout",
    "mcp", "net", "oauth-clients", "orb", "orb-spawner", "permission", "permissions", "plugin", "plugins", "portal",
    "projects", "report", "report-bug", "runner", "secrets", "skill", "skills", "svc", "tool", "tools", "top", "up",
    "update", "usage", "version",
];

const WORKING: &[&str] = &["esc to cancel", "running tools", "waiting for response", "streaming response"];

const PROFILE: Profile = Profile::new(|root, _| vec![format!("{root}/threads")]).helpers(HELPERS).without_approvals();

/// A longer line under the cursor is prose, and no choice.
const CHOICE_LIMIT: usize = 60;

pub fn sessions(observation: &Observation) -> Vec<LiveSession> {
    let mut agents = PROFILE.agents(observation);
    let continues = |agent: &Process| agent.arguments.iter().any(|it| it == "continue" || it == "c");
    agents.retain(|agent| !agent.is(&["t", "thread", "threads"]) || continues(agent));
    let known: Vec<_> = recent(observation, &agents).into_iter().filter_map(|it| read(it, observation)).collect();
    let finish = |report: Report| PROFILE.replay::<Amp>(report).screen_with(screen_status).finish();
    observation.pair(&agents, &known, |_, _| false).into_iter().map(finish).collect()
}

/// The files of the threads that the agents may have. All lie in one folder, which one agent need not search.
fn recent(observation: &Observation, agents: &[&Process]) -> Vec<Source> {
    let roots = || observation.roots.iter();
    let last_id = |root: &String| {
        let session: Option<Value> = document::read(&format!("{root}/session.json")).ok().flatten();
        let in_session = session.and_then(|session| Some(session["lastThreadId"].as_str()?.to_owned()));
        in_session.into_iter().chain(files::read_text(&format!("{root}/last-thread-id")).ok())
    };
    let mut ids: Vec<_> = roots().flat_map(last_id).map(|id| id.trim().to_owned()).collect();
    if agents.len() > 1 || ids.is_empty() && !agents.is_empty() {
        return roots()
            .flat_map(|root| live::recent_files(root, &format!("{root}/threads"), ".json", agents))
            .collect();
    }
    ids.extend(agents.iter().filter_map(|agent| agent.resumed()).map(str::to_owned));
    ids.sort();
    ids.dedup();
    roots()
        .flat_map(|root| ids.iter().filter_map(move |id| live::source(root, &format!("{root}/threads/{id}.json"))))
        .collect()
}

/// A thread, as a session of the deepest running folder that lies in one of its trees.
fn read(source: Source, observation: &Observation) -> Option<KnownSession> {
    let thread: Thread = document::read(&source.path).ok()??;
    let trees = thread.env["initial"]["trees"].as_array()?.iter().filter_map(|tree| tree["uri"].as_str());
    let trees: Vec<_> = trees.map(files::path_of_uri).collect();
    let cwd = observation.folders().find(|cwd| trees.iter().any(|tree| files::is_within(cwd, tree)))?;
    let id = thread.id.as_deref().unwrap_or(source.stem());
    Some(KnownSession::new(id, cwd, thread.created.get(), source.clone()))
}

fn screen_status(screen: &mut Screen) -> Option<Status> {
    let Some(menu) = menu(screen.lines()) else { return screen.busy(WORKING) };
    screen.rule_out_status_bar();
    Some(menu)
}

/// A menu without numbers: the short lines around a `‣`, under a question.
fn menu(lines: &[&str]) -> Option<Status> {
    let lines = &lines[lines.len().saturating_sub(20)..];
    let cursor = lines.iter().rposition(|line| line.starts_with('‣'))?;
    let question = lines[..cursor].iter().rposition(|line| line.ends_with('?'))?;
    let label = |line: &str| line.trim_start_matches(['‣', ' ']).to_owned();
    let is_choice = |line: &&&str| {
        line.starts_with(char::is_uppercase) && line.len() < CHOICE_LIMIT && !line.ends_with(['.', '?', ':'])
    };
    let above = lines[question + 1..cursor].iter().rev().take_while(is_choice).count();
    let below = lines[cursor + 1..].iter().take_while(is_choice).count();
    let choices = lines[cursor - above..=cursor + below].iter().map(|line| label(line));
    (above + below > 0).then(|| Status::needs_permission().question(lines[question], choices))
}
