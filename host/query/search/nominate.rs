//! Asking the text index, as it stands, which sessions can match. Nothing here waits for it or writes to it.
//!
//! This may name a session that has no match, but never leaves out one that has.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use anyhow::Result;
use memchr::memmem::Finder;

use super::pattern::{Pattern, Term};
use crate::fulltext::{self, Place, TextIndex, words};
use crate::index::{Row, Selection};
use crate::query::History;
use crate::query::text::Backlog;

/// A piece that is part of more words than this rules nothing out. Each costs a tenth of a millisecond.
const WORD_LIMIT: usize = 300;

/// Nor does one that is in more than a quarter of all sessions, and in more than this many.
const SESSION_LIMIT: usize = 200;

/// So many sessions, or so many bytes of them, take long enough to be worth indexing.
const BEHIND: (usize, u64) = (500, 32 << 20);

/// The numbers of sessions. None stands for all.
type Holders = Option<HashSet<i64>>;

/// The sessions that can match, unless that may be any; and whether the index lacks much.
pub fn nominees(history: &History, pattern: &Pattern, agents: &[String]) -> Result<(Option<Vec<Row>>, bool)> {
    let count = history.index.total()?;
    let text = Place::of(&history.env.cache_dir()).open_sealed();
    match text.map(|text| from_index(history, &text, pattern, agents, count)) {
        Some(Err(error)) if error.is::<fulltext::Fault>() => tracing::debug!("{error}"),
        Some(result) => return result,
        None => {}
    }
    let mut rows = Vec::new();
    history.index.each_row(&Selection { subagents: true, ..Default::default() }, |row| {
        rows.push(row);
        anyhow::Ok(if count < BEHIND.0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    Ok((None, count >= BEHIND.0 || are_large(history, &rows)?))
}

fn from_index(
    history: &History,
    text: &TextIndex,
    pattern: &Pattern,
    agents: &[String],
    count: usize,
) -> Result<(Option<Vec<Row>>, bool)> {
    let _snapshot = text.snapshot()?;
    let backlogs = Backlog::of_agents(history, text, agents)?;
    let compared: usize = backlogs.iter().map(|backlog| backlog.compared).sum();
    let (mut rows, mut doubtful, mut agents) = (Vec::new(), Vec::new(), HashMap::new());
    for backlog in backlogs {
        rows.extend(backlog.due.into_iter().map(|due| due.row));
        doubtful.extend(backlog.doubtful.into_iter().map(|due| due.row));
        agents.extend(backlog.shelf.map(|shelf| (shelf, backlog.scope)));
    }
    let is_behind = compared >= BEHIND.0 || are_large(history, &rows)?;
    let limit = SESSION_LIMIT.max(count / 4);
    let Some(numbers) = all(pattern.terms.iter().map(|term| holders(text, term, limit)))? else {
        return Ok((None, is_behind));
    };
    rows.append(&mut doubtful);
    rows.extend(history.index.rows_titled(|title| pattern.terms_in_title(title) != 0)?);
    for number in numbers {
        let filed = text.numbered(number)?;
        if let Some(scope) = agents.get(&filed.shelf) {
            rows.extend(history.index.row(&scope.agent, &filed.session_id)?);
        }
    }
    let mut seen = HashSet::new();
    rows.retain(|row| seen.insert(row.full_id()));
    tracing::debug!("the text index nominates {} of {count} sessions", rows.len());
    Ok((Some(rows), is_behind))
}

fn are_large(history: &History, rows: &[Row]) -> Result<bool> {
    let mut sizes = HashMap::new();
    for row in rows {
        sizes.extend(history.index.sources(row)?.sources.into_iter().map(|source| (source.path, source.stamp.size)));
    }
    Ok(sizes.values().sum::<u64>() >= BEHIND.1)
}

/// A match has one of the term's starts, and so every piece of that.
fn holders(text: &TextIndex, term: &Term, limit: usize) -> fulltext::Result<Holders> {
    let Some(starts) = &term.starts else { return Ok(None) };
    let mut any = HashSet::new();
    for start in starts {
        let mut pieces = words::pieces(start);
        pieces.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
        match all(pieces.iter().map(|piece| holders_of_piece(text, piece, limit)))? {
            Some(holders) => any.extend(holders),
            None => return Ok(None),
        }
    }
    Ok(Some(any))
}

fn holders_of_piece(text: &TextIndex, piece: &str, limit: usize) -> fulltext::Result<Holders> {
    let (finder, mut words, mut holders) = (Finder::new(piece), Vec::new(), HashSet::new());
    text.scan_vocabulary(|mut rest| {
        while let Some(at) = finder.find(rest.as_bytes()).filter(|_| words.len() <= WORD_LIMIT) {
            let start = rest[..at + usize::from(piece.starts_with('\n'))].rfind('\n').map_or(0, |edge| edge + 1);
            let word = rest[start..].lines().next().unwrap_or_default();
            words.push(word.to_owned());
            rest = &rest[start + word.len()..];
        }
    })?;
    if words.len() > WORD_LIMIT {
        return Ok(None);
    }
    for word in words {
        let flow = text.each_posting(&word, |posting| {
            holders.insert(posting.stretch.session);
            if holders.len() > limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        if flow.is_break() {
            return Ok(None);
        }
    }
    Ok(Some(holders))
}

/// The sessions that are in all of these. Once one at most is left, examining it is quicker than asking on.
fn all(sets: impl Iterator<Item = fulltext::Result<Holders>>) -> fulltext::Result<Holders> {
    let mut common: Holders = None;
    for set in sets {
        common = match (common, set?) {
            (Some(common), Some(set)) => Some(&common & &set),
            (common, set) => common.or(set),
        };
        if common.as_ref().is_some_and(|common| common.len() <= 1) {
            break;
        }
    }
    Ok(common)
}
