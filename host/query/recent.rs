//! The long transcripts that were read last, so that a further page of one is not parsed again.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{History, Request, ShowRequest};
use crate::model::session::Session;
use crate::model::transcript::Turn;

/// How many are kept: a session, and the sub-agent that is looked into.
const KEPT: usize = 2;

/// One that is read more quickly than this is not worth a place.
const SLOW: Duration = Duration::from_millis(30);

/// The latest last, each under a hash of all that it was read from.
static RECENT: Mutex<Vec<(u64, Arc<Pages>)>> = Mutex::new(Vec::new());

pub struct Pages {
    id: String,
    pub turns: Vec<Turn>,
    /// Each that it changed, with how often.
    pub files: Vec<(String, usize)>,
}

impl History<'_> {
    /// The session that `id` names as it is now, and its turns.
    pub fn pages(&self, id: &str) -> Result<(Session, Arc<Pages>)> {
        let (session, basis) = match self.far {
            Some(far) => (far.session(self, id)?, None),
            None => {
                let (session, row) = self.locate(id)?;
                let location = row.as_ref().map(|row| self.location_to_show(row)).transpose()?;
                let stamps = Vec::from_iter(location.iter().flat_map(|it| it.all_sources()).map(|source| source.stamp));
                let adapter = self.catalog.get(&session.agent).map(|adapter| &adapter.component.hash);
                (session, row.map(|row| (row.version, stamps, adapter)))
            }
        };
        let key = xxhash_rust::xxh3::Xxh3DefaultBuilder.hash_one((&session.id, session.updated_at, basis));
        let recent = || RECENT.lock().unwrap_or_else(PoisonError::into_inner);
        let (kept, start) = (recent().extract_if(.., |(known, _)| *known == key).next(), Instant::now());
        let (is_kept, pages) = match kept {
            Some((_, pages)) => (true, pages),
            None => {
                // One that keeps growing must not be held twice.
                recent().retain(|(_, pages)| pages.id != session.id);
                let transcript = ShowRequest { id: id.to_owned() }.answer(self)?;
                let pages =
                    Pages { files: transcript.changed_files(), id: session.id.clone(), turns: transcript.turns };
                (start.elapsed() >= SLOW, Arc::new(pages))
            }
        };
        let mut recent = recent();
        recent.extend(is_kept.then(|| (key, pages.clone())));
        let spare = recent.len().saturating_sub(KEPT);
        recent.drain(..spare);
        Ok((session, pages))
    }
}
