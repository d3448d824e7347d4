//! Finding the calls that several sessions hold, and storing who [owns](crate::model::forks) each.

use std::collections::{HashMap, HashSet};

use rusqlite::{Connection, Result};

use super::merge::Merger;
use super::{Index, decode};
use crate::model::forks::{self, Holder};
use crate::model::merge::Summary;

const UNSETTLED: &str =
    "SELECT session FROM changes WHERE id > (SELECT settled FROM scopes WHERE id = ?1) AND +scope = ?1";

impl Index {
    /// Settles who owns each call, if any session of this agent has changed since that was last done.
    pub fn settle_forks(&self, agent: &str) -> super::Result<()> {
        let Some(scope) = self.scope(agent) else { return Ok(()) };
        let mut latest =
            self.db.prepare_cached("SELECT 1 FROM scopes WHERE id = ? AND settled < (SELECT max(id) FROM changes)")?;
        if latest.exists([scope])? {
            let transaction = self.write()?;
            settle(&transaction, scope)?;
            transaction.commit()?;
        }
        Ok(())
    }
}

/// Merges again the sessions whose owners, or their calls, may have changed.
fn settle(db: &Connection, scope: i64) -> Result<()> {
    let changed: HashSet<String> =
        db.prepare_cached(UNSETTLED)?.query_map([scope], |row| row.get(0))?.collect::<Result<_>>()?;
    if !changed.is_empty() {
        let ((holders, earlier), mut merger) = (holders(db, scope)?, Merger::new(db, scope));
        for (session, owners) in forks::owners(&holders) {
            if owners != earlier[session] || owners.iter().any(|owner| changed.contains(owner)) {
                merger.update(session, Some(&owners))?;
            }
        }
    }
    // Every scope that has nothing to settle moves on, so that it need not look at these changes. Most have none at all.
    let sql = "UPDATE scopes SET settled = (SELECT max(id) FROM changes)
               WHERE id = ? OR NOT EXISTS (SELECT 1 FROM changes WHERE scope = scopes.id)
                  OR NOT EXISTS (SELECT 1 FROM changes WHERE id > settled AND +scope = scopes.id)";
    db.prepare_cached(sql)?.execute([scope]).map(drop)
}

/// The owners that each holder had when it was last merged.
type Owners = HashMap<String, Vec<String>>;

fn holders(db: &Connection, scope: i64) -> Result<(Vec<Holder>, Owners)> {
    let mut statement = db.prepare_cached("SELECT id, owners, identities FROM call_ids WHERE scope = ?")?;
    let (mut all, mut has_copies) = (Vec::new(), false);
    let mut rows = statement.query([scope])?;
    while let Some(row) = rows.next()? {
        has_copies |= !decode::<Vec<String>>(row, 1)?.is_empty();
        all.extend(identities(row)?);
    }
    drop(rows);
    all.sort_unstable();
    let repeated: Vec<u64> = all.chunk_by(u64::eq).filter(|run| run.len() > 1).map(|run| run[0]).collect();
    let (mut holders, mut earlier) = (Vec::new(), Owners::new());
    if repeated.is_empty() && !has_copies {
        return Ok((holders, earlier));
    }
    let mut rows = statement.query([scope])?;
    while let Some(row) = rows.next()? {
        let contested: Vec<_> = identities(row)?.filter(|call| repeated.binary_search(call).is_ok()).collect();
        let owners: Vec<String> = decode(row, 1)?;
        if !contested.is_empty() || !owners.is_empty() {
            let mut session = db.prepare_cached("SELECT session, updated_at, summary FROM sessions WHERE id = ?")?;
            let holder = session.query_row([row.get::<_, i64>(0)?], |row| {
                let Summary { parent, is_parent_inferred, .. } = decode(row, 2)?;
                let declared_parent = parent.filter(|_| !is_parent_inferred);
                Ok(Holder { session: row.get(0)?, updated_at: row.get(1)?, declared_parent, contested })
            })?;
            earlier.insert(holder.session.clone(), owners);
            holders.push(holder);
        }
    }
    Ok((holders, earlier))
}

fn identities<'a>(row: &'a rusqlite::Row) -> Result<impl Iterator<Item = u64> + 'a> {
    Ok(row.get_ref(2)?.as_blob()?.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)))
}
