//! The price table in use: the built-in one, the lists that the user has imported, and `config.toml`.

mod import;
mod lists;
mod names;
mod row;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

pub use import::{Imported, LIST_SIZE_LIMIT, import};
pub use row::{PriceRow, TokenRates};

use super::History;
use crate::model::fragment::{Call, Calls, Tariff};
use crate::model::price::{FAST, Price, Rate, tier_in, tier_name};
use crate::model::warning::Warning;
use row::Quote;

#[derive(Deserialize)]
struct BuiltIn {
    date: String,
    /// The providers that make the models which they list, as the lists name them. Any other is a reseller.
    makers: Vec<String>,
    /// The multipliers for a model whose price has none.
    tiers: BTreeMap<String, Rate>,
    /// Dollars for one web search.
    search: Rate,
    /// By the list that they are from.
    prices: BTreeMap<String, BTreeMap<String, Price>>,
}

/// In JSON, since TOML would take most commands a millisecond longer.
static BUILT_IN: LazyLock<BuiltIn> =
    LazyLock::new(|| serde_json::from_str(include_str!("prices.json")).expect("the tests read this table"));

/// Reads the built-in prices, which otherwise their first use does.
pub(super) fn warm_up() {
    LazyLock::force(&BUILT_IN);
}

/// The day on which the built-in prices were taken.
pub fn date() -> &'static str {
    &BUILT_IN.date
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    BuiltIn,
    Imported,
    Config,
}

/// A price from a public list.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Listed {
    price: Price,
    list: String,
    /// The day on which it was taken.
    date: String,
    /// The list has it only from others than its maker.
    is_resold: bool,
}

pub struct Table {
    listed: BTreeMap<String, (Source, Listed)>,
    configured: BTreeMap<String, Price>,
}

/// The price of one tariff.
#[derive(Clone, Copy)]
pub struct Rates<'a> {
    price: &'a Price,
    multiplier: f64,
}

impl History<'_> {
    /// The prices as they are now. Imported ones that cannot be read are warned of and done without.
    pub fn prices(&self) -> Table {
        let path = import::path(self.env);
        let imported = import::load(&path).unwrap_or_else(|error| {
            self.warn(Warning::of_file(None, &path, format!("its prices are not used: {error:#}")));
            BTreeMap::new()
        });
        Table::new(imported, self.settings.config.prices.clone())
    }
}

impl Table {
    fn new(imported: BTreeMap<String, Listed>, configured: BTreeMap<String, Price>) -> Self {
        let built_in = BUILT_IN.prices.iter().flat_map(|(list, prices)| prices.iter().map(move |price| (list, price)));
        let entry = |(list, (model, price)): (&String, (&String, &Price))| {
            let listed = Listed { price: price.clone(), list: list.clone(), date: date().to_owned(), is_resold: false };
            (model.clone(), (Source::BuiltIn, listed))
        };
        let mut listed: BTreeMap<_, _> = built_in.map(entry).collect();
        for (model, price) in imported {
            // A later release knows better than an old import.
            if !listed.contains_key(&model) || *price.date >= *date() {
                listed.insert(model, (Source::Imported, price));
            }
        }
        Self { listed, configured }
    }

    /// Every price in use, in order of name.
    pub fn rows(&self) -> Vec<PriceRow> {
        let listed = self.listed.iter().filter(|(model, _)| !self.configured.contains_key(*model));
        let configured = self.configured.iter().map(|(model, price)| PriceRow {
            model: model.clone(),
            quote: Quote::of(price),
            source: Source::Config,
            list: None,
            date: None,
            resold: false,
        });
        let mut rows: Vec<_> = listed.map(|(model, (source, it))| it.row(model, *source)).chain(configured).collect();
        rows.sort_by(|a, b| a.model.cmp(&b.model));
        rows
    }

    /// Those whose name has `text` in it, or is what `text` spells.
    pub fn rows_like(&self, text: &str) -> Vec<PriceRow> {
        let (part, spellings) = (text.to_lowercase(), names::spellings(text));
        self.rows().into_iter().filter(|row| row.model.contains(&part) || spellings.contains(&row.model)).collect()
    }

    /// What each call cost, or else the name of what has no price.
    pub fn costs<'a>(&'a self, calls: &'a Calls) -> impl Iterator<Item = Result<f64, Rc<str>>> + 'a {
        let rates = Vec::from_iter(calls.tariffs.iter().map(|tariff| self.rates(tariff).map_err(Rc::from)));
        let listed = move |call: &Call| rates[usize::from(call.tariff)].clone().map(|rates| rates.cost(call));
        calls.list.iter().map(move |call| call.cost_usd.map_or_else(|| listed(call), Ok))
    }

