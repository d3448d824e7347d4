//! A moment as people write it, which may be relative to now.

use std::str::FromStr;
use std::sync::LazyLock;

use jiff::civil::{self, Date, DateTime, Weekday};
use jiff::{Span, Timestamp, ToSpan, ZonedDateTime};
use regex::Regex;
use serde::{Deserialize, Serialize, Serializer};

use crate::config::Environment;
use crate::model::time::Time;

const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub enum When {
    /// The period that holds today, or one so many before it.
    Current(Unit, i8),
    /// The latest such day, which may be today.
    Weekday(Weekday),
    /// The period that holds a date.
    Period(Unit, Date),
    Moment(Timestamp),
    Local(DateTime),
    TodayAt(civil::Time),
    Ago(Span),
}

#[derive(Clone, Copy, Debug)]
pub enum Unit {
    Day,
    Week,
    Month,
    Year,
}

impl When {
    /// Of a period, its first moment.
    pub fn start(self, env: &Environment) -> Time {
        self.resolve(&env.now().timestamp().to_zoned_datetime(env.zone()), false)
    }

    /// Of a period, the first moment after it.
    pub fn end(self, env: &Environment) -> Time {
        self.resolve(&env.now().timestamp().to_zoned_datetime(env.zone()), true)
    }

    fn resolve(self, now: &ZonedDateTime, to_end: bool) -> Time {
        let local = |time: DateTime| now.time_zone().to_timestamp(time).ok();
        let period =
            |unit: Unit, date: Date, back: i8| local(unit.start(date, i64::from(to_end) - i64::from(back))?.into());
        let moment = match self {
            Self::Current(unit, back) => period(unit, now.date(), back),
            Self::Weekday(day) => period(Unit::Day, now.date(), now.date().weekday().since(day)),
            Self::Period(unit, date) => period(unit, date, 0),
            Self::Moment(moment) => Some(moment),
            Self::Local(time) => local(time),
            Self::TodayAt(time) => local(now.date().to_datetime(time)),
            Self::Ago(span) => now.checked_sub(span.abs()).ok().map(|time| time.timestamp()),
        };
        // Only what lies at an end of the calendar has no moment.
        let year = match self {
            Self::Period(_, date) => date.year(),
            Self::Local(time) => time.year(),
            _ => 0,
        };
        moment.unwrap_or(if year > 0 { Timestamp::MAX } else { Timestamp::MIN }).into()
    }

    fn named(text: &str) -> Option<Self> {
        let (back, name) = text.strip_prefix("last ").map_or((0, text.trim_start_matches("this ")), |name| (1, name));
        Some(match name {
            "now" => Self::Ago(Span::new()),
            "today" => Self::Current(Unit::Day, 0),
            "yesterday" => Self::Current(Unit::Day, 1),
            "week" => Self::Current(Unit::Week, back),
            "month" => Self::Current(Unit::Month, back),
            "year" => Self::Current(Unit::Year, back),
            _ => {
                let place = WEEKDAYS.iter().position(|day| name.len() >= 3 && day.starts_with(name))?;
                Self::Weekday(Weekday::Monday.wrapping_add(place as i64))
            }
        })
    }

