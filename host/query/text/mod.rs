//! Keeping the text index level with the sessions, for the questions that it answers.

mod backlog;
mod filling;
mod splice;
mod view;

use anyhow::Result;

pub(super) use backlog::Backlog;
pub(super) use view::View;

use super::History;
use crate::fulltext::{Fault, Place, TextIndex};
use crate::model::warning::Warning;
use crate::refresh::Progress;

impl History<'_> {
    /// Brings the text of these agents, or of all, up to date.
    pub fn index_text(&self, agents: &[String], progress: &dyn Progress) -> Result<()> {
        self.with_text(agents, progress, |_| Ok(()))
    }

    /// Asks the text index once it has all sessions of these agents. Gives nothing if that is no longer wanted by then.
    ///
    /// A damaged index is built again, and where that fails or there can be none, a temporary one is.
    pub(super) fn with_text<T: Default>(
        &self,
        agents: &[String],
        progress: &dyn Progress,
        question: impl Fn(&TextIndex) -> Result<T>,
    ) -> Result<T> {
        let ask = |text: Option<TextIndex>| match text.filter(|_| progress.is_wanted()) {
            Some(text) => text.snapshot().map_err(Into::into).and_then(|_snapshot| question(&text)),
            None => Ok(T::default()),
        };
        let mut result = self.updated_text(agents, progress, false).and_then(ask);
        if fault(&result).is_some_and(Fault::is_damage) {
            result = self.updated_text(agents, progress, true).and_then(ask);
        }
        let Some(fault) = fault(&result) else { return result };
        let folder = self.env.abbreviate(self.env.cache_dir());
        self.warn(Warning::general(format!("every session is read again, since in {folder} {fault}")));
        let text = TextIndex::temporary()?;
        filling::fill(self, &text, agents, progress, &mut |_, _| Ok(()))?;
        ask(Some(text))
    }

    fn updated_text(&self, agents: &[String], progress: &dyn Progress, is_damaged: bool) -> Result<Option<TextIndex>> {
        let waits = |done, total| {
            progress.report(done, total);
            progress.is_wanted()
        };
        let Some(mut keeper) = Place::of(&self.env.cache_dir()).keep(waits)? else { return Ok(None) };
        let text = keeper.open(is_damaged)?;
        let filled = filling::fill(self, &text, agents, progress, &mut |done, total| keeper.note(done, total));
        progress.report(0, 0);
        filled?;
        keeper.seal()?;
        Ok(Some(text))
    }
}

fn fault<T>(result: &Result<T>) -> Option<&Fault> {
    result.as_ref().err()?.downcast_ref()
}
