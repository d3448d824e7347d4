//! What models cost: the embedded table, and the user's additions.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::config::Price;
use crate::model::tokens::Tokens;

#[derive(Deserialize)]
struct Table {
    date: String,
    prices: BTreeMap<String, Price>,
}

static EMBEDDED: LazyLock<Table> =
    LazyLock::new(|| toml::from_str(include_str!("prices.toml")).expect("the tests read this table"));

/// The day on which the embedded prices were taken.
pub fn date() -> &'static str {
    &EMBEDDED.date
}

/// The price of a model. A name is matched whole or not at all: a newer model's price cannot be guessed.
pub fn find<'a>(model: &str, configured: &'a BTreeMap<String, Price>) -> Option<&'a Price> {
    let plain = plain_name(model);
    // Some agents write `claude-sonnet-4.5` for `claude-sonnet-4-5`.
    let names = [model, &plain, &plain.replace('.', "-")];
    [configured, &EMBEDDED.prices].into_iter().find_map(|prices| names.iter().find_map(|name| prices.get(*name)))
}

pub fn cost(price: &Price, tokens: Tokens) -> f64 {
    let Tokens { input, output, cache_read, cache_write, cache_write_long } = tokens;
    let sent = [input, cache_read, cache_write, cache_write_long].into_iter().fold(0, u64::saturating_add);
    let price = price.long_context.as_deref().filter(|long| sent > long.above).unwrap_or(price);
    let write_rate = price.cache_write.unwrap_or(price.input);
    let parts = [
        (input, price.input),
        (output, price.output),
        (cache_read, price.cache_read.unwrap_or(price.input)),
        (cache_write, write_rate),
        (cache_write_long, price.cache_write_long.unwrap_or(write_rate)),
    ];
    parts.into_iter().map(|(count, rate)| count as f64 * rate.0).sum::<f64>() / 1e6
}

/// A model's name without its provider, its cloud's decorations and its date.
fn plain_name(model: &str) -> String {
    let name = model.rsplit('/').next().unwrap_or(model).to_lowercase();
    let name = name.split_once("anthropic.").map_or(&*name, |(_, name)| name);
    let name = name.split(['@', '[']).next().unwrap_or(name).trim_end_matches("-v1:0");
    let without_date = ["-%Y-%m-%d", "-%Y%m%d"].into_iter().zip([11, 9]).find_map(|(format, length)| {
        let (plain, date) = name.split_at_checked(name.len().checked_sub(length)?)?;
        jiff::civil::Date::strptime(format, date).is_ok().then_some(plain)
    });
    without_date.unwrap_or(name).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cost_of(model: &str, tokens: Tokens) -> Option<f64> {
        find(model, &BTreeMap::new()).map(|price| cost(price, tokens))
    }

    #[test]
    fn each_cache_lifetime_has_its_own_rate_however_the_model_is_spelt() {
        let tokens = Tokens { cache_write: 100_000, cache_write_long: 10_000, ..Tokens::default() };
        for model in [
            "claude-sonnet-4-5-20250929",
            "anthropic/claude-sonnet-4.5",
            "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
            "claude-sonnet-4-5@20250929",
        ] {
            assert_eq!(cost_of(model, tokens), Some(0.435), "{model}");
        }
        assert_eq!(cost_of("claude-sonnet-4-5-turbo", tokens), None);
    }

    #[test]
    fn a_long_context_costs_more() {
        let sent = |input| cost_of("gpt-5.5-2026-04-23", Tokens { input, ..Tokens::default() });
        assert_eq!((sent(200_000), sent(300_000)), (Some(1.0), Some(3.0)));
    }
}
