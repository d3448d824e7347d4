//! Reading only the sessions of a database that changed, in steps.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Error, Recorder, Result, log};

/// A step ends after this many sessions or stored bytes, which keeps it far below the sandbox's limits.
const STEP_SESSIONS: usize = 1000;
const STEP_BYTES: i64 = 64 << 20;

/// What is remembered of a session.
#[derive(Serialize, Deserialize)]
struct Known {
    revision: u64,
    problem: Option<String>,
    /// A query failed, perhaps only this once.
    needs_retry: bool,
}

/// What reading a session came to.
#[derive(Default)]
pub struct Reading {
    /// About how much was read.
    pub bytes: i64,
    /// What is wrong with the first row that is damaged.
    pub damage: Option<String>,
}

impl Reading {
    /// The data of the row with this `id`, or else `None` and a note of its damage.
    pub fn sound<T>(&mut self, id: &str, data: Result<T>, out: &mut Recorder) -> Option<T> {
        let note = |error: Error| {
            let message = format!("row {id} cannot be read ({error})");
            if out.wanted().is_some() {
                out.damaged(&message, "");
            }
            self.damage.get_or_insert(message);
        };
        data.map_err(note).ok()
    }
}

/// Reads a source that holds many sessions: in a scan those that have changed, and otherwise the one that is wanted.
///
/// `revisions` gives each session's id, with a number that changes whenever the session does. `session` tells one whole,
/// starting with [`Recorder::session`] and [`Recorder::restart`]. An error of it costs only that session.
pub fn read(
    out: &mut Recorder,
    revisions: impl FnOnce() -> Result<BTreeMap<String, u64>>,
    mut session: impl FnMut(&str, &mut Recorder) -> Result<Reading>,
) -> Result<()> {
    if let Some(id) = out.replayed_session().or(out.wanted()).map(str::to_owned) {
        return session(&id, out).map(drop);
    }
    let (mut known, is_continued): (BTreeMap<String, Known>, bool) = out.resume().unwrap_or_default();
    let revisions = revisions()?;
    for (id, _) in known.extract_if(.., |id, _| !revisions.contains_key(id)) {
        out.session(&id);
        out.remove();
    }
    let (mut sessions, mut bytes, mut has_more) = (0, 0, false);
    for (id, &revision) in &revisions {
        if known.get(id).is_some_and(|known| known.revision == revision && (is_continued || !known.needs_retry)) {
            continue;
        }
        has_more = sessions == STEP_SESSIONS || bytes >= STEP_BYTES;
        if has_more {
            out.call_again();
            break;
        }
        let reading = session(id, out);
        (sessions, bytes) = (sessions + 1, bytes + reading.as_ref().map_or(0, |reading| reading.bytes));
        let needs_retry = reading.is_err();
        let problem = reading.map_or_else(|error| Some(error.to_string()), |reading| reading.damage);
        known.insert(id.clone(), Known { revision, problem, needs_retry });
    }
    log!("read {sessions} of {} sessions", revisions.len());
    warn(&known, out);
    // The next scan must not take up the last session's model and time.
    out.session("");
    out.save(&(known, has_more))
}

fn warn(known: &BTreeMap<String, Known>, out: &mut Recorder) {
    let mut problems = known.iter().filter_map(|(id, known)| Some((id, known.problem.as_ref()?)));
    let Some((id, problem)) = problems.next() else { return };
    let sessions = match problems.count() {
        0 => format!("session {id} is"),
        more => format!("session {id} and {more} more are"),
    };
    out.warn(&format!("{sessions} damaged: {problem}; the rest was read"));
}
