//! Reading only the sessions of a database that changed, in steps.

use std::collections::BTreeMap;

use agents_sdk::{Recorder, Result, log};
use serde::{Deserialize, Serialize};

use crate::database::Database;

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

pub fn changes(database: &Database, out: &mut Recorder) -> Result<()> {
    let (mut known, is_continued): (BTreeMap<String, Known>, bool) = out.resume().unwrap_or_default();
    let revisions = database.revisions()?;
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
        let reading = database.read_session(id, out);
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
