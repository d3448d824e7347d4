//! Live state. Nothing links a process to its session, and no record tells of an approval.

#[cfg(test)]
mod tests;

use agents_sdk::files;
use agents_sdk::live::{LiveSession, Observation, Profile, Report};

use crate::{Droid, SETTINGS, folder_name};

const PROFILE: Profile = Profile::new(|root, cwd| vec![format!("{root}/sessions/{}", folder_name(cwd))])
    .helpers(&["-v", "computer", "daemon", "doctor", "find", "help", "mcp", "plugin", "search", "update"]);

pub fn sessions<'a>(observation: &'a Observation) -> Vec<LiveSession> {
    let all = PROFILE.agents(observation);
    // A terminal's worker and a sub-agent are `droid exec` under another Droid.
    let agents: Vec<_> = all.iter().copied().filter(|it| all.iter().all(|other| other.pid != it.parent_pid)).collect();
    let finish = |report: Report<'a>| {
        let worker = all.iter().copied().find(|child| child.parent_pid == report.process().pid);
        let mut session =
            report.served_by(worker).replay::<Droid>().screen_with(|it| it.busy(&["esc to stop"])).finish();
        let settings =
            session.sources.first().and_then(|path| Some(path.strip_suffix(".jsonl")?.to_owned() + SETTINGS));
        session.sources.extend(settings.filter(|path| files::stat(path).is_ok()));
        session
    };
    observation
        .pair(&agents, &PROFILE.recent::<Droid>(observation, &agents), |_, _| false)
        .into_iter()
        .map(finish)
        .collect()
}
