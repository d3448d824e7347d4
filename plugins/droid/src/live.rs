//! Live state. Nothing links a process to its session, and no record tells of an approval.

#[cfg(test)]
mod tests;

use agents_sdk::live::{self, KnownSession, LiveSession, Observation, Process, Report, Step};
use agents_sdk::{Timestamp, files, time};

use crate::record::Record;
use crate::{SETTINGS, folder_name};

const HELPERS: &[&str] = &["-v", "computer", "daemon", "doctor", "find", "help", "mcp", "plugin", "search", "update"];

/// Words in the reasons for which a turn ends when the user stops it.
const STOPPED: [&str; 4] = ["cancel", "interrupt", "abort", "permission_rejected"];

pub fn sessions<'a>(observation: &'a Observation) -> Vec<LiveSession> {
    let all = observation.agents(HELPERS);
    // A terminal's worker and a sub-agent are `droid exec` under another Droid.
    let agents: Vec<_> = all.iter().copied().filter(|it| all.iter().all(|other| other.pid != it.parent_pid)).collect();
    let finish = |report: Report<'a>| {
        let worker = all.iter().copied().find(|child| child.parent_pid == report.process().pid);
        let mut session = report.served_by(worker).jsonl(steps).screen_with(|it| it.busy(&["esc to stop"])).finish();
        let settings =
            session.sources.first().and_then(|path| Some(path.strip_suffix(".jsonl")?.to_owned() + SETTINGS));
        session.sources.extend(settings.filter(|path| files::stat(path).is_ok()));
        session
    };
    observation.pair(&agents, &recent(observation, &agents), |_, _| false).into_iter().map(finish).collect()
}

fn recent(observation: &Observation, agents: &[&Process]) -> Vec<KnownSession> {
    let mut sessions = Vec::new();
    for (root, cwd) in observation.roots.iter().flat_map(|root| observation.folders().map(move |cwd| (root, cwd))) {
        for source in live::recent_files(root, &format!("{root}/sessions/{}", folder_name(cwd)), ".jsonl", agents) {
            let mut records = live::records::<Record>(&source.path);
            let Some(header) = records.next() else { continue };
            // The header has no time, so until the first message the file's must do.
            let started_at = records.find_map(|record| time::parse(&record.timestamp?)).or(Some(source.modified_at));
            if header.calling_session_id.is_none() && header.cwd.as_deref().is_none_or(|it| files::is_same(it, cwd)) {
                sessions.push(KnownSession::new(source.stem(), cwd, started_at, source.clone()));
            }
        }
    }
    sessions
}

fn steps(record: Record) -> (Option<Timestamp>, Vec<Step>) {
    let steps = match (record.kind.as_str(), &record.message) {
        ("agent_turn_outcome", _) => vec![match record.reason.text().as_str() {
            "" | "completed" => Step::End(None),
            reason if STOPPED.iter().any(|word| reason.contains(word)) => Step::interrupted(),
            reason => Step::End(Some(reason.replace('_', " "))),
        }],
        ("session_end" | "session_start", _) => vec![Step::at_rest()],
        (_, Some(message)) if message.visibility.is_none() => {
            let steps = message.content.steps();
            match (message.role.as_str(), steps.iter().all(|step| *step == Step::Progress)) {
                ("user", true) => vec![Step::Prompt(message.content.text())],
                // Older versions record no outcome.
                (_, true) => vec![Step::Progress, Step::End(None)],
                _ => steps,
            }
        }
        _ => Vec::new(),
    };
    (record.timestamp.as_deref().and_then(time::parse), steps)
}
