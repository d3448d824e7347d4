//! Taking in a public list, and keeping what it gave.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::lists::{self, Offer};
use super::row::{PriceRow, Quote};
use super::{BUILT_IN, Listed, Source, Table, names};
use crate::config::{Environment, store};
use crate::model::price::{Price, Rate};
use crate::model::text::one_line;

/// The largest list that is read. The largest public one has 6 MiB.
pub const LIST_SIZE_LIMIT: u64 = 64 << 20;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored<Prices> {
    format: u32,
    prices: Prices,
}

/// What came of an import.
#[derive(Default)]
pub struct Imported {
    /// The prices that were taken.
    pub rows: Vec<PriceRow>,
    /// How many of them are for models that had none, and how many differ from the last.
    pub added: usize,
    pub changed: usize,
    /// How many models kept their maker's price, since the list has only a reseller's.
    pub kept: usize,
    /// The models whose prices cannot be read, each with the cause.
    pub faults: Vec<(String, &'static str)>,
}

pub(super) fn path(env: &Environment) -> PathBuf {
    env.config_dir().join("prices.json")
}

pub(super) fn load(path: &Path) -> Result<BTreeMap<String, Listed>> {
    let bytes = match std::fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok([].into()),
        bytes => bytes?,
    };
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let Stored::<&serde_json::value::RawValue> { format, prices } = serde_json::from_str(&text)?;
    ensure!(format == FORMAT, "it is of format {format}, which needs a later `agents`");
    Ok(serde_json::from_str(prices.get())?)
}

/// Adds the prices of a list to those imported before. No model is ever dropped.
pub fn import(list: &[u8], env: &Environment) -> Result<Imported> {
    ensure!(list.len() as u64 <= LIST_SIZE_LIMIT, "it is over the limit of {} MiB", LIST_SIZE_LIMIT >> 20);
    let list: Value = serde_json::from_str(&encoding_rs::UTF_8.decode(list).0).context("it is not JSON")?;
    let mut imported = Imported::default();
    let best = best_offers(list.as_object().map(lists::offers).unwrap_or_default(), &mut imported.faults);
    match imported.faults.first() {
        _ if !best.is_empty() => {}
        Some((model, cause)) => bail!("none of its prices can be read; of `{model}`, {cause}"),
        None => bail!("it has no prices in the form of LiteLLM's, models.dev's or pi-ai's list"),
    }
    let path = path(env);
    let mut stored = load(&path).with_context(|| format!("mend or delete {} first", path.display()))?;
    let mut table = Table::new(stored.clone(), BTreeMap::new());
    // Never before the built-in table's day, or a slow clock would make the import look outdated.
    let today = env.now().local(&env.zone()).date().to_string().max(super::date().to_owned());
    for (model, mut new) in best {
        let known = table.find(&names::spellings(&model));
        if new.is_resold && known.is_some_and(|(_, known)| !known.is_resold) {
            imported.kept += 1;
            continue;
        }
        // A list drops a tier that is no longer sold, but old sessions have used it.
        for (tier, &multiplier) in known.iter().flat_map(|(_, known)| &known.price.tiers) {
            new.price.tiers.entry(tier.clone()).or_insert(multiplier);
        }
        imported.added += usize::from(known.is_none());
        imported.changed += usize::from(known.is_some_and(|(_, it)| Quote::of(&it.price) != Quote::of(&new.price)));
        let model = known.map_or(model, |(known, _)| known.clone());
        new.date.clone_from(&today);
        imported.rows.push(new.row(&model, Source::Imported));
        table.listed.insert(model.clone(), (Source::Imported, new.clone()));
        stored.insert(model, new);
    }
    let bytes = serde_json::to_vec(&Stored { format: FORMAT, prices: stored })?;
    store::write(&path, &bytes).with_context(|| format!("cannot write {}", path.display()))?;
    imported.rows.sort_by(|a, b| a.model.cmp(&b.model));
    Ok(imported)
}

/// One price for each model, the makers' first: its maker's, or else the one that most resellers ask.
fn best_offers(offers: Vec<Offer>, faults: &mut Vec<(String, &'static str)>) -> Vec<(String, Listed)> {
    let is_makers = |offer: &Offer| offer.provider.as_ref().is_some_and(|it| BUILT_IN.makers.contains(it));
    // A list with no maker in it is that of the one provider whom the user pays.
    let has_makers = offers.iter().any(is_makers);
    let mut by_model = BTreeMap::<String, Vec<_>>::new();
    for offer in offers {
        let (model, is_resold) =
            (names::plain(&offer.model), has_makers && offer.provider.is_some() && !is_makers(&offer));
        match offer.price {
            Ok(price) => {
                let is_undecorated = offer.model.rsplit('/').next() == Some(&model);
                let price = with_long_writes(price, &model);
                let listed = Listed { price, list: offer.list.to_owned(), date: String::new(), is_resold };
                by_model.entry(model).or_default().push((listed, is_undecorated));
            }
            Err(cause) => faults.push((one_line(&offer.model), cause)),
        }
    }
    let best = |(model, offers): (String, Vec<(Listed, bool)>)| {
        let main_rates = |price: &Price| [price.input, price.output].map(|rate| rate.0.to_bits());
        let mut votes = BTreeMap::<_, usize>::new();
        offers.iter().for_each(|(it, _)| *votes.entry(main_rates(&it.price)).or_default() += 1);
        let (listed, _) = offers.into_iter().max_by_key(|(Listed { price, is_resold, .. }, is_undecorated)| {
            let detail = (price.long_context.is_some(), price.cache_read.is_some(), price.tiers.len());
            (!is_resold, !is_resold && *is_undecorated, votes[&main_rates(price)], detail)
        })?;
        Some((model, listed))
    };
    let mut best: Vec<_> = by_model.into_iter().filter_map(best).collect();
    best.sort_by_key(|(_, listed)| listed.is_resold);
    best
}

/// Anthropic's hour-long cache writes cost twice the input, which the lists often leave out.
fn with_long_writes(mut price: Price, model: &str) -> Price {
    if model.starts_with("claude-") {
        price.cache_write_long.get_or_insert(Rate(2.0 * price.input.0));
        price.long_context = price.long_context.map(|long| Box::new(with_long_writes(*long, model)));
    }
    price
}
