//! OpenCode: the database of versions 1 and 2, and the JSON files of earlier ones.

mod database;
mod live;
mod records;
mod rows;
mod scan;
mod session;
#[cfg(test)]
mod tests;
mod tools;
mod tree;
mod usage;

use agents_sdk::live::{LiveSession, Observation};
use agents_sdk::{Adapter, Recorder, Result, Source};

use database::Database;

struct OpenCode;

impl Adapter for OpenCode {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        if source.path.ends_with(".json") {
            return tree::read(source, out);
        }
        let database = Database::open(&source.path)?;
        match out.wanted().map(str::to_owned) {
            Some(id) => database.read_session(&id, out).map(drop),
            None => scan::changes(&database, out),
        }
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        Ok(live::sessions(observation))
    }
}

agents_sdk::export!(OpenCode);
