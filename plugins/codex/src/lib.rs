//! Codex CLI: a thread is one or more *rollout* files, and its title is in an index beside them.

mod base;
mod copied;
mod dialogue;
mod fields;
mod file_name;
mod javascript;
mod limits;
mod lineage;
mod live;
mod markup;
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
        rollout::read(source, name, None, out)
    }

    /// The history that a fork points to, then every segment: turns that a rewind discarded were paid for too.
    fn transcript(request: &TranscriptRequest, out: &mut Recorder) -> Result<()> {
        let segments = file_name::rollouts(&request.session.sources);
        if let Some(&(name, source)) = segments.first() {
            base::show(name, source, &request.ancestors, out)?;
        }
        segments.into_iter().try_for_each(|(name, source)| rollout::read(source, name, None, out))
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        Ok(live::sessions(observation))
    }
}

agents_sdk::export!(Codex);
