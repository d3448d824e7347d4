//! A price as `agents prices` gives it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Source;
use crate::model::price::{Price, Rate};

#[derive(Clone, Debug, Serialize)]
pub struct PriceRow {
    pub model: String,
    #[serde(flatten)]
    pub quote: Quote,
    pub source: Source,
    /// Where and when it was taken, unless it is the user's own.
    pub list: Option<String>,
    pub date: Option<String>,
    pub resold: bool,
}

/// A price with nothing left to a default.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Quote {
    #[serde(flatten)]
    pub rates: TokenRates,
    pub long_context: Option<LongContext>,
    pub tiers: BTreeMap<String, Rate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct LongContext {
    pub above: u64,
    #[serde(flatten)]
    pub rates: TokenRates,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct TokenRates {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
    pub cache_write_long: f64,
}

impl Quote {
    pub fn of(price: &Price) -> Self {
        let rates = |price: &Price| {
            let [input, output, cache_read, cache_write, cache_write_long] = price.rates();
            TokenRates { input, output, cache_read, cache_write, cache_write_long }
        };
        let long_context =
            price.long_context.as_deref().map(|long| LongContext { above: long.above, rates: rates(long) });
        Self { rates: rates(price), long_context, tiers: price.tiers.clone() }
    }
}
