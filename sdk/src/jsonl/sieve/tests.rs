//! The sieve against serde_json, on seeded random records and on damaged copies of them.

use fastrand::Rng;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Fields, Labels, Line};

const PATHS: &[&str] = &["a", "b.a", "b.c.long_key_one", "long_key_two.b", "long_key_one.a"];
const KEYS: &[&str] =
    &["a", "b", "c", "d", "", "ab", "long_key_one", "long_key_two", r"\u0061", r#"a\""#, "é", LONG_KEY];
const LONG_KEY: &str = "a_key_that_is_longer_than_the_blocks_in_which_gaps_are_compared";
const SCALARS: &[&str] = &[
    "null",
    "true",
    "false",
    "0",
    "-0",
    "12",
    "-3.25",
    "1e9",
    "1234567",
    "12345678",
    "2.5E-3",
    "18446744073709551615",
    "18446744073709551616",
];
const PIECES: &[&str] = &[
    r"\n",
    r"\t",
    r#"\""#,
    r"\\",
    r"\\\\",
    r"\/",
    r"\r",
    r"\u00e9",
    r"\ud83d\ude00",
    "n",
    "t",
    "日本",
    "{",
    ",",
    "\x7f",
];

fn space(rng: &mut Rng) -> &'static str {
    ["", "", "", "", " ", "\t\r"][rng.usize(..6)]
}

fn json(rng: &mut Rng, depth: u32) -> String {
    let several = |rng: &mut Rng, each: &dyn Fn(&mut Rng) -> String| {
        let items = (0..rng.usize(..5)).map(|_| [space(rng), &each(rng), space(rng)].concat());
        items.collect::<Vec<_>>().join(",")
    };
    let member = |rng: &mut Rng| {
        format!("\"{}\"{}:{}{}", KEYS[rng.usize(..KEYS.len())], space(rng), space(rng), json(rng, depth + 1))
    };
    let piece = |rng: &mut Rng| match rng.u8(..4) {
        0 => "x".repeat(rng.usize(..90)),
        _ => PIECES[rng.usize(..PIECES.len())].to_owned(),
    };
    match if depth == 0 { 4 } else { rng.u8(..if depth < 4 { 6 } else { 3 }) } {
        0 => SCALARS[rng.usize(..SCALARS.len())].to_owned(),
        1 | 2 => format!("\"{}\"", (0..rng.usize(..12)).map(|_| piece(rng)).collect::<String>()),
        3 => format!("[{}]", several(rng, &|rng| json(rng, depth + 1))),
        _ => format!("{{{}}}", several(rng, &member)),
    }
}

fn damage(rng: &mut Rng, line: &mut Vec<u8>) {
    const BYTES: &[u8] = b"\"\"\\\\{}[]:,\0\x1f\x0c \xffu0-.e1";
    let (at, byte) = (rng.usize(..line.len()), BYTES[rng.usize(..BYTES.len())]);
    match rng.u8(..5) {
        0 => line[at] = byte,
        1 => line.insert(at, byte),
        2 => drop(line.remove(at)),
        3 => line.truncate(at),
        _ => *line = [&line[..at], line].concat(),
    }
}

/// What `paths` name in `value`.
fn picked(value: &Value, paths: &[&str]) -> Value {
    let member = |(key, value): (&String, &Value)| {
        let below: Vec<_> =
            paths.iter().filter_map(|path| path.strip_prefix(key.as_str())?.strip_prefix('.')).collect();
        match paths.contains(&key.as_str()) {
            true => Some((key.clone(), value.clone())),
            false => (!below.is_empty()).then(|| (key.clone(), picked(value, &below))),
        }
    };
    match value {
        Value::Object(members) => members.iter().filter_map(member).collect(),
        Value::Array(items) => items.iter().map(|item| picked(item, paths)).collect(),
        other => other.clone(),
    }
}

fn sift(line: &[u8], fields: &Fields) -> Option<Vec<u8>> {
    let mut kept = Default::default();
    fields.0.sift(Line::new(line), &mut kept, Default::default()).map(|()| kept.line().bytes.to_vec())
}

/// The values that `path` names in `value`, but for `null`.
fn named<'a>(value: &'a Value, path: &str) -> Vec<&'a Value> {
    let (key, below) = path.split_once('.').unwrap_or((path, ""));
    match value {
        Value::Null => Vec::new(),
        _ if path.is_empty() => vec![value],
        Value::Array(items) => items.iter().flat_map(|item| named(item, path)).collect(),
        _ => value.get(key).map(|member| named(member, below)).unwrap_or_default(),
    }
}

/// Each record is followed by damaged copies, so that those meet the gaps that it has taught the sieve.
fn for_each_line(mut each: impl FnMut(Line, String)) {
    let (mut rng, mut record) = (Rng::with_seed(1), Vec::new());
    for case in 0..18_000 {
        if case % 6 == 0 {
            record = json(&mut rng, 0).into_bytes();
        }
        let mut bytes = record.clone();
        if case % 6 > 1 {
            damage(&mut rng, &mut bytes);
        }
        let padded = if rng.bool() { [&bytes[..], b"\n", &record.repeat(2)].concat() } else { bytes.clone() };
        each(Line { bytes: &bytes, padded: &padded }, bytes.escape_ascii().to_string());
    }
}

