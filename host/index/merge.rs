//! Adding a session's fragments up, by rules that name no agent, and storing the sum.

use std::collections::BTreeMap;

use rusqlite::{Connection, OptionalExtension, Result};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::copies::Originals;
use super::{decode, encode};
use crate::model::fragment::{Call, Fragment};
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
    /// The rows of the sources that count, oldest first.
    pub sources: Vec<i64>,
}

/// One source's fragment of a session.
struct Piece {
    source_id: i64,
    source: Source,
    fragment: Fragment,
}

/// Works sessions out again from their fragments, which must not change meanwhile.
pub struct Merger<'a> {
    db: &'a Connection,
    scope: i64,
    originals: Originals,
}

impl<'a> Merger<'a> {
    pub fn new(db: &'a Connection, scope: i64) -> Self {
        Self { db, scope, originals: Originals::default() }
    }

    /// Stores the sum of a session, leaving out what it copied from `owners`, or from those that it had before.
    pub fn update(&mut self, session: &str, owners: Option<&[String]>) -> Result<()> {
        let (db, scope) = (self.db, self.scope);
        let known: Option<(i64, Vec<String>, bool)> = db
        .prepare_cached("SELECT id, owners, summary FROM sessions JOIN call_ids USING (id) WHERE session = ? AND sessions.scope = ?")?
        .query_row((session, scope), |row| Ok((row.get(0)?, decode(row, 1)?, decode::<Summary>(row, 2)?.has_link_keys)))
        .optional()?;
        if let Some((id, _, has_link_keys)) = known {
            for table in ["sessions", "calls", "call_ids", "texts"] {
                db.prepare_cached(&format!("DELETE FROM {table} WHERE id = ?"))?.execute([id])?;
            }
            if has_link_keys {
                db.prepare_cached("DELETE FROM link_keys WHERE scope = ? AND session = ?")?
                    .execute((scope, session))?;
            }
        }
        let Some((mut whole, sources)) = add_up(db, scope, session)? else { return self.update_aliased(session) };
        let identities: Vec<u8> =
            whole.activity.calls.list.iter().filter_map(Call::identity).flat_map(u64::to_le_bytes).collect();
        let owners = owners.or(known.as_ref().map(|(_, owners, _)| owners.as_slice())).unwrap_or_default();
        self.drop_copies(&mut whole, owners)?;
        let alias = whole.alias.take().filter(|_| whole.agent_title.is_none());
        if let Some(alias) = &alias {
            let titled = pieces(db, scope, alias)?.into_iter().filter(|piece| !piece.fragment.primary);
            whole.agent_title = titled.filter_map(|piece| piece.fragment.agent_title).next_back();
        }
        let summary = summarise(&whole, owners.last(), sources);
        let (started_at, updated_at) =
            (whole.activity.started_at.map(Time::millis), whole.activity.updated_at.map(Time::millis));
        let is_subagent = summary.relation == Some(Relation::Subagent);
        db.prepare_cached("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute((
            known.as_ref().map(|known| known.0),
            scope,
            session,
            started_at,
            updated_at,
            whole.moved_to.as_ref().or(whole.cwd.as_ref()),
            is_subagent,
            encode(&summary),
            alias,
        ))?;
        let id = db.last_insert_rowid();
        whole.activity.calls.list.iter_mut().for_each(|call| call.key = None);
        db.prepare_cached("INSERT INTO calls VALUES (?, ?, ?)")?.execute((id, scope, encode(&whole.activity.calls)))?;
        db.prepare_cached("INSERT INTO call_ids VALUES (?, ?, ?, ?)")?.execute((
            id,
            scope,
            encode(&owners),
            identities,
        ))?;
        for (key, role) in &whole.link_keys {
            db.prepare_cached("INSERT OR REPLACE INTO link_keys VALUES (?, ?, ?, ?)")?
                .execute((scope, session, key, role))?;
        }
        Ok(())
    }

    /// An id that is no session's may be the alias of one.
    fn update_aliased(&mut self, alias: &str) -> Result<()> {
        let mut statement = self.db.prepare_cached("SELECT session FROM sessions WHERE scope = ? AND alias = ?")?;
        let sessions: Vec<String> =
            statement.query_map((self.scope, alias), |row| row.get(0))?.collect::<Result<_>>()?;
        sessions.iter().try_for_each(|session| self.update(session, None))
    }

    fn drop_copies(&mut self, whole: &mut Fragment, owners: &[String]) -> Result<()> {
        for owner in owners {
            if !self.originals.has(owner) {
                let (original, _) = add_up(self.db, self.scope, owner)?.unwrap_or_default();
                self.originals.add(owner, &original.activity);
            }
        }
        if !owners.is_empty() {
            self.originals.drop_from(&mut whole.activity, owners);
        }
        Ok(())
    }
}

/// The fragment that counts of each part of a session.
fn pieces(db: &Connection, scope: i64, session: &str) -> Result<Vec<Piece>> {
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
    Ok(parts.into_values().collect())
}

/// The sum of a session's parts and the sources that gave them; none if no fragment shows that it exists.
fn add_up(db: &Connection, scope: i64, session: &str) -> Result<Option<(Fragment, Vec<i64>)>> {
    let mut pieces = pieces(db, scope, session)?;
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
        // A sub-agent that runs on in another session stays with the one that started it.
        piece.fragment.parent.take_if(|_| matches!(whole.parent, Some((_, Relation::Subagent))));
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

fn summarise(whole: &Fragment, owner: Option<&String>, sources: Vec<i64>) -> Summary {
    let activity = &whole.activity;
    let mut usage = Usage::default();
    activity.calls.list.iter().for_each(|call| usage += Usage::new(call.tokens, call.approximate));
    let mut prompts = activity.prompts.iter().map(|(_, text)| text).chain(&activity.task);
    let (parent, relation) = whole.parent.clone().unzip();
    Summary {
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
        usage,
        sources,
    }
}
