//! Tokens: from a record for each request, or in older versions from the totals at each shutdown.

use std::collections::BTreeMap;

use agents_sdk::{Call, Recorder, Timestamp, Tokens};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A credit is 1e9 of Copilot's units, and a cent.
const UNITS_IN_DOLLAR: f64 = 1e11;

/// Copilot writes many whole numbers as `5.0`, so its counts may be too.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Usage {
    pub model: Option<String>,
    /// Includes both cache counts.
    input_tokens: Option<f64>,
    output_tokens: Option<f64>,
    cache_read_tokens: Option<f64>,
    cache_write_tokens: Option<f64>,
    copilot_usage: Value,
}

/// The tokens in the order of [`Usage`]'s fields, and the units that were charged.
type Counts = [u64; 5];

const OUTPUT: usize = 1;

impl Usage {
    /// `charge` is the object that has the units.
    fn counts(&self, charge: &Value) -> Counts {
        let units = charge["totalNanoAiu"].as_f64();
        [self.input_tokens, self.output_tokens, self.cache_read_tokens, self.cache_write_tokens, units]
            .map(|n| n.unwrap_or(0.0) as u64)
    }
}

fn call([input, output, cache_read, cache_write, units]: Counts) -> Call {
    let input = input.saturating_sub(cache_read).saturating_sub(cache_write);
    Call::new(Tokens { input, output, cache_read, cache_write, cache_write_long: 0 })
        .cost_usd(units as f64 / UNITS_IN_DOLLAR)
}

/// A reply that says how long it is. That counts only if its run leaves no better account.
pub struct Reply {
    pub key: Option<String>,
    pub time: Option<Timestamp>,
    pub model: String,
    pub output: u64,
}

/// Books the replies of a run that has no shutdown. Their input is not recorded.
pub fn book_replies(replies: &mut Vec<Reply>, out: &mut Recorder) {
    for Reply { key, time, model, output } in replies.drain(..) {
        out.at(time);
        key.iter().for_each(|key| out.reply(Some(key)));
        out.call(Call::new(Tokens { output, ..Tokens::default() }).model(&model).approximate());
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    pub has_records: bool,
    /// Each model's totals at the last shutdown.
    totals: BTreeMap<String, Counts>,
}

impl Ledger {
    pub fn record(&mut self, event_id: Option<&str>, usage: &Usage, out: &mut Recorder) {
        self.has_records = true;
        out.call(call(usage.counts(&usage.copilot_usage)).shared_key(event_id));
    }

    /// Books what the run has added to the totals, so that each run counts on its own day.
    pub fn shutdown(&mut self, metrics: &Value, replies: &mut Vec<Reply>, out: &mut Recorder) {
        let counts = |metrics: &Value| Some(Usage::deserialize(&metrics["usage"]).ok()?.counts(metrics));
        let models = metrics.as_object().into_iter().flatten();
        let totals: BTreeMap<_, _> = models.filter_map(|(model, it)| Some((model.clone(), counts(it)?))).collect();
        if self.has_records || totals.is_empty() {
            return book_replies(replies, out);
        }
        if !self.runs_on_into(&totals, replies.drain(..).fold(0, |sum, reply| reply.output.saturating_add(sum))) {
            self.totals.clear();
        }
        for (model, now) in &totals {
            let before = self.totals.get(model).copied().unwrap_or_default();
            out.call(call(std::array::from_fn(|at| now[at].saturating_sub(before[at]))).model(model).total());
        }
        self.totals = totals;
    }

    /// Whether `totals` include the last ones; in some versions they restart at each resume. `replied` is the output
    /// of the run's own replies, which either the totals or their growth must match.
    fn runs_on_into(&self, totals: &BTreeMap<String, Counts>, replied: u64) -> bool {
        let has_grown = |(model, before): (&String, &Counts)| {
            totals.get(model).is_some_and(|now| now.iter().zip(before).take(4).all(|(now, before)| now >= before))
        };
        let output = |totals: &BTreeMap<_, Counts>| totals.values().map(|it| it[OUTPUT]).fold(0, u64::saturating_add);
        let (now, before) = (output(totals), output(&self.totals));
        self.totals.iter().all(has_grown) && (now - before).abs_diff(replied) <= now.abs_diff(replied)
    }
}
