//! Files that are one JSON value.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{Error, Result, files, repair};

/// Parses a whole file, forgiving a byte-order mark, bad UTF-8 and halves of surrogate pairs.
///
/// An empty file gives `None`. One that stops early gives [`Error::Unfinished`]; return that from
/// [`Adapter::read`](crate::Adapter::read), and the host keeps the last good result.
pub fn read<T: DeserializeOwned>(path: &str) -> Result<Option<T>> {
    let bytes = files::read(path)?;
    // A crash can leave NULs where the rest of the file should be.
    let written = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    if repair::is_blank(written) {
        return if written.len() == bytes.len() { Ok(None) } else { Err(Error::Unfinished) };
    }
    parse(written).map(Some)
}

/// Parses JSON from elsewhere, such as a database column, as forgivingly as [`read`].
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    // Only ever as text, since each kind of input costs a copy of the parser in the component.
    let strict = str::from_utf8(bytes).ok().and_then(|text| serde_json::from_str(text).ok());
    strict
        .map_or_else(|| serde_json::from_str(&repair::valid_text(bytes)), Ok)
        .map_err(|error| if error.is_eof() { Error::Unfinished } else { Error::Json(error) })
}

/// A field of any shape that is decoded only when asked for, so that a scan does not pay for texts.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Lazy(Option<Box<RawValue>>);

impl Lazy {
    /// The field as a `T`. One that is missing reads as `null`.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let json = self.0.as_deref().map_or("null", RawValue::get);
        serde_json::from_str(json).or_else(|_| parse(json.as_bytes()))
    }

    /// The field as any JSON.
    pub fn value(&self) -> Value {
        self.0.as_ref().and_then(|_| self.parse().ok()).unwrap_or_default()
    }

    /// The field if it is a string, and else nothing.
    pub fn text(&self) -> String {
        // Looking first is cheaper than the parser's error.
        let string = self.0.as_deref().map(RawValue::get).filter(|json| json.starts_with('"'));
        string.and_then(|json| parse(json.as_bytes()).ok()).unwrap_or_default()
    }
}
