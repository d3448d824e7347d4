//! Bringing one entry up to date.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::files::Files;
use super::reconcile::{Content, Verdict, reconcile};
use super::turns;
use crate::adapters::{Adapter, Instance};
use crate::archive::{self, Archive, Data, Entry, Head, Lock, Name, Pending, Shelf, Writer};
use crate::index::Holder;
use crate::model::fragment::Fragment;
use crate::model::record::Record;
use crate::model::session::twin_id;
use crate::model::source::SessionSources;
use crate::model::transcript::Turn;

/// A session as its agent has it now, with all that it takes to archive it away from the index.
pub struct Session {
    pub adapter: Arc<Adapter>,
    pub own: SessionSources,
    pub ancestors: Vec<SessionSources>,
    pub whole: Fragment,
    /// None while its folder does not exist.
    pub project: Option<String>,
    pub holders: Vec<Holder>,
}

/// What is still to be committed, if anything, and what that does.
pub struct Update<'a> {
    pub pending: Option<Pending<'a>>,
    pub added: usize,
    pub updated: usize,
    /// Why the entry is not all that it should be.
    pub shortfall: Option<String>,
}

/// The entry of a file that several sessions share. A file that starts with another session is another file.
pub fn shared_name(holder: &Holder) -> Option<Name> {
    Some(Name::of(&format!("{}-{}", holder.shared_with.as_ref()?, holder.source.path)))
}

impl Session {
    pub fn update<'a>(mut self, archive: &Archive, instance: &mut Instance, lock: &'a Lock) -> Result<Update<'a>> {
        let entry = archive.session(self.adapter.id(), &self.own.session_id);
        let (mut earlier, is_new) = (open(&entry)?.filter(|(head, _)| head.record.is_some()), !entry.path().exists());
        // Before the files are looked at, so that they show any loss that it has met.
        let (turns, shortfall) = match instance.transcript(&self.own, &self.ancestors) {
            Ok(turns) => (turns, None),
            Err(failure) if earlier.is_some() => bail!(failure),
            Err(failure) => {
                let turn = Turn::damaged(1, format!("The turns could not be read when this was archived: {failure}"));
                (vec![turn], Some(format!("is archived without its turns: {failure}")))
            }
        };
        let mut files = self.files(earlier.as_ref())?;
        let agents = Content { whole: std::mem::take(&mut self.whole), turns };
        let (content, verdict) = match &earlier {
            Some(earlier) => reconcile(agents, &files, &self.adapter.component.hash, earlier),
            None => (agents, Verdict::Whole),
        };
        if let Some((head, _)) = earlier.take_if(|_| verdict == Verdict::Unrelated) {
            set_aside(archive, self.adapter.id(), &entry, head, lock)?;
            files = self.files(None)?;
        }

        let before = earlier.as_ref().map(|(head, _)| head);
        let mut writer = Writer::new(&entry, before, lock);
        let mut head = self.write(content, verdict, files, earlier.as_ref(), &mut writer)?;
        let is_changed = before != Some(&head) || writer.has_written();
        self.sign(&mut head);
        Ok(Update {
            pending: (is_changed || before != Some(&head)).then(|| writer.finish(head)).transpose()?,
            added: usize::from(is_new || verdict == Verdict::Unrelated),
            updated: usize::from(is_changed && !is_new),
            shortfall,
        })
    }

    fn files(&self, earlier: Option<&(Head, Data)>) -> Result<Files> {
        let own = self.holders.iter().filter(|holder| holder.shared_with.is_none());
        Files::compare(own.flat_map(|it| self.adapter.originals(&it.source, &it.dependencies)).collect(), earlier)
    }

    /// Writes the chunks that are new, and gives the head that names them.
    fn write(
        &self,
        content: Content,
        verdict: Verdict,
        files: Files,
        earlier: Option<&(Head, Data)>,
        writer: &mut Writer,
    ) -> Result<Head> {
        let mut head = earlier.map(|(head, _)| head.clone()).unwrap_or_default();
        (head.is_fuller, head.inherited) = (matches!(verdict, Verdict::Diverged | Verdict::Worse), content.inherited());
        let project = self.project.clone().or(head.record.take().and_then(|record| record.project));
        head.record = Some(Record::new(&self.adapter.manifest.name, &self.own.session_id, project, content.whole));
        head.turns = turns::copy(content.turns, earlier.map(|(head, data)| (&head.turns[..], data)), writer)?;
        // A file that has moved, or is shared now, would otherwise be put back in both places.
        let shared: Vec<_> = self.holders.iter().filter_map(shared_name).collect();
        if !head.is_fuller && (files.have_moved(&head.files) || shared.iter().any(|it| !head.shared.contains(it))) {
            head.files.retain(|kept| files.has(kept));
        }
        files.copy(verdict == Verdict::Worse, &mut head.files, writer)?;
        if !shared.is_empty() {
            head.shared = shared;
        }
        Ok(head)
    }

    /// Says who has read it, and where. That is no change to the session.
    fn sign(&self, head: &mut Head) {
        head.adapter.clone_from(&self.adapter.component.hash);
        head.roots = self.own.sources.iter().map(|source| source.root.clone()).collect();
        head.roots.dedup();
        head.is_from_database = self.own.sources.iter().any(|source| source.is_database);
    }
}

/// Brings the entry of a shared file up to date.
pub fn update_shared<'a>(
    archive: &Archive,
    adapter: &Adapter,
    holder: &Holder,
    lock: &'a Lock,
) -> Result<Option<Pending<'a>>> {
    let Some(name) = shared_name(holder) else { return Ok(None) };
    let entry = archive.entry(Shelf::Shared, adapter.id(), &name);
    let earlier = open(&entry)?;
    let files = Files::compare(adapter.originals(&holder.source, &holder.dependencies), earlier.as_ref())?;
    let before = earlier.as_ref().map(|(head, _)| head);
    let (mut writer, mut head) = (Writer::new(&entry, before, lock), before.cloned().unwrap_or_default());
    files.copy(false, &mut head.files, &mut writer)?;
    Ok((before != Some(&head) || writer.has_written()).then(|| writer.finish(head)).transpose()?)
}

/// An entry whose head is damaged is written anew.
pub(super) fn open(entry: &Entry) -> archive::Result<Option<(Head, Data)>> {
    match entry.head() {
        Err(archive::Error::Damaged { .. }) => Ok(None),
        head => head?.map(|head| entry.data(&head).map(|data| (head, data))).transpose(),
    }
}

/// Copies an entry to an id that ends in its start, to make way for another session.
pub(super) fn set_aside(archive: &Archive, agent: &str, entry: &Entry, mut head: Head, lock: &Lock) -> Result<()> {
    let Some(record) = &mut head.record else { return Ok(()) };
    record.session_id = twin_id(&record.session_id, record.span()[0]);
    let aside = archive.session(agent, &record.session_id);
    if aside.head()?.is_none() {
        let mut writer = Writer::new(&aside, None, lock);
        writer.copy(entry, &mut head)?;
        writer.finish(head)?.commit()?;
    }
    Ok(archive.sync(Shelf::Sessions, agent)?)
}
