//! What the binary brings along. It is handed in at the start, so that editing a guest does not recompile the host.

use std::ops::Range;
use std::sync::OnceLock;

pub struct BuiltIns {
    pub adapters: &'static [Embedded],
    pub composers: &'static [Embedded],
    /// What their native code was compressed with. Most of it is the SDK's, and so is the same in all.
    pub dictionary: &'static [u8],
    /// What a new adapter is made of: paths in the repository, and their contents.
    pub kit: &'static [(&'static str, &'static str)],
}

/// A component inside the binary.
pub struct Embedded {
    pub name: &'static str,
    /// The SHA-256 of the whole component, in hex.
    pub hash: &'static str,
    /// With `packed`, only its [stub](super::Component::stub).
    pub wasm: &'static [u8],
    /// In a package's binary, which seldom needs it: a zstd frame of all adapters, and its place in that.
    pub packed: Option<(&'static [u8], Range<usize>)>,
    /// What [`Component::precompile`](super::Component::precompile) made of it, as a zstd frame, if this is a package's binary.
    pub code: Option<&'static [u8]>,
}

static INSTALLED: OnceLock<&BuiltIns> = OnceLock::new();

impl BuiltIns {
    pub(crate) fn install(&'static self) {
        INSTALLED.get_or_init(|| self);
    }

    /// A unit test of the host has none.
    pub(crate) fn get() -> &'static Self {
        INSTALLED.get().unwrap_or(&&Self { adapters: &[], composers: &[], dictionary: &[], kit: &[] })
    }
}
