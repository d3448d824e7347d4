//! A record in parts that each grow at their end, so that only the ends need cross.
//!
//! The parts are the JSON of each of the record's keys, and the lines of its turns.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_64;

use crate::model::record::Record;
use crate::remote::landmarks::{self, Landmarks};

const TURNS: &str = "turns";

/// A shorter part costs less than its landmarks.
const LONG: usize = 2 << 10;

#[derive(Default)]
pub struct Parts(BTreeMap<String, Vec<u8>>);

/// What one side has of each long part.
pub type Holding = BTreeMap<String, Landmarks>;

/// How to make a part from what the asker has.
#[derive(Debug, Serialize, Deserialize)]
pub struct Delta {
    part: String,
    kept: usize,
    added: usize,
    /// Of the whole part.
    checksum: u64,
}

impl Parts {
    pub fn new(record: &Record, lines: Vec<u8>) -> Self {
        let json = serde_json::to_vec(record).expect("a record is plain data");
        let members: BTreeMap<String, &RawValue> = serde_json::from_slice(&json).expect("a record is an object");
        Self(
            members
                .into_iter()
                .map(|(key, value)| (key, value.get().into()))
                .chain([(TURNS.to_owned(), lines)])
                .collect(),
        )
    }

    pub fn holding(&self) -> Holding {
        let long = self.0.iter().filter(|(_, bytes)| bytes.len() > LONG);
        long.map(|(part, bytes)| (part.clone(), landmarks::of(bytes))).collect()
    }

    /// What the other side lacks: how each part is made, and the bytes for that.
    pub fn beyond(&self, theirs: &Holding) -> (Vec<Delta>, Vec<u8>) {
        let mut body = Vec::new();
        let delta = |(part, bytes): (&String, &Vec<u8>)| {
            let kept = theirs.get(part).map_or(0, |theirs| landmarks::shared(bytes, theirs));
            body.extend(&bytes[kept..]);
            Delta { part: part.clone(), kept, added: bytes.len() - kept, checksum: xxh3_64(bytes) }
        };
        (self.0.iter().map(delta).collect(), body)
    }

    /// The other side's record, and the lines of its turns.
    pub fn apply(mut self, deltas: Vec<Delta>, mut body: &[u8]) -> Result<(Record, Vec<u8>)> {
        let (mut members, mut lines) = (serde_json::Map::new(), Vec::new());
        for Delta { part, kept, added, checksum } in deltas {
            let mut bytes = self.0.remove(&part).unwrap_or_default();
            bytes.truncate(kept);
            bytes.extend(body.split_off(..added).context("it came cut short")?);
            ensure!(xxh3_64(&bytes) == checksum, "it fails its checksum");
            match part == TURNS {
                true => lines = bytes,
                false => drop(members.insert(part, serde_json::from_slice(&bytes)?)),
            }
        }
        Ok((serde_json::from_value(members.into())?, lines))
    }
}