    /// The rates of a tariff, or else the name of what has no price.
    pub fn rates(&self, Tariff { model, tiers }: &Tariff) -> Result<Rates<'_>, String> {
        let model = model.as_deref().ok_or(super::usage::UNKNOWN)?;
        let (prices, mut tiers) = (self.prices_of(model), tiers.iter().map(|tier| tier_name(tier)).collect::<Vec<_>>());
        let prices = match model.strip_suffix("-fast").filter(|_| prices.is_empty()).map(|base| self.prices_of(base)) {
            // Only where the base is known to have that tier: other such names are models of their own.
            Some(base) if base.iter().any(|price| price.tier(FAST).is_some()) => {
                tiers.push(FAST);
                base
            }
            _ => prices,
        };
        let price = *prices.first().ok_or(model)?;
        tiers.sort_unstable();
        tiers.dedup();
        let multiplier = |tier: &str| {
            let known = prices.iter().find_map(|price| price.tier(tier)).or_else(|| tier_in(&BUILT_IN.tiers, tier));
            known.ok_or_else(|| format!("{model} ({tier})"))
        };
        Ok(Rates { price, multiplier: tiers.into_iter().map(multiplier).product::<Result<_, _>>()? })
    }

    /// The user's price of a model, and then the listed one.
    fn prices_of(&self, model: &str) -> Vec<&Price> {
        let names = names::spellings(model);
        let configured = names.iter().find_map(|name| self.configured.get(name));
        configured.into_iter().chain(self.find(&names).map(|(_, listed)| &listed.price)).collect()
    }

    fn find(&self, spellings: &[String]) -> Option<(&String, &Listed)> {
        spellings.iter().find_map(|name| self.listed.get_key_value(name)).map(|(name, (_, listed))| (name, listed))
    }
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Self::BuiltIn => "built-in",
            Self::Imported => "imported",
            Self::Config => "config",
        }
    }
}

impl Listed {
    fn row(&self, model: &str, source: Source) -> PriceRow {
        let (list, date) = (Some(self.list.clone()), Some(self.date.clone()));
        PriceRow { model: model.to_owned(), quote: Quote::of(&self.price), source, list, date, resold: self.is_resold }
    }
}

impl Rates<'_> {
    pub fn cost(self, call: &Call) -> f64 {
        let largest_request = call.largest_request.map_or_else(|| call.tokens.sent(), u64::from);
        self.price.cost(call.tokens, largest_request) * self.multiplier + f64::from(call.searches) * BUILT_IN.search.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::tokens::Tokens;

    fn cost_on(model: &str, tiers: &[&str], tokens: Tokens) -> Result<f64, String> {
        let tariff = Tariff { model: Some(model.to_owned()), tiers: tiers.iter().map(|&tier| tier.into()).collect() };
        let table = Table::new(BTreeMap::new(), BTreeMap::new());
        let Rates { price, multiplier } = table.rates(&tariff)?;
        Ok((price.cost(tokens, tokens.sent()) * multiplier * 1e9).round() / 1e9)
    }

    fn cost_of(model: &str, tokens: Tokens) -> Option<f64> {
        cost_on(model, &[], tokens).ok()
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

    #[test]
    fn tiers_multiply_and_one_that_is_unknown_is_named() {
        let cost = |model, tiers| cost_on(model, tiers, Tokens { input: 100_000, ..Tokens::default() });
        assert_eq!(cost("claude-opus-4-6", &["fast", "us"]), Ok(3.3));
        assert_eq!(cost("claude-opus-4.7-fast", &["fast"]), Ok(3.0));
        assert_eq!((cost("gpt-5.5", &["priority"]), cost("gpt-5.2-codex", &["priority"])), (Ok(1.25), Ok(0.35)));
        assert_eq!(cost("gpt-5.5", &["glacial"]), Err("gpt-5.5 (glacial)".to_owned()));
        assert_eq!(cost("grok-4.5-fast", &[]), Err("grok-4.5-fast".to_owned()));
    }

    #[test]
    fn an_import_gives_way_to_a_later_table_but_keeps_the_models_that_this_lacks() {
        let price = Price { input: Rate(99.0), ..Price::default() };
        let old = Listed { price, list: String::new(), date: "2020-01-01".to_owned(), is_resold: false };
        let table = Table::new([("gpt-5.5".to_owned(), old.clone()), ("mine".to_owned(), old)].into(), BTreeMap::new());
        assert_eq!(["gpt-5.5", "mine"].map(|model| table.prices_of(model)[0].input.0), [5.0, 99.0]);
    }
}
