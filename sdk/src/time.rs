//! Times as agents write them.
//!
//! Parsed here because jiff's parser would be a third of each component, all compiled in a user's first run. The
//! tests hold the two to the same answers.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::Timestamp;

const MINUTE: u32 = 60_000;

/// A field that holds a time as [`parse`] takes it, or as milliseconds since 1970. Anything else is no time.
///
/// ```
/// let times: [agents_sdk::time::Time; 3] = serde_json::from_str(r#"["1970-01-01T00:00:01Z", 2000, null]"#).unwrap();
/// assert_eq!(times.map(|time| time.get()), [Some(1000), Some(2000), None]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Time(Option<Timestamp>);

impl Time {
    /// The time that a value holds.
    pub fn of(value: &Value) -> Self {
        Self(value.as_str().map_or(value.as_f64().map(|millis| millis as Timestamp), parse))
    }

    /// The time, if there is one.
    pub fn get(self) -> Option<Timestamp> {
        self.0
    }
}

impl From<Time> for Option<Timestamp> {
    fn from(time: Time) -> Self {
        time.0
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::of(&Value::deserialize(deserializer)?))
    }
}

/// An ISO 8601 time with a zone.
///
/// ```
/// assert_eq!(agents_sdk::time::parse("1970-01-01T01:00:01.5+01:00"), Some(1500));
/// ```
pub fn parse(text: &str) -> Option<Timestamp> {
    let (clock, zone) = wall_clock(text.as_bytes())?;
    let (sign, hours, minutes) = match *zone {
        [b'Z' | b'z'] => return Some(clock),
        [sign, a, b, b':', c, d] | [sign, a, b, c, d] => (sign, two(a, b)?, two(c, d)?),
        [sign, a, b] => (sign, two(a, b)?, 0),
        _ => return None,
    };
    let offset = (hours < 26 && minutes < 60).then_some(i64::from((hours * 60 + minutes) * MINUTE))?;
    match sign {
        b'+' => Some(clock - offset),
        b'-' => Some(clock + offset),
        _ => None,
    }
}

/// A time with no zone, such as `2026-12-25 10:48:12`, in the user's zone. Native tests take that to be UTC.
pub fn parse_local(text: &str) -> Option<Timestamp> {
    let (local, []) = wall_clock(text.as_bytes())? else { return None };
    #[cfg(target_family = "wasm")]
    let local = crate::bindings::agents::adapter::zone::from_local(local);
    Some(local)
}

/// The date and time at the start of `text`, counted as if they were UTC, and what follows them.
#[inline(always)]
fn wall_clock(text: &[u8]) -> Option<(Timestamp, &[u8])> {
    let ([date, clock], rest) = (text.as_chunks().0.first_chunk()?, text.get(16..)?);
    let [century, _, year, _, _, month, ..] = pairs(u64::from_le_bytes(*date), b"0000-00-")?;
    let joint = matches!(clock[2], b'T' | b't' | b' ').then_some(u64::from(clock[2]) << 16)?;
    let [day, _, _, hour, _, _, minute, _] = pairs(u64::from_le_bytes(*clock) ^ joint, b"00\x0000:00")?;
    let (days, (milliseconds, rest)) = (days(century * 100 + year, month, day)?, seconds(rest)?);
    let time = days * 86_400_000 + i64::from((hour * 60 + minute) * MINUTE + milliseconds);
    (hour < 24 && minute < 60).then_some((time, rest))
}

/// If eight bytes have digits where `form` has `0` and are otherwise the same: the number that each makes with the next.
#[inline(always)]
fn pairs(word: u64, form: &[u8; 8]) -> Option<[u32; 8]> {
    let room = u64::from_le_bytes(form.map(|byte| if byte == b'0' { 0x80 - 10 } else { 0x80 - 1 }));
    let digits = word ^ u64::from_le_bytes(*form);
    let fits = (digits.wrapping_add(room) | digits) & 0x8080_8080_8080_8080 == 0;
    fits.then(|| (digits * 10 + (digits >> 8)).to_le_bytes().map(u32::from))
}

/// Any `:SS` or `:SS.fraction` in milliseconds, and what follows it. A leap second counts as the one before.
#[inline(always)]
fn seconds(text: &[u8]) -> Option<(u32, &[u8])> {
    let [b':', a, b, rest @ ..] = text else { return Some((0, text)) };
    let whole = two(*a, *b).filter(|&seconds| seconds <= 60)?.min(59) * 1000;
    let [b'.' | b',', rest @ ..] = rest else { return Some((whole, rest)) };
    // Nearly every agent writes milliseconds in UTC.
    if let &[a, b, c, b'Z'] = rest
        && let Some((tens, units)) = two(a, b).zip(two(b'0', c))
    {
        return Some((whole + tens * 10 + units, &rest[3..]));
    }
    let (digits, rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let fraction: u32 = digits.iter().zip([100, 10, 1]).map(|(digit, unit)| u32::from(digit - b'0') * unit).sum();
    (!digits.is_empty()).then_some((whole + fraction, rest))
}

/// Days since 1970-01-01.
#[inline(always)]
fn days(year: u32, month: u32, day: u32) -> Option<i64> {
    const BEFORE: [u32; 13] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
    const fn leap_years_before(year: u32) -> u32 {
        year.div_ceil(4) - year.div_ceil(100) + year.div_ceil(400)
    }
    let &[first, next] = BEFORE.get(month.checked_sub(1)? as usize..)?.first_chunk()?;
    let is_leap_day = || (month, day) == (2, 29) && leap_years_before(year + 1) > leap_years_before(year);
    let days = year * 365 + leap_years_before(year + u32::from(month > 2)) + first + day;
    ((1..=next - first).contains(&day) || is_leap_day())
        .then_some(i64::from(days) - i64::from(1970 * 365 + leap_years_before(1970) + 1))
}

fn two(tens: u8, units: u8) -> Option<u32> {
    (tens.is_ascii_digit() && units.is_ascii_digit()).then(|| u32::from((tens - b'0') * 10 + (units - b'0')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_jiff_reads_them() {
        const FORMS: [&str; 5] = [
            "2024-02-29T23:59:59.999Z",
            "2100-02-28 00:00:60+05:30",
            "2000-12-31t10:10:00,123456789-0800",
            "2026-11-30T10:10-03",
            "2026-01-01T01:02:03.4z",
        ];
        let mut rng = fastrand::Rng::with_seed(1);
        for case in 0..30_000 {
            let mut text = FORMS[case % FORMS.len()].as_bytes().to_vec();
            for _ in 0..rng.usize(..4) {
                let at = rng.usize(1..text.len());
                text[at] = if text[at].is_ascii_digit() && rng.u8(..9) > 0 { rng.u8(b'0'..=b'9') } else { b'x' };
            }
            let text = str::from_utf8(&text).unwrap();
            assert_eq!(parse(text), text.parse().ok().map(jiff::Timestamp::as_millisecond), "{text}");
        }
    }

    #[test]
    fn a_local_time_has_no_zone_and_any_other_has_one() {
        assert_eq!(parse_local("1970-01-02 00:00:01.250000"), Some(86_401_250));
        assert_eq!((parse_local("1970-01-01T00:00:00Z"), parse("1970-01-01T00:00:00")), (None, None));
    }
}
