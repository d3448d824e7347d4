//! Storing the sum of a session's fragments.

use std::cell::RefCell;
use std::hash::Hash;

use rusqlite::{Connection, OptionalExtension, Result};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3Default;

use super::machines::id_of_copy;
use super::{decode, encode};
use crate::model::copies::Originals;
use crate::model::fragment::{Call, Fragment};
use crate::model::merge::{self, Piece, Summary};
use crate::model::session::Relation;
use crate::model::source::Source;
use crate::model::time::Time;

/// Fragments that have just been stored, by their rows, and so need not be decoded.
pub type Fresh = RefCell<FxHashMap<i64, Fragment>>;

/// Works sessions out again from their fragments, which must not change meanwhile.
pub struct Merger<'a> {
    db: &'a Connection,
    scope: i64,
    originals: Originals,
    fresh: Option<&'a Fresh>,
}

/// All of a session, with what it has copied.
pub struct Account {
    /// It has an `alias` only if its title depends on that.
    pub whole: Fragment,
    pub sources: Vec<(i64, Source)>,
    record_mark: Option<i64>,
    /// The other machine that it is from, and its id there.
    origin: Option<(String, String)>,
}

impl<'a> Merger<'a> {
    pub fn new(db: &'a Connection, scope: i64) -> Self {
        Self { db, scope, originals: Originals::default(), fresh: None }
    }

    pub fn knowing(self, fresh: &'a Fresh) -> Self {
        Self { fresh: Some(fresh), ..self }
    }

    /// Stores the sum of a session, leaving out what it copied from `owners`, or from those that it had before.
    pub fn update(&mut self, session: &str, owners: Option<&[String]>) -> Result<()> {
        let (id, earlier_owners) = self.remove(session)?.unzip();
        let account = self.account(session)?;
        if id.is_some() && account.as_ref().is_none_or(|account| account.record_mark.is_some()) {
            self.db.prepare_cached("UPDATE scopes SET losses = losses + 1 WHERE id = ?")?.execute([self.scope])?;
        }
        let Some(Account { mut whole, sources, record_mark, origin }) = account else {
            if id.is_some() {
                self.log(session, None)?;
            }
            return self.update_aliased(session);
        };
        let identities: Vec<u8> =
            whole.activity.calls.list.iter().filter_map(Call::identity).flat_map(u64::to_le_bytes).collect();
        let owners = owners.or(earlier_owners.as_deref()).unwrap_or_default();
        self.drop_copies(&mut whole, owners)?;
        let (db, scope, summary) = (self.db, self.scope, Summary::new(&whole, owners.last()));
        let (encoded, cwd) = (encode(&summary), whole.folder());
        let version = version((&encoded, cwd, whole.activity.updated_at, record_mark), &sources);
        db.prepare_cached("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(
            (
                id,
                scope,
                session,
                whole.activity.started_at.map(Time::millis),
                whole.activity.updated_at.map(Time::millis),
                cwd,
                summary.relation == Some(Relation::Subagent),
                encoded,
                &whole.alias,
                summary.parent,
                encode(&Vec::from_iter(sources.iter().map(|(id, _)| id))),
                version,
                record_mark.is_some(),
                origin.as_ref().map(|(machine, _)| machine),
                origin.as_ref().map(|(_, id)| id),
                summary.title,
            ),
        )?;
        let id = db.last_insert_rowid();
        whole.activity.calls.list.iter_mut().for_each(|call| call.key = None);
        db.prepare_cached("INSERT INTO calls VALUES (?, ?, ?)")?.execute((id, scope, encode(&whole.activity.calls)))?;
        let call_ids = (id, scope, encode(&owners), identities);
        db.prepare_cached("INSERT INTO call_ids VALUES (?, ?, ?, ?)")?.execute(call_ids)?;
        for (key, role) in &whole.link_keys {
            db.prepare_cached("INSERT OR REPLACE INTO link_keys VALUES (?, ?, ?, ?)")?
                .execute((scope, session, key, role))?;
        }
        super::limits::add(db, scope, &whole.gauges.limits)?;
        self.log(session, Some(version))
    }

    /// What the session's sources add up to, or failing those, its record.
    pub fn account(&self, session: &str) -> Result<Option<Account>> {
        let Some((mut whole, sources)) = merge::add_up(self.pieces(session)?) else { return self.record(session) };
        whole.alias.take_if(|_| whole.agent_title.is_some());
        if let Some(alias) = &whole.alias {
            let titled = merge::best(self.pieces(alias)?).into_iter().filter(|piece| !piece.fragment.primary);
            whole.agent_title = titled.filter_map(|piece| piece.fragment.agent_title).next_back();
        }
        Ok(Some(Account { whole, sources, record_mark: None, origin: None }))
    }

