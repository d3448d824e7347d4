//! What an entry's files are called.

use serde::{Deserialize, Serialize};

/// How much of an id a name shows. File systems take 255 bytes, and Windows' paths not many more.
const SHOWN: usize = 64;

/// The start of an id, for people, and then its hash, since ids may differ only in case or in what no file name can hold.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(String);

impl Name {
    pub fn of(id: &str) -> Self {
        let shown: String = id.chars().take(SHOWN).map(|c| if is_plain(c) { c } else { '_' }).collect();
        Self(format!("{shown}-{:016x}", xxhash_rust::xxh3::xxh3_64(id.as_bytes())))
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        let (_, hash) = text.rsplit_once('-')?;
        // Without a branch for each byte, which a hash would make hard to predict.
        let is_plain = text.bytes().fold(true, |are_all, byte| are_all & is_plain(byte.into()));
        (hash.len() == 16 && is_plain).then(|| Self(text.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The id, or as much of it as is shown.
    pub fn shown(&self) -> &str {
        self.0.rsplit_once('-').map_or("", |(shown, _)| shown)
    }
}

impl TryFrom<String> for Name {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("no name of an entry")
    }
}

fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() | (c == '-') | (c == '_')
}
