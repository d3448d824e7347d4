//! The titles of early releases. A `summary` names the last record of the conversation that it describes, and lies
//! anywhere in any file of the project.

use std::collections::{BTreeMap, HashSet};
use std::io::BufReader;

use agents_sdk::jsonl::{self, Sieve};
use agents_sdk::{Recorder, Result, Source, files};
use serde::{Deserialize, Serialize};

use crate::fields;
use crate::records::Record;

#[derive(Default, Serialize, Deserialize)]
pub struct Summaries {
    /// The place and the text of each summary whose record is not in this file so far, by that record's uuid.
    foreign: BTreeMap<String, (u64, String)>,
    count: u64,
    /// The place of the summary that is the session's title.
    chosen: u64,
    has_events: bool,
    /// The release is too recent to write summaries.
    is_recent: bool,
    /// The uuids of the whole file, once a summary has followed some of them.
    #[serde(skip)]
    uuids: Option<HashSet<String>>,
}

impl Summaries {
    pub fn summary(&mut self, record: &Record, source: &Source, out: &mut Recorder) -> Result<()> {
        let (leaf, title) = (&*record.leaf_uuid, record.summary.text());
        if out.wanted().is_some() || title.is_empty() {
            return Ok(());
        }
        if self.has_events && self.uuids.is_none() {
            self.uuids = Some(uuids(source)?);
        }
        self.count += 1;
        if !leaf.is_empty() {
            out.title_of(leaf, &title);
        }
        if leaf.is_empty() || self.uuids.as_ref().is_some_and(|uuids| uuids.contains(leaf)) {
            self.choose(self.count, &title, out);
        } else {
            self.foreign.insert(leaf.to_owned(), (self.count, title));
        }
        Ok(())
    }

    /// Notes a record of the conversation.
    pub fn event(&mut self, record: &Record, out: &mut Recorder) {
        self.has_events = true;
        self.is_recent |= !record.prompt_source.is_empty();
        if let Some((place, title)) = self.foreign.remove(&*record.uuid) {
            self.choose(place, &title, out);
        }
        if let Some(uuid) = record.uuid.given().filter(|_| !self.is_recent) {
            out.alias(uuid);
        }
    }

    fn choose(&mut self, place: u64, title: &str, out: &mut Recorder) {
        if place > self.chosen {
            self.chosen = place;
            out.agent_title(title);
        }
    }
}

fn uuids(source: &Source) -> Result<HashSet<String>> {
    let (mut uuids, mut sieve) = (HashSet::new(), Sieve::default());
    let file = BufReader::new(files::Reader::new(&source.path));
    jsonl::read_stream(file, &mut Recorder::default(), |_: &mut (), line, _| {
        uuids.insert(sieve.parse::<Record>(line, &fields::UUID)?.uuid.to_string());
        Ok(())
    })?;
    Ok(uuids)
}
