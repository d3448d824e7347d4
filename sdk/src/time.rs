//! Times as agents write them.

use jiff::civil::DateTime;
use jiff::tz::Offset;

use crate::Timestamp;

/// An ISO 8601 time with a zone.
///
/// ```
/// assert_eq!(agents_sdk::time::parse("1970-01-01T01:00:01.5+01:00"), Some(1500));
/// ```
pub fn parse(text: &str) -> Option<Timestamp> {
    parse_usual(text.as_bytes()).or_else(|| text.parse().ok()).map(jiff::Timestamp::as_millisecond)
}

/// `2026-12-25T10:48:12.345Z`, which nearly every record has, without the general parser.
fn parse_usual(text: &[u8]) -> Option<jiff::Timestamp> {
    let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1, b'T', h0, h1, b':', n0, n1, b':', s0, s1, b'.', f0, f1, f2, b'Z'] =
        text
    else {
        return None;
    };
    let two = |a: u8, b: u8| (a.is_ascii_digit() && b.is_ascii_digit()).then(|| ((a - b'0') * 10 + (b - b'0')) as i8);
    let year = i16::from(two(y0, y1)?) * 100 + i16::from(two(y2, y3)?);
    let nanosecond = (i32::from(two(b'0', f0)?) * 100 + i32::from(two(f1, f2)?)) * 1_000_000;
    let time = DateTime::new(year, two(m0, m1)?, two(d0, d1)?, two(h0, h1)?, two(n0, n1)?, two(s0, s1)?, nanosecond);
    Offset::UTC.to_timestamp(time.ok()?).ok()
}

/// A time with no zone, such as `2026-12-25 10:48:12`, in the user's zone. Native tests take that to be UTC.
pub fn parse_local(text: &str) -> Option<Timestamp> {
    let local = Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok()?.as_millisecond();
    #[cfg(target_family = "wasm")]
    let local = crate::bindings::agents::adapter::zone::from_local(local);
    Some(local)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_usual_form_is_read_as_the_general_parser_reads_it() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let mut text = *b"2024-02-29T23:59:59.999Z";
            for _ in 0..rng.usize(..4) {
                text[rng.usize(..24)] = b"0123456789 :x"[rng.usize(..13)];
            }
            let text = str::from_utf8(&text).unwrap();
            assert_eq!(super::parse(text), text.parse().ok().map(jiff::Timestamp::as_millisecond), "{text}");
        }
    }
}
