//! What this machine has for others: its own sessions, and never those that it was sent.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context, Result};
use xxhash_rust::xxh3::Xxh3DefaultBuilder;

use super::History;
use super::reader::Reader;
use crate::archive::{Archive, Name};
use crate::archiving::Folders;
use crate::index::{Row, Selection};
use crate::model::record::Record;
use crate::model::transcript::Turn;
use crate::remote::marks::MODULUS;

/// A session, and a number that changes with it.
pub(super) type Offer = (Row, u64);

impl History<'_> {
    /// Those in or below the folders of `only`, or all, but for the projects that are never to be kept.
    pub(super) fn offers(&self, only: &[PathBuf]) -> Result<Vec<Offer>> {
        let (excluded, wanted) = (Folders::new(&self.settings.config.archive.exclude), Folders::new(only));
        let mut offers = Vec::new();
        self.index.each_row(&Selection { subagents: true, ..Selection::default() }, |row| {
            let is_in = |folders: &Folders| folders.have(&row, self.index, &mut self.projects());
            if row.origin.is_none() && (only.is_empty() || is_in(&wanted)?) && !is_in(&excluded)? {
                let adapter = self.catalog.get(row.agent()).map(|adapter| &adapter.component.hash);
                let mark = Xxh3DefaultBuilder.hash_one((&row.session_id, self.index.edition(&row)?, adapter));
                offers.push((row, mark % MODULUS));
            }
            anyhow::Ok(ControlFlow::Continue(()))
        })?;
        Ok(offers)
    }

    pub(super) fn record(&self, id: &str, reader: &mut Reader) -> Result<(Record, Vec<Turn>)> {
        let (agent, session_id) = id.split_once("::").unwrap_or_default();
        let row = self.index.row(agent, session_id)?.filter(|row| row.origin.is_none()).context("it has just gone")?;
        let project = row.cwd.as_deref().map(|cwd| self.projects().of(cwd).to_owned());
        let mut record = Record::new(&self.agent_name(agent), session_id, project, self.index.whole(&row)?);
        record.repository = record.project.as_deref().and_then(crate::disk::repository);
        Ok((record, self.turns(&row, reader)?))
    }

    pub(super) fn turns(&self, row: &Row, reader: &mut Reader) -> Result<Vec<Turn>> {
        let turns = reader.turns(&self.location(row)?)?;
        reader.warnings.drain(..).for_each(|warning| self.warn(warning));
        Ok(turns)
    }

    /// By agent.
    pub(super) fn forgotten(&self) -> Result<BTreeMap<String, BTreeSet<Name>>> {
        let archive = Archive::of(self.env);
        let names = |agent: String| Ok((agent.clone(), archive.forgotten(&agent)?));
        archive.forgetful_agents()?.into_iter().map(names).collect()
    }
}
