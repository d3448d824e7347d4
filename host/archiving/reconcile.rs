//! What the archive is to have of a session that it has already. It follows the agent, unless that has lost something.

use super::files::Files;
use crate::archive::{Data, Head};
use crate::model::fragment::{Activity, Fragment};
use crate::model::record::Record;
use crate::model::source::OriginalKind::{Dependency, Source, Supplement};
use crate::model::transcript::Turn;
use crate::model::union;

/// One copy of a session.
pub struct Content {
    pub whole: Fragment,
    pub turns: Vec<Turn>,
}

/// How the agent's copy stands to the archive's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// It has all that the archive has.
    Whole,
    /// Each has something that the other lacks.
    Diverged,
    /// It has only lost.
    Worse,
    /// It is another session, for which the id is used again.
    Unrelated,
}

impl Content {
    pub fn inherited(&self) -> usize {
        self.turns.iter().filter(|turn| turn.inherited).count()
    }
}

/// `adapter` is the hash of the one that has read `agents`, the agent's copy, from `files`.
pub fn reconcile(agents: Content, files: &Files, adapter: &str, (head, data): &(Head, Data)) -> (Content, Verdict) {
    let kept = head.record.as_ref().map(Record::whole).unwrap_or_default();
    let (old, new) = (&kept.activity, &agents.whole.activity);
    let is_same_start = old.started_at.zip(new.started_at).is_none_or(|(old, new)| old == new);
    let is_read_anew = head.adapter != adapter;
    let has_lost_counts = (head.is_fuller || !files.have_only_grown(&head.files, &[Supplement]))
        && new.calls.usage().total() < old.calls.usage().total();
    // Another adapter's turns cannot be compared, so there it must do that the session has as much of everything.
    let has_all_turns = !head.is_fuller
        && (has_all_bytes(head, files) && agents.inherited() >= head.inherited
            || is_read_anew && is_same_start && is_no_less(new, old));

    let Content { whole, mut turns } = agents;
    let mut has_lost = has_lost_counts;
    if !has_all_turns {
        let ((kept_turns, damage), own) = (data.turns(head), (!is_same_start).then(|| turns.clone()));
        let union = union::turns(kept_turns, turns);
        match own {
            Some(turns) if union.has_lost && union.has_gained && !union.are_related => {
                return (Content { whole, turns }, Verdict::Unrelated);
            }
            _ if union.has_lost && !union.has_gained && damage.is_none() => {
                return (Content { whole: kept, turns: data.turns(head).0 }, Verdict::Worse);
            }
            _ => (turns, has_lost) = (union.turns, has_lost || union.has_lost),
        }
    }
    match has_lost {
        true => (Content { whole: union::whole(kept, whole), turns }, Verdict::Diverged),
        false if is_read_anew => (Content { whole, turns }, Verdict::Whole),
        false => (Content { whole: union::facts(kept, whole), turns }, Verdict::Whole),
    }
}

/// Whether the agent still has every byte from which the kept turns were read.
fn has_all_bytes(head: &Head, files: &Files) -> bool {
    let are_all_kept = head.shared.is_empty() && !head.is_from_database;
    are_all_kept
        && head.files.iter().any(|file| file.original.kind == Source)
        && files.have_only_grown(&head.files, &[Source, Dependency])
}

fn is_no_less(new: &Activity, old: &Activity) -> bool {
    new.updated_at >= old.updated_at
        && new.prompts.len() >= old.prompts.len()
        && new.tool_calls.len() >= old.tool_calls.len()
        && new.calls.list.len() >= old.calls.list.len()
}
