//! Claude Code: one JSONL file for each session and each sub-agent, under `projects/`.

mod billing;
mod fields;
mod lineage;
mod live;
mod model_calls;
mod queue;
mod records;
mod routine;
mod saved_output;
mod session;
mod summaries;
#[cfg(test)]
mod tests;
mod tools;
mod user_text;

use agents_sdk::live::{LiveSession, Observation};
use agents_sdk::{Adapter, Recorder, Result, Source, TranscriptRequest};

struct Claude;

impl Adapter for Claude {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        match source.name().rsplit('.').next() {
            _ if is_set_aside(source) => Ok(()),
            Some("record") => model_calls::read(source, out),
            Some("txt") => {
                saved_output::attach(source, out);
                Ok(())
            }
            _ => session::Session::default().read(source, out),
        }
    }

    fn transcript(request: &TranscriptRequest, out: &mut Recorder) -> Result<()> {
        let mut session = session::Session::default();
        request.session.sources.iter().try_for_each(|source| match source.path.ends_with(".jsonl") {
            true => session.read(source, out),
            false => Self::read(source, out),
        })
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        Ok(live::sessions(observation))
    }
}

agents_sdk::export!(Claude);

/// Whether it is, or belongs to, an earlier copy of a transcript that Claude Code no longer reads.
fn is_set_aside(source: &Source) -> bool {
    source.path.strip_prefix(&source.root).is_some_and(|path| path.contains(".superseded-"))
}
