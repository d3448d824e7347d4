//! Finding the sessions that contain some text, as a person would see it.
//!
//! There is no full-text index. JSON and plain sources are narrowed natively and only the candidates are decoded;
//! the text of opaque sources is decoded once and kept.

mod examine;
mod narrow;
mod passages;
mod pattern;

use std::collections::HashMap;
use std::ops::ControlFlow;

use anyhow::Result;
use serde::Serialize;

pub use passages::Match;
pub use pattern::Pattern;

use super::{Filter, Host};
use crate::index::{Row, Selection};
use crate::model::session::Session;
use examine::{Candidate, Examiners, Finding};

/// The most sessions that are examined between two looks at the limit, and at whether to stop.
const ROUND: usize = 512;

#[derive(Clone, Debug, Serialize)]
pub struct Hit {
    #[serde(flatten)]
    pub session: Session,
    pub matches: Vec<Match>,
}

/// A session, then its sub-agents.
type Family = Vec<Row>;

impl Host {
    /// The sessions that contain `pattern`, newest first. A match in a sub-agent counts for its parent.
    pub fn search(&mut self, pattern: &Pattern, filter: &Filter) -> Result<Vec<Hit>> {
        self.search_while(pattern, filter, &|| true)
    }

    /// As [`search`](Self::search), but gives what it has so far once `is_wanted` says no.
    pub fn search_while(
        &mut self,
        pattern: &Pattern,
        filter: &Filter,
        is_wanted: &(dyn Fn() -> bool + Sync),
    ) -> Result<Vec<Hit>> {
        self.answer(|host| {
            host.refresh(&filter.agents, filter.project.as_deref())?;
            let mut search =
                Search { examiners: Examiners::new(pattern, is_wanted), hits: Vec::new(), findings: Vec::new() };
            let limit = filter.limit.unwrap_or(usize::MAX);
            // A round is as long as the hits still wanted, and longer while rounds fall short.
            let (mut round, mut boost) = (Vec::new(), 1);
            host.each_family(filter, |family| {
                round.push(family);
                if round.len() >= (limit - search.hits.len()).saturating_mul(boost).min(ROUND) {
                    search.run(host, &std::mem::take(&mut round))?;
                    boost = (boost * 4).min(ROUND);
                }
                Ok(if search.hits.len() < limit && is_wanted() {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                })
            })?;
            search.run(host, &round)?;
            host.keep(search.findings)?;
            search.hits.truncate(limit);
            host.hits(search.hits, filter)
        })
    }

    fn each_family(&self, filter: &Filter, mut each: impl FnMut(Family) -> Result<ControlFlow<()>>) -> Result<()> {
        // A sub-agent whose parent is gone stands for itself.
        let mut subagents = HashMap::<String, Family>::new();
        for row in self.index.subagents(&filter.agents)? {
            if let Some(head) = self.index.head(&row)? {
                subagents.entry(head.full_id()).or_default().push(row);
            }
        }
        let adopted: std::collections::HashSet<_> = subagents.values().flatten().map(Row::full_id).collect();
        let (mut projects, is_in_folder) = (self.projects_finder(), filter.folder_test());
        self.index.each_row(&Selection { subagents: true, ..filter.selection() }, |row| {
            let id = row.full_id();
            if adopted.contains(&id) || !is_in_folder(row.cwd.as_deref(), &mut projects) {
                return Ok(ControlFlow::Continue(()));
            }
            each([row].into_iter().chain(subagents.remove(&id).unwrap_or_default()).collect())
        })
    }

    /// Keeps the decoded text of opaque sessions, and the warnings about those that could not be decoded.
    fn keep(&mut self, findings: Vec<(Row, Finding)>) -> Result<()> {
        let texts = findings
            .iter()
            .filter_map(|(row, finding)| finding.decoded.as_ref().map(|(version, text)| (row, *version, &**text)));
        if texts.clone().next().is_some() {
            self.index.keep_texts(texts)?;
        }
        self.warnings.extend(findings.into_iter().filter_map(|(_, finding)| finding.warning));
        Ok(())
    }

    fn hits(&mut self, found: Vec<(Row, Vec<Match>)>, filter: &Filter) -> Result<Vec<Hit>> {
        let mut projects = self.projects_finder();
        let hit = |(row, matches)| Ok(Hit { session: self.complete(&row, &mut projects)?, matches });
        let mut hits = found.into_iter().map(hit).collect::<Result<Vec<_>>>()?;
        self.overlay(&filter.agents, hits.iter_mut().map(|hit| &mut hit.session))?;
        Ok(hits)
    }
}

struct Search<'a> {
    examiners: Examiners<'a>,
    hits: Vec<(Row, Vec<Match>)>,
    /// Those that have something to keep or to tell.
    findings: Vec<(Row, Finding)>,
}

impl Search<'_> {
    fn run(&mut self, host: &Host, families: &[Family]) -> Result<()> {
        let candidates = families.iter().flatten().map(|row| Candidate::new(host, row)).collect::<Result<Vec<_>>>()?;
        let mut findings = self.examiners.examine(&candidates).into_iter();
        for family in families {
            let mut matches = Vec::new();
            for (row, mut finding) in family.iter().zip(findings.by_ref()) {
                matches.append(&mut finding.matches);
                if finding.decoded.is_some() || finding.warning.is_some() {
                    self.findings.push((row.clone(), finding));
                }
            }
            matches.truncate(passages::MATCH_LIMIT);
            self.hits.extend((!matches.is_empty()).then(|| (family[0].clone(), matches)));
        }
        Ok(())
    }
}
