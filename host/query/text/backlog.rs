//! Which sessions the text index does not have as they are now. Usually only the end of the index's log is read.

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;
use std::sync::Arc;

use anyhow::Result;
use xxhash_rust::xxh3::Xxh3DefaultBuilder;

use crate::fulltext::{Filed, TextIndex};
use crate::index::{Index, Milestone, Row, Scope};
use crate::query::History;

/// What one agent's shelf lacks.
pub struct Backlog {
    pub scope: Arc<Scope>,
    pub shelf: Option<i64>,
    /// How far it had come, if that is a place in the log as it is now.
    pub bookmark: Option<Milestone>,
    /// How far it has come once all this is done.
    pub goal: Milestone,
    /// How many sessions had to be looked at.
    pub compared: usize,
    pub due: Vec<Due>,
    /// The numbers of the sessions that are no more.
    pub gone: Vec<i64>,
    /// Those that it has in their current edition, but perhaps not whole.
    pub doubtful: Vec<Due>,
}

pub struct Due {
    pub row: Row,
    pub edition: u64,
    /// A hash of what its transcript rests on besides its own sources.
    pub basis: u64,
    pub filed: Option<Filed>,
}

impl Backlog {
    pub fn of_agents(history: &History, text: &TextIndex, agents: &[String]) -> Result<Vec<Self>> {
        let scopes = history.index.scopes().filter(|scope| agents.is_empty() || agents.contains(&scope.agent));
        scopes.map(|scope| Self::of(history.index, text, scope)).collect()
    }

    fn of(index: &Index, text: &TextIndex, scope: &Arc<Scope>) -> Result<Self> {
        let (agent, (shelf, bookmark)) = (&scope.agent, text.shelf(&scope.shelf)?.unzip());
        let (goal, mut ids) = index.changed_since(agent, bookmark.flatten())?;
        let (bookmark, compared) = (bookmark.flatten().filter(|&it| goal.follows(Some(it))), ids.len());
        if let Some(shelf) = shelf {
            let more = if bookmark.is_some() { text.doubtful(shelf)? } else { text.filed(shelf)? };
            ids.extend(more.into_iter().map(|filed| filed.session_id));
        }
        let (due, gone, doubtful) = Default::default();
        let mut backlog = Self { scope: scope.clone(), shelf, bookmark, goal, compared, due, gone, doubtful };
        let (mut seen, mut lineages) = (HashSet::new(), HashMap::new());
        while let Some(id) = ids.pop() {
            if !seen.insert(id.clone()) {
                continue;
            }
            if bookmark.is_some() {
                ids.extend(index.children(agent, &id)?.into_iter().map(|child| child.session_id));
            }
            let filed = shelf.map_or(Ok(None), |shelf| text.named(shelf, &id))?;
            let Some(row) = index.row(agent, &id)? else {
                backlog.gone.extend(filed.map(|filed| filed.number));
                continue;
            };
            let basis = Xxh3DefaultBuilder.hash_one((&scope.key, lineage(index, &row, &mut lineages)?));
            let due = Due { edition: Xxh3DefaultBuilder.hash_one((index.edition(&row)?, basis)), row, basis, filed };
            match due.filed.as_ref().filter(|filed| filed.edition == due.edition) {
                None => backlog.due.push(due),
                Some(filed) if filed.problem.is_some() || filed.is_spliced => backlog.doubtful.push(due),
                Some(_) => {}
            }
        }
        Ok(backlog)
    }
}

/// A hash of the ancestors from whose files a transcript may take history. `known` has each one's, itself included.
fn lineage(index: &Index, row: &Row, known: &mut HashMap<String, u64>) -> Result<u64> {
    let (mut unknown, mut hash) = (Vec::new(), 0);
    for ancestor in index.ancestors(row).take_while(|_| !row.is_archived) {
        let ancestor = ancestor?;
        if row.is_subagent() {
            // Its parent goes on growing, long after the part that a sub-agent can have been given.
            return Ok(1 + u64::from(ancestor.is_archived));
        } else if let Some(&found) = known.get(&ancestor.session_id) {
            hash = found;
            break;
        }
        unknown.push(ancestor);
    }
    for ancestor in unknown.into_iter().rev() {
        hash = Xxh3DefaultBuilder.hash_one((hash, ancestor.version));
        known.insert(ancestor.session_id, hash);
    }
    Ok(hash)
}
