//! The conformance suite: what every adapter must get right, tried in the real sandbox.
//!
//! The data is only read. Whatever is cut, grown or spoiled is a copy.

mod damage;
mod growth;
mod listing;
mod scratch;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use crate::adapters::{Adapter, Catalog, Component, walk};
use crate::config::Settings;
use crate::model::source::Source;
use crate::model::text::one_line;
use scratch::Specimen;

/// How many sources are copied to be cut and spoiled, and the largest that is.
const SPECIMENS: usize = 24;
const SPECIMEN_SIZE: u64 = 32 << 20;

const NO_DATA: &str = "no source was found; give a folder of real sessions with --data";
const NO_SPECIMEN: &str = "no source could be copied for this: it takes one in the first root, of at most 32 MiB";

#[derive(Serialize)]
pub struct Finding {
    pub check: &'static str,
    pub status: Status,
    /// What was seen; of a failure, also what to change.
    pub detail: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    Skipped,
}

/// What a check saw, or none if it had nothing to work on.
type Outcome = Result<Option<String>>;

struct Subject {
    adapter: Arc<Adapter>,
    settings: Arc<Settings>,
    /// In order of path.
    sources: Vec<Source>,
    specimens: Vec<Specimen>,
}

/// Checks a component on the data root `data`, or else on its agent's own data. It gets all that it asks for.
pub fn run(component: Result<Component>, data: Option<&Path>, settings: &Arc<Settings>) -> Vec<Finding> {
    let subject = match component.and_then(|component| Subject::new(component, data, settings)) {
        Ok(subject) => subject,
        Err(error) => return vec![Finding::new("manifest", Err(error))],
    };
    type Check = fn(&Subject) -> Outcome;
    let checks: [(&str, Check); 8] = [
        ("manifest", manifest),
        ("contract", contract),
        ("sessions", listing::sessions),
        ("transcripts", listing::transcripts),
        ("stable-ids", growth::stable_ids),
        ("incremental", growth::incremental),
        ("damage", damage::survives),
        ("speed", listing::speed),
    ];
    let mut findings = Vec::new();
    for (name, check) in checks {
        let finding = match check(&subject) {
            Ok(None) if !subject.sources.is_empty() && subject.specimens.is_empty() => {
                Finding { check: name, status: Status::Skipped, detail: NO_SPECIMEN.to_owned() }
            }
            outcome => Finding::new(name, outcome),
        };
        // An adapter that does not load, or has just hung, would fail all the rest in the same way.
        let is_fatal = finding.status == Status::Failed && subject.adapter.load().is_err();
        findings.push(finding);
        if is_fatal {
            break;
        }
    }
    findings
}

impl Subject {
    fn new(component: Component, data: Option<&Path>, settings: &Arc<Settings>) -> Result<Self> {
        let manifest = component.manifest()?;
        let settings = data.map_or(settings.clone(), |data| scratch::redirected(settings, &manifest.id, data));
        let adapter = Arc::new(Adapter::trusted(manifest, component, None, &settings));
        let mut subject = Self { adapter, settings, sources: Vec::new(), specimens: Vec::new() };
        subject.sources = walk::sources(&subject.adapter, &subject.projects()).sources;
        subject.sources.sort_by(|a, b| a.path.cmp(&b.path));
        let small: Vec<_> = subject.sources.iter().filter(|source| source.stamp.size <= SPECIMEN_SIZE).collect();
        let spread = small.iter().step_by(small.len().div_ceil(SPECIMENS).max(1));
        subject.specimens = spread.filter_map(|source| Specimen::of(source)).collect();
        Ok(subject)
    }

    fn projects(&self) -> BTreeSet<std::path::PathBuf> {
        [self.settings.env.cwd.clone()].into()
    }
}

impl Finding {
    fn new(check: &'static str, outcome: Outcome) -> Self {
        let (status, detail) = match outcome {
            Ok(Some(detail)) => (Status::Passed, detail),
            Ok(None) => (Status::Skipped, NO_DATA.to_owned()),
            Err(error) => (Status::Failed, format!("{error:#}")),
        };
        Self { check, status, detail: one_line(&detail) }
    }
}

fn manifest(subject: &Subject) -> Outcome {
    let (adapter, manifest) = (&subject.adapter, &subject.adapter.manifest);
    let has_sources = manifest.roots.iter().any(|root| !root.sources.is_empty());
    ensure!(has_sources, "it names no source; add a [[roots]] table with `paths` and `sources`");
    // As another user would get it: dropped in under its id, with no root named.
    let unset =
        Arc::new(Settings { config: Default::default(), dirs: Default::default(), ..(*subject.settings).clone() });
    let file = format!("{}.wasm", manifest.id);
    let dropped_in = Catalog::default().preview(adapter.component.clone(), file.as_ref(), &unset)?;
    let trust = match dropped_in.grants.refused.first() {
        _ if Component::is_built_in(&manifest.id) => "has the id of a built-in".to_owned(),
        Some((request, reason)) => format!("needs trust to read {} ({reason})", unset.env.abbreviate(request)),
        None => "reads its data without trust".to_owned(),
    };
    Ok(Some(format!("{} {} {trust}", manifest.id, manifest.version)))
}

fn contract(subject: &Subject) -> Outcome {
    if let Err(failure) = subject.adapter.load() {
        bail!("{failure}");
    }
    Ok(Some(format!("fits contract {}", subject.adapter.manifest.contract)))
}
