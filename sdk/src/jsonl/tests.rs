//! Seeded random files, damaged as real ones are, read at once and as they grow.

use fastrand::Rng;
use serde::Deserialize;

use crate::lines::LINE_LIMIT;
use crate::testing::{Sample, disk};
use crate::{Recorder, jsonl};

#[derive(Deserialize)]
struct Record {
    id: Option<u32>,
}

/// The ids and the warnings from scanning `file` when it has each of these sizes, and then when it is whole.
fn scan(file: &[u8], sizes: &[usize]) -> (Vec<u32>, Vec<String>) {
    let sample = Sample::new(&[("file.jsonl", "")]);
    let source = &sample.sources[0];
    std::fs::write(&source.path, file).unwrap();
    let (mut ids, mut state, mut warnings) = (Vec::new(), None, Vec::new());
    for &size in sizes.iter().chain([&file.len()]) {
        disk::GROWING.set(Some((source.path.clone(), size as u64)));
        let mut out = Recorder::for_scan(state);
        jsonl::read(source, &mut out, |_: &mut (), line, _| match line.parse::<Record>()?.id {
            Some(id) => {
                ids.push(id);
                Ok(())
            }
            None => line.unknown(),
        })
        .unwrap();
        let result = out.into_scan_result();
        (state, warnings) = (result.state, result.warnings);
    }
    (ids, warnings)
}

fn record(rng: &mut Rng, id: u32) -> Vec<u8> {
    const TEXTS: [&[u8]; 7] =
        [b"plain", br#"{\"id\":0}"#, br"\\", b"}{}", "日本\u{2028}".as_bytes(), br"\ud83d", b"\xff"];
    let mut text = || TEXTS[rng.usize(..TEXTS.len())];
    [format!(r#"{{"id":{id}, "a":""#).as_bytes(), text(), br#"","b":[{"c":""#, text(), br#""},{"d":{}}]}"#].concat()
}

/// A file, the ids of its whole records, and whether it is damaged.
fn file(rng: &mut Rng) -> (Vec<u8>, Vec<u32>, bool) {
    let (mut file, mut is_damaged) = (if rng.bool() { b"\xef\xbb\xbf".to_vec() } else { Vec::new() }, false);
    let ids: Vec<u32> = (1..rng.u32(2..7)).collect();
    for &id in &ids {
        while rng.u8(..5) == 0 {
            let torn = record(rng, 0);
            let torn = &torn[..rng.usize(1..torn.len())];
            let damage: [&[&[u8]]; 5] = [&[torn], &[torn, b"\n"], &[torn, b"\0\0"], &[b"\0\0\0"], &[b"words\n"]];
            file.extend(damage[rng.usize(..damage.len())].concat());
            is_damaged = true;
        }
        file.extend(record(rng, id));
        file.extend(["\n", "\n", "\r\n", " \n\n"][rng.usize(..4)].bytes());
    }
    (file, ids, is_damaged)
}

fn sizes(rng: &mut Rng, file: &[u8]) -> Vec<usize> {
    let mut sizes: Vec<_> = (0..rng.usize(1..12)).map(|_| rng.usize(..=file.len())).collect();
    sizes.sort_unstable();
    sizes
}

#[test]
fn every_whole_record_is_kept_and_only_damage_is_reported() {
    for seed in 0..1500 {
        let (file, ids, is_damaged) = file(&mut Rng::with_seed(seed));
        let (found, warnings) = scan(&file, &[]);
        assert_eq!((found, !warnings.is_empty()), (ids, is_damaged), "{}", file.escape_ascii());
    }
}

#[test]
fn any_series_of_appends_equals_one_scan() {
    const BYTES: &[u8] = b"\n\n\0{}\"\\ \r\x0c\xefx";
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let (mut file, ..) = file(rng);
        file.retain(|&byte| byte != b'\n' || rng.u8(..4) > 0);
        for _ in 0..rng.usize(..4) {
            file.insert(rng.usize(..=file.len()), BYTES[rng.usize(..BYTES.len())]);
        }
        let sizes = if seed % 10 == 0 { (0..file.len()).collect() } else { sizes(rng, &file) };
        assert_eq!(scan(&file, &sizes), scan(&file, &[]), "{} at {sizes:?}", file.escape_ascii());
    }
}

#[test]
fn a_line_over_the_limit_keeps_its_records_however_it_arrives() {
    let long = format!(r#"{{"a":"{}","id":2}}"#, r#"é\u00e9\\\""#.repeat(LINE_LIMIT / 10));
    let nuls = "\0".repeat(LINE_LIMIT + 1);
    let lines = [
        (format!("{{\"id\":1}}\n{long}\n"), "were cut"),
        (format!("{{\"id\":1}}{long}\n"), "were cut"),
        (format!("{{\"id\":1}}\n{{\"torn\":\"{nuls}{{\"id\":2}}\n"), "damaged"),
    ];
    for (seed, (start, warning)) in lines.iter().enumerate() {
        let file = format!("{start}{{\"id\":3}}\n").into_bytes();
        let once = scan(&file, &[]);
        assert_eq!(once.0, [1, 2, 3]);
        assert!(once.1[0].contains(warning), "{:?}", once.1);
        for size in [8, start.len() - 40, start.len() - 1, Rng::with_seed(seed as u64).usize(..file.len())] {
            assert_eq!(scan(&file, &[size]), once, "case {seed} at {size}");
        }
    }
}

#[test]
fn a_record_after_a_torn_one_of_many_objects_is_kept() {
    let file = format!("{{\"a\":[{}{{\"b{{\"id\":1}}\n", r#"{"b":1},"#.repeat(5000));
    assert_eq!(scan(file.as_bytes(), &[]).0, [1]);
}

#[test]
fn a_whole_number_may_be_written_as_a_float() {
    assert_eq!(scan(b"{\"id\":5.0}\n", &[]), (vec![5], vec![]));
}
