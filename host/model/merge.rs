//! Adding a session's fragments up, by rules that name no agent. `fixtures/merge-cases.json` holds the SDK to the same.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::fragment::Fragment;
use super::session::Relation;
use super::source::Source;
use super::text::one_line;
use super::tokens::Usage;

/// What one source says of one part of a session. `Id` is how the caller knows the source.
pub struct Piece<Id> {
    pub source_id: Id,
    pub source: Source,
    pub part: String,
    pub fragment: Fragment,
}

/// What a listing shows of a session, besides its times and its folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub title: Option<String>,
    pub first_prompt: Option<String>,
    pub git_branch: Option<String>,
    pub model: Option<String>,
    pub parent: Option<String>,
    /// A sub-agent has one even without a parent.
    pub relation: Option<Relation>,
    /// Whether `parent` was worked out from copied calls, and not said by the adapter.
    pub is_parent_inferred: bool,
    pub badges: Vec<String>,
    pub has_link_keys: bool,
    pub prompts: u64,
    pub tool_calls: u64,
    pub usage: Usage,
    /// The tokens that its last call sent, and its model's window.
    pub context: (Option<u64>, Option<u64>),
}

/// The piece that counts of each part, in order of the parts' names.
pub fn best<Id>(pieces: Vec<Piece<Id>>) -> Vec<Piece<Id>> {
    let mut parts = BTreeMap::<String, Piece<Id>>::new();
    for piece in pieces {
        if parts.get(&piece.part).is_none_or(|known| piece.precedence() > known.precedence()) {
            parts.insert(piece.part.clone(), piece);
        }
    }
    parts.into_values().collect()
}

/// The sum of a session's pieces and the sources that count, oldest first; none if no piece shows that it exists.
pub fn add_up<Id: PartialEq>(pieces: Vec<Piece<Id>>) -> Option<(Fragment, Vec<(Id, Source)>)> {
    let mut pieces = best(pieces);
    // Supplements come last, so that their titles win.
    pieces.sort_by_key(|piece| (!piece.fragment.primary, piece.fragment.activity.started_at));
    let (is_single, mut pieces) = (pieces.len() == 1, pieces.into_iter());
    let first = pieces.next().filter(|piece| piece.fragment.primary)?;
    let (mut whole, mut sources) = (first.fragment, vec![(first.source_id, first.source)]);
    for Piece { source_id, source, mut fragment, .. } in pieces {
        if !fragment.primary && whole.model.is_some() {
            // A supplement names the model of its own calls, such as a compaction's.
            fragment.model = None;
        }
        if matches!(whole.parent, Some((_, Relation::Subagent))) {
            // A sub-agent that runs on in another session stays with the one that started it.
            fragment.parent = None;
        }
        whole.extend(fragment);
        if sources.iter().all(|(known, _)| *known != source_id) {
            sources.push((source_id, source));
        }
    }
    if !is_single {
        whole.activity.fold_repeats();
    }
    // A session whose records have no times is as old as its file.
    let activity = &mut whole.activity;
    activity.updated_at = activity.updated_at.max(activity.started_at).or(Some(sources[0].1.stamp.modified_at));
    Some((whole, sources))
}

impl<Id> Piece<Id> {
    fn precedence(&self) -> impl Ord {
        let Fragment { primary, rank, activity, .. } = &self.fragment;
        (*primary, *rank, activity.updated_at, activity.calls.list.len(), &self.source.path)
    }
}

impl Summary {
    /// `owner` is the session whose calls `whole` copied last, if it copied any without saying so.
    pub fn new(whole: &Fragment, owner: Option<&String>) -> Self {
        let activity = &whole.activity;
        let mut prompts = activity.prompts.iter().map(|(_, text)| text).chain(&activity.task);
        let (parent, relation) = whole.parent.clone().unzip();
        Self {
            title: whole.user_title.clone().filter(|title| !title.is_empty()).or(whole.agent_title.clone()),
            first_prompt: prompts.find(|text| !text.trim().is_empty()).cloned(),
            git_branch: whole.git_branch.clone(),
            model: whole.model.clone(),
            parent: parent.or(owner.cloned()),
            relation: whole.is_subagent.then_some(Relation::Subagent).or(relation).or(owner.map(|_| Relation::Fork)),
            is_parent_inferred: whole.parent.is_none() && owner.is_some(),
            badges: activity.badges.clone(),
            has_link_keys: !whole.link_keys.is_empty(),
            prompts: activity.prompts.len() as u64,
            tool_calls: activity.tool_calls.len() as u64,
            usage: activity.calls.usage(),
            context: (whole.gauges.used, whole.gauges.window),
        }
    }

    /// Its title, or else its first prompt on one line.
    pub fn shown_title(&self) -> Option<String> {
        self.title.clone().or_else(|| self.first_prompt.as_deref().map(one_line))
    }
}
