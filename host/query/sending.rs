//! Sending this machine's sessions to a team's server.

use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher;

use anyhow::Result;
use xxhash_rust::xxh3::{Xxh3DefaultBuilder, xxh3_64};

use super::History;
use super::offers::Offer;
use super::reader::Reader;
use crate::config::Remote;
use crate::index::{Fault, Row};
use crate::model::tokens::Usage;
use crate::model::warning::Warning;
use crate::redact::Redacted;
use crate::refresh::Progress;
use crate::remote::Outcome;
use crate::remote::marks::{MODULUS, Marks};
use crate::remote::postgres::{Database, Outgoing, Priced, Sender};

/// A transaction has so many sessions at most, each of which holds a lock, and ends once it has so many turns.
const BATCH: (usize, usize) = (32, 2000);

impl History<'_> {
    /// How many sessions of each project would be sent.
    pub fn projects_for(&self, remote: &Remote) -> Result<BTreeMap<Option<String>, usize>> {
        let mut counts = BTreeMap::new();
        for (row, _) in self.offers(&remote.projects)? {
            *counts.entry(row.cwd.map(|cwd| self.projects().of(&cwd).to_owned())).or_default() += 1;
        }
        Ok(counts)
    }

    /// Doing so twice does no harm.
    pub fn send_to(&self, remote: &Remote, progress: &dyn Progress, outcome: &mut Outcome) -> Result<()> {
        let database = Database::connect(remote, self.env)?;
        let result = self.send(&database, remote, progress, outcome);
        progress.report(0, 0);
        database.warnings.take().into_iter().for_each(|warning| self.warn(warning));
        result
    }

    fn send(&self, database: &Database, remote: &Remote, progress: &dyn Progress, outcome: &mut Outcome) -> Result<()> {
        let mut sender = Sender::new(database, self.settings.config.machine())?;
        for (agent, names) in self.forgotten()? {
            outcome.removed += sender.forget(&agent, &names)?;
        }
        let offers = self.priced(self.offers(&remote.projects)?)?;
        let due = sender.compare(&Marks::from_iter(offers.iter().map(|(id, (_, mark))| (id.clone(), *mark))))?;
        let (mut reader, mut batch) = (Reader::default(), Vec::new());
        for (done, id) in due.iter().enumerate() {
            progress.report(done as u64, due.len() as u64);
            match self.outgoing(&offers[id], &mut reader) {
                Ok(outgoing) => batch.push(Redacted::new(outgoing)),
                Err(error) if error.is::<Fault>() => return Err(error),
                Err(error) => self.warn(Warning::of_remote(&remote.name, format!("{id} was not sent: {error:#}"))),
            }
            let is_full = batch.len() == BATCH.0 || batch.iter().map(|it| it.turns.len()).sum::<usize>() >= BATCH.1;
            if is_full || done + 1 == due.len() && !batch.is_empty() {
                outcome.sent += sender.send(&std::mem::take(&mut batch))?;
            }
        }
        sender.finish()
    }

    /// By full id, with marks that also change with the prices, the redactor, and a session's sub-agents and head.
    fn priced(&self, offers: Vec<Offer>) -> Result<HashMap<String, Offer>> {
        let (basis, mut kin) =
            (xxh3_64(&serde_json::to_vec(&self.price_table().rows())?), HashMap::<String, u64>::new());
        for (row, mark) in offers.iter().filter(|(row, _)| row.is_subagent()) {
            for ancestor in self.employers(row)? {
                *kin.entry(row.full_id()).or_default() ^= xxh3_64(ancestor.as_bytes());
                *kin.entry(ancestor).or_default() ^= mark;
            }
        }
        let mark = |id: &String, own| {
            Xxh3DefaultBuilder.hash_one((own, kin.get(id), basis, env!("CARGO_PKG_VERSION"))) % MODULUS
        };
        let marked = |(row, own): Offer| {
            let id = row.full_id();
            (id.clone(), (row, mark(&id, own)))
        };
        Ok(offers.into_iter().map(marked).collect())
    }

    fn outgoing(&self, (row, mark): &Offer, reader: &mut Reader) -> Result<Outgoing> {
        let (session, calls) = (self.at_rest(row)?, self.index.keyed_calls(row)?);
        let priced = calls.list.iter().zip(self.price_table().costs(&calls)).map(|(call, cost)| Priced {
            identity: call.identity(),
            time: call.time.or(row.updated_at).unwrap_or_default(),
            model: calls.tariffs[usize::from(call.tariff)].model.clone(),
            usage: Usage::new(call.tokens, call.approximate),
            cost: cost.map_err(|name| name.to_string()),
        });
        Ok(Outgoing {
            title: row.summary.title.clone(),
            head_id: self.index.head(row)?.as_ref().map_or_else(|| row.full_id(), Row::full_id),
            repository: session.project.as_deref().and_then(crate::disk::repository),
            mark: *mark,
            turns: self.turns(row, reader)?,
            calls: priced.collect(),
            session,
        })
    }
}
