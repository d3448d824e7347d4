//! `rollout-<time>-<thread>[_<segment>].jsonl[.zst]`, which names a thread even when its first line is torn.

use agents_sdk::{Source, Timestamp};

const UUID_LENGTH: usize = 36;

#[derive(Clone, Copy)]
pub struct FileName<'a> {
    pub thread: &'a str,
    /// Empty for a thread's first file; each rewind starts another.
    pub segment: &'a str,
    /// A file that is being compressed exists twice, and the plain one is whole.
    pub rank: u32,
}

impl<'a> FileName<'a> {
    pub fn of(source: &'a Source) -> Option<Self> {
        Self::parse(source.name())
    }

    pub fn parse(name: &'a str) -> Option<Self> {
        let (stem, extension) = name.strip_prefix("rollout-")?.split_once(".json")?;
        let (first, segment) = stem.split_once('_').unwrap_or((stem, ""));
        let thread = first.get(first.len().saturating_sub(UUID_LENGTH)..).unwrap_or(first);
        Some(Self { thread, segment, rank: u32::from(!extension.ends_with(".zst")) })
    }

    /// What a `history_base` calls this file.
    pub fn file_id(&self) -> &'a str {
        if self.segment.is_empty() { self.thread } else { self.segment }
    }
}

/// One file for each segment. Segment ids start with their time, so those of a thread come oldest first.
pub fn rollouts<'a>(sources: impl IntoIterator<Item = &'a Source>) -> Vec<(FileName<'a>, &'a Source)> {
    let mut files: Vec<(FileName, _)> = Vec::new();
    for (name, source) in sources.into_iter().filter_map(|source| Some((FileName::of(source)?, source))) {
        match files.binary_search_by_key(&(name.thread, name.segment), |(known, _)| (known.thread, known.segment)) {
            Ok(at) if name.rank < files[at].0.rank => {}
            Ok(at) => files[at] = (name, source),
            Err(at) => files.insert(at, (name, source)),
        }
    }
    files
}

/// The time in a UUID of version 7.
pub fn created_at(id: &str) -> Option<Timestamp> {
    Timestamp::from_str_radix(&id.get(..15)?.strip_suffix("-7")?.replace('-', ""), 16).ok()
}
