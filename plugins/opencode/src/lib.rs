//! OpenCode: the database of versions 1 and 2, and the JSON files of earlier ones.
//!
//! Kilo descends from version 1, and its adapter is this code with another manifest.

mod database;
mod live;
mod records;
mod rows;
mod session;
#[cfg(test)]
mod tests;
mod tools;
mod tree;
mod usage;

use agents_sdk::live::{LiveSession, Observation};
use agents_sdk::{Adapter, Recorder, Result, Source, changes};

use database::Database;

struct OpenCode;

impl Adapter for OpenCode {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        if source.path.ends_with(".json") {
            return tree::read(source, out);
        }
        let database = Database::open(&source.path)?;
        changes::read(out, || database.revisions(), |id, out| database.read_session(id, out))
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        Ok(live::sessions(observation))
    }
}

agents_sdk::export!(OpenCode);
