//! Adding a session's fragments up, by rules that name no agent, and storing the sum.

use std::collections::BTreeMap;

use rusqlite::{Connection, OptionalExtension, Result};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{decode, encode};
use crate::model::fragment::{Call, Fragment, Key};
use crate::model::session::Relation;
use crate::model::source::Source;
use crate::model::time::Time;
use crate::model::tokens::Usage;

/// What is stored of a session besides the columns that it is found by.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    pub title: Option<String>,
    pub first_prompt: Option<String>,
    pub git_branch: Option<String>,
    pub model: Option<String>,
    pub parent: Option<(String, Relation)>,
    /// Whether `parent` was worked out from copied calls, and not said by the adapter.
    pub is_parent_inferred: bool,
    pub badges: Vec<String>,
    pub has_link_keys: bool,
    pub prompts: u64,
    pub tool_calls: u64,
    pub usage: Usage,
    /// The rows of the sources that count, oldest first.
    pub sources: Vec<i64>,
}

/// One source's fragment of a session.
struct Piece {
    source_id: i64,
    source: Source,
    fragment: Fragment,
}

/// Works a session out again from its fragments, leaving out what it copied from `owners`.
pub fn update(db: &Connection, scope: i64, session: &str, owners: Option<&[String]>) -> Result<()> {
    let known: Option<(i64, Vec<String>, bool)> = db
        .prepare_cached("SELECT id, owners, summary FROM sessions JOIN call_ids USING (id) WHERE session = ? AND sessions.scope = ?")?
        .query_row((session, scope), |row| Ok((row.get(0)?, decode(row, 1)?, decode::<Summary>(row, 2)?.has_link_keys)))
        .optional()?;
    if let Some((id, _, has_link_keys)) = known {
        for table in ["sessions", "calls", "call_ids", "texts"] {
            db.prepare_cached(&format!("DELETE FROM {table} WHERE id = ?"))?.execute([id])?;
        }
        if has_link_keys {
            db.prepare_cached("DELETE FROM link_keys WHERE scope = ? AND session = ?")?.execute((scope, session))?;
        }
    }
    let Some((mut whole, sources)) = add_up(db, scope, session)? else { return Ok(()) };
    let identities: Vec<u8> =
        whole.activity.calls.list.iter().filter_map(Call::identity).flat_map(u64::to_le_bytes).collect();
    let owners = owners.or(known.as_ref().map(|(_, owners, _)| owners.as_slice())).unwrap_or_default();
    for owner in owners {
        if let Some((original, _)) = add_up(db, scope, owner)? {
            drop_copies(&mut whole, &original);
        }
    }
    let summary = summarise(&whole, owners.last(), sources);
    let (started_at, updated_at) =
        (whole.activity.started_at.map(Time::millis), whole.activity.updated_at.map(Time::millis));
    let is_subagent = matches!(summary.parent, Some((_, Relation::Subagent)));
    db.prepare_cached("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?.execute((
        known.as_ref().map(|known| known.0),
        scope,
        session,
        started_at,
        updated_at,
        &whole.cwd,
        is_subagent,
        encode(&summary),
    ))?;
    let id = db.last_insert_rowid();
    whole.activity.calls.list.iter_mut().for_each(|call| call.key = None);
    db.prepare_cached("INSERT INTO calls VALUES (?, ?, ?)")?.execute((id, scope, encode(&whole.activity.calls)))?;
    db.prepare_cached("INSERT INTO call_ids VALUES (?, ?, ?, ?)")?.execute((id, scope, encode(&owners), identities))?;
    for (key, role) in &whole.link_keys {
        db.prepare_cached("INSERT OR REPLACE INTO link_keys VALUES (?, ?, ?, ?)")?
            .execute((scope, session, key, role))?;
    }
    Ok(())
}

