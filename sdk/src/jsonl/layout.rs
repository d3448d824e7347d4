//! Files that open with a header, and whose forks start with copies of their parent's records.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Line, cwd_of_neighbours, torn_header};
use crate::document::{self, Lazy};
use crate::recorder::Excerpt;
use crate::{Recorder, Relation, Result, Source, files, lines};

/// How an agent lays out files whose records have a `type` and an `id`, and whose first has the `cwd`.
pub struct Layout {
    types: &'static [&'static str],
    folder_name: fn(&str) -> String,
    forks: Forks,
}

enum Forks {
    /// The header's `parent` has its id.
    InHeader,
    /// This gives the session's id from a file's name.
    ByName(fn(&str) -> &str),
}

/// What is looked at in every record.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Probe {
    r#type: Lazy,
    id: Lazy,
    cwd: Lazy,
}

#[derive(Default, Serialize, Deserialize)]
struct Progress {
    has_begun: bool,
    /// Where the header is lost: the session that wrote each record which this one may have copied, by id.
    authors: BTreeMap<String, String>,
}

/// Another file that opens with the same record.
struct Relative {
    session_id: String,
    header: Option<Value>,
    ids: Vec<String>,
}

impl Layout {
    /// `types` are all that a record may have, the header's first. `folder_name` gives the name of the folder in which
    /// the sessions of a `cwd` lie. A file is named after its session, and a fork's header names its `parent`.
    pub const fn new(types: &'static [&'static str], folder_name: fn(&str) -> String) -> Self {
        Self { types, folder_name, forks: Forks::InHeader }
    }

    /// Says that files' names sort in the order in which they were made, and how a name gives its session's id.
    pub const fn names_in_order(self, session_id: fn(&str) -> &str) -> Self {
        Self { forks: Forks::ByName(session_id), ..self }
    }

    /// Whose records these are: the first to hold one wrote it, and this session's own descendants wrote none of its.
    fn authors(&self, source: &Source, first_id: &str) -> BTreeMap<String, String> {
        let mut names = files::entries(source.folder()).unwrap_or_default();
        let is_earlier = |name: &str| name < source.name() || matches!(self.forks, Forks::InHeader);
        names.retain(|name| name.ends_with(".jsonl") && name != source.name() && is_earlier(name));
        let mut rest: Vec<_> = names.iter().filter_map(|name| self.relative(source, name, first_id)).collect();
        let (mut authors, mut parents) = (BTreeMap::new(), vec![Value::Null]);
        while let Some(parent) = parents.pop() {
            let is_next = |it: &mut Relative| match self.forks {
                Forks::InHeader => it.header.as_ref().is_some_and(|header| header["parent"] == parent),
                Forks::ByName(_) => true,
            };
            for Relative { session_id, ids, .. } in rest.extract_if(.., is_next) {
                for id in ids {
                    authors.entry(id).or_insert_with(|| session_id.clone());
                }
                parents.push(session_id.into());
            }
        }
        authors
    }

    fn relative(&self, source: &Source, name: &str, first_id: &str) -> Option<Relative> {
        let (mut header, mut ids) = (None, Vec::new());
        let is_stranger = |ids: &[String]| ids.first().is_some_and(|id| id != first_id);
        let each = |line: lines::TextLine| {
            match document::parse::<Probe>(line.text.as_bytes()) {
                Ok(probe) if probe.r#type.text() == self.types[0] => {
                    header = document::parse(line.text.as_bytes()).ok()
                }
                Ok(probe) => ids.extend(probe.id.given()),
                Err(_) => {}
            }
            Ok(if is_stranger(&ids) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        };
        lines::read(&format!("{}/{name}", source.folder()), 0, each).ok()?;
        let session_id = match self.forks {
            Forks::InHeader => name.trim_end_matches(".jsonl"),
            Forks::ByName(session_id) => session_id(name),
        };
        (!is_stranger(&ids)).then(|| Relative { session_id: session_id.to_owned(), header, ids })
    }
}

/// As [`read`](super::read), where `begin` gets the first record if that is the header, and `each` all others.
///
/// If the header is torn or missing, `begin` gets what is left of it, and `false`. The folder is then taken from a
/// neighbour, and unless `begin` has made the session a sub-agent, the records that it copied are found in their
/// authors' files and marked as inherited.
pub fn read_with_header<Record: Default + DeserializeOwned, State: Default + Serialize + DeserializeOwned>(
    source: &Source,
    layout: &Layout,
    out: &mut Recorder,
    mut begin: impl FnMut(&mut State, Record, bool, &mut Recorder),
    mut each: impl FnMut(&mut State, Record, &mut Recorder) -> Result<()>,
) -> Result<()> {
    super::read(source, out, |(progress, state): &mut (Progress, State), line: Line, out| {
        let probe: Probe = line.parse()?;
        let kind = probe.r#type.text();
        let Some(place) = layout.types.iter().position(|known| *known == kind) else {
            return line.unknown();
        };
        let (record, id) = (line.parse()?, probe.id.given());
        match (std::mem::replace(&mut progress.has_begun, true), place, out.excerpt()) {
            (false, 0, _) => {
                begin(state, record, true, out);
                out.cwd(&probe.cwd.text());
                return Ok(());
            }
            (true, ..) | (_, _, Some(Excerpt::End(_))) => {}
            (_, _, excerpt) => {
                begin(state, torn_header(source).unwrap_or_default(), false, out);
                let cwd = torn_header::<Probe>(source).and_then(|remains| remains.cwd.given());
                out.cwd(&cwd.or_else(|| cwd_of_neighbours(source, layout.folder_name)).unwrap_or_default());
                if let Some(id) = id.as_ref().filter(|_| !out.is_subagent() && excerpt.is_none()) {
                    progress.authors = layout.authors(source, id);
                }
            }
        }
        if let Some(author) = id.filter(|_| !progress.authors.is_empty()).map(|id| progress.authors.get(&id)) {
            out.inherited(author.is_some());
            // The author of the last copy is the parent.
            author.iter().for_each(|author| out.parent(author, Relation::Fork));
        }
        each(state, record, out)
    })
}