fn is_json(line: Line) -> bool {
    serde_json::from_slice::<IgnoredAny>(line.bytes).is_ok()
}

#[test]
fn it_accepts_what_serde_json_does_and_keeps_the_wanted_fields() {
    let (fields, mut kept, mut refused) = (Fields::new(&[PATHS]), Default::default(), 0);
    for_each_line(|line, shown| {
        assert_eq!(fields.0.sift(line, &mut kept, Default::default()).is_some(), is_json(line), "{shown}");
        refused += usize::from(!is_json(line));
        if let Ok(whole) = line.parse() {
            assert_eq!(picked(&kept.line().parse().unwrap(), PATHS), picked(&whole, PATHS), "{shown}");
        }
    });
    assert!((3000..12_000).contains(&refused), "{refused} lines were refused");
}

#[test]
fn labels_are_the_values_that_serde_json_finds() {
    // One path at a time, since few random records have the right types at several.
    const PATHS: [&[&str; 1]; 5] = [&["c"], &["d"], &["b.b"], &["ab.a"], &[LONG_KEY]];
    let labels = PATHS.map(|path| (path[0], Labels::new(path, &[]), Labels::new(&[], path)));
    let (mut texts_found, mut counts_found) = (0, 0);
    for_each_line(|line, shown| {
        for (path, as_text, as_count) in &labels {
            let text = as_text.of(line).map(|([text], [])| Some(text).filter(|text| !text.is_empty()).map(Value::from));
            let count = as_count.of(line).map(|([], [count])| count.map(Value::from));
            for found in [text, count].into_iter().flatten() {
                assert!(is_json(line), "{shown}");
                // Of a repeated key, a `Value` has only the last.
                let is_single = path.split('.').all(|key| shown.matches(&format!(r#"\"{key}\""#)).count() < 2);
                let Some(whole) = line.parse().ok().filter(|_| is_single) else { continue };
                let expected: Vec<_> = named(&whole, path).into_iter().filter(|&value| value != "").collect();
                assert_eq!(Vec::from_iter(&found), expected, "{shown}");
                texts_found += usize::from(found.as_ref().is_some_and(Value::is_string));
                counts_found += usize::from(found.as_ref().is_some_and(Value::is_number));
            }
        }
    });
    assert!(texts_found > 30 && counts_found > 30, "{texts_found} texts and {counts_found} counts were found");
}

#[test]
fn other_fields_are_left_out() {
    let line = br#"{"d":1, "b":[{"a":[1],"d":2},"x"], "a":{"d":3}, "ab":4, "b.a":5}"#;
    assert_eq!(sift(line, &Fields::new(&[PATHS])).unwrap(), br#"{"b":[{"a":[1]},"x"],"a":{"d":3}}"#);
}

#[test]
fn labels_must_be_plain() {
    let paths = Labels::new(&["a", "b.a"], &["n"]);
    let labels = |line: &[u8]| {
        let padded = [line, &[b'\n'; 64]].concat();
        paths.of(Line { bytes: line, padded: &padded }).map(|(texts, [count])| (texts.join("/"), count))
    };
    assert_eq!(labels(r#"{"d":1,"a":null,"b":[{"a":"é"}],"n":7}"#.as_bytes()), Some(("/é".to_owned(), Some(7))));
    assert_eq!(labels(b"{\"a\":\"\xff\"}"), None);
    let texts =
        [r#""a":1"#, r#""a":"\n""#, r#""b":[{"a":"x"},{"a":"y"}]"#, r#""a":["x"]"#, r#""\u0061":"x""#, r#""b":1"#];
    for member in texts.into_iter().chain([r#""n":"1""#, r#""n":1.0"#, r#""n":-1"#, r#""n":1,"n":2"#]) {
        assert_eq!(labels(format!("{{{member}}}").as_bytes()), None, "{member}");
    }
}

#[test]
fn keys_that_never_repeat_are_sifted_too() {
    let members: String = (0..5000).map(|key| format!(r#""{key}":[{key}],"#)).collect();
    let line = format!(r#"{{"b":{{{members}"a":1}}}}"#);
    assert_eq!(sift(line.as_bytes(), &Fields::new(&[PATHS])).unwrap(), br#"{"b":{"a":1}}"#);
}

#[test]
fn a_deep_line_or_a_long_gap_is_left_to_the_parser() {
    for value in [["[".repeat(100_000), "]".repeat(100_000)].concat(), format!("[{}1]", "null,".repeat(100_000))] {
        assert_eq!(sift(format!(r#"{{"b":{value}}}"#).as_bytes(), &Fields::new(&[PATHS])), None);
    }
}

#[test]
fn a_count_of_any_length_has_its_value() {
    let mut rng = fastrand::Rng::with_seed(1);
    for case in 0..6400 {
        let value = rng.u64(..) >> (case % 64);
        let text = format!(":{value},\"next\":9");
        assert_eq!(super::scalars::count(text.as_bytes(), 1), Some((value, text.find(',').unwrap())), "{text}");
    }
    for other in ["-1", "1.5", "1e3", "18446744073709551616"] {
        assert_eq!(super::scalars::count(format!("{other},\"next\":9").as_bytes(), 0), None, "{other}");
    }
}
