//! What a model costs.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};

use super::tokens::Tokens;

/// The tier of faster answers at a higher price, which some providers call `priority`.
pub const FAST: &str = "fast";

/// US dollars for a million tokens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: Rate,
    pub output: Rate,
    /// By default, as `input`.
    pub cache_read: Option<Rate>,
    /// By default, as `input`.
    pub cache_write: Option<Rate>,
    /// By default, as `cache_write`.
    pub cache_write_long: Option<Rate>,
    /// The price of a request that sends more than its `above` tokens.
    pub long_context: Option<Box<Price>>,
    #[serde(default)]
    pub above: u64,
    /// What each tier multiplies all the rates by.
    #[serde(default)]
    pub tiers: BTreeMap<String, Rate>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Rate(pub f64);

impl Rate {
    pub fn new(rate: f64) -> Result<Self, &'static str> {
        let is_sound = rate.is_finite() && rate >= 0.0;
        is_sound.then_some(Self(rate)).ok_or("a price must be a number of dollars, zero or more")
    }
}

impl<'de> Deserialize<'de> for Rate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(f64::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

impl Price {
    /// A long context shares this type, which lets its keys stand where they would mean nothing.
    pub fn is_well_formed(&self) -> bool {
        let is_long_context = |long: &Self| long.above > 0 && long.long_context.is_none() && long.tiers.is_empty();
        self.above == 0 && self.long_context.as_deref().is_none_or(is_long_context)
    }

    /// The rates of input, output, cache reads, cache writes and hour-long cache writes.
    pub fn rates(&self) -> [f64; 5] {
        let write = self.cache_write.unwrap_or(self.input);
        [self.input, self.output, self.cache_read.unwrap_or(self.input), write, self.cache_write_long.unwrap_or(write)]
            .map(|rate| rate.0)
    }

    /// What a tier multiplies the rates by, if this price says.
    pub fn tier(&self, name: &str) -> Option<f64> {
        tier_in(&self.tiers, name)
    }

    /// What these tokens cost, where no request among them sent more than `largest_request`.
    pub fn cost(&self, tokens: Tokens, largest_request: u64) -> f64 {
        let Tokens { input, output, cache_read, cache_write, cache_write_long } = tokens;
        let price = self.long_context.as_deref().filter(|long| largest_request > long.above).unwrap_or(self);
        let counts = [input, output, cache_read, cache_write, cache_write_long];
        counts.into_iter().zip(price.rates()).map(|(count, rate)| count as f64 * rate).sum::<f64>() / 1e6
    }
}

/// The multiplier of a tier, under either of the fast tier's names.
pub fn tier_in(tiers: &BTreeMap<String, Rate>, name: &str) -> Option<f64> {
    tiers.iter().find(|(known, _)| tier_name(known) == tier_name(name)).map(|(_, multiplier)| multiplier.0)
}

pub fn tier_name(name: &str) -> &str {
    if name == "priority" { FAST } else { name }
}
