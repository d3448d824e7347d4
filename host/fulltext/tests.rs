use std::ops::ControlFlow;

use super::read::Posting;
use super::*;
use crate::model::time::Time;
use crate::model::transcript::{Role, Turn};

/// Stores a session of these prompts, and says how many stretches that wrote.
fn put(index: &TextIndex, prompts: &[&str]) -> usize {
    let prompt =
        |(place, text): (usize, &&str)| Turn { role: Role::User, ..Turn::damaged(place + 1, (*text).to_owned()) };
    let stretches = Stretch::cut(prompts.iter().enumerate().map(prompt).collect(), 1);
    let mut writer = index.writer().unwrap();
    let shelf = writer.set_shelf("shelf", None::<&()>, Time::default()).unwrap();
    let known = index.named(shelf, "a").unwrap().map(|filed| index.outline(filed.number).unwrap()).unwrap_or_default();
    let (stretches, changed) =
        prepare([Stretch::title(None)].into_iter().chain(stretches).enumerate(), &known.stretches);
    let (count, outline) = (changed.len(), Outline { stretches, extent: None });
    let entry = Entry { shelf, session_id: "a".into(), edition: 1, problem: None, is_spliced: false, outline, changed };
    writer.put(entry).unwrap();
    writer.commit().unwrap();
    count
}

/// The places and weights of a word.
fn postings(index: &TextIndex, word: &str) -> Vec<(usize, u8)> {
    let mut found = Vec::new();
    let each = |posting: Posting| {
        found.push((posting.stretch.place, posting.weight));
        ControlFlow::Continue(())
    };
    assert!(index.each_posting(word, each).unwrap().is_continue());
    found.sort_unstable();
    found
}

#[test]
fn only_what_has_changed_is_written_and_what_is_gone_is_not_found() {
    let index = TextIndex::temporary().unwrap();
    assert_eq!(put(&index, &["cart cart2 carts", "the Cart, a cart"]), 3);
    assert_eq!(postings(&index, "cart"), [(1, SAID), (2, 2 * SAID)]);
    assert_eq!(put(&index, &["cart cart2 carts", "the Cart, a cart", "total"]), 1);
    assert_eq!(put(&index, &["cart cart2 carts", "the cart total"]), 1);
    assert_eq!((postings(&index, "cart"), postings(&index, "total")), (vec![(1, SAID), (2, SAID)], vec![(2, SAID)]));
    assert_eq!(postings(&index, "a"), []);
    let mut words = Vec::new();
    index.scan_vocabulary(|some| words.extend(some.split_whitespace().map(str::to_owned))).unwrap();
    words.sort();
    assert_eq!(words, ["a", "cart", "cart2", "carts", "the", "total"]);
}

#[test]
fn a_file_is_believed_only_as_its_writer_left_it() {
    let cache = tempfile::tempdir().unwrap();
    let place = Place::of(cache.path());
    let keep = || place.keep(|_, _| false).unwrap();
    let mut keeper = keep().unwrap();
    put(&keeper.open(false).unwrap(), &["cart"]);
    assert!(keep().is_none() && place.open_sealed().is_none());

    // A writer that was killed leaves its work to the next.
    drop(keeper);
    let mut keeper = keep().unwrap();
    assert_eq!(postings(&keeper.open(false).unwrap(), "cart").len(), 1);
    keeper.seal().unwrap();
    assert_eq!(postings(&place.open_sealed().unwrap(), "cart").len(), 1);

    let file = std::fs::File::options().write(true).open(place.path()).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    drop(file);
    assert!(place.open_sealed().is_none());
    assert_eq!(postings(&keep().unwrap().open(false).unwrap(), "cart"), []);
}

#[test]
fn a_shelf_that_is_out_of_use_for_a_week_goes() {
    let index = TextIndex::temporary().unwrap();
    put(&index, &["cart"]);
    for (in_view, days, is_kept) in [("other", 6, true), ("shelf", 8, true), ("other", 8, false)] {
        let writer = index.writer().unwrap();
        writer.tidy(&[in_view], Time::from_millis(days * 86_400_000).unwrap()).unwrap();
        writer.commit().unwrap();
        assert_eq!(postings(&index, "cart").len(), usize::from(is_kept));
    }
}
