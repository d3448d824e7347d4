//! The addresses of pages. Whatever an id or a path holds, it stays one part of one of ours.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::query::Project;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b':');

pub fn session(id: &str) -> String {
    format!("/sessions/{}", utf8_percent_encode(id, ESCAPED))
}

/// A session opened at one turn, with `marks` picked out in it.
pub fn turn<'a>(id: &str, number: usize, marks: impl IntoIterator<Item = &'a str>) -> String {
    let number = number.to_string();
    let marks = marks.into_iter().map(|mark| ("mark", mark as &str));
    format!("{}{}#turn-{number}", session(id), query([("turn", number.as_str())].into_iter().chain(marks)))
}

pub fn blame(path: &str) -> String {
    format!("/blame{}", query([("file", path)]))
}

pub fn project(path: Option<&str>) -> String {
    format!("/projects/{}", Project::encode(path))
}

/// A query string, from its `?`, of the pairs that have a value.
pub fn query<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let encode = |text| utf8_percent_encode(text, ESCAPED);
    let pairs = pairs.into_iter().filter(|(_, value)| !value.is_empty());
    format!(
        "?{}",
        pairs.map(|(name, value)| format!("{}={}", encode(name), encode(value))).collect::<Vec<_>>().join("&")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_cannot_leave_its_segment() {
        assert_eq!(turn("x::../a?b#c", 3, ["p&q"]), "/sessions/x::..%2Fa%3Fb%23c?turn=3&mark=p%26q#turn-3");
    }
}
