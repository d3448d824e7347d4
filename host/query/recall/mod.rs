//! Finding the sessions that best answer a question in plain language.

mod evidence;
mod period;
mod question;
mod rank;

use std::collections::HashMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use question::check;

use super::reader::Reader;
use super::search::Match;
use super::text::View;
use super::{Filter, History, Needs, Request, request};
use crate::config::Environment;
use crate::fulltext::TextIndex;
use crate::model::session::Session;
use crate::redact;
use crate::refresh::{Progress, Silent};
use evidence::Examiner;
use question::Question;
use rank::Ranking;

/// How many sessions are given, where the user set no limit.
pub const USUAL_LIMIT: usize = 10;

/// In how many of the best sessions the order of the words is looked at. It is fixed, so that a limit changes no order.
const REREAD: usize = 30;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recalled {
    #[serde(flatten)]
    pub session: Session,
    /// Higher is better. It compares only within one answer.
    pub score: f64,
    pub matches: Vec<Match>,
}

// The sessions that best answer a question, best first. What a sub-agent said counts for its parent.
#[derive(Clone, Debug, Default, clap::Args, Deserialize, Serialize)]
#[serde(default)]
pub struct RecallRequest {
    #[arg(skip)]
    #[serde(alias = "q")]
    pub question: String,
    /// Its last word may be the start of one.
    #[arg(skip)]
    #[serde(rename = "typing", deserialize_with = "request::flag")]
    pub is_being_typed: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub filter: Filter,
}

impl Request for RecallRequest {
    type Answer = Vec<Recalled>;

    fn needs(&self, env: &Environment) -> Needs {
        self.filter.needs(env)
    }

    fn answer(&self, history: &History) -> Result<Vec<Recalled>> {
        self.answer_with(history, &Silent)
    }
}

impl RecallRequest {
    /// `progress` hears of the indexing that must come first.
    pub fn answer_with(&self, history: &History, progress: &dyn Progress) -> Result<Vec<Recalled>> {
        check(&self.question)?;
        if let Some(far) = history.far {
            return far.recall(history, self);
        }
        // On another core, while this one ranks.
        rayon::spawn(redact::warm_up);
        let criteria = self.filter.criteria(history, true)?;
        history.with_text(&self.filter.agents, progress, |text| {
            self.best(history, text, &View::new(history, text, &criteria)?)
        })
    }

    fn best(&self, history: &History, text: &TextIndex, view: &View) -> Result<Vec<Recalled>> {
        let question = Question::new(&self.question, self.is_being_typed, text, history.env)?;
        let ranking = Ranking::new(text, view, &question)?;
        let (question, reader, read) = (&question, Reader::default(), HashMap::new());
        let mut examiner = Examiner { history, text, view, question, ranking: &ranking, reader, read };
        let (limit, mut found) = (self.filter.limit.unwrap_or(USUAL_LIMIT), Vec::new());
        for (place, (head, score)) in ranking.families(view).into_iter().enumerate().take(limit.max(REREAD)) {
            let bonus = if place < REREAD { examiner.order_bonus(head, place < USUAL_LIMIT)? } else { 0.0 };
            found.push((head, score + bonus));
        }
        found.sort_by(|a, b| b.1.total_cmp(&a.1));
        let recalled = |(head, score): (usize, f32)| {
            let (session, matches) = (history.session_at(&view.members[head].row)?, examiner.matches(head)?);
            Ok(Recalled { session, score: (f64::from(score) * 1e4).round() / 1e4, matches })
        };
        found.into_iter().take(limit).map(recalled).collect()
    }
}
