//! The granted files: through the host in the sandbox, and straight from disk in native tests.
//!
//! Paths are absolute strings with `/` between their parts. A source is scanned afresh whenever another file that
//! its scan touched here changes, appears or goes.

use crate::bindings::agents::adapter::files::FileError;
pub use crate::bindings::agents::adapter::files::Metadata;
use crate::{Error, Result, Source};

#[cfg(target_family = "wasm")]
use crate::bindings::agents::adapter::files as host;
#[cfg(not(target_family = "wasm"))]
use crate::testing::disk as host;

/// The largest file that is read whole. Parsing takes a few times as much of the sandbox's memory.
pub(crate) const WHOLE_FILE_LIMIT: u64 = 128 << 20;

/// The size, kind and modification time of a file or folder.
pub fn stat(path: &str) -> Result<Metadata> {
    host::stat(path).map_err(|error| explain(path, error))
}

/// The sorted names in a folder.
pub fn entries(path: &str) -> Result<Vec<String>> {
    host::entries(path).map_err(|error| explain(path, error))
}

/// Up to `length` bytes from `offset`; none only at the end of the file.
pub fn read_at(path: &str, offset: u64, length: u32) -> Result<Vec<u8>> {
    host::read(path, offset, length).map_err(|error| explain(path, error))
}

/// A whole file, of up to 128 MiB.
pub fn read(path: &str) -> Result<Vec<u8>> {
    let size = stat(path)?.size;
    if size > WHOLE_FILE_LIMIT {
        return Err(
            format!("{} is {} MiB, over the limit of {} MiB", name(path), size >> 20, WHOLE_FILE_LIMIT >> 20).into()
        );
    }
    let mut bytes = Vec::with_capacity(size as usize);
    while (bytes.len() as u64) < size {
        let chunk = read_at(path, bytes.len() as u64, (size - bytes.len() as u64) as u32)?;
        if chunk.is_empty() {
            break;
        }
        bytes.extend(chunk);
    }
    Ok(bytes)
}

/// A whole file as text, without any byte-order mark.
pub fn read_text(path: &str) -> Result<String> {
    Ok(String::from_utf8_lossy(crate::repair::without_bom(&read(path)?)).into_owned())
}

/// Turns a missing file into `None`, and leaves every other error as it is.
pub fn optional<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::NotFound(_)) => Ok(None),
        other => other.map(Some),
    }
}

/// The last part of a path.
pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// A path without its last part.
pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Whether two paths name the same folder. Those of Windows may differ in case and in their separators.
///
/// ```
/// use agents_sdk::files::is_same;
/// assert!(is_same("C:/Work/Shop/", r"c:\work\shop") && is_same("//NAS/shop", r"\\?\UNC\nas\shop"));
/// assert!(is_same("/work/shop/", "/work/shop") && !is_same("/work/Shop", "/work/shop"));
/// ```
pub fn is_same(a: &str, b: &str) -> bool {
    comparable(a) == comparable(b)
}

/// Whether `path` is `folder` or lies below it, by the rules of [`is_same`].
///
/// ```
/// use agents_sdk::files::is_within;
/// assert!(is_within("C:/Work/Shop", r"\\?\c:\work") && is_within("/work", "/") && !is_within("/work-old", "/work"));
/// ```
pub fn is_within(path: &str, folder: &str) -> bool {
    comparable(path).starts_with(&comparable(folder))
}

/// A path that ends in one `/`, and for Windows is in lower case and has no other separator.
fn comparable(path: &str) -> String {
    let path = match path.as_bytes() {
        [_, b':', ..] | [b'\\', b'\\', ..] | [b'/', b'/', ..] => {
            path.to_lowercase().replace('\\', "/").replace("//?/unc/", "//").replace("//?/", "")
        }
        _ => path.to_owned(),
    };
    path.trim_end_matches('/').to_owned() + "/"
}

/// The path that a `file://` URI names. Anything else comes back as it is.
///
/// ```
/// use agents_sdk::files::path_of_uri;
/// assert_eq!(path_of_uri("file:///work/my%20app"), "/work/my app");
/// assert_eq!(path_of_uri("file:///c%3A/work"), "c:/work");
/// ```
pub fn path_of_uri(uri: &str) -> String {
    let Some(encoded) = uri.strip_prefix("file://") else { return uri.to_owned() };
    let path =
        percent_encoding::percent_decode_str(encoded.strip_prefix("localhost").unwrap_or(encoded)).decode_utf8_lossy();
    match path.as_bytes() {
        [b'/', drive, b':', ..] if drive.is_ascii_alphabetic() => path[1..].to_owned(),
        _ => path.into_owned(),
    }
}

/// A file as a [`std::io::Read`], for decoders.
pub struct Reader<'a> {
    path: &'a str,
    offset: u64,
}

impl<'a> Reader<'a> {
    /// Reads `path` from its start. Each read is a call to the host, so wrap this in a buffer.
    pub fn new(path: &'a str) -> Self {
        Self { path, offset: 0 }
    }
}

impl std::io::Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let chunk = read_at(self.path, self.offset, buffer.len() as u32).map_err(std::io::Error::other)?;
        buffer[..chunk.len()].copy_from_slice(&chunk);
        self.offset += chunk.len() as u64;
        Ok(chunk.len())
    }
}

impl Source {
    /// The file's name.
    pub fn name(&self) -> &str {
        name(&self.path)
    }

    /// The file's name without its last extension.
    pub fn stem(&self) -> &str {
        self.name().rsplit_once('.').map_or(self.name(), |(stem, _)| stem)
    }

    /// The folder that holds the file.
    pub fn folder(&self) -> &str {
        folder(&self.path)
    }
}

fn explain(path: &str, error: FileError) -> Error {
    match error {
        FileError::NotFound => Error::NotFound(path.to_owned()),
        FileError::Denied(why) | FileError::Other(why) => Error::Other(format!("cannot read {path}: {why}")),
    }
}
