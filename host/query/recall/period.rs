//! The days that a question names, as in "the outage in October". They favour sessions, and rule out none.

use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::Date;

use crate::config::Environment;
use crate::model::time::Time;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

pub fn named_in(question: &str, env: &Environment) -> Option<Range<Time>> {
    let zone = env.zone();
    let days = days(question, env.now().local(&zone).date())?;
    let start = |day: Date| Some(Time::from(zone.to_timestamp(day.into()).ok()?));
    Some(start(days.start)?..start(days.end)?)
}

fn days(question: &str, today: Date) -> Option<Range<Date>> {
    let question = question.to_lowercase();
    let words = Vec::from_iter(question.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|it| !it.is_empty()));
    let word = |at: usize, step: isize| at.checked_add_signed(step).and_then(|at| words.get(at)).copied().unwrap_or("");
    let ago =
        |first: i64, last: i64| Some(today.checked_sub(first.days()).ok()?..today.checked_sub((last - 1).days()).ok()?);
    let weekday = i64::from(today.weekday().to_monday_zero_offset());
    let at_word = |at: usize| match (word(at, -1), words[at]) {
        (_, "today") => ago(0, 0),
        (_, "yesterday") => ago(1, 1),
        ("this", "week") => ago(weekday, 0),
        ("last", "week") => ago(weekday + 7, weekday + 1),
        ("this", "month") => month(today),
        ("last", "month") => month(today.first_of_month().yesterday().ok()?),
        ("in", number) if let Some(year) = year(number) => {
            Some(Date::new(year, 1, 1).ok()?..Date::new(year + 1, 1, 1).ok()?)
        }
        (_, text) if let Ok(day) = text.parse::<Date>() => Some(day..day.tomorrow().ok()?),
        (before, name) => {
            let number =
                MONTHS.iter().position(|month| *month == name || name.len() == 3 && month.starts_with(name))? as i8 + 1;
            let day = day(word(at, 1)).or(day(word(at, if before == "of" { -2 } else { -1 })));
            let year = year(word(at, 1)).or(year(word(at, 2)));
            // `may`, `march` and `dec` are other words too.
            if day.is_none()
                && year.is_none()
                && !["in", "of", "last", "during", "early", "late", "mid"].contains(&before)
            {
                return None;
            }
            let is_ahead = (number, day.unwrap_or(1)) > (today.month(), today.day());
            let date = Date::new(year.unwrap_or(today.year() - i16::from(is_ahead)), number, day.unwrap_or(1)).ok()?;
            if day.is_some() { Some(date..date.tomorrow().ok()?) } else { month(date) }
        }
    };
    // A date outweighs a word such as "yesterday", which may be said of it.
    (0..words.len()).filter_map(at_word).min_by_key(|days| days.start)
}

fn month(day: Date) -> Option<Range<Date>> {
    Some(day.first_of_month()..day.last_of_month().tomorrow().ok()?)
}

fn day(word: &str) -> Option<i8> {
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|end| word.strip_suffix(end)).unwrap_or(word);
    digits.parse().ok().filter(|day| (1..=31).contains(day))
}

fn year(word: &str) -> Option<i16> {
    word.parse().ok().filter(|year| (2000..2100).contains(year))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn days_are_named_as_people_name_them() {
        let named =
            |question| days(question, jiff::civil::date(2026, 3, 11)).map(|it| format!("{} {}", it.start, it.end));
        for (question, expected) in [
            ("what broke yesterday?", "2026-03-10 2026-03-11"),
            ("the fix last week", "2026-03-02 2026-03-09"),
            ("Last month's outage", "2026-02-01 2026-03-01"),
            ("the outage in October", "2025-10-01 2025-11-01"),
            ("on the 3rd of May, 2024", "2024-05-03 2024-05-04"),
            ("on Feb 2", "2026-02-02 2026-02-03"),
            ("2025-12-24 deploy", "2025-12-24 2025-12-25"),
            ("in 2025", "2025-01-01 2026-01-01"),
        ] {
            assert_eq!(named(question).as_deref(), Some(expected), "{question}");
        }
        assert_eq!((named("it may fail on port 2025"), named("February 31")), (None, None));
    }
}
