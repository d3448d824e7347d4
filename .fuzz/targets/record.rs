//! A record, and then its turns, a line each. What is read is printable, and reads the same once written again.

#![no_main]

use agents_fuzz::model::merge::Summary;
use agents_fuzz::model::record::{Record, read_turn, write_turn};
use agents_fuzz::model::text::printable;
use agents_fuzz::model::transcript::Transcript;
use agents_fuzz::model::{passage, union};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut lines = bytes.split(|&byte| byte == b'\n');
    if let Ok(record) = serde_json::from_slice::<Record>(lines.next().unwrap_or_default()) {
        let whole = record.whole();
        let title = Summary::new(&whole, None).shown_title().unwrap_or_default();
        assert_eq!(printable(&title), title);
        let json = serde_json::to_vec(&Record::new("", "", None, whole.clone())).unwrap();
        assert_eq!(serde_json::from_slice::<Record>(&json).unwrap().whole(), whole);
        assert!(union::whole(whole.clone(), whole.clone()).activity.prompts.len() == whole.activity.prompts.len());
    }
    let turns = Vec::from_iter(lines.zip(1..).filter_map(|(line, number)| read_turn(line, number).ok()));
    for turn in &turns {
        let mut line = Vec::new();
        write_turn(turn.clone(), &mut line);
        assert_eq!(read_turn(&line, turn.number).unwrap().blocks.len(), turn.blocks.len());
    }
    assert!(passage::passages(turns.clone()).iter().all(|passage| printable(&passage.text) == passage.text));
    assert!(!union::turns(turns.clone(), turns.clone()).has_lost);
    Transcript { session: Default::default(), turns }.changed_files();
});
