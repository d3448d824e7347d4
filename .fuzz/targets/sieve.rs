//! Lines of JSON. The sieve gives, of the fields that are asked for, what serde_json gives.

#![no_main]

use agents_sdk::Recorder;
use agents_sdk::jsonl::{self, Fields, Labels, Sieve};
use serde_json::Value;

static FIELDS: Fields = Fields::new(&[&["type", "message.id", "message.usage"]]);
static LABELS: Labels<2, 1> = Labels::new(&["type", "message.id"], &["message.usage.input"]);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut sieve = Sieve::default();
    let read = jsonl::read_stream(bytes, &mut Recorder::default(), |_: &mut (), line, _| {
        let (sieved, labels) = (sieve.parse::<Value>(line, &FIELDS), LABELS.of(line));
        let whole: Value = line.parse()?;
        let sieved = sieved.expect("what serde_json takes, the sieve takes");
        for path in ["/type", "/message/id", "/message/usage"] {
            assert_eq!(sieved.pointer(path), whole.pointer(path));
        }
        // Of a key that is repeated, either value will do.
        let is_single = |key: &str| memchr::memmem::find_iter(bytes, key).count() == 1 && !bytes.contains(&b'\\');
        if let (Some(([kind, _], _)), Some(own)) = (labels, whole["type"].as_str().filter(|_| is_single("type"))) {
            assert_eq!(kind, own);
        }
        Ok(())
    });
    assert!(read.is_ok());
});