/// The sum of a session's parts and the sources that gave them; none if no fragment shows that it exists.
fn add_up(db: &Connection, scope: i64, session: &str) -> Result<Option<(Fragment, Vec<i64>)>> {
    let mut statement = db.prepare_cached(
        "SELECT part, sources.id, sources.source, fragment FROM fragments JOIN sources ON sources.id = fragments.source
         WHERE fragments.scope = ? AND session = ?",
    )?;
    let mut rows = statement.query((scope, session))?;
    let mut parts = BTreeMap::<String, Piece>::new();
    while let Some(row) = rows.next()? {
        let (part, piece) =
            (row.get(0)?, Piece { source_id: row.get(1)?, source: decode(row, 2)?, fragment: decode(row, 3)? });
        if parts.get(&part).is_none_or(|known| piece.precedence() > known.precedence()) {
            parts.insert(part, piece);
        }
    }
    let mut pieces: Vec<_> = parts.into_values().collect();
    // Supplements come last, so that their titles win.
    pieces.sort_by_key(|piece| (!piece.fragment.primary, piece.fragment.activity.started_at));
    let mut sources: Vec<_> = pieces.iter().map(|piece| piece.source_id).collect();
    let mut seen = FxHashSet::default();
    sources.retain(|&source| seen.insert(source));
    let (is_single, mut pieces) = (pieces.len() == 1, pieces.into_iter());
    let Some(Piece { fragment: mut whole, source, .. }) = pieces.next().filter(|piece| piece.fragment.primary) else {
        return Ok(None);
    };
    for mut piece in pieces {
        // A supplement names the model of its own calls, such as a compaction's.
        piece.fragment.model.take_if(|_| !piece.fragment.primary && whole.model.is_some());
        whole.extend(piece.fragment);
    }
    if !is_single {
        whole.activity.fold_repeats();
    }
    // A session whose records have no times is as old as its file.
    let activity = &mut whole.activity;
    activity.updated_at = activity.updated_at.max(activity.started_at).or(Some(source.stamp.modified_at));
    Ok(Some((whole, sources)))
}

impl Piece {
    fn precedence(&self) -> impl Ord {
        let Fragment { primary, rank, activity, .. } = &self.fragment;
        (*primary, *rank, activity.updated_at, activity.calls.list.len(), &self.source.path)
    }
}

fn drop_copies(copy: &mut Fragment, original: &Fragment) {
    let (copy, original) = (&mut copy.activity, &original.activity);
    let calls: FxHashSet<_> = original.calls.list.iter().filter_map(Call::identity).collect();
    let prompts: FxHashSet<Key> = original.prompts.iter().map(|(key, _)| *key).filter(Option::is_some).collect();
    let tool_calls: FxHashSet<Key> = original.tool_calls.iter().copied().filter(Option::is_some).collect();
    copy.calls.list.retain(|call| !call.identity().is_some_and(|identity| calls.contains(&identity)));
    copy.prompts.retain(|(key, _)| !prompts.contains(key));
    copy.tool_calls.retain(|key| !tool_calls.contains(key));
}

fn summarise(whole: &Fragment, owner: Option<&String>, sources: Vec<i64>) -> Summary {
    let activity = &whole.activity;
    let mut usage = Usage::default();
    activity.calls.list.iter().for_each(|call| usage += Usage::new(call.tokens, call.approximate));
    let mut prompts = activity.prompts.iter().map(|(_, text)| text).chain(&activity.task);
    Summary {
        title: whole.user_title.clone().filter(|title| !title.is_empty()).or(whole.agent_title.clone()),
        first_prompt: prompts.find(|text| !text.trim().is_empty()).cloned(),
        git_branch: whole.git_branch.clone(),
        model: whole.model.clone(),
        parent: whole.parent.clone().or(owner.map(|owner| (owner.clone(), Relation::Fork))),
        is_parent_inferred: whole.parent.is_none() && owner.is_some(),
        badges: activity.badges.clone(),
        has_link_keys: !whole.link_keys.is_empty(),
        prompts: activity.prompts.len() as u64,
        tool_calls: activity.tool_calls.len() as u64,
        usage,
        sources,
    }
}
