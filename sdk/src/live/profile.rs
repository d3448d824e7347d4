//! Live state from the code that reads an agent's history, so that its format is described once.

use super::recent::{FIRST_CHUNK, RECORDS_LIMIT};
use super::{KnownSession, LiveSession, Observation, Process, Report, Step, recent_files, source};
use crate::recorder::Excerpt;
use crate::{Adapter, Recorder, Relation, Source, files};

/// What tells of an agent that keeps each session in a JSONL file, in a folder that follows from its `cwd`.
///
/// ```
/// # use agents_sdk::live::{LiveSession, Observation, Profile};
/// # use agents_sdk::{Adapter, Recorder, Result, Source};
/// # struct Notes;
/// const PROFILE: Profile = Profile::new(|root, _cwd| vec![format!("{root}/sessions")])
///     .helpers(&["login", "update"])
///     .working(&["esc to stop"]);
///
/// impl Adapter for Notes {
/// #   fn read(_: &Source, _: &mut Recorder) -> Result<()> { Ok(()) }
///     fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
///         Ok(PROFILE.sessions::<Self>(observation))
///     }
/// }
/// ```
pub struct Profile {
    folders: fn(&str, &str) -> Vec<String>,
    helpers: &'static [&'static str],
    working: &'static [&'static str],
    asks_approval: bool,
}

impl Profile {
    /// For an agent whose sessions lie otherwise, and are found for [`among`](Self::among).
    pub const ELSEWHERE: Self = Self::new(|_, _| Vec::new());

    /// `folders` takes a data root and a `cwd`, and gives the folders in which that project's sessions may lie.
    pub const fn new(folders: fn(&str, &str) -> Vec<String>) -> Self {
        Self { folders, helpers: &[], working: &[], asks_approval: true }
    }

    /// Gives the sub-commands and options that [run no session](Observation::agents).
    pub const fn helpers(self, helpers: &'static [&'static str]) -> Self {
        Self { helpers, ..self }
    }

    /// Gives the lower-case phrases that the screen shows during a turn.
    pub const fn working(self, working: &'static [&'static str]) -> Self {
        Self { working, ..self }
    }

    /// Says that tools run without being allowed, so that an open call never means waiting.
    pub const fn without_approvals(self) -> Self {
        Self { asks_approval: false, ..self }
    }

    /// All the steps below: a row for each agent, with its session, the end of its file and its screen.
    pub fn sessions<A: Adapter>(&self, observation: &Observation) -> Vec<LiveSession> {
        self.among::<A>(observation, |agents| self.recent::<A>(observation, agents))
    }

    /// The same, with the sessions that `find` gives for the agents, as [`Observation::matching`] and
    /// [`Observation::queried`] do.
    pub fn among<'a, A: Adapter>(
        &self,
        observation: &'a Observation,
        find: impl FnOnce(&[&'a Process]) -> Vec<KnownSession>,
    ) -> Vec<LiveSession> {
        let agents = self.agents(observation);
        let reports = observation.pair(&agents, &find(&agents), |_, _| false);
        reports.into_iter().map(|report| self.describe::<A>(report).finish()).collect()
    }

    /// The processes that each stand for one running agent.
    pub fn agents<'a>(&self, observation: &'a Observation) -> Vec<&'a Process> {
        observation.agents(self.helpers)
    }

    /// The folders that may hold the sessions of `cwd`, each with its data root.
    pub fn folders<'a>(&self, observation: &'a Observation, cwd: &str) -> Vec<(&'a str, String)> {
        let in_root = |root: &'a String| (self.folders)(root, cwd).into_iter().map(|folder| (root.as_str(), folder));
        observation.roots.iter().flat_map(in_root).collect()
    }

    /// The sessions that were written to while one of `agents` ran, or that one is known to resume.
    pub fn recent<A: Adapter>(&self, observation: &Observation, agents: &[&Process]) -> Vec<KnownSession> {
        let mut sessions = Vec::<KnownSession>::new();
        for cwd in observation.folders() {
            for (root, folder) in self.folders(observation, cwd) {
                let mut sources = recent_files(root, &folder, ".jsonl", agents);
                sources.retain(|source| sessions.iter().all(|known| known.sources[0].path != source.path));
                sessions.extend(sources.into_iter().filter_map(|source| KnownSession::read::<A>(source, cwd)));
            }
        }
        sessions
    }

    /// Adds the end of the session's file, and the screen.
    pub fn describe<'a, A: Adapter>(&self, report: Report<'a>) -> Report<'a> {
        self.replay::<A>(report).screen(self.working)
    }

    /// Adds only the end of the session's file, as [`Report::replay`] does.
    pub fn replay<'a, A: Adapter>(&self, report: Report<'a>) -> Report<'a> {
        report.replay_steps::<A>(self.asks_approval)
    }
}

impl KnownSession {
    /// The session that the start of a source tells of, unless it is a sub-agent. `cwd` serves if it names none.
    pub fn read<A: Adapter>(source: Source, cwd: &str) -> Option<Self> {
        let mut fragments =
            Recorder::replayed::<A>(&source, None, Excerpt::Start(FIRST_CHUNK as usize)).into_scan_result().fragments;
        fragments.retain(|fragment| fragment.primary || fragment.parent.is_some());
        let is_subagent =
            fragments.iter().filter_map(|it| it.parent.as_ref()).any(|it| it.relation == Relation::Subagent);
        let id = &fragments.last().filter(|_| !is_subagent)?.session_id;
        let cwd = fragments.iter().find_map(|fragment| fragment.cwd.as_deref()).unwrap_or(cwd);
        // A header may have no time, so until the first message the file's must do.
        let started_at = fragments.iter().find_map(|fragment| fragment.started_at).or(Some(source.modified_at));
        Some(Self::new(id, cwd, started_at, source))
    }
}

impl Report<'_> {
    /// Adds the [transcript](Self::transcript) that `A` reads from the end of the session's last source.
    ///
    /// Of a JSONL file, [`read`](Adapter::read) gets only the last records and a fresh state.
    pub fn replay<A: Adapter>(self) -> Self {
        self.replay_steps::<A>(true)
    }

    fn replay_steps<A: Adapter>(self, asks_approval: bool) -> Self {
        let Some(path) = self.sources.last() else { return self };
        let root = self.observation.roots.iter().find(|root| files::is_within(path, root));
        let Some(source) = source(root.map_or(files::folder(path), String::as_str), path) else { return self };
        let read = |limit| Recorder::replayed::<A>(&source, self.session_id(), Excerpt::End(limit)).into_steps();
        let (mut steps, is_partial) = read(FIRST_CHUNK as usize);
        let starts = steps.iter().filter(|(_, step)| matches!(step, Step::Prompt(_) | Step::End(_))).count();
        let has_ended = matches!(steps[..], [_, .., (_, Step::End(_))]) && steps[steps.len() - 1].1 != Step::at_rest();
        if is_partial && starts < 2 && !has_ended {
            steps = read(RECORDS_LIMIT).0;
        }
        let with_approval = |(time, step)| {
            let allowed = match &step {
                Step::ToolCall { id, .. } if !asks_approval => Some(Step::Allowed(id.clone())),
                _ => None,
            };
            allowed.into_iter().chain([step]).map(move |step| (time, step))
        };
        self.transcript(steps.into_iter().rev().flat_map(with_approval))
    }
}
