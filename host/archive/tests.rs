use std::fs;

use super::*;

fn archive() -> (tempfile::TempDir, Archive, Lock) {
    let folder = tempfile::tempdir().unwrap();
    let archive = Archive { path: folder.path().join("archive") };
    let lock = archive.lock(|| false).unwrap().unwrap();
    archive.start(&lock).unwrap();
    (folder, archive, lock)
}

/// Bytes that do not compress.
fn noise(seed: u64, length: u64) -> Vec<u8> {
    (0..length / 8).flat_map(|at| xxhash_rust::xxh3::xxh3_64_with_seed(&at.to_le_bytes(), seed).to_le_bytes()).collect()
}

fn pending<'a>(entry: &Entry, bytes: &[u8], lock: &'a Lock) -> Pending<'a> {
    let mut writer = Writer::new(entry, entry.head().unwrap().as_ref(), lock);
    let turns = vec![writer.add(bytes).unwrap()];
    writer.finish(Head { turns, ..Head::default() }).unwrap()
}

fn held(entry: &Entry) -> Vec<u8> {
    let (head, data) = entry.open().unwrap().unwrap();
    data.read(&head.turns[0]).unwrap()
}

fn size(entry: &Entry) -> u64 {
    entry.folder.read_dir().unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum()
}

#[test]
fn what_is_not_committed_is_not_seen_and_is_taken_back() {
    let (_folder, archive, lock) = archive();
    let entry = archive.session("aa", "a");
    let first = pending(&entry, b"first", &lock);
    assert_eq!(entry.verify().unwrap(), None);
    first.commit().unwrap();
    let (before, second) = (entry.stamps().unwrap().map(|it| it.size).iter().sum(), pending(&entry, b"second", &lock));
    assert_eq!(held(&entry), b"first");
    drop(second);
    assert_eq!((held(&entry), size(&entry)), (b"first".into(), before));
}

#[test]
fn rewriting_does_not_pile_up_and_spares_a_reader() {
    let (_folder, archive, lock) = archive();
    let entry = archive.session("aa", "a");
    pending(&entry, b"first", &lock).commit().unwrap();
    let (head, data) = entry.open().unwrap().unwrap();
    for round in 0..20 {
        pending(&entry, &noise(round, 200_000), &lock).commit().unwrap();
        assert_eq!(held(&entry), noise(round, 200_000));
        assert!(size(&entry) < 700_000);
    }
    assert_eq!(data.read(&head.turns[0]).unwrap(), b"first");
}

#[test]
fn a_changed_byte_is_noticed_or_changes_nothing() {
    let (_folder, archive, lock) = archive();
    let entry = archive.session("aa", "a");
    pending(&entry, b"some text, some text, some text", &lock).commit().unwrap();
    let right = entry.verify().unwrap();
    for path in [entry.path(), entry.file(entry::DATA[0])] {
        let whole = fs::read(&path).unwrap();
        for place in 0..whole.len() {
            let mut changed = whole.clone();
            changed[place] ^= 0x21;
            for bytes in [&changed[..], &whole[..place]] {
                fs::write(&path, bytes).unwrap();
                let found = entry.verify();
                assert!(matches!(found, Err(Error::Damaged { .. })) || found.unwrap() == right && bytes == changed);
            }
        }
        fs::remove_file(&path).unwrap();
        assert!(matches!(entry.verify(), Err(Error::Damaged { .. })));
        fs::write(&path, whole).unwrap();
    }
}

#[test]
fn a_head_of_a_later_format_is_no_damage() {
    let (_folder, archive, lock) = archive();
    let entry = archive.session("aa", "a");
    pending(&entry, b"", &lock).commit().unwrap();
    fs::write(entry.path(), zstd::bulk::compress(br#"{"format": 2, "turns": "elsewhere"}"#, 1).unwrap()).unwrap();
    assert!(matches!(entry.head(), Err(Error::Later { format: 2, .. })));
}

#[test]
fn one_process_writes_at_a_time() {
    let (_folder, archive, lock) = archive();
    assert!(archive.lock(|| false).unwrap().is_none());
    drop(lock);
    assert!(archive.lock(|| false).unwrap().is_some());
}

#[test]
fn any_id_makes_a_plain_name_of_its_own() {
    let ids = ["a", "A", "../a", "a.head.zst", "é", "è", &"x".repeat(256), &"x".repeat(255)];
    let names: BTreeSet<_> = ids.iter().map(|id| Name::of(id).as_str().to_lowercase()).collect();
    assert_eq!(names.len(), ids.len());
    assert!(names.iter().all(|name| Name::parse(name).is_some() && name.len() < 100));
}
