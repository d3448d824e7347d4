//! Making a call that several sessions hold count once, for forks that copy history without saying so.
//!
//! A call belongs to the holder that descends from no other, and among those to the one that ends first.

use std::collections::{HashMap, HashSet};

use rusqlite::{Connection, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::decode;
use super::merge::{Merger, Summary};

/// A session that holds a call which another holds too, or did so before.
struct Holder {
    session: String,
    updated_at: Option<i64>,
    declared_parent: Option<String>,
    owners: Vec<String>,
    /// Those of its calls that others hold too, in order.
    contested: Vec<u64>,
}

pub fn has_changes(db: &Connection, scope: i64) -> Result<bool> {
    db.prepare_cached("SELECT 1 FROM changed WHERE scope = ?")?.exists([scope])
}

/// Settles who owns each call, and merges again the sessions for which the answer may have changed.
pub fn settle(db: &Connection, scope: i64) -> Result<()> {
    let mut holders = holders(db, scope)?;
    let depths = depths(&holders);
    holders.sort_by_cached_key(|holder| {
        (depths[&holder.session], holder.updated_at, holder.contested.len(), holder.session.clone())
    });

    let mut statement = db.prepare_cached("DELETE FROM changed WHERE scope = ? RETURNING session")?;
    let changed: HashSet<String> = statement.query_map([scope], |row| row.get(0))?.collect::<Result<_>>()?;
    let (mut owner_of, mut merger) = (FxHashMap::default(), Merger::new(db, scope));
    for (place, holder) in holders.iter().enumerate() {
        // Ordered by the last call copied from each, so that the direct parent comes last.
        let mut seen = FxHashSet::from_iter([place]);
        let places = holder.contested.iter().rev().map(|&call| *owner_of.entry(call).or_insert(place));
        let mut owners: Vec<_> =
            places.filter(|&owner| seen.insert(owner)).map(|it| holders[it].session.clone()).collect();
        owners.reverse();
        if owners != holder.owners || owners.iter().any(|owner| changed.contains(owner)) {
            merger.update(&holder.session, Some(&owners))?;
        }
    }
    Ok(())
}

/// How many ancestors each holder has said that it has. A chain may be of any length, or a ring.
fn depths(holders: &[Holder]) -> HashMap<String, usize> {
    let mut parents: HashMap<_, _> =
        holders.iter().filter_map(|holder| Some((&holder.session, holder.declared_parent.as_ref()?))).collect();
    let mut depths = HashMap::<String, usize>::new();
    for holder in holders {
        // Each link is followed once: the walk ends at a session whose depth is known.
        let chain: Vec<_> = std::iter::successors(Some(&holder.session), |session| parents.remove(session)).collect();
        let mut depth = 0;
        for session in chain.into_iter().rev() {
            depth = *depths.entry(session.clone()).or_insert(depth) + 1;
        }
    }
    depths
}

fn holders(db: &Connection, scope: i64) -> Result<Vec<Holder>> {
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
    let mut holders = Vec::new();
    if repeated.is_empty() && !has_copies {
        return Ok(holders);
    }
    let mut rows = statement.query([scope])?;
    while let Some(row) = rows.next()? {
        let contested: Vec<_> = identities(row)?.filter(|call| repeated.binary_search(call).is_ok()).collect();
        let owners: Vec<String> = decode(row, 1)?;
        if !contested.is_empty() || !owners.is_empty() {
            let mut session = db.prepare_cached("SELECT session, updated_at, summary FROM sessions WHERE id = ?")?;
            holders.push(session.query_row([row.get::<_, i64>(0)?], |row| {
                let Summary { parent, is_parent_inferred, .. } = decode(row, 2)?;
                let declared_parent = parent.filter(|_| !is_parent_inferred);
                Ok(Holder { session: row.get(0)?, updated_at: row.get(1)?, declared_parent, owners, contested })
            })?);
        }
    }
    Ok(holders)
}

fn identities<'a>(row: &'a rusqlite::Row) -> Result<impl Iterator<Item = u64> + 'a> {
    Ok(row.get_ref(2)?.as_blob()?.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)))
}
