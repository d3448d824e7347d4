//! Reading the public price lists: LiteLLM's, models.dev's, and a provider's file of the `pi-ai` package.

use serde_json::{Map, Value};

use crate::model::price::{Price, Rate, tier_name};

/// What one provider asks for one model.
pub struct Offer {
    pub list: &'static str,
    pub provider: Option<String>,
    pub model: String,
    pub price: Result<Price, &'static str>,
}

type Reading<T> = Result<T, &'static str>;

/// The keys of the five rates, in the order of [`Price::rates`].
const LITELLM: [&str; 5] = [
    "input_cost_per_token",
    "output_cost_per_token",
    "cache_read_input_token_cost",
    "cache_creation_input_token_cost",
    "cache_creation_input_token_cost_above_1hr",
];
const MODELS_DEV: [&str; 4] = ["input", "output", "cache_read", "cache_write"];
const PI_AI: [&str; 4] = ["input", "output", "cacheRead", "cacheWrite"];

/// The offers of models that write text and are paid for by the token.
pub fn offers(list: &Map<String, Value>) -> Vec<Offer> {
    let mut offers = Vec::new();
    let mut add = |list, provider: Option<&str>, model: &str, price| {
        offers.push(Offer { list, provider: provider.map(str::to_owned), model: model.to_owned(), price });
    };
    for (key, entry) in list {
        if let Some(models) = entry["models"].as_object() {
            let writes_text = |model: &Value| model["modalities"]["output"].get(0).is_none_or(|kind| kind == "text");
            for (id, model) in models.iter().filter(|(_, model)| model["cost"].is_object() && writes_text(model)) {
                add("models.dev", Some(key), id, of_models_dev(model));
            }
        } else if entry.get(LITELLM[0]).is_some() {
            if entry["mode"].as_str().is_none_or(|mode| matches!(mode, "chat" | "responses" | "completion")) {
                add("LiteLLM", entry["litellm_provider"].as_str(), key, of_litellm(entry));
            }
        } else {
            for model in entry.as_object().into_iter().flat_map(Map::values).filter(|model| model["type"] == "chat") {
                let Some(id) = model["id"].as_str() else { continue };
                add("pi-ai", model["provider"].as_str(), id, of_pi_ai(&model["cost"]));
            }
        }
    }
    // The lists write a price that they do not know as zero.
    offers.retain(|offer| !offer.price.as_ref().is_ok_and(|price| price.output.0 == 0.0 && price.input.0 == 0.0));
    offers
}

fn of_litellm(entry: &Value) -> Reading<Price> {
    let with_suffix = |suffix: &str| rates(|key| entry.get([key, suffix].concat()), &LITELLM, 1e6);
    let mut price = with_suffix("")?;
    let suffixes = || entry.as_object().into_iter().flat_map(Map::keys).filter_map(|key| key.strip_prefix(LITELLM[1]));
    let threshold = |suffix: &str| suffix.strip_prefix("_above_")?.strip_suffix("k_tokens")?.parse::<u32>().ok();
    if let Some((thousands, suffix)) = suffixes().filter_map(|suffix| Some((threshold(suffix)?, suffix))).min()
        && let Ok(long) = with_suffix(suffix)
    {
        price.long_context = long_context(long, Some(u64::from(thousands) * 1000));
    }
    for tier in suffixes().filter(|suffix| matches!(*suffix, "_priority" | "_flex" | "_ultrafast")) {
        add_tier(&mut price, &tier[1..], with_suffix(tier));
    }
    for (tier, multiplier) in entry["provider_specific_entry"].as_object().into_iter().flatten() {
        price.tiers.extend(multiplier.as_f64().and_then(|it| Some((tier.clone(), Rate::new(it).ok()?))));
    }
    Ok(price)
}

fn of_models_dev(model: &Value) -> Reading<Price> {
    let (cost, read) = (&model["cost"], |cost: &Value| rates(|key| cost.get(key), &MODELS_DEV, 1.0));
    let mut price = read(cost)?;
    price.long_context = match (cost["tiers"].get(0), cost.get("context_over_200k")) {
        (Some(tier), _) => long_context(read(tier)?, tier["tier"]["size"].as_u64()),
        (None, Some(tier)) => long_context(read(tier)?, Some(200_000)),
        (None, None) => None,
    };
    for (name, mode) in model["experimental"]["modes"].as_object().into_iter().flatten() {
        add_tier(&mut price, name, read(&mode["cost"]));
    }
    Ok(price)
}

fn of_pi_ai(cost: &Value) -> Reading<Price> {
    // It writes a cache that has no rate of its own as zero.
    let read =
        |cost: &Value| rates(|key| cost.get(key).filter(|it| !key.starts_with("cache") || **it != 0), &PI_AI, 1.0);
    let mut price = read(cost)?;
    if let Some(tier) = cost["tiers"].get(0) {
        price.long_context = long_context(read(tier)?, tier["inputTokensAbove"].as_u64());
    }
    Ok(price)
}

/// `scale` turns the values of `keys` into dollars for a million tokens.
fn rates<'a>(value: impl Fn(&str) -> Option<&'a Value>, keys: &[&str], scale: f64) -> Reading<Price> {
    let rate = |place: usize| {
        let given = keys.get(place).and_then(|key| value(key)).filter(|value| !value.is_null());
        given.map(|value| Rate::new(rounded(value.as_f64().unwrap_or(f64::NAN) * scale))).transpose()
    };
    Ok(Price {
        input: rate(0)?.ok_or("it has no price for input")?,
        output: rate(1)?.ok_or("it has no price for output")?,
        cache_read: rate(2)?,
        cache_write: rate(3)?,
        cache_write_long: rate(4)?,
        ..Price::default()
    })
}

fn long_context(price: Price, above: Option<u64>) -> Option<Box<Price>> {
    Some(Box::new(Price { above: above.filter(|&above| above > 0)?, ..price }))
}

/// The lists give a tier's own rates, which are all the same multiple of the usual ones.
fn add_tier(price: &mut Price, name: &str, rates: Reading<Price>) {
    if let Ok(multiplier) = rates.and_then(|rates| Rate::new(rounded(rates.output.0 / price.output.0))) {
        price.tiers.insert(tier_name(name).to_owned(), multiplier);
    }
}

/// Without the noise that arithmetic on floats leaves.
fn rounded(rate: f64) -> f64 {
    (rate * 1e9).round() / 1e9
}
