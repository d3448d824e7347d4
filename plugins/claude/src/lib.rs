//! Claude Code: one JSONL file for each session and each sub-agent, under `projects/`.

mod lineage;
mod model_calls;
mod records;
mod session;
#[cfg(test)]
mod tests;
mod tools;
mod user_text;

use agents_sdk::{Adapter, Recorder, Result, Source};

struct Claude;

impl Adapter for Claude {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        if source.name().ends_with(".record") { model_calls::read(source, out) } else { session::read(source, out) }
    }
}

agents_sdk::export!(Claude);
