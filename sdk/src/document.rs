//! Files that are one JSON value.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::files::WHOLE_FILE_LIMIT;
use crate::lines::LINE_LIMIT;
use crate::{Error, Recorder, Result, Source, files, lines, repair};

/// Parses a whole file, forgiving a byte-order mark, bad UTF-8, halves of surrogate pairs and `5.0` for `5`.
///
/// An empty file gives `None`. One that stops early gives [`Error::Unfinished`]; return that from
/// [`Adapter::read`](crate::Adapter::read), and the host keeps the last good result.
pub fn read<T: DeserializeOwned>(path: &str) -> Result<Option<T>> {
    parse_file(&files::read(path)?)
}

/// As [`read`], for a whole conversation: in one of over 32 MiB the long texts are cut, and `out` is warned.
pub fn read_source<T: DeserializeOwned>(source: &Source, out: &mut Recorder) -> Result<Option<T>> {
    if files::stat(&source.path)?.size <= LINE_LIMIT as u64 {
        return read(&source.path);
    }
    let (bytes, is_cut) = lines::shortened(&source.path, WHOLE_FILE_LIMIT as usize)?
        .ok_or_else(|| format!("over the limit of {} MiB, even with its long texts cut", WHOLE_FILE_LIMIT >> 20))?;
    if is_cut {
        out.warn(&format!("over the limit of {} MiB; its long texts were cut", LINE_LIMIT >> 20));
    }
    parse_file(&bytes)
}

fn parse_file<T: DeserializeOwned>(bytes: &[u8]) -> Result<Option<T>> {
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
    let mended = || {
        let text = repair::valid_text(bytes);
        serde_json::from_str(&text)
            .or_else(|error| repair::whole_numbers(&text).map_or(Err(error), |text| serde_json::from_str(&text)))
    };
    strict.map_or_else(mended, Ok).map_err(|error| if error.is_eof() { Error::Unfinished } else { Error::Json(error) })
}

/// The objects that have a string under `name`, however deep they lie, for a document whose outline may change.
///
/// ```
/// let document = serde_json::json!({"runs": [{"child": "a"}, {"other": {"child": 1}}]});
/// assert_eq!(agents_sdk::document::objects_with(document, "child"), [serde_json::json!({"child": "a"})]);
/// ```
pub fn objects_with(document: Value, name: &str) -> Vec<Value> {
    let (mut found, mut rest) = (Vec::new(), vec![document]);
    while let Some(value) = rest.pop() {
        match value {
            Value::Object(_) if value[name].is_string() => found.push(value),
            Value::Object(members) => rest.extend(members.into_values()),
            Value::Array(items) => rest.extend(items),
            _ => {}
        }
    }
    found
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

    /// The field if it is a string that is not empty.
    pub fn given(&self) -> Option<String> {
        Some(self.text()).filter(|text| !text.is_empty())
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

/// An object whose members are all [`Lazy`], for records that use one name for several shapes. `null` has none.
///
/// ```
/// let data: agents_sdk::document::Object = serde_json::from_str(r#"{"model": "m", "usage": {"input": 5}}"#).unwrap();
/// assert_eq!((data.text("model"), data.text("other")), ("m".to_owned(), String::new()));
/// assert_eq!(data.value("usage")["input"], 5);
/// ```
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Object(Option<BTreeMap<String, Lazy>>);

impl Object {
    /// A member as a `T`. One that is missing reads as `null`.
    pub fn parse<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.get(name).unwrap_or(&Lazy(None)).parse()
    }

    /// A member as any JSON.
    pub fn value(&self, name: &str) -> Value {
        self.get(name).map(Lazy::value).unwrap_or_default()
    }

    /// A member if it is a string, and else nothing.
    pub fn text(&self, name: &str) -> String {
        self.get(name).map(Lazy::text).unwrap_or_default()
    }

    /// A member if it is a string that is not empty.
    pub fn given(&self, name: &str) -> Option<String> {
        self.get(name)?.given()
    }

    fn get(&self, name: &str) -> Option<&Lazy> {
        self.0.as_ref()?.get(name)
    }
}

/// Reads JSON whose members may be missing or of another kind.
pub trait Loose {
    /// The string, or else nothing.
    fn text(&self) -> &str;
    /// The string, unless it is empty.
    fn given(&self) -> Option<&str>;
    /// The items of the list, or else none.
    fn items(&self) -> &[Value];
    /// The JSON that the string holds, as a column or a tool's arguments may.
    fn unpacked<T: DeserializeOwned>(&self) -> Result<T>;
    /// The string, or else the `text` of each block in the list, a line apart.
    fn joined(&self) -> String;
    /// The number, as an exit code.
    fn code(&self) -> Option<i32>;
}

impl Loose for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn given(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn unpacked<T: DeserializeOwned>(&self) -> Result<T> {
        parse(self.text().as_bytes())
    }

    fn joined(&self) -> String {
        let blocks = self.items().iter().filter_map(|block| block["text"].as_str());
        Vec::from_iter(self.as_str().into_iter().chain(blocks)).join("\n")
    }

    fn code(&self) -> Option<i32> {
        self.as_i64()?.try_into().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Sample;

    #[test]
    fn a_huge_text_is_cut_and_the_counts_after_it_are_kept() {
        let sample = Sample::new(&[("chat.json", &format!(r#"["{}", 5.0]"#, "x".repeat(LINE_LIMIT)))]);
        let mut out = Recorder::default();
        let (text, count): (String, u64) = read_source(&sample.sources[0], &mut out).unwrap().unwrap();
        assert_eq!((text.trim_start_matches('x'), count), ("… [cut]", 5));
        assert_eq!(out.into_scan_result().warnings, ["over the limit of 1 MiB; its long texts were cut"]);
    }
}