    /// A month or a date, a time, or both, with any zeros left out.
    fn numeric(text: &str) -> Option<Self> {
        static FORM: LazyLock<Regex> = LazyLock::new(|| {
            let time =
                r"([0-9]{1,2})(?::([0-9]{2})(?::([0-9]{2})([.,][0-9]+)?)?)? ?(z|utc|[-+][0-9]{2}(?::?[0-9]{2})?)?";
            Regex::new(&format!("^(?:([0-9]{{4}})[-/.]([0-9]{{1,2}})(?:[-/.]([0-9]{{1,2}}))?(?:[ t]+|$))?(?:{time})?$"))
                .expect("a valid pattern")
        });
        let found = FORM.captures(text)?;
        let part = |place: usize| found.get(place).map(|part| part.as_str());
        let [month, day, hour, minute, second] = [2, 3, 4, 5, 6].map(|place| part(place).map(|it| format!("{it:0>2}")));
        let date = part(1).zip(month).map(|(year, month)| format!("{year}-{month}-{}", day.as_deref().unwrap_or("01")));
        let rest =
            [&minute, &second].map(|part| part.as_deref().unwrap_or("00")).join(":") + part(7).unwrap_or_default();
        match (date, hour.map(|hour| format!("{hour}:{rest}")), part(8).map(|zone| zone.replace("utc", "z"))) {
            (Some(date), None, _) => {
                Some(Self::Period(if day.is_some() { Unit::Day } else { Unit::Month }, date.parse().ok()?))
            }
            (Some(_), Some(_), _) if day.is_none() => None,
            (Some(date), Some(time), None) => format!("{date}T{time}").parse().ok().map(Self::Local),
            (Some(date), Some(time), Some(zone)) => format!("{date}T{time}{zone}").parse().ok().map(Self::Moment),
            (None, time, None) => time.filter(|_| minute.is_some())?.parse().ok().map(Self::TodayAt),
            (None, ..) => None,
        }
    }
}

impl Unit {
    /// The first day of the period that lies `shift` after the one that holds `date`.
    fn start(self, date: Date, shift: i64) -> Option<Date> {
        let (first, span) = match self {
            Self::Day => (date, shift.days()),
            Self::Week => (date.saturating_sub(date.weekday().to_monday_zero_offset().days()), shift.weeks()),
            Self::Month => (date.first_of_month(), shift.months()),
            Self::Year => (date.first_of_year(), shift.years()),
        };
        first.checked_add(span).ok()
    }
}

impl FromStr for When {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (text, lower) = (text.trim(), text.trim().to_lowercase());
        let day = |date| Self::Period(Unit::Day, date);
        let when = (Self::named(&lower).or_else(|| Self::numeric(&lower)))
            .or_else(|| text.parse().ok().filter(|_| !text.contains([':', 'T', 't', ' '])).map(day))
            .or_else(|| text.parse().ok().map(Self::Moment))
            .or_else(|| text.parse().ok().map(Self::Local))
            .or_else(|| text.parse().ok().filter(|_| text.contains(':')).map(Self::TodayAt))
            .or_else(|| text.parse().ok().map(Self::Ago))
            // `3M` may as well mean months as minutes.
            .or_else(|| lower.parse().ok().filter(|_| !text.ends_with('M')).map(Self::Ago))
            .or_else(|| Timestamp::strptime("%a %b %d %H:%M:%S %Y %z", text).ok().map(Self::Moment));
        when.ok_or("write a date (2026-12-25, 2026-12, monday, week), a time (2026-12-25 14:00 or 14:00), or an age (3d, 12h, 2mo)")
    }
}

impl TryFrom<String> for When {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl Serialize for When {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Moment(moment) => moment.serialize(serializer),
            _ => Err(serde::ser::Error::custom("only a moment means the same on another machine")),
        }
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
        for (text, start) in [
            ("2026-12-24 14", "12-24T22:00"),
            ("monday", "12-21T08:00"),
            ("Fri", "12-25T08:00"),
            ("week", "12-21T08:00"),
            ("last week", "12-14T08:00"),
            ("Today", "12-25T08:00"),
            ("3D", "12-22T18:00"),
            ("9:00", "12-25T17:00"),
            ("2026-12", "12-01T08:00"),
            ("2026/12/24", "12-24T08:00"),
            ("2026-12-5", "12-05T08:00"),
            ("2026-12-24 14:00:00 +0100", "12-24T13:00"),
            ("Thu Dec 24 14:00:00 2026 +0100", "12-24T13:00"),
        ] {
            assert_eq!(since(text).unwrap(), format!("2026-{start}:00Z"), "{text}");
        }
        assert_eq!(resolve("2026-11", true).unwrap(), "2026-12-01T08:00:00Z");
        assert!(["", "3M", "2026-12-24 25", "2026-02-30"].iter().all(|text| since(text).is_err()));
    }
}