    /// When this machine's session of that id started, in milliseconds.
    pub fn own_start(&self, session: &str) -> Result<Option<i64>> {
        if let Some((whole, _)) = merge::add_up(self.pieces(session)?) {
            return Ok(whole.activity.started_at.map(Time::millis));
        }
        let sql = "SELECT started_at FROM records WHERE scope = ? AND session = ? AND machine IS NULL";
        Ok(self.db.prepare_cached(sql)?.query_row((self.scope, session), |row| row.get(0)).optional()?.flatten())
    }

    /// Of several copies, the one that goes furthest.
    fn record(&self, session: &str) -> Result<Option<Account>> {
        let mut statement = self.db.prepare_cached(
            "SELECT fragment, mark, machine, original FROM records WHERE scope = ? AND session = ?
             ORDER BY +updated_at DESC, +machine",
        )?;
        let read = |row: &rusqlite::Row| {
            let (mut whole, machine): (Fragment, Option<String>) = (decode(row, 0)?, row.get(2)?);
            if let (Some(machine), Some((parent, _))) = (&machine, &mut whole.parent) {
                *parent = id_of_copy(self.db, self.scope, machine, parent)?.unwrap_or(parent.clone());
            }
            Ok(Account { whole, sources: Vec::new(), record_mark: row.get(1)?, origin: machine.zip(row.get(3)?) })
        };
        statement.query_row((self.scope, session), read).optional()
    }

    /// Gives the session's row and owners, if it had any.
    fn remove(&self, session: &str) -> Result<Option<(i64, Vec<String>)>> {
        let (db, place) = (self.db, (self.scope, session));
        let sql = "SELECT id, owners, summary FROM sessions JOIN call_ids USING (id) WHERE sessions.scope = ? AND session = ?";
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, decode(row, 1)?, decode::<Summary>(row, 2)?));
        let Some((id, owners, summary)) = db.prepare_cached(sql)?.query_row(place, read).optional()? else {
            return Ok(None);
        };
        for table in ["sessions", "calls", "call_ids", "texts"] {
            db.prepare_cached(&format!("DELETE FROM {table} WHERE id = ?"))?.execute([id])?;
        }
        if summary.has_link_keys {
            db.prepare_cached("DELETE FROM link_keys WHERE scope = ? AND session = ?")?.execute(place)?;
        }
        Ok(Some((id, owners)))
    }

    fn log(&self, session: &str, version: Option<i64>) -> Result<()> {
        // Two statements, which need no journal of their own as `INSERT OR REPLACE` does.
        self.db
            .prepare_cached("DELETE FROM changes WHERE scope = ? AND session = ?")?
            .execute((self.scope, session))?;
        let mut statement = self.db.prepare_cached("INSERT INTO changes VALUES (NULL, ?, ?, ?)")?;
        statement.execute((self.scope, session, version)).map(drop)
    }

    /// An id that is no session's may be the alias of one.
    fn update_aliased(&mut self, alias: &str) -> Result<()> {
        let mut statement = self.db.prepare_cached("SELECT session FROM sessions WHERE scope = ? AND alias = ?")?;
        let sessions: Vec<String> =
            statement.query_map((self.scope, alias), |row| row.get(0))?.collect::<Result<_>>()?;
        sessions.iter().try_for_each(|session| self.update(session, None))
    }

    pub fn drop_copies(&mut self, whole: &mut Fragment, owners: &[String]) -> Result<()> {
        for owner in owners {
            if !self.originals.has(owner) {
                let original = self.account(owner)?.map(|account| account.whole).unwrap_or_default();
                self.originals.add(owner, &original.activity);
            }
        }
        if !owners.is_empty() {
            self.originals.drop_from(&mut whole.activity, owners);
        }
        Ok(())
    }

    fn pieces(&self, session: &str) -> Result<Vec<Piece<i64>>> {
        let mut statement = self.db.prepare_cached(
            "SELECT sources.id, sources.source, part, fragment, fragments.rowid
             FROM fragments JOIN sources ON sources.id = fragments.source WHERE fragments.scope = ? AND session = ?",
        )?;
        let piece = |row: &rusqlite::Row| {
            let id: i64 = row.get(4)?;
            let fragment = self.fresh.and_then(|it| it.borrow_mut().remove(&id)).map_or_else(|| decode(row, 3), Ok)?;
            Ok(Piece { source_id: row.get(0)?, source: decode(row, 1)?, part: row.get(2)?, fragment })
        };
        statement.query_map((self.scope, session), piece)?.collect()
    }
}

/// A file can gain text that changes no count. A database changes with every session in it, so its stamp says nothing.
fn version(facts: impl Hash, sources: &[(i64, Source)]) -> i64 {
    let mut hasher = Xxh3Default::new();
    facts.hash(&mut hasher);
    for (_, source) in sources.iter().filter(|(_, source)| !source.is_database) {
        (&source.path, source.stamp).hash(&mut hasher);
    }
    hasher.digest() as i64
}
