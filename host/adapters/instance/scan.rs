//! Scanning a source, from its start or from where the last scan stopped.

use std::path::Path;

use super::checkpoint::Checkpoint;
use super::{Failure, Instance, OUTPUT_LIMIT, Running, lasting};
use crate::adapters::contract::exports::scanner;
use crate::adapters::contract::{self, fact};
use crate::adapters::sandbox::Stalled;
use crate::adapters::{Adapter, backoff};
use crate::model::fragment::Change;
use crate::model::source::{Dependency, Source, Stamp};

/// What a scan may return besides what its reading explains.
const SCAN_ROOM: usize = 4 << 20;

/// The largest state that a scan may save.
const STATE_LIMIT: usize = 16 << 20;

const WARNING_LIMIT: usize = 20;

#[derive(Debug)]
pub struct Scan {
    /// With the stamp that it had when it was read.
    pub source: Source,
    /// Whether the changes add to the last scan's, instead of replacing them.
    pub is_resumed: bool,
    pub outcome: Result<Vec<Change>, Failure>,
    pub warnings: Vec<String>,
    pub dependencies: Vec<Dependency>,
    pub checkpoint: Option<Checkpoint>,
}

impl Scan {
    /// What to tell the user of the source: why it failed, or else the adapter's warnings.
    pub fn messages(&self) -> Vec<String> {
        self.outcome.as_ref().map_or_else(|failure| vec![failure.to_string()], |_| self.warnings.clone())
    }
}

impl Instance {
    /// Scans a source, carrying on from `checkpoint` if the file has only grown since.
    pub fn scan(&mut self, source: &Source, checkpoint: Option<&Checkpoint>) -> Scan {
        self.scan_from(source, checkpoint, true)
    }

    /// Scans a source from its start, more quickly, and leaves nothing to carry on from.
    pub fn scan_once(&mut self, source: &Source) -> Scan {
        self.scan_from(source, None, false)
    }

    fn scan_from(&mut self, source: &Source, checkpoint: Option<&Checkpoint>, saves: bool) -> Scan {
        let start = std::time::Instant::now();
        let fresh = || Scan {
            source: source.clone(),
            is_resumed: false,
            outcome: Ok(Vec::new()),
            warnings: Vec::new(),
            dependencies: Vec::new(),
            checkpoint: None,
        };
        let (mut scan, mut rows, mut has_begun) = (fresh(), 0, false);
        let outcome = self.call(&[Path::new(&source.root)], |running, adapter| {
            (scan, has_begun) = (fresh(), true);
            let outcome = running.scan(adapter, &mut scan, checkpoint, saves);
            scan.dependencies = running.store.data_mut().imports.dependencies(&source.path);
            rows = running.store.data().imports.rows_read;
            outcome
        });
        if matches!(outcome, Err(Failure::Adapter(_))) && has_begun {
            backoff::blame(&self.adapter, &source.path);
        }
        scan.outcome = outcome;
        let earlier = checkpoint.filter(|_| scan.is_resumed).into_iter().flat_map(Checkpoint::unfollowed);
        scan.dependencies.extend(earlier.cloned());
        let mut seen = std::collections::HashSet::new();
        scan.dependencies.retain(|dependency| seen.insert(dependency.clone()));
        if let Some(checkpoint) = &mut scan.checkpoint {
            checkpoint.dependencies = scan.dependencies.clone();
        }
        let how = if scan.is_resumed { "resumed" } else { "whole" };
        let rows = if source.is_database { format!(", {rows} rows") } else { String::new() };
        let path = crate::model::text::printable(&source.path);
        tracing::debug!("{}: scanned {path} ({how}{rows}) in {:.1?}", self.adapter.id(), start.elapsed());
        scan
    }
}

impl Running {
    fn scan(
        &mut self,
        adapter: &Adapter,
        scan: &mut Scan,
        checkpoint: Option<&Checkpoint>,
        saves: bool,
    ) -> wasmtime::Result<Result<Vec<Change>, Failure>> {
        let guest = self.store.data_mut();
        let source = &mut scan.source;
        if !source.is_database {
            match guest.imports.files.open_source(&source.path, saves) {
                Ok(stamp) => source.stamp = stamp,
                Err(refusal) => {
                    return Ok(Err(Failure::Lasting(format!("cannot be read: {}", refusal.explain(adapter.id())))));
                }
            }
            // Reads through WASI are not seen, so the source earns its time at once.
            guest.budget.credit(source.stamp.size);
        }
        let checkpoint = checkpoint.filter(|checkpoint| checkpoint.holds_for(source, &mut guest.imports.files));
        scan.is_resumed = checkpoint.is_some();
        let (request, mut state) = ((&*source).into(), checkpoint.map(|checkpoint| checkpoint.state.clone()));
        let (mut changes, mut weight, mut unnamed) = (Vec::new(), 0, 0);
        let mut followed;
        loop {
            let result = match self.scanner.call_scan(&mut self.store, &request, state.as_deref())? {
                Ok(result) => result,
                Err(scanner::ScanError::Unfinished) => return Ok(Err(Failure::Unfinished)),
                Err(scanner::ScanError::Failed(message)) => return Ok(Err(lasting(message))),
            };
            for change in result.fragments.into_iter().map(contract::scan::change) {
                weight += change.as_ref().map_or(0, contract::scan::weight);
                unnamed += usize::from(change.is_none());
                changes.extend(change);
            }
            let saved = result.state.as_ref().map_or(0, Vec::len);
            self.store.data().budget.check_output(weight + saved, SCAN_ROOM)?;
            if weight > OUTPUT_LIMIT || saved > STATE_LIMIT {
                return Err(Stalled::Flooding.into());
            }
            scan.warnings = result.warnings.into_iter().filter_map(fact).take(WARNING_LIMIT).collect();
            (state, followed) = (result.state, result.attributes);
            if !result.more || state.is_none() {
                break;
            }
            let guest = self.store.data_mut();
            guest.budget.check()?;
            if !guest.imports.close_databases() {
                return Ok(Err(Failure::Passing(String::new())));
            }
        }
        if unnamed > 0 {
            scan.warnings
                .push("a session was left out, because its id is empty, over 256 bytes or not printable".to_owned());
        }
        let (files, stamp) = (&mut self.store.data_mut().imports.files, scan.source.stamp);
        let followed = followed.into_iter().filter(|(name, _)| name == "follows").map(|(_, path)| path).collect();
        scan.checkpoint =
            state.filter(|_| saves && unnamed == 0).map(|state| Checkpoint::new(state, &scan.source, followed, files));
        // A result that rests on a failed read must not outlive the failure.
        if !files.is_settled() {
            (scan.source.stamp, scan.checkpoint) = (Stamp { version: 0, ..stamp }, None);
        }
        Ok(Ok(changes))
    }
}
