//! Finding the sessions that contain some text, as a person would see it.
//!
//! There is no full-text index. JSON and plain sources are narrowed natively and only the candidates are decoded;
//! the text of opaque sources is decoded once and kept.

mod examine;
mod narrow;
mod passages;
mod pattern;

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use passages::Match;
pub use pattern::Pattern;

use super::filter::Criteria;
use super::{Filter, History, Needs, Request, request};
use crate::config::Environment;
use crate::index::Row;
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

// The sessions that contain some text, newest first. A match in a sub-agent counts for its parent.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default)]
pub struct SearchRequest {
    #[arg(skip)]
    #[serde(alias = "q")]
    pub text: String,
    /// Take the text as one regular expression
    #[arg(long)]
    #[serde(deserialize_with = "request::flag")]
    pub regex: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub filter: Filter,
}

impl Request for SearchRequest {
    type Answer = Vec<Hit>;

    fn needs(&self, env: &Environment) -> Needs {
        self.filter.needs(env)
    }

    fn answer(&self, history: &History) -> Result<Vec<Hit>> {
        self.answer_while(history, &|| true)
    }
}

impl SearchRequest {
    /// Gives what it has so far once `is_wanted` says no.
    pub fn answer_while(&self, history: &History, is_wanted: &(dyn Fn() -> bool + Sync)) -> Result<Vec<Hit>> {
        let examiners = Examiners::new(&Pattern::new(&self.text, self.regex)?, is_wanted);
        let mut search = Search { examiners, hits: Vec::new(), findings: Vec::new() };
        let criteria = self.filter.criteria(history, true)?;
        // A round is as long as the hits still wanted, and longer while rounds fall short.
        let (mut round, mut boost, limit) = (Vec::new(), 1, criteria.limit);
        each_family(history, &criteria, |family| {
            round.push(family);
            if round.len() >= (limit - search.hits.len()).saturating_mul(boost).min(ROUND) {
                search.run(history, &std::mem::take(&mut round))?;
                boost = (boost * 4).min(ROUND);
            }
            Ok(if search.hits.len() < limit && is_wanted() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            })
        })?;
        search.run(history, &round)?;
        keep(history, search.findings)?;
        let hit = |(row, matches)| Ok(Hit { session: history.session_at(&row)?, matches });
        search.hits.into_iter().take(limit).map(hit).collect()
    }
}

fn each_family(
    history: &History,
    criteria: &Criteria,
    mut each: impl FnMut(Family) -> Result<ControlFlow<()>>,
) -> Result<()> {
    // A sub-agent whose parent is gone stands for itself.
    let mut subagents = HashMap::<String, Family>::new();
    for row in history.index.subagents(criteria.selection.agents)? {
        if let Some(head) = history.index.head(&row)? {
            subagents.entry(head.full_id()).or_default().push(row);
        }
    }
    let adopted: HashSet<_> = subagents.values().flatten().map(Row::full_id).collect();
    history.index.each_row(&criteria.selection, |row| {
        let id = row.full_id();
        if adopted.contains(&id) || !criteria.has_folder(row.cwd.as_deref(), &mut history.projects()) {
            return Ok(ControlFlow::Continue(()));
        }
        each([row].into_iter().chain(subagents.remove(&id).unwrap_or_default()).collect())
    })
}

/// Keeps the decoded text of opaque sessions, and the warnings about those that could not be decoded.
fn keep(history: &History, findings: Vec<(Row, Finding)>) -> Result<()> {
    let texts = findings
        .iter()
        .filter_map(|(row, finding)| finding.decoded.as_ref().map(|(version, text)| (row, *version, &**text)));
    if texts.clone().next().is_some() {
        history.index.keep_texts(texts)?;
    }
    findings.into_iter().filter_map(|(_, finding)| finding.warning).for_each(|warning| history.warn(warning));
    Ok(())
}

struct Search<'a> {
    examiners: Examiners<'a>,
    hits: Vec<(Row, Vec<Match>)>,
    /// Those that have something to keep or to tell.
    findings: Vec<(Row, Finding)>,
}

impl Search<'_> {
    fn run(&mut self, history: &History, families: &[Family]) -> Result<()> {
        let candidates =
            families.iter().flatten().map(|row| Candidate::new(history, row)).collect::<Result<Vec<_>>>()?;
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
