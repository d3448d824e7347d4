//! Claude Code: one JSONL file for each session and each sub-agent, under `projects/`.

mod fields;
mod lineage;
mod live;
mod model_calls;
mod records;
mod routine;
mod saved_output;
mod session;
#[cfg(test)]
mod tests;
mod tools;
mod user_text;

use agents_sdk::live::{LiveSession, Observation};
use agents_sdk::{Adapter, Recorder, Result, Source};

struct Claude;

impl Adapter for Claude {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        match source.name().rsplit('.').next() {
            Some("record") => model_calls::read(source, out),
            Some("txt") => {
                saved_output::attach(source, out);
                Ok(())
            }
            _ => session::read(source, out),
        }
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        Ok(live::sessions(observation))
    }
}

agents_sdk::export!(Claude);
