//! What other files tell of a session: whose sub-agent it is, and for a fork with no header, whose entries it copied.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use agents_sdk::{Source, document, files, lines};

use crate::file_name::session_id;
use crate::record::Entry;

/// The session that wrote each entry which this one may have copied, by the entry's [key](Entry::key).
///
/// Names start with their time, so of the earlier files that open with the same entry, the first to hold one wrote it.
pub fn authors(source: &Source, first_key: &str) -> BTreeMap<String, String> {
    let names = files::entries(source.folder()).unwrap_or_default();
    let mut authors = BTreeMap::new();
    for name in names.iter().filter(|name| name.ends_with(".jsonl") && name.as_str() < source.name()) {
        for key in keys(&format!("{}/{name}", source.folder()), first_key).unwrap_or_default() {
            authors.entry(key).or_insert_with(|| session_id(name).to_owned());
        }
    }
    authors
}

/// The keys of a file's entries, unless it opens with another than `first_key`.
fn keys(path: &str, first_key: &str) -> Option<Vec<String>> {
    let mut keys = Vec::new();
    lines::read(path, 0, |line| {
        let entry = document::parse::<Entry>(line.text.as_bytes()).ok().filter(|entry| entry.kind != "session");
        match entry.and_then(|entry| entry.key()) {
            Some(key) if keys.is_empty() && key != first_key => return Ok(ControlFlow::Break(())),
            key => keys.extend(key),
        }
        Ok(ControlFlow::Continue(()))
    })
    .ok()?;
    Some(keys)
}

/// The id of the session in the file at `path`. The name has it, unless that is a sub-agent's.
pub fn id_of(path: &str) -> String {
    let mut id = None;
    if !files::name(path).contains('_') {
        let first = |line: lines::TextLine| {
            id = document::parse::<Entry>(line.text.as_bytes()).ok().and_then(|header| header.id);
            Ok(ControlFlow::Break(()))
        };
        // A file that is gone leaves its name.
        lines::read(path, 0, first).ok();
    }
    id.unwrap_or_else(|| session_id(path).to_owned())
}
