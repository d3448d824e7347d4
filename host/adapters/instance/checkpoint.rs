//! What lets the next scan of a source carry on from this one, and when it may.

use serde::{Deserialize, Serialize};

use crate::adapters::files::Files;
use crate::disk;
use crate::model::source::{Dependency, Source, Stamp};

/// How many other files a scan may follow. It reads the start of each to know that it has only grown.
const FOLLOW_LIMIT: usize = 8;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    pub(super) state: Vec<u8>,
    source: Prefix,
    /// The other files in which the state holds a place.
    followed: Vec<(String, Prefix)>,
    /// A resumed scan need not touch these again, but its result still rests on them.
    pub(super) dependencies: Vec<Dependency>,
}

/// As much of a file as there was.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Prefix {
    stamp: Stamp,
    fingerprint: Option<u32>,
}

impl Checkpoint {
    pub(super) fn new(state: Vec<u8>, source: &Source, followed: Vec<String>, files: &mut Files) -> Self {
        let fingerprint = if source.is_database { None } else { files.fingerprint(&source.path, source.stamp.size) };
        let own = Prefix { stamp: source.stamp, fingerprint };
        let followed = followed.into_iter().take(FOLLOW_LIMIT).filter_map(|path| {
            let stamp = files.stamp(&path)?;
            let fingerprint = files.fingerprint(&path, stamp.size);
            Some((path, Prefix { stamp, fingerprint }))
        });
        Self { state, source: own, followed: followed.collect(), dependencies: Vec::new() }
    }

    /// Whether nothing has happened but that the source and the followed files have grown.
    pub(super) fn holds_for(&self, source: &Source, files: &mut Files) -> bool {
        let holds_source = |files| match source.is_database {
            true => source.stamp.file_id == self.source.stamp.file_id,
            false => self.source.opens(&source.path, source.stamp, files),
        };
        self.unfollowed().all(disk::still_holds)
            && holds_source(&mut *files)
            && (self.followed.iter())
                .all(|(path, prefix)| files.stamp(path).is_some_and(|now| prefix.opens(path, now, files)))
    }

    /// The dependencies that must not change at all.
    pub(super) fn unfollowed(&self) -> impl Iterator<Item = &Dependency> {
        let is_followed = |path: &String| self.followed.iter().any(|(followed, _)| followed == path);
        self.dependencies.iter().filter(move |it| !matches!(it, Dependency::File(path, _) if is_followed(path)))
    }
}

impl Prefix {
    /// Whether the file, which is as `now` says, is the same or has only grown.
    fn opens(&self, path: &str, now: Stamp, files: &mut Files) -> bool {
        now == self.stamp
            || now.file_id == self.stamp.file_id
                && now.size > self.stamp.size
                && self.fingerprint.is_some()
                && files.fingerprint(path, self.stamp.size) == self.fingerprint
    }
}
