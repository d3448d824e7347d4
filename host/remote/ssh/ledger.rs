//! The marks that a machine's sessions had when they were last fetched. Losing it costs only a slower sync.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::path::PathBuf;

use anyhow::{Context, Result};
use rayon::prelude::*;

use crate::archive::Archive;
use crate::config::store;
use crate::remote::marks::Marks;

pub struct Ledger<'a> {
    copies: &'a Archive,
    /// By full id: the mark, and a hash of the stamps that its entry had then.
    lines: BTreeMap<String, (u64, u64)>,
}

impl<'a> Ledger<'a> {
    /// Leaves out each session whose entry has been touched since, and so is to be compared again.
    pub fn load(copies: &'a Archive) -> Self {
        let mut ledger = Self { copies, lines: BTreeMap::new() };
        let lines: BTreeMap<String, (u64, u64)> =
            std::fs::read(ledger.path()).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        ledger.lines = lines.into_par_iter().filter(|(id, (_, stamps))| *stamps == ledger.stamps(id)).collect();
        ledger
    }

    pub fn marks(&self) -> Marks {
        self.lines.iter().map(|(id, (mark, _))| (id.clone(), *mark)).collect()
    }

    pub fn set(&mut self, id: &str, mark: u64) {
        self.lines.insert(id.to_owned(), (mark, self.stamps(id)));
    }

    pub fn remove(&mut self, id: &str) {
        self.lines.remove(id);
    }

    pub fn save(&self) -> Result<()> {
        store::write(&self.path(), &serde_json::to_vec(&self.lines)?)
            .with_context(|| format!("cannot write {}", self.path().display()))
    }

    fn stamps(&self, id: &str) -> u64 {
        let (agent, session_id) = id.split_once("::").unwrap_or_default();
        rustc_hash::FxBuildHasher.hash_one(self.copies.session(agent, session_id).stamps())
    }

    fn path(&self) -> PathBuf {
        self.copies.path.join("ledger.json")
    }
}
