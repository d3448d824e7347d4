//! Choosing the rows that matter most, where some have no price.

use std::borrow::Borrow;

use super::{By, UsageRow};

/// The last `limit` of rows that are in order of time. Of a period that fits only in part, the costliest rows stay.
pub fn latest(mut rows: Vec<UsageRow>, by: &[By], limit: usize) -> Vec<UsageRow> {
    let cut = rows.len().saturating_sub(limit);
    if let Some(split) = rows.get(cut).map(|row| row.key.clone()).filter(|_| !by.iter().all(|by| by.is_period())) {
        let (start, end) = (rows.partition_point(|row| row.key < split), rows.partition_point(|row| row.key <= split));
        rows[start..end].rotate_right(cut - start);
    }
    rows.split_off(cut)
}

/// Splits rows into the `limit` that matter most and the others, both in the order given.
///
/// What has no price may be the most costly of all. So its tokens weigh what the priced ones do on average, and rows
/// with no cost at all get half of the places if they need them.
pub fn leading<Row: Borrow<UsageRow>>(rows: Vec<Row>, limit: usize) -> (Vec<Row>, Vec<Row>) {
    let row = |place: usize| -> &UsageRow { rows[place].borrow() };
    let (cost, tokens) = (0..rows.len()).map(row).fold((0.0, 0.0), |(cost, tokens), row| {
        (cost + row.cost_usd.unwrap_or(0.0), tokens + row.usage.total().saturating_sub(row.unpriced_tokens) as f64)
    });
    let rate = if cost > 0.0 { cost / f64::max(tokens, 1.0) } else { 1.0 };
    let weight = |place: usize| row(place).whole_cost().unwrap_or(0.0) + row(place).unpriced_tokens as f64 * rate;
    let mut places: Vec<_> = (0..rows.len()).collect();
    places.sort_by(|&a, &b| weight(b).total_cmp(&weight(a)));
    let mut is_kept = vec![false; rows.len()];
    let reserved = places.iter().filter(|&&place| row(place).whole_cost().is_none()).take(limit / 2);
    let mut left = limit;
    for &place in reserved.chain(&places) {
        if left > 0 && !std::mem::replace(&mut is_kept[place], true) {
            left -= 1;
        }
    }
    let mut is_kept = is_kept.into_iter();
    rows.into_iter().partition(|_| is_kept.next() == Some(true))
}
