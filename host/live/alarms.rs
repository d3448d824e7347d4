//! Telling once that a gauge has become nearly full.

use std::collections::HashSet;

use crate::model::gauges::NEARLY_FULL;

/// The gauges that are nearly full, by any name that tells them apart.
#[derive(Default)]
pub struct Alarms(HashSet<String>);

impl Alarms {
    /// Whether it has passed the mark since it was last below. A reading that is unknown counts as below.
    pub fn rings(&mut self, gauge: String, percent: Option<f64>) -> bool {
        if percent >= Some(NEARLY_FULL) {
            return self.0.insert(gauge);
        }
        self.0.remove(&gauge);
        false
    }
}
