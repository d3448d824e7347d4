//! Putting a session together from its current generation, that one's chunks, and its journal.

use std::ops::ControlFlow;

use agents_sdk::document::{self, Loose};
use agents_sdk::{Recorder, Result, Source, files, lines};
use serde_json::Value;

pub struct Stored {
    pub snapshot: Value,
    pub entries: Vec<Value>,
    pub runtime: Value,
    /// A sub-agent has none.
    pub meta: Value,
}

impl Stored {
    pub fn read(source: &Source, out: &mut Recorder) -> Result<Option<Self>> {
        let Some(current) = document::read::<Value>(&source.path)? else { return Ok(None) };
        let (folder, generation) = (source.folder(), current["generation"].given().ok_or("it names no generation")?);
        let manifest: Value =
            document::read(&format!("{folder}/generations/{generation}/manifest.json"))?.unwrap_or_default();
        let mut part = |name: String| {
            document::read::<Value>(&format!("{folder}/{name}"))
                .unwrap_or_else(|error| {
                    out.warn(&format!("{name} cannot be read ({error}); the rest was read"));
                    None
                })
                .unwrap_or_default()
        };
        let mut stored = Self {
            snapshot: part(format!("generations/{generation}/projection-state.json"))["snapshot"].clone(),
            entries: Vec::new(),
            runtime: part(format!("generations/{generation}/runtime-state.json")),
            meta: document::read(&format!("{folder}/meta.json")).ok().flatten().unwrap_or_default(),
        };
        stored.entries.extend_from_slice(stored.snapshot["history"]["entries"].items());
        for hash in manifest["projection_state"]["chunks"].items() {
            stored.entries.extend_from_slice(part(format!("chunks/{}.json", hash.text())).items());
        }
        if let Some(journal) = manifest["recovery_journal_segment"]["path"].given() {
            files::optional(stored.replay(&format!("{folder}/{journal}"), out))?;
        }
        Ok(Some(stored))
    }

    fn replay(&mut self, journal: &str, out: &mut Recorder) -> Result<()> {
        lines::read(journal, 0, |line| {
            match document::parse::<Value>(line.text.as_bytes()) {
                Ok(record) if record["type"] == "projection_delta" => {
                    record["payload"]["delta"].items().iter().for_each(|it| self.apply(it))
                }
                Err(error) if line.ended && !line.text.trim().is_empty() => {
                    out.warn(&format!("a line of its journal cannot be read ({error}); the rest was read"))
                }
                _ => {}
            }
            Ok(ControlFlow::Continue(()))
        })
    }

    fn apply(&mut self, change: &Value) {
        match change["op"].text() {
            "append_entry" => self.entries.push(change["entry"].clone()),
            "replace_entry" => match self.entries.iter_mut().rfind(|entry| entry["id"] == change["id"]) {
                Some(entry) => *entry = change["entry"].clone(),
                None => self.entries.push(change["entry"].clone()),
            },
            "remove_entry" => self.entries.retain(|entry| entry["id"] != change["id"]),
            "set_history_entries" => self.entries = change["entries"].items().to_vec(),
            "set_envelope" => self.snapshot = change["state"].clone(),
            _ => {}
        }
    }
}
