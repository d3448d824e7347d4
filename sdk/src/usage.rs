//! Counts as agents record them: under many names, and as totals that run on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Call, Recorder, Tokens};

/// The names of the five counts, in lower case and without underscores or an ending of `tokens`.
const NAMES: [&[&str]; 5] = [
    &["input"],
    &["output"],
    &["cacheread", "cachereadinput"],
    &["cachewrite", "cachecreation", "cachecreationinput"],
    &["cachewrite1h"],
];

/// A `usage` object, however it spells its counts: `input`, `inputTokens`, `cache_read_input_tokens` and so on.
///
/// ```
/// let json = r#"{"input_tokens": 5.0, "cacheCreationInputTokens": 7, "model": "m"}"#;
/// let usage: agents_sdk::Usage = serde_json::from_str(json).unwrap();
/// assert_eq!((usage.tokens.input, usage.tokens.cache_write, usage.others["model"].as_str()), (5, 7, Some("m")));
/// ```
#[derive(Deserialize)]
#[serde(try_from = "Map<String, Value>")]
#[non_exhaustive]
pub struct Usage {
    /// As they are given. See [`Tokens::from_total_input`] if the input includes the cache.
    pub tokens: Tokens,
    /// The object without them.
    pub others: Value,
}

impl TryFrom<Map<String, Value>> for Usage {
    type Error = String;

    fn try_from(members: Map<String, Value>) -> Result<Self, String> {
        let (mut counts, mut others) = ([None; 5], Map::new());
        for (name, value) in members {
            let plain = name.replace('_', "").to_ascii_lowercase();
            match NAMES.iter().position(|names| names.contains(&plain.trim_end_matches("tokens"))) {
                Some(place) if !value.is_null() && !value.is_object() => {
                    let whole = value.as_u64().or(value.as_f64().filter(|count| *count >= 0.0).map(|it| it as u64));
                    counts[place] = Some(whole.ok_or_else(|| format!("`{name}` is no count"))?);
                }
                _ => drop(others.insert(name, value)),
            }
        }
        let [input, output, cache_read, cache_write, long] = counts;
        Ok(Self {
            tokens: Tokens::new(input, output, cache_read, cache_write).with_long_writes(long),
            others: others.into(),
        })
    }
}

/// Turns totals that are written again and again into the calls that each adds. Keep it in the adapter's state.
#[derive(Default, Serialize, Deserialize)]
pub struct RunningTotal {
    /// Each model's last counts, in the order of [`NAMES`], and its cost.
    totals: BTreeMap<String, ([u64; 5], f64)>,
}

impl RunningTotal {
    /// Books what each model's total has gained, in place of any [estimates](Recorder::estimate).
    ///
    /// Totals count from zero if one has shrunk, or if the estimates' output is nearer to theirs than to their gain.
    /// With no total at all, the estimates are kept.
    pub fn book(&mut self, totals: impl IntoIterator<Item = (String, Call)>, out: &mut Recorder) {
        let counts = |Call { tokens: it, cost_usd, .. }: Call| {
            ([it.input, it.output, it.cache_read, it.cache_write, it.cache_write_long], cost_usd.unwrap_or(0.0))
        };
        let now = Self { totals: totals.into_iter().map(|(model, call)| (model, counts(call))).collect() };
        if now.totals.is_empty() {
            return out.keep_estimates();
        }
        if !now.includes(self, out.drop_estimates().output) {
            self.totals.clear();
        }
        for (model, (counts, cost)) in &now.totals {
            let (earlier, earlier_cost) = self.totals.get(model).copied().unwrap_or_default();
            let [input, output, cache_read, cache_write, cache_write_long] =
                std::array::from_fn(|at| counts[at].saturating_sub(earlier[at]));
            let gain = Tokens { input, output, cache_read, cache_write, cache_write_long };
            out.call(Call::new(gain).cost_usd(cost - earlier_cost).model(model).total());
        }
        *self = now;
    }

    fn includes(&self, earlier: &Self, estimated_output: u64) -> bool {
        let has_grown = |(model, (before, _)): (&String, &([u64; 5], f64))| {
            self.totals.get(model).is_some_and(|(now, _)| now.iter().zip(before).all(|(now, before)| now >= before))
        };
        let output = |it: &Self| it.totals.values().map(|(counts, _)| counts[1]).fold(0, u64::saturating_add);
        let (now, before) = (output(self), output(earlier));
        earlier.totals.iter().all(has_grown)
            && (now - before).abs_diff(estimated_output) <= now.abs_diff(estimated_output)
    }
}
