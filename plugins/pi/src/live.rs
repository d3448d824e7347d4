//! Live state. Tools need no approval. pi erases its arguments, so its screen must tell what it was started on.

mod screen;
#[cfg(test)]
mod tests;

use agents_sdk::files;
use agents_sdk::live::{self, KnownSession, LiveSession, Observation, Process, Profile, Report};

use crate::Pi;
use crate::file_name::folder_name;

/// A root that the user chose for sessions holds them directly.
const PROFILE: Profile =
    Profile::new(|root, cwd| vec![format!("{root}/sessions/{}", folder_name(cwd)), root.to_owned()])
        .helpers(COMMANDS)
        .without_approvals();

const COMMANDS: &[&str] =
    &["-v", "auth", "config", "install", "list", "mcp", "remove", "uninstall", "update", "--export", "--list-models"];

/// How many of a folder's latest sessions are compared with a screen.
const EARLIER_LIMIT: usize = 64;

pub fn sessions(observation: &Observation) -> Vec<LiveSession> {
    let screen_of = |agent: &Process| observation.pane(agent).map_or("", |pane| pane.screen.as_str());
    let mut agents = PROFILE.agents(observation);
    agents.retain(|agent| !screen::is_command(screen_of(agent)));
    // After `/new`, the file that fits the process is that of the session before.
    let (blank, open): (Vec<_>, Vec<_>) = agents.iter().partition(|agent| screen::is_new(screen_of(agent)));

    let mut known = PROFILE.recent::<Pi>(observation, &open);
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
        PROFILE.describe::<Pi>(if is_tie { report.guess() } else { report }).finish()
    };
    let reports = observation.pair(&open, &known, |agent, it| certainty(agent, &it.session_id).is_some());
    reports.into_iter().chain(blank.iter().map(|agent| Report::new(observation, agent))).map(finish).collect()
}

/// The latest sessions of an agent's folder. Resuming one does not write to it.
fn earlier(observation: &Observation, agent: &Process) -> Vec<KnownSession> {
    let (mut sources, cwd) = (Vec::new(), agent.cwd.as_deref().unwrap_or_default());
    for (root, folder) in PROFILE.folders(observation, cwd) {
        let names = files::entries(&folder).into_iter().flatten().filter(|name| name.ends_with(".jsonl"));
        sources.extend(names.filter_map(|name| live::source(root, &format!("{folder}/{name}"))));
    }
    sources.sort_by_key(|source| std::cmp::Reverse(source.modified_at));
    sources.into_iter().take(EARLIER_LIMIT).filter_map(|source| KnownSession::read::<Pi>(source, cwd)).collect()
}
