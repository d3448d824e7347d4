//! For a session that has lost its header: which of its messages were copied, and from whom.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use agents_sdk::{Source, document, files, lines};

use crate::record::Record;

/// A session that opens with the same message.
struct Relative {
    session_id: String,
    parent: Option<String>,
    message_ids: Vec<String>,
}

/// The session that wrote each message which this one may have copied. Its own descendants are left out.
pub fn authors(source: &Source, first_id: &str) -> BTreeMap<String, String> {
    let names = files::entries(source.folder()).unwrap_or_default();
    let others = names.iter().filter_map(|name| name.strip_suffix(".jsonl")).filter(|id| *id != source.stem());
    let mut rest: Vec<_> = others.filter_map(|id| relative(source.folder(), id, first_id)).collect();
    let (mut authors, mut parents) = (BTreeMap::new(), vec![None]);
    while let Some(parent) = parents.pop() {
        for Relative { session_id, message_ids, .. } in rest.extract_if(.., |relative| relative.parent == parent) {
            for id in message_ids {
                authors.entry(id).or_insert_with(|| session_id.clone());
            }
            parents.push(Some(session_id));
        }
    }
    authors
}

fn relative(folder: &str, session_id: &str, first_id: &str) -> Option<Relative> {
    let (mut header, mut message_ids) = (None, Vec::new());
    let is_stranger = |ids: &[String]| ids.first().is_some_and(|id| id != first_id);
    lines::read(&format!("{folder}/{session_id}.jsonl"), 0, |line| {
        match document::parse::<Record>(line.text.as_bytes()) {
            Ok(record) if record.kind == "session_start" => header = Some(record),
            Ok(record) if record.kind == "message" => message_ids.extend(record.id),
            _ => {}
        }
        Ok(if is_stranger(&message_ids) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })
    .ok()?;
    let parent = header.filter(|_| !is_stranger(&message_ids))?.parent;
    Some(Relative { session_id: session_id.to_owned(), parent, message_ids })
}
