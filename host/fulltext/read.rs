//! Reading the text index.

use std::ops::ControlFlow;

use rusqlite::{OptionalExtension, Params, Transaction};
use serde::de::DeserializeOwned;

use super::stretch::file_key;
use super::{Fault, Outline, Result, StretchId, TextIndex, decode, unpack};
use crate::model::edit::Edit;
use crate::model::passage::Passage;

/// A session that the index has.
pub struct Filed {
    pub number: i64,
    pub shelf: i64,
    pub session_id: String,
    pub edition: u64,
    pub problem: Option<String>,
    pub is_spliced: bool,
}

/// A word's occurrence in a stretch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Posting {
    pub stretch: StretchId,
    /// Nothing if only tool output has it.
    pub weight: u8,
    /// It is part of a secret, or of what `agents` itself returned.
    pub is_screened: bool,
}

impl TextIndex {
    /// Until this is dropped, all reads see one state of the index.
    pub fn snapshot(&self) -> Result<Transaction<'_>> {
        Ok(self.db.unchecked_transaction()?)
    }

    /// A shelf's number and its bookmark.
    pub fn shelf<T: DeserializeOwned>(&self, name: &str) -> Result<Option<(i64, Option<T>)>> {
        let mut statement = self.db.prepare_cached("SELECT id, bookmark FROM shelves WHERE name = ?")?;
        let found: Option<(i64, Option<Vec<u8>>)> = statement.query_row([name], |row| row.try_into()).optional()?;
        found.map(|(id, bookmark)| Ok((id, bookmark.as_deref().map(decode).transpose()?))).transpose()
    }

    pub fn filed(&self, shelf: i64) -> Result<Vec<Filed>> {
        self.sessions("WHERE shelf = ?", [shelf])
    }

    /// Those whose words may not be all there.
    pub fn doubtful(&self, shelf: i64) -> Result<Vec<Filed>> {
        self.sessions("INDEXED BY doubtful WHERE shelf = ? AND (problem IS NOT NULL OR is_spliced)", [shelf])
    }

    pub fn named(&self, shelf: i64, session_id: &str) -> Result<Option<Filed>> {
        Ok(self.sessions("WHERE shelf = ? AND session = ?", (shelf, session_id))?.pop())
    }

    pub fn numbered(&self, number: i64) -> Result<Filed> {
        self.sessions("WHERE id = ?", [number])?.pop().ok_or(Fault::Damaged)
    }

    pub fn outline(&self, session: i64) -> Result<Outline> {
        decode(&self.blob("SELECT outline FROM outlines WHERE id = ?", session)?)
    }

    /// All but its tool output.
    pub fn passages(&self, stretch: StretchId) -> Result<Vec<Passage>> {
        unpack(&self.blob("SELECT passages FROM stretches WHERE id = ?", stretch.row())?)
    }

    /// The edits of all files that have or had the same name as this one, each with its place in its stretch.
    pub fn edits(&self, path: &str) -> Result<Vec<(u32, StretchId, Edit)>> {
        let mut statement =
            self.db.prepare_cached("SELECT place, stretch, edit FROM edits WHERE name = ? ORDER BY stretch, place")?;
        let read = |row: &rusqlite::Row| {
            Ok((row.get(0)?, StretchId::of_row(row.get(1)?), unpack(&row.get::<_, Vec<u8>>(2)?)?))
        };
        statement.query_and_then([file_key(path)], read)?.collect()
    }

    /// Hands over all words, many at a time, each between newlines.
    pub fn scan_vocabulary(&self, mut each: impl FnMut(&str)) -> Result<()> {
        let mut statement = self.db.prepare_cached("SELECT words FROM vocabulary")?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            each(row.get_ref(0)?.as_str().map_err(|_| Fault::Damaged)?);
        }
        Ok(())
    }

    /// Hands a word's postings to `each`, in no order, until it breaks.
    pub fn each_posting(
        &self,
        word: &str,
        mut each: impl FnMut(Posting) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>> {
        let mut statement = self.db.prepare_cached("SELECT term, doc FROM postings WHERE term >= ? AND term <= ?")?;
        let mut rows = statement.query([word, &format!("{word}#z")])?;
        while let Some(row) = rows.next()? {
            let term = row.get_ref(0)?.as_bytes().map_err(|_| Fault::Damaged)?;
            let weight = term.get(word.len() + 1).and_then(|&digit| char::from(digit).to_digit(36));
            let (is_screened, weight) = (weight == Some(0), weight.unwrap_or(0) as u8);
            if each(Posting { stretch: StretchId::of_row(row.get(1)?), weight, is_screened }).is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn blob(&self, sql: &str, id: i64) -> Result<Vec<u8>> {
        Ok(self.db.prepare_cached(sql)?.query_row([id], |row| row.get(0))?)
    }

    fn sessions(&self, clause: &str, parameters: impl Params) -> Result<Vec<Filed>> {
        let sql = format!("SELECT id, shelf, session, edition, problem, is_spliced FROM sessions {clause}");
        let read = |row: &rusqlite::Row| {
            let (number, shelf, session_id, edition, problem, is_spliced): (_, _, _, i64, _, _) = row.try_into()?;
            Ok(Filed { number, shelf, session_id, edition: edition as u64, problem, is_spliced })
        };
        Ok(self.db.prepare_cached(&sql)?.query_map(parameters, read)?.collect::<rusqlite::Result<_>>()?)
    }
}
