//! Adding calls up into rows, wherever they come from.

use std::collections::BTreeMap;

use super::periods::Periods;
use super::{Blocks, By, Report, UNKNOWN, UsageRow, leading};
use crate::config::Environment;
use crate::model::time::Time;
use crate::model::tokens::Usage;
use crate::query::cost::{plus, rounded};

/// One call, or several that agree in all that the rows stand for.
pub struct Spending<'a> {
    pub time: Time,
    pub model: Option<&'a str>,
    pub project: Option<&'a str>,
    pub agent: &'a str,
    pub machine: &'a str,
    /// Empty for what counts only in the total.
    pub session: &'a str,
    pub usage: Usage,
    /// Or else the name of what has no price.
    pub cost: Result<f64, &'a str>,
}

pub struct Tally<'a> {
    by: &'a [By],
    periods: Vec<Periods>,
    blocks: Blocks,
    now: Time,
    /// Each with its keys, of which the second may be empty.
    rows: Vec<([String; 2], UsageRow)>,
    places: BTreeMap<[String; 2], usize>,
    /// The row that was added to last, which the next call is nearly always for.
    current: usize,
}

impl<'a> Tally<'a> {
    pub fn new(by: &'a [By], blocks: Blocks, env: &Environment) -> Self {
        let periods = by.iter().map(|&by| Periods::new(by, env.zone())).collect();
        Self { by, periods, blocks, now: env.now(), rows: Vec::new(), places: BTreeMap::new(), current: 0 }
    }

    pub fn add(&mut self, it: &Spending) {
        let mut keys = [""; 2];
        for ((key, by), periods) in keys.iter_mut().zip(self.by).zip(&mut self.periods) {
            *key = match by {
                By::Day | By::Week | By::Month => periods.key(it.time),
                By::Block => self.blocks.key(it.time),
                By::Project => it.project.unwrap_or(UNKNOWN),
                By::Model => it.model.unwrap_or(UNKNOWN),
                By::Agent => it.agent,
                By::Machine => it.machine,
                By::Session => it.session,
            };
        }
        if self.rows.get(self.current).is_none_or(|(known, _)| *known != keys) {
            let keys = keys.map(str::to_owned);
            self.current = self.place(keys);
        }
        let row = &mut self.rows[self.current].1;
        row.usage += it.usage;
        row.cost_usd = plus(row.cost_usd, it.cost.ok());
        if let Err(unpriced) = it.cost {
            row.unpriced_tokens = row.unpriced_tokens.saturating_add(it.usage.total());
            if !row.unpriced_models.contains(unpriced) {
                row.unpriced_models.insert(unpriced.to_owned());
            }
        }
    }

    /// By session, once all is added: counts a sub-agent's cost for the sessions that it works for, too.
    pub fn credit(&mut self, subagent: &str, employers: Vec<String>) {
        let own = self.places.get(&[subagent.to_owned(), String::new()]).and_then(|&place| self.rows[place].1.cost_usd);
        own.into_iter().for_each(|cost| employers.iter().for_each(|id| self.add_helped(id, cost)));
    }

    /// By session: adds what a session's sub-agents have cost.
    pub fn add_helped(&mut self, id: &str, cost: f64) {
        let place = self.place([id.to_owned(), String::new()]);
        let row = &mut self.rows[place].1;
        row.total_cost_usd = plus(row.total_cost_usd, Some(cost));
    }

    pub fn report(mut self, limit: usize, notes: Vec<String>) -> Report {
        let (mut rows, mut total) = (Vec::new(), UsageRow { key: "total".to_owned(), ..UsageRow::default() });
        for (keys, place) in self.places {
            let mut row = std::mem::take(&mut self.rows[place].1);
            total.usage += row.usage;
            total.cost_usd = plus(total.cost_usd, row.cost_usd);
            total.unpriced_tokens = total.unpriced_tokens.saturating_add(row.unpriced_tokens);
            total.unpriced_models.extend(row.unpriced_models.iter().cloned());
            row.total_cost_usd = rounded(plus(row.total_cost_usd, row.cost_usd).filter(|_| self.by == [By::Session]));
            (row.key, row.cost_usd) = (keys[0].clone(), rounded(row.cost_usd));
            row.keys = if self.by.len() == 2 { keys.into() } else { Vec::new() };
            row.block = self.blocks.describe(&row, self.now).filter(|_| self.by == [By::Block]);
            rows.extend((self.by != [By::Session] || !row.key.is_empty()).then_some(row));
        }
        let cost = |row: &UsageRow| row.whole_cost().unwrap_or(0.0);
        let by_cost =
            |a: &UsageRow, b: &UsageRow| cost(b).total_cmp(&cost(a)).then(b.usage.total().cmp(&a.usage.total()));
        if self.by[0].is_period() {
            if !self.by.iter().all(|by| by.is_period()) {
                rows.sort_by(|a, b| a.key.cmp(&b.key).then(by_cost(a, b)));
            }
            rows = super::latest(rows, self.by, limit);
        } else {
            // The rows of one first key stay together.
            let mut groups = Vec::from_iter(rows.chunk_by(|a, b| a.key == b.key).map(<[_]>::to_vec));
            groups
                .iter_mut()
                .filter(|_| !self.by.iter().any(|by| by.is_period()))
                .for_each(|rows| rows.sort_by(by_cost));
            let size = |rows: &Vec<UsageRow>| {
                rows.iter().fold((0.0, 0.0), |(a, b), row| (a + cost(row), b + row.usage.total() as f64))
            };
            groups.sort_by(|a, b| size(b).partial_cmp(&size(a)).unwrap_or(std::cmp::Ordering::Equal));
            rows = leading(groups.concat(), limit).0;
        }
        Report { rows, total, notes }
    }

    fn place(&mut self, keys: [String; 2]) -> usize {
        *self.places.entry(keys).or_insert_with_key(|keys| {
            self.rows.push((keys.clone(), UsageRow::default()));
            self.rows.len() - 1
        })
    }
}
