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
    text.parse().ok().map(jiff::Timestamp::as_millisecond)
}

/// A time with no zone, such as `2026-12-25 10:48:12`, in the user's zone. Native tests take that to be UTC.
pub fn parse_local(text: &str) -> Option<Timestamp> {
    let local = Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok()?.as_millisecond();
    #[cfg(target_family = "wasm")]
    let local = crate::bindings::agents::adapter::zone::from_local(local);
    Some(local)
}
