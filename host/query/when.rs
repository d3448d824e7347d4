//! A moment as people write it, which may be relative to now.

use std::str::FromStr;

use jiff::civil::{self, Date, DateTime};
use jiff::{Span, Timestamp, ZonedDateTime};
use serde::Deserialize;

use crate::config::Environment;
use crate::model::time::Time;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub enum When {
    Today,
    Yesterday,
    Day(Date),
    Moment(Timestamp),
    Local(DateTime),
    TodayAt(civil::Time),
    Ago(Span),
}

impl When {
    /// Of a day, its first moment.
    pub fn start(self, env: &Environment) -> Time {
        self.resolve(&env.now().timestamp().to_zoned_datetime(env.zone()), false)
    }

    /// Of a day, the first moment after it.
    pub fn end(self, env: &Environment) -> Time {
        self.resolve(&env.now().timestamp().to_zoned_datetime(env.zone()), true)
    }

    fn resolve(self, now: &ZonedDateTime, to_end_of_day: bool) -> Time {
        let local = |time: DateTime| now.time_zone().to_timestamp(time).ok();
        let day = |date: Date| local(if to_end_of_day { date.tomorrow().ok()? } else { date }.into());
        let moment = match self {
            Self::Today => day(now.date()),
            Self::Yesterday => now.date().yesterday().ok().and_then(day),
            Self::Day(date) => day(date),
            Self::Moment(moment) => Some(moment),
            Self::Local(time) => local(time),
            Self::TodayAt(time) => local(now.date().to_datetime(time)),
            Self::Ago(span) => now.checked_sub(span.abs()).ok().map(|time| time.timestamp()),
        };
        // Only what lies at an end of the calendar has no moment.
        let year = match self {
            Self::Day(date) => date.year(),
            Self::Local(time) => time.year(),
            _ => 0,
        };
        moment.unwrap_or(if year > 0 { Timestamp::MAX } else { Timestamp::MIN }).into()
    }
}

impl FromStr for When {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let when = match text {
            "today" => Some(Self::Today),
            "yesterday" => Some(Self::Yesterday),
            _ => (text.parse().ok().filter(|_| !text.contains([':', 'T'])).map(Self::Day))
                .or_else(|| text.parse().ok().map(Self::Moment))
                .or_else(|| text.parse().ok().map(Self::Local))
                .or_else(|| text.parse().ok().filter(|_| text.contains(':')).map(Self::TodayAt))
                .or_else(|| text.parse().ok().map(Self::Ago)),
        };
        when.ok_or("write a date (2026-12-25), a time (2026-12-25T14:00 or 14:00), or an age (3d, 12h)")
    }
}

impl TryFrom<String> for When {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_local_and_the_last_day_is_included() {
        let now: ZonedDateTime = "2026-12-25T10:00-08:00[-08:00]".parse().unwrap();
        let resolve = |text: &str, is_end| text.parse::<When>().map(|when| when.resolve(&now, is_end).to_string());
        let since = |text| resolve(text, false);
        assert_eq!(since("2026-12-24").unwrap(), "2026-12-24T08:00:00Z");
        assert_eq!(since("2026-12-24 09:30").unwrap(), "2026-12-24T17:30:00Z");
        assert_eq!(since("2026-12-24T09:30:00Z").unwrap(), "2026-12-24T09:30:00Z");
        assert_eq!(since("09:30").unwrap(), "2026-12-25T17:30:00Z");
        assert_eq!(since("3d").unwrap(), "2026-12-22T18:00:00Z");
        assert_eq!(resolve("2026-12-24", true).unwrap(), "2026-12-25T08:00:00Z");
        assert!(since("2026-13-01").is_err() && since("12").is_err());
        assert_eq!(resolve("9999-12-31", true).unwrap(), "9000-01-01T00:00:00Z");
    }
}
