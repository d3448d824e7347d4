//! JSON as agents write it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// JavaScript writes half a surrogate pair when it cuts a string, and serde_json takes that for an error.
pub fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)").expect("a valid pattern"));
    let text = String::from_utf8_lossy(bytes);
    let mend = |found: &Captures| if found.get(1).is_some() { "\u{fffd}".to_owned() } else { found[0].to_owned() };
    serde_json::from_str(&text).or_else(|_| serde_json::from_str(&ESCAPE.replace_all(&text, mend)))
}

/// Makes every text in it printable.
pub fn clean(json: &mut serde_json::Value) {
    match json {
        serde_json::Value::String(text) => {
            if let std::borrow::Cow::Owned(cleaned) = super::text::printable(text) {
                *text = cleaned;
            }
        }
        serde_json::Value::Array(items) => items.iter_mut().for_each(clean),
        serde_json::Value::Object(members) => {
            members.retain(|key, _| super::text::printable(key) == *key);
            members.values_mut().for_each(clean);
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn half_a_surrogate_pair_costs_one_character() {
        let text = super::parse(br#""\ud83d\ude00 \\ud83d \ud83d""#).unwrap();
        assert_eq!(text, "😀 \\ud83d \u{fffd}");
    }
}
