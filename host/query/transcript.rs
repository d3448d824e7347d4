//! Reading one session in full: once, or again and again at the cost of a `stat` while it does not change.

use anyhow::{Context, Result};

use super::reader::{Location, Reader};
use super::{History, Needs, QueryError, Request};
use crate::config::Environment;
use crate::disk;
use crate::index::Row;
use crate::model::session::Session;
use crate::model::source::Source;
use crate::model::transcript::Transcript;

/// The transcript of the session that `id` names.
pub struct ShowRequest {
    pub id: String,
}

/// The files of the session that was read last, as they were then.
#[derive(Default)]
pub struct Bookmark(Option<(String, Vec<Source>, Option<u64>)>);

impl Request for ShowRequest {
    type Answer = Transcript;

    fn needs(&self, _: &Environment) -> Needs {
        Needs::session(&self.id)
    }

    fn answer(&self, history: &History) -> Result<Transcript> {
        if let Some(far) = history.far {
            return far.transcript(history, &self.id);
        }
        let (session, row) = history.locate(&self.id)?;
        let Some(row) = row else { return Ok(Transcript { session, turns: Vec::new() }) };
        history.read(session, &history.location_to_show(&row)?)
    }
}

impl History<'_> {
    /// The session that `id` names, with its live state. The host's watcher looks at its files from now on.
    pub fn follow(&self, id: &str) -> Result<Session> {
        let (session, row) = self.locate(id)?;
        if let Some(row) = row {
            self.index.sources(&row)?.sources.iter().for_each(|source| self.monitor.poll(source));
        }
        Ok(session)
    }

    /// The transcript of the session that `id` names, unless it is as `bookmark` last saw it.
    ///
    /// It needs no refresh: the files that the index has for it are looked at, and its facts are as they were indexed.
    pub fn reread(&self, id: &str, bookmark: &mut Bookmark) -> Result<Option<Transcript>> {
        let earlier = bookmark.0.take();
        let (session, row) = self.locate(id)?;
        let unsaved = || QueryError::NotFound(format!("{} is running, but has saved no session yet", session.id));
        let row = row.ok_or_else(unsaved)?;
        let mut location = self.location(&row)?;
        location.sources_mut().iter_mut().for_each(disk::restamp);
        // A failure is remembered too, and tried again when the files change.
        bookmark.0 = Some((session.id.clone(), location.sources().to_vec(), row.is_archived.then_some(row.version)));
        if bookmark.0 == earlier { Ok(None) } else { self.read(session.ended(), &location).map(Some) }
    }

    /// From now on, only what concerns this session is warned of.
    pub(super) fn location_to_show(&self, row: &Row) -> Result<Location> {
        let location = self.location(row)?;
        self.warn_only_of(&Vec::from_iter(location.sources().iter().map(|source| source.path.as_str())));
        Ok(location)
    }

    fn read(&self, session: Session, location: &Location) -> Result<Transcript> {
        let mut reader = Reader::default();
        let turns = reader.turns(location).with_context(|| format!("cannot read {}", session.id))?;
        reader.warnings.into_iter().for_each(|warning| self.warn(warning));
        Ok(Transcript { session, turns })
    }
}
