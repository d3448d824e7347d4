//! The questions and the acts that concern the archive.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};

use super::{History, QueryError, lookup};
use crate::archive::{Archive, Lock, Name, Shelf};
use crate::archiving::{self, Archiver, Report, Restored, Stock};
use crate::index::{Row, Selection};
use crate::model::session::{Session, full_id, twin_id};
use crate::model::text::counted;
use crate::model::time::Time;
use crate::refresh::Progress;

/// How many days ahead it is said that an agent will delete a session.
const NOTICE: u32 = 7;

/// What `forget` would take.
pub struct Forgettable {
    pub id: String,
    pub agent: String,
    /// None if its entry is too damaged to tell.
    pub session: Option<Session>,
    /// The session and its sub-agents, each with its start.
    pub names: BTreeMap<Name, Option<Time>>,
    /// Its agent's own files.
    pub files: BTreeSet<String>,
    /// These may repeat some of it.
    pub forks: Vec<String>,
}

impl History<'_> {
    /// Archives what has changed. Doing so twice does no harm.
    pub fn archive_all(&self, lock: &Lock, stock: Stock, progress: &dyn Progress) -> Result<Report> {
        let (archive, Self { settings, catalog, index, .. }) = (&Archive::of(self.env), self);
        let progress = &|done, total| progress.report(done, total);
        Archiver { archive, lock, settings, catalog, index, progress }.run(stock, |warning| self.warn(warning))
    }

    /// Reads the archive back. After damage, the next run compares every entry with its source.
    pub fn check_archive(&self) -> Result<Report> {
        let report = archiving::check(&Archive::of(self.env))?;
        if !report.damaged.is_empty() {
            self.index.doubt_archive()?;
        }
        Ok(report)
    }

    /// Puts back the files of the session `id`, or of the one whose sub-agent it is. Gives that session's id too.
    pub fn restore(&self, id: &str) -> Result<(String, Restored)> {
        let (session, row) = self.locate(id)?;
        self.warn_only_of(&[]);
        let row = row.with_context(|| format!("{} is running, but has saved no session yet", session.id))?;
        let row = self.index.head(&row)?.unwrap_or(row);
        if let Some(machine) = row.machine() {
            bail!(
                "{} ran on {machine}, and only that machine can have its files; `agents resume` goes there",
                session.id
            );
        }
        let adapter =
            self.adapter_of(&row).with_context(|| format!("cannot tell where the files of {} belong", session.id))?;
        let mut relatives = self.index.family(row.clone())?.split_off(1);
        if adapter.manifest.restore.ancestors {
            relatives.extend(self.index.ancestors(&row).collect::<Result<Vec<_>, _>>()?);
        }
        let relatives: Vec<_> =
            relatives.into_iter().filter(|it| it.is_archived && it.origin.is_none()).map(|it| it.session_id).collect();
        Ok((row.full_id(), archiving::restore(&Archive::of(self.env), adapter, &row.session_id, &relatives)?))
    }

    pub fn forgettable(&self, id: &str) -> Result<Forgettable> {
        self.warn_only_of(&[]);
        if let Some(team) = self.team()? {
            return team.forgettable(id);
        }
        let (session, row) = match self.locate(id) {
            Err(error) if matches!(error.downcast_ref(), Some(QueryError::NotFound(_))) => {
                return self.unlisted(id)?.ok_or(error);
            }
            located => located?,
        };
        let row = row.with_context(|| format!("{} is running, but has saved no session yet", session.id))?;
        let children = self.index.children(row.agent(), &row.session_id)?;
        let forks = children.iter().filter(|child| !child.is_subagent()).map(Row::full_id).collect();
        let (family, mut files) = (self.index.family(row)?, BTreeSet::new());
        for member in &family {
            files.extend(self.index.sources(member)?.sources.into_iter().map(|source| source.path));
        }
        let name = |member: &Row| {
            // A plain id would also hide a later session of this machine that is given the same.
            let copy = member
                .origin
                .as_ref()
                .filter(|_| !Archive::of(self.env).session(member.agent(), &member.session_id).exists());
            Name::of(&copy.map_or(member.session_id.clone(), |(_, id)| twin_id(id, member.started_at)))
        };
        let names = family.iter().map(|member| (name(member), member.started_at)).collect();
        Ok(Forgettable {
            id: session.id.clone(),
            agent: session.agent.clone(),
            session: Some(session),
            names,
            files,
            forks,
        })
    }

    /// Until there is an archive: how many sessions their agents will delete within a week, by their default settings.
    pub fn expiring(&self) -> Result<usize> {
        let mut count = 0;
        for adapter in
            self.catalog.adapters.iter().filter(|_| self.far.is_none() && !Archive::of(self.env).is_started())
        {
            let Some(days) = adapter.manifest.retention_days else { continue };
            let last = Time::from_millis(self.env.now().millis() - i64::from(days.saturating_sub(NOTICE)) * 86_400_000);
            let selection = Selection { agents: std::slice::from_ref(&adapter.manifest.id), ..Selection::default() };
            count += self.index.count_before(&selection, last.unwrap_or_default())?;
        }
        Ok(count)
    }

    /// What to tell of [those](Self::expiring), if there are any.
    pub fn expiry_notice(&self) -> Result<Option<String>> {
        let notice = |count| {
            format!("Your agents will delete {} within a week; `agents archive` keeps them", counted(count, "session"))
        };
        Ok(Some(self.expiring()?).filter(|&count| count > 0).map(notice))
    }

    /// An entry that is too damaged to be listed, by the id that a check gives it.
    fn unlisted(&self, id: &str) -> Result<Option<Forgettable>> {
        let (agent, session_id) = lookup::split(self.index, id);
        let entries = Archive::of(self.env).entries(Shelf::Sessions)?.into_iter();
        let mut named =
            entries.filter(|(own, entry)| agent.is_none_or(|it| it == own) && entry.name.shown() == session_id);
        Ok(named.next().filter(|_| named.next().is_none()).map(|(agent, entry)| Forgettable {
            id: full_id(&agent, session_id),
            agent,
            session: None,
            names: [(entry.name, None)].into(),
            files: BTreeSet::new(),
            forks: Vec::new(),
        }))
    }
}
