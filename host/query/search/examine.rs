//! Looking into sessions, on every core.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;

use super::matches::{Match, matches};
use super::narrow::{Narrower, Terms};
use super::pattern::Pattern;
use crate::disk;
use crate::index::Row;
use crate::model::manifest::TextStorage;
use crate::model::passage::{Passage, passages};
use crate::model::warning::Warning;
use crate::query::History;
use crate::query::reader::{Location, Reader, THREAD_LIMIT};
use crate::redact;

/// A session, with all that is needed to examine it away from the index.
pub struct Candidate<'a> {
    row: &'a Row,
    location: Location,
    /// If a source is opaque: what its kept text must have been decoded from, and that text if there is one.
    kept: Option<(u64, Option<Vec<u8>>)>,
}

#[derive(Default)]
pub struct Finding {
    pub matches: Vec<Match>,
    /// The version and text of an opaque session, for the index to keep.
    pub decoded: Option<(u64, Vec<u8>)>,
    pub warning: Option<Warning>,
}

pub struct Examiners<'a> {
    examiners: Vec<Examiner>,
    is_wanted: &'a (dyn Fn() -> bool + Sync),
}

struct Examiner {
    pattern: Pattern,
    narrower: Narrower,
    reader: Reader,
    /// The terms that each source may hold. A parent's sources come up again with each of its children.
    narrowed: HashMap<String, Terms>,
}

impl<'a> Candidate<'a> {
    pub fn new(history: &History, row: &'a Row) -> Result<Self> {
        let (location, mut kept) = (history.location(row)?, None);
        if location.all_sources().any(|source| source.text == TextStorage::Opaque) {
            // A database changes with every session in it; the index drops the text of the one that changed.
            let mut version = xxhash_rust::xxh3::Xxh3Default::new();
            location.all_sources().filter(|it| !it.is_database).for_each(|source| source.stamp.hash(&mut version));
            kept = Some((version.finish(), history.index.text(row, version.finish())?));
        }
        Ok(Self { row, location, kept })
    }
}

impl<'a> Examiners<'a> {
    pub fn new(pattern: &Pattern, is_wanted: &'a (dyn Fn() -> bool + Sync)) -> Self {
        let narrower = Narrower::new(pattern);
        let examiner = |_| Examiner {
            pattern: pattern.clone(),
            narrower: narrower.clone(),
            reader: Reader::default(),
            narrowed: HashMap::new(),
        };
        Self { examiners: (0..rayon::current_num_threads().min(THREAD_LIMIT)).map(examiner).collect(), is_wanted }
    }

    /// One finding for each candidate, in their order.
    pub fn examine(&mut self, candidates: &[Candidate]) -> Vec<Finding> {
        let (next, is_wanted) = (AtomicUsize::new(0), self.is_wanted);
        let work = |examiner: &mut Examiner| {
            let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let taken = taken.take_while(|&place| place < candidates.len() && is_wanted());
            taken.map(|place| (place, examiner.examine(&candidates[place]))).collect::<Vec<_>>()
        };
        let mut findings: Vec<_> = candidates.iter().map(|_| Finding::default()).collect();
        // Plain threads, because compiling an adapter needs rayon's to be free.
        std::thread::scope(|threads| {
            let busy = self.examiners.iter_mut().take(candidates.len());
            for thread in busy.map(|examiner| threads.spawn(|| work(examiner))).collect::<Vec<_>>() {
                for (place, finding) in thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
                    findings[place] = finding;
                }
            }
        });
        findings
    }
}

impl Examiner {
    fn examine(&mut self, candidate: &Candidate) -> Finding {
        let (row, mut finding) = (candidate.row, Finding::default());
        let title =
            row.summary.title.as_deref().map(|it| if self.pattern.is_screened { redact::text(it) } else { it.into() });
        let titled = |passages: Vec<Passage>| {
            Vec::from_iter(title.iter().map(|it| Passage::title(it.to_string())).chain(passages))
        };
        let kept = candidate.kept.as_ref().and_then(|(_, text)| postcard::from_bytes(text.as_ref()?).ok()).map(titled);
        let may_match = match &kept {
            Some(passages) if !self.pattern.is_screened => {
                return Finding { matches: matches(&self.pattern, &row.full_id(), passages), ..finding };
            }
            Some(passages) => !matches(&self.pattern, "", passages).is_empty(),
            None => candidate.kept.is_some() || self.may_match(candidate, title.as_deref()),
        };
        let mut turns = match may_match.then(|| self.reader.turns(&candidate.location)) {
            None => return finding,
            Some(Ok(turns)) => turns,
            Some(Err(failure)) => {
                return Finding { warning: Some(candidate.location.warning("not searched", &failure)), ..finding };
            }
        };
        finding.warning = self.reader.warnings.pop();
        if let Some((version, _)) = candidate.kept.as_ref().filter(|_| kept.is_none()) {
            finding.decoded = postcard::to_stdvec(&passages(turns.clone())).ok().map(|text| (*version, text));
        }
        turns.iter_mut().filter(|_| self.pattern.is_screened).for_each(|turn| _ = redact::screen(turn));
        let passages = titled(passages(turns));
        Finding { matches: matches(&self.pattern, &row.full_id(), &passages), ..finding }
    }

    fn may_match(&mut self, candidate: &Candidate, title: Option<&str>) -> bool {
        let mut missing = self.narrower.all() & !title.map_or(0, |title| self.pattern.terms_in_title(title));
        if missing == 0 {
            return true;
        }
        for source in candidate.location.all_sources().filter(|source| source.text != TextStorage::None) {
            let narrow = || {
                disk::open_without_waiting(&source.path)
                    .map_or(Terms::MAX, |file| self.narrower.terms(file, source.text))
            };
            missing &= !*self.narrowed.entry(source.path.clone()).or_insert_with(narrow);
            if missing == 0 {
                return true;
            }
        }
        candidate.location.archived_json().any(|json| {
            missing &= !json.map_or(Terms::MAX, |json| self.narrower.terms(&json[..], TextStorage::Json));
            missing == 0
        })
    }
}
