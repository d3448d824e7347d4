//! What one session has cost.

use anyhow::Result;

use super::History;
use super::prices::Table;
use crate::index::Row;
use crate::model::session::Cost;

impl History<'_> {
    pub(super) fn cost(&self, row: &Row) -> Result<Cost> {
        let (prices, mut cost) = (self.price_table(), Cost::default());
        for (place, member) in self.index.family(row.clone())?.iter().enumerate() {
            for priced in prices.costs(&self.index.calls(member)?) {
                cost.total_cost_usd = plus(cost.total_cost_usd, priced.as_ref().ok().copied());
                cost.cost_is_partial |= priced.is_err();
            }
            if place == 0 {
                cost.cost_usd = rounded(cost.total_cost_usd);
            }
        }
        Ok(Cost { total_cost_usd: rounded(cost.total_cost_usd), ..cost })
    }

    /// Read once for all questions.
    pub(super) fn price_table(&self) -> &Table {
        self.prices.get_or_init(|| self.prices())
    }
}

/// None only if both are.
pub(super) fn plus(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    b.map(|b| b + a.unwrap_or(0.0)).or(a)
}

/// Sums of floats differ in their last digits with the order of the terms.
pub(super) fn rounded(cost: Option<f64>) -> Option<f64> {
    cost.map(|cost| (cost * 1e9).round() / 1e9)
}
