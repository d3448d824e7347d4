//! Finding the sessions that contain some text, as a person would see it.
//!
//! The text index nominates sessions, as far as it has them. JSON and plain sources are then narrowed natively, and only
//! what is left is decoded and matched; the text of opaque sources is decoded once and kept.

mod examine;
mod matches;
mod narrow;
mod nominate;
mod pattern;

use std::ops::ControlFlow;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use matches::Match;
pub(super) use matches::{MATCH_LIMIT, excerpt, matches, merged};
pub use pattern::{Pattern, Syntax, phrase};

use super::families::Family;
use super::{Filter, History, Needs, QueryError, Request, request};
use crate::config::Environment;
use crate::index::Row;
use crate::model::passage::Kind;
use crate::model::session::Session;
use crate::redact::Redact;
use examine::{Candidate, Examiners, Finding};

/// The most sessions that are examined between two looks at the limit, and at whether to stop.
const ROUND: usize = 512;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hit {
    #[serde(flatten)]
    pub session: Session,
    pub matches: Vec<Match>,
}

pub struct Found {
    pub hits: Vec<Hit>,
    /// The text index lacks so much that searches would be faster for it.
    pub wants_index: bool,
}

// The sessions that contain some text, newest first. A match in a sub-agent counts for its parent.
#[derive(Clone, Debug, Default, clap::Args, Deserialize, Serialize)]
#[serde(default)]
pub struct SearchRequest {
    #[arg(skip)]
    #[serde(alias = "q")]
    pub text: String,
    /// Take the text as one regular expression
    #[arg(long)]
    #[serde(deserialize_with = "request::flag")]
    pub regex: bool,
    /// Take the words together and in order
    #[arg(long, conflicts_with = "regex")]
    #[serde(deserialize_with = "request::flag")]
    pub phrase: bool,
    /// The text is from a search box, where quotes make a phrase.
    #[arg(skip)]
    #[serde(skip)]
    pub has_quotes: bool,
    /// Look only in this kind of text; may be repeated
    #[arg(long = "in", value_name = "KIND", value_delimiter = ',')]
    #[serde(rename = "in", deserialize_with = "request::list")]
    pub kinds: Vec<Kind>,
    /// Secrets and our own results are not searched, so that no series of searches can spell a secret out.
    #[arg(skip)]
    #[serde(skip)]
    pub is_screened: bool,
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
        Ok(self.answer_while(history, &|| true)?.hits)
    }
}

impl SearchRequest {
    pub fn pattern(&self) -> Result<Pattern, QueryError> {
        let syntaxes = [(self.regex, Syntax::Regex), (self.phrase, Syntax::Phrase), (self.has_quotes, Syntax::Quotes)];
        let syntax = syntaxes.into_iter().find(|(is_it, _)| *is_it).map_or(Syntax::Words, |(_, syntax)| syntax);
        Ok(Pattern { kinds: self.kinds.clone(), is_screened: self.is_screened, ..Pattern::new(&self.text, syntax)? })
    }

    /// Gives what it has so far once `is_wanted` says no.
    pub fn answer_while(&self, history: &History, is_wanted: &(dyn Fn() -> bool + Sync)) -> Result<Found> {
        let pattern = self.pattern()?;
        if let Some(far) = history.far {
            return Ok(Found { hits: far.search(history, self)?, wants_index: false });
        }
        let mut search =
            Search { examiners: Examiners::new(&pattern, is_wanted), hits: Vec::new(), findings: Vec::new() };
        let criteria = self.filter.criteria(history, true)?;
        let (nominees, wants_index) = nominate::nominees(history, &pattern, &self.filter.agents)?;
        // A round is as long as the hits still wanted, and longer while rounds fall short.
        let (mut round, mut boost, limit) = (Vec::new(), 1, criteria.limit);
        history.each_family(&criteria, nominees, |family| {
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
        Ok(Found { hits: search.hits.into_iter().take(limit).map(hit).collect::<Result<_>>()?, wants_index })
    }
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
        let candidates = families
            .iter()
            .flat_map(Family::members)
            .map(|row| Candidate::new(history, row))
            .collect::<Result<Vec<_>>>()?;
        let mut findings = self.examiners.examine(&candidates).into_iter();
        for family in families {
            let mut matches = Vec::new();
            for (row, mut finding) in family.members().zip(findings.by_ref()) {
                matches.append(&mut finding.matches);
                if finding.decoded.is_some() || finding.warning.is_some() {
                    self.findings.push((row.clone(), finding));
                }
            }
            matches.truncate(MATCH_LIMIT);
            self.hits.extend((!matches.is_empty()).then(|| (family.head.clone(), matches)));
        }
        Ok(())
    }
}

impl Redact for Hit {
    /// Its matches must be those of a screened search.
    fn redact(&mut self) -> bool {
        self.session.redact()
    }
}
