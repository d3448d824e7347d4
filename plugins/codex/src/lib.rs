//! Codex CLI: a thread is one or more *rollout* files, and its title is in an index beside them.

mod copied;
mod dialogue;
mod fields;
mod file_name;
mod lineage;
mod live;
mod records;
mod rollout;
mod routine;
mod script;
#[cfg(test)]
mod tests;
mod titles;
mod tools;
mod usage;
mod zstd;

use agents_sdk::live::{LiveSession, Observation};
use agents_sdk::{Adapter, Recorder, Result, Source, TranscriptRequest};

use file_name::FileName;

struct Codex;

impl Adapter for Codex {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        let Some(name) = FileName::of(source) else { return titles::read(source, out) };
        out.session(name.thread);
        out.part(name.segment, name.rank);
        rollout::read(source, name, &[], out)
    }

    /// The history that a fork points to, then every segment: turns that a rewind discarded were paid for too.
    fn transcript(request: &TranscriptRequest, out: &mut Recorder) -> Result<()> {
        let ancestors = file_name::rollouts(request.ancestors.iter().flat_map(|ancestor| &ancestor.sources));
        for (index, (name, source)) in file_name::rollouts(&request.session.sources).into_iter().enumerate() {
            rollout::read(source, name, if index == 0 { &ancestors } else { &[] }, out)?;
        }
        Ok(())
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        Ok(live::sessions(observation))
    }
}

agents_sdk::export!(Codex);
