//! Storing sessions, in batches, so that a killed run loses one at most.

use rusqlite::OptionalExtension;
use rustc_hash::FxHashSet;

use super::stretch::Content;
use super::{Outline, Result, StretchId, TextIndex, encode};
use crate::model::time::Time;

/// How many bytes of words make a batch. FTS5 holds a batch in memory, at about three times this.
const BATCH: usize = 20 << 20;

/// How many different words do, which encoded data has many of.
const BATCH_WORDS: usize = 400_000;

/// A shelf that is out of view goes once it has not been written for this many milliseconds, which is a week.
const ABANDONED: i64 = 7 * 86_400_000;

/// A session as it is to be stored.
pub struct Entry {
    pub shelf: i64,
    pub session_id: String,
    pub edition: u64,
    pub problem: Option<String>,
    pub is_spliced: bool,
    pub outline: Outline,
    /// The stretches that are not stored as they are now.
    pub changed: Vec<Content>,
}

/// An open batch. What is not [committed](Self::commit) is lost.
pub struct Writer<'a> {
    index: &'a TextIndex,
    words: FxHashSet<Box<str>>,
    bytes: usize,
}

impl TextIndex {
    pub fn writer(&self) -> Result<Writer<'_>> {
        self.db.execute_batch("BEGIN IMMEDIATE")?;
        Ok(Writer { index: self, words: FxHashSet::default(), bytes: 0 })
    }
}

impl Writer<'_> {
    /// Gives the shelf's number, making it if need be.
    pub fn set_shelf(&self, name: &str, bookmark: Option<&impl serde::Serialize>, now: Time) -> Result<i64> {
        let sql = "INSERT INTO shelves VALUES (NULL, ?1, ?2, ?3)
                   ON CONFLICT (name) DO UPDATE SET bookmark = ?2, written_at = ?3 RETURNING id";
        Ok(self.index.db.query_row(sql, (name, bookmark.map(encode), now.millis()), |row| row.get(0))?)
    }

    /// Removes the shelves that nobody has used for long, but for those that are `in_view`.
    pub fn tidy(&self, in_view: &[&str], now: Time) -> Result<()> {
        let db = &self.index.db;
        let mut old = db.prepare("SELECT id, name FROM shelves WHERE written_at < ?")?;
        let old = old.query_map([now.millis() - ABANDONED], |row| row.try_into())?;
        for (shelf, name) in old.collect::<rusqlite::Result<Vec<(i64, String)>>>()? {
            if !in_view.contains(&name.as_str()) {
                self.index.filed(shelf)?.iter().try_for_each(|filed| self.remove(filed.number))?;
                db.execute("DELETE FROM shelves WHERE id = ?", [shelf])?;
            }
        }
        Ok(())
    }

    pub fn put(&mut self, entry: Entry) -> Result<()> {
        let (db, Entry { shelf, session_id, edition, problem, is_spliced, outline, changed }) = (&self.index.db, entry);
        let mut find = db.prepare_cached("SELECT id FROM sessions WHERE shelf = ? AND session = ?")?;
        let known: Option<i64> = find.query_row((shelf, &session_id), |row| row.get(0)).optional()?;
        // Not `INSERT OR REPLACE`, which takes a savepoint, at which FTS5 writes out what it holds.
        let sql = match known {
            Some(_) => {
                "UPDATE sessions SET edition = ?3, problem = ?4, is_spliced = ?5 WHERE shelf = ?1 AND session = ?2"
            }
            None => "INSERT INTO sessions VALUES (NULL, ?1, ?2, ?3, ?4, ?5)",
        };
        db.prepare_cached(sql)?.execute((shelf, session_id, edition as i64, problem, is_spliced))?;
        let session = known.unwrap_or(db.last_insert_rowid());
        let earlier = known.map_or(Ok(0), |known| self.index.outline(known).map(|it| it.stretches.len()))?;
        let outdated = changed.iter().map(|content| content.place).filter(|&place| place < earlier);
        for place in outdated.chain(outline.stretches.len()..earlier) {
            self.remove_stretch(StretchId { session, place })?;
        }
        db.prepare_cached("INSERT OR REPLACE INTO outlines VALUES (?, ?)")?.execute((session, encode(&outline)))?;
        for Content { place, words, passages, edits } in changed {
            let id = StretchId { session, place }.row();
            db.prepare_cached("INSERT INTO words (rowid, terms) VALUES (?, ?)")?.execute((id, &words))?;
            db.prepare_cached("INSERT INTO stretches VALUES (?, ?)")?.execute((id, passages))?;
            for (place, name, edit) in edits {
                db.prepare_cached("INSERT INTO edits VALUES (?, ?, ?, ?)")?.execute((id, place, name, edit))?;
            }
            for term in words.split_terminator(' ') {
                let word = if matches!(term.as_bytes(), [.., b'#', _]) { &term[..term.len() - 2] } else { term };
                if !self.words.contains(word) {
                    self.words.insert(word.into());
                }
            }
            self.bytes += words.len();
        }
        if self.bytes >= BATCH || self.words.len() >= BATCH_WORDS {
            self.end_batch()?;
            db.execute_batch("BEGIN IMMEDIATE")?;
        }
        Ok(())
    }

    pub fn remove(&self, session: i64) -> Result<()> {
        for place in 0..self.index.outline(session)?.stretches.len() {
            self.remove_stretch(StretchId { session, place })?;
        }
        for sql in ["DELETE FROM sessions WHERE id = ?", "DELETE FROM outlines WHERE id = ?"] {
            self.index.db.prepare_cached(sql)?.execute([session])?;
        }
        Ok(())
    }

    pub fn commit(mut self) -> Result<()> {
        self.end_batch()
    }

    fn remove_stretch(&self, id: StretchId) -> Result<()> {
        for sql in [
            "DELETE FROM words WHERE rowid = ?",
            "DELETE FROM stretches WHERE id = ?",
            "DELETE FROM edits WHERE stretch = ?",
        ] {
            self.index.db.prepare_cached(sql)?.execute([id.row()])?;
        }
        Ok(())
    }

    fn end_batch(&mut self) -> Result<()> {
        let mut fresh = std::mem::take(&mut self.words);
        if !fresh.is_empty() {
            self.index.scan_vocabulary(|known| known.split('\n').for_each(|word| _ = fresh.remove(word)))?;
        }
        if !fresh.is_empty() {
            let lines: String = ["\n"].into_iter().chain(fresh.iter().flat_map(|word| [word, "\n"])).collect();
            self.index.db.execute("INSERT INTO vocabulary VALUES (?)", [lines])?;
        }
        self.bytes = 0;
        Ok(self.index.db.execute_batch("COMMIT")?)
    }
}
