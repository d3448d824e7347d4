//! The sieve against serde_json, on seeded random records and on damaged copies of them.

use fastrand::Rng;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::tree::Tree;
use super::walk::sift;

const PATHS: &[&str] = &["a", "b.a", "b.c.long_key_one", "long_key_two.b", "long_key_one.a"];
const KEYS: &[&str] = &["a", "b", "c", "d", "", "ab", "long_key_one", "long_key_two", r"\u0061", r#"a\""#, "é"];
const SCALARS: &[&str] = &["null", "true", "false", "0", "-0", "12", "-3.25", "1e9", "2.5E-3"];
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

#[test]
fn it_accepts_what_serde_json_does_and_keeps_the_wanted_fields() {
    let (mut rng, tree, mut buffer, mut refused) = (Rng::with_seed(1), Tree::new(&[PATHS]), Vec::new(), 0);
    for case in 0..6000 {
        let mut line = json(&mut rng, 0).into_bytes();
        if case % 3 > 0 {
            damage(&mut rng, &mut line);
        }
        let (kept, shown) = (sift(&line, &tree, &mut buffer), String::from_utf8_lossy(&line));
        assert_eq!(kept.is_some(), serde_json::from_slice::<IgnoredAny>(&line).is_ok(), "{shown}");
        refused += usize::from(kept.is_none());
        if let Ok(whole) = serde_json::from_slice::<Value>(&line) {
            let kept = serde_json::from_slice(kept.unwrap()).unwrap();
            assert_eq!(picked(&kept, PATHS), picked(&whole, PATHS), "{shown}");
        }
    }
    assert!((1000..4000).contains(&refused), "{refused} lines were refused");
}

#[test]
fn other_fields_are_left_out() {
    let (line, mut buffer) = (br#"{"d":1, "b":[{"a":[1],"d":2},"x"], "a":{"d":3}, "ab":4}"#, Vec::new());
    assert_eq!(sift(line, &Tree::new(&[PATHS]), &mut buffer).unwrap(), br#"{"b":[{"a":[1]},"x"],"a":{"d":3}}"#);
}

#[test]
fn a_deep_line_is_left_to_the_parser() {
    for key in ["b", "d"] {
        let line = format!("{{\"{key}\":{}{}}}", "[".repeat(100_000), "]".repeat(100_000));
        assert_eq!(sift(line.as_bytes(), &Tree::new(&[PATHS]), &mut Vec::new()), None);
    }
}
