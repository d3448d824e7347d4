//! The local day, week or month that a moment falls in.

use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::By;
use crate::model::time::Time;

pub struct Periods {
    by: By,
    zone: TimeZone,
    /// The day that was asked about last, and its key. The next call is nearly always on the same day.
    day: Range<Time>,
    key: String,
}

impl Periods {
    pub fn new(by: By, zone: TimeZone) -> Self {
        Self { by, zone, day: Range::default(), key: String::new() }
    }

    /// A day is `2026-12-25`, a week is its Monday, and a month is `2026-12`.
    pub fn key(&mut self, time: Time) -> &str {
        if !self.day.contains(&time) {
            let date = time.local(&self.zone).date();
            let start = |date: Date| self.zone.to_timestamp(date.into()).map_or(time, Time::from);
            self.day = start(date)..date.tomorrow().map_or(time, start);
            self.key = match self.by {
                By::Month => date.strftime("%Y-%m").to_string(),
                By::Week => date.saturating_sub(date.weekday().to_monday_zero_offset().days()).to_string(),
                _ => date.to_string(),
            };
        }
        &self.key
    }
}
