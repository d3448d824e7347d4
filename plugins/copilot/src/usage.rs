//! Tokens: from a record for each request, or in older versions from the totals at each shutdown.

use std::collections::BTreeMap;

use agents_sdk::{Call, Recorder, Tokens};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Copilot writes many whole numbers as `5.0`, so its counts may be too.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub model: Option<String>,
    /// Includes both cache counts.
    input_tokens: Option<f64>,
    output_tokens: Option<f64>,
    cache_read_tokens: Option<f64>,
    cache_write_tokens: Option<f64>,
}

/// In the order of [`Usage`]'s fields.
type Counts = [u64; 4];

impl Usage {
    fn counts(&self) -> Counts {
        [self.input_tokens, self.output_tokens, self.cache_read_tokens, self.cache_write_tokens]
            .map(|n| n.unwrap_or(0.0) as u64)
    }
}

fn call([input, output, cache_read, cache_write]: Counts) -> Call {
    let input = input.saturating_sub(cache_read).saturating_sub(cache_write);
    Call::new(Tokens { input, output, cache_read, cache_write, cache_write_long: 0 })
}

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    has_records: bool,
    /// Each model's totals at the last shutdown.
    totals: BTreeMap<String, Counts>,
}

impl Ledger {
    pub fn record(&mut self, event_id: Option<&str>, usage: &Usage, out: &mut Recorder) {
        self.has_records = true;
        out.call(call(usage.counts()).shared_key(event_id));
    }

    /// Books what the totals have grown by, so that each run counts on its own day.
    pub fn shutdown(&mut self, metrics: &Value, out: &mut Recorder) {
        for (model, metrics) in metrics.as_object().into_iter().flatten().filter(|_| !self.has_records) {
            let Ok(now) = Usage::deserialize(&metrics["usage"]).map(|usage| usage.counts()) else { continue };
            let before = self.totals.insert(model.clone(), now).unwrap_or_default();
            // Totals that fell did not run on across the resume.
            let ran_on = now.iter().zip(before).all(|(&now, before)| now >= before);
            out.model(model);
            out.call(call(if ran_on { std::array::from_fn(|at| now[at] - before[at]) } else { now }));
        }
    }
}
