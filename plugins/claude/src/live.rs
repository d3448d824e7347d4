//! Live state. Each process keeps it in `sessions/<pid>.json`; for versions that do not, it is pieced together.

mod hud;
#[cfg(test)]
mod tests;
mod transcript;

use agents_sdk::live::{Evidence, KnownSession, LiveSession, Observation, Process, Report, Status};
use agents_sdk::{Timestamp, document};
use serde::Deserialize;
use serde_json::Value;

use hud::Hud;

#[rustfmt::skip]
const HELPERS: &[&str] = &[
    "-v", "accept-program", "agents", "attach", "auth", "auto-mode", "config", "daemon", "doctor", "gateway", "import",
    "install", "kill", "logs", "mcp", "plugin", "plugins", "purge", "remote-control", "respawn", "rm", "setup-token",
    "stop", "ultrareview", "update", "upgrade",
    "--background", "--bg", "--bg-pty-host", "--bg-spare", "--chrome-native-host", "--claude-in-chrome-mcp", "--desktop",
    "--type",
    // The same binary is also its search tools.
    "--ripgrep", "rg", "ugrep", "bfs",
];

const WORKING: &[&str] = &["esc to interrupt", "background agent"];

/// How far a recorded start time may lie from the system's, in milliseconds.
const CLOCK_SLACK: Timestamp = 2000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StateFile {
    session_id: String,
    cwd: Option<String>,
    started_at: Option<Timestamp>,
    /// On Linux, the start time in ticks, as text.
    #[serde(default)]
    proc_start: Value,
    status: Option<String>,
    waiting_for: Option<String>,
    status_updated_at: Option<Timestamp>,
    prompted_at: Option<Timestamp>,
}

pub fn sessions(observation: &Observation) -> Vec<LiveSession> {
    let hud = Hud::read(&observation.roots);
    // A spare that has become a background session still has a helper's arguments.
    let described = observation
        .processes
        .iter()
        .filter_map(|process| Some(from_state_file(observation, process, StateFile::of(process, &observation.roots)?)));
    let mut reports: Vec<_> = described.collect();
    let mut others = observation.agents(HELPERS);
    // A child that was a session would have a state file like its parent. It is a helper, or about to become one.
    others.retain(|it| reports.iter().all(|report| ![it.pid, it.parent_pid].contains(&report.process().pid)));
    if !others.is_empty() {
        let mut sessions = transcript::recent(observation, &others);
        sessions.retain(|session| reports.iter().all(|report| report.session_id() != Some(&session.session_id)));
        reports.extend(from_other_evidence(observation, &others, &sessions, &hud));
    }
    let finish = |report: Report| {
        let summary = report.session_id().and_then(|id| hud.working_on(id));
        let mut session = transcript::add(report, observation.now).screen(WORKING).finish();
        session.working_on = session.working_on.or(summary);
        // The transcript shows neither a background sub-agent nor, in older versions, the end of a reply.
        session.guess |= session.evidence == Evidence::Transcript;
        session
    };
    reports.into_iter().map(finish).collect()
}

fn from_state_file<'a>(observation: &'a Observation, process: &'a Process, file: StateFile) -> Report<'a> {
    let folders = [file.cwd.as_deref(), process.cwd.as_deref()];
    let source = transcript::find(observation, &file.session_id, folders.into_iter().flatten());
    let source = source.or_else(|| file.prompted_at.and_then(|_| transcript::search(observation, &file.session_id)));
    Report::new(observation, process).session(&file.session_id, source).status(Evidence::StateFile, file.status())
}

fn from_other_evidence<'a>(
    observation: &'a Observation,
    processes: &[&'a Process],
    sessions: &[KnownSession],
    hud: &Hud,
) -> Vec<Report<'a>> {
    let hud = hud.with_locks(&observation.roots);
    let is_named = |process: &Process, session: &KnownSession| hud.session_of(process) == Some(&session.session_id);
    let add_hud = |mut report: Report<'a>| {
        let process = report.process();
        if let Some(id) = hud.session_of(process).filter(|&id| report.session_id() != Some(id)) {
            let source = transcript::find(observation, id, process.cwd.as_deref().into_iter());
            report = Report::new(observation, process).session(id, source);
        }
        let status = report.session_id().and_then(|id| hud.status(id));
        report
            .status(Evidence::Hook, status)
            .status(Evidence::Lock, hud.is_locked(process).then(|| Status::ready().guess()))
    };
    observation.pair(processes, sessions, is_named).into_iter().map(add_hud).collect()
}

impl StateFile {
    /// The file outlives a kill, so it counts only if this very process wrote it.
    fn of(process: &Process, roots: &[String]) -> Option<Self> {
        let read = |root: &String| document::read::<Self>(&format!("{root}/sessions/{}.json", process.pid)).ok()?;
        roots.iter().filter_map(read).find(|file| {
            let ticks = file.proc_start.as_u64().or_else(|| file.proc_start.as_str()?.parse().ok());
            match ticks.zip(process.start_ticks) {
                Some((recorded, real)) => recorded == real,
                None => file.started_at >= Some(process.started_at - CLOCK_SLACK),
            }
        })
    }

    fn status(&self) -> Option<Status> {
        let status = match (self.status.as_deref()?, &self.waiting_for) {
            ("idle", _) => Status::ready(),
            ("shell", _) => Status::ready().detail("background command"),
            ("busy", _) => Status::working(),
            ("waiting", Some(reason)) => Status::needs_input().detail(reason),
            ("waiting", None) => Status::needs_input(),
            _ => return None,
        };
        Some(status.since(self.status_updated_at))
    }
}
