//! Reading one session in full.

use anyhow::{Context, Result};

use super::Host;
use crate::adapters::Instance;
use crate::model::transcript::Transcript;

impl Host {
    pub fn transcript(&mut self, id: &str) -> Result<Transcript> {
        self.answer(|host| {
            let (session, row) = host.locate(id)?;
            let Some(row) = row else { return Ok(Transcript { session, turns: Vec::new() }) };
            let (sources, ancestors) = host.index.lineage(&row)?;
            // What is wrong with other sessions' files is no concern of someone reading this one.
            let is_own = |path: &std::path::PathBuf| sources.sources.iter().any(|source| path == &source.path);
            host.warnings.retain(|warning| warning.agent.is_none() || warning.path.as_ref().is_some_and(is_own));
            let turns = Instance::new(row.adapter.clone()).transcript(&sources, &ancestors);
            let turns = turns.with_context(|| format!("cannot read {}", row.full_id()))?;
            Ok(Transcript { session, turns })
        })
    }
}
