//! Reading one session again and again, at the cost of a `stat` while it does not change.

use std::path::Path;

use anyhow::{Context, Result};

use super::Host;
use crate::adapters::Instance;
use crate::model::session::Session;
use crate::model::source::{Source, Stamp};
use crate::model::transcript::Transcript;

/// The files of the session that was read last, as they were then.
#[derive(Default)]
pub struct Bookmark(Option<(String, Vec<Source>)>);

impl Host {
    /// Has this host's watcher look at the files of a session, whether or not it is running.
    pub fn poll_sources(&self, session: &Session) -> Result<()> {
        if let Some(row) = session.session_id.as_ref().map_or(Ok(None), |id| self.index.row(&session.agent, id))? {
            self.index.sources(&row)?.sources.iter().for_each(|source| self.polled.add(source));
        }
        Ok(())
    }

    /// The transcript of the session with this full id, unless it is as `bookmark` last saw it.
    ///
    /// Only the files that the index already has for it are looked at, and its facts are as they were indexed.
    pub fn reread(&mut self, id: &str, bookmark: &mut Bookmark) -> Result<Option<Transcript>> {
        let mut seen = None;
        let transcript = self.answer(|host| {
            let (agent, session_id) = id.split_once("::").unwrap_or_default();
            let row = match host.index.row(agent, session_id)? {
                Some(row) => row,
                None => host.find(id)?,
            };
            let (mut sources, ancestors) = host.index.lineage(&row)?;
            sources.sources.iter_mut().for_each(restamp);
            seen = Some((row.full_id(), sources.sources.clone()));
            if seen == bookmark.0 {
                return Ok(None);
            }
            let turns = Instance::new(row.adapter.clone()).transcript(&sources, &ancestors);
            let turns = turns.with_context(|| format!("cannot read {}", row.full_id()))?;
            Ok(Some(Transcript { session: host.complete(&row, &mut host.projects_finder())?, turns }))
        });
        // A failure is remembered too, and tried again when the files change.
        bookmark.0 = seen;
        transcript
    }
}

fn restamp(source: &mut Source) {
    let path = Path::new(&source.path);
    let stamp = Stamp::of(path).unwrap_or_default();
    source.stamp = if source.is_database { stamp.with_log(path) } else { stamp };
}
