//! Which process has which session, for agents that do not write it down.

use super::{KnownSession, Observation, Process, Report};
use crate::{Source, Timestamp};

/// How long an agent may still write to a session after it has begun the next, in milliseconds.
const HANDOVER: Timestamp = 2000;

struct Pair<'p, 's> {
    process: &'p Process,
    session: Option<&'s KnownSession>,
    /// The caller knows it; nothing replaces it.
    is_shown: bool,
}

impl KnownSession {
    /// A session that an adapter found by itself, last updated when its source was.
    pub fn new(session_id: &str, cwd: &str, started_at: Option<Timestamp>, source: Source) -> Self {
        let (session_id, cwd, updated_at) = (session_id.to_owned(), cwd.to_owned(), Some(source.modified_at));
        Self { session_id, cwd, title: None, started_at, updated_at, sources: vec![source] }
    }
}

impl Observation {
    /// A report for each process, with a session that no other has.
    ///
    /// A process gets, in this order: the session that `shows` says it has; the one that its arguments resume; the
    /// first that began in its folder after it did. A session that is left over, and newer, replaces the last two, as
    /// after `/clear`. Where more than one pairing fits, the report is a guess. An empty `cwd` fits any folder.
    pub fn pair<'a>(
        &'a self,
        processes: &[&'a Process],
        sessions: &[KnownSession],
        shows: impl Fn(&Process, &KnownSession) -> bool,
    ) -> Vec<Report<'a>> {
        let had = |process: &Process, session: &KnownSession| process.last_session() == Some(&session.session_id);
        let shows = |process: &Process, session: &KnownSession| had(process, session) || shows(process, session);
        let is_open = |it: &&KnownSession| !self.has_ended(it) || processes.iter().any(|process| had(process, it));
        let mut open: Vec<_> = sessions.iter().filter(is_open).collect();
        open.sort_by_key(|session| session.started_at);
        let mut free = open.clone();
        let mut pairs: Vec<_> =
            processes.iter().map(|&process| Pair { process, session: None, is_shown: false }).collect();
        // The youngest chooses first, because an older process could have begun any of the sessions that it could.
        pairs.sort_by_key(|pair| std::cmp::Reverse(pair.process.started_at));

        for pair in &mut pairs {
            let shown = free.iter().filter(|session| shows(pair.process, session));
            // Several may have one title.
            let written = |it: &KnownSession| it.updated_at.filter(|_| fits(pair.process, it));
            let shown =
                shown.max_by_key(|it| (had(pair.process, it), written(it), resumes(pair.process, it), it.updated_at));
            let id = shown.map(|session| &session.session_id).cloned();
            pair.session = take(&mut free, |session| Some(&session.session_id) == id.as_ref());
            pair.is_shown = pair.session.is_some();
        }
        for rule in [resumes, began] {
            for pair in pairs.iter_mut().filter(|pair| pair.session.is_none()) {
                pair.session = take(&mut free, |session| rule(pair.process, session));
            }
        }
        free.sort_by_key(|session| session.updated_at);
        for session in free {
            let heirs = pairs.iter_mut().filter(|pair| pair.may_move_to(session));
            if let Some(heir) = heirs.max_by_key(|pair| pair.session.map_or(Some(Timestamp::MAX), |it| it.updated_at)) {
                heir.session = Some(session);
            }
        }

        let report = |pair: &Pair<'a, '_>| {
            let report = Report::new(self, pair.process);
            let Some(session) = pair.session else { return report };
            let report = report.session(&session.session_id, session.sources.iter().map(|source| source.path.clone()));
            if pair.is_sure(session, &pairs, &open) { report } else { report.guess() }
        };
        pairs.iter().rev().map(report).collect()
    }
}

impl Pair<'_, '_> {
    fn may_move_to(&self, next: &KnownSession) -> bool {
        let is_over = |current: &KnownSession| {
            // Two new sessions that were written to side by side belong to two processes.
            let overlaps = began(self.process, next) && current.updated_at > next.started_at.map(|at| at + HANDOVER);
            current.updated_at < next.updated_at && !overlaps
        };
        !self.is_shown && fits(self.process, next) && self.session.is_none_or(is_over)
    }

    fn is_sure(&self, session: &KnownSession, pairs: &[Self], sessions: &[&KnownSession]) -> bool {
        let unsettled = || pairs.iter().filter(|pair| !pair.is_shown);
        let is_shown = |other: &KnownSession| pairs.iter().any(|pair| pair.is_shown && pair.session == Some(other));
        let has_rival = unsettled().any(|other| other.process.pid != self.process.pid && fits(other.process, session));
        let has_choice =
            sessions.iter().any(|&other| other != session && fits(self.process, other) && !is_shown(other));
        self.is_shown || resumes(self.process, session) || !has_rival && !has_choice
    }
}

fn take<'s>(free: &mut Vec<&'s KnownSession>, is_it: impl Fn(&KnownSession) -> bool) -> Option<&'s KnownSession> {
    let session = *free.iter().find(|session| is_it(session))?;
    free.retain(|other| other.session_id != session.session_id);
    Some(session)
}

fn resumes(process: &Process, session: &KnownSession) -> bool {
    process.resumed().is_some_and(|id| session.session_id.starts_with(id) || id.contains(&session.session_id))
}

/// The session is in the process's folder, and was written to in its time.
fn fits(process: &Process, session: &KnownSession) -> bool {
    let is_there = session.cwd.is_empty() || process.is_in(&session.cwd);
    is_there && session.updated_at.max(session.started_at) >= Some(process.started_at)
}

fn began(process: &Process, session: &KnownSession) -> bool {
    fits(process, session) && session.started_at >= Some(process.started_at)
}
