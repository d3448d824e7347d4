//! Aider: one Markdown file in each project, in which every launch is a session.
//!
//! A scan keeps no state. Each prompt also changes the input history, and that starts the scan afresh in any case.

mod entries;
mod history;
mod inputs;
mod live;
mod run;
#[cfg(test)]
mod tests;
mod usage;

use std::cell::RefCell;

use agents_sdk::live::{LiveSession, Observation};
use agents_sdk::{Adapter, Recorder, Result, Source, TranscriptRequest};

use history::History;

thread_local! {
    /// A search asks for the transcripts of a file's runs one by one, and each would otherwise cost the whole file.
    static LATEST: RefCell<Option<History>> = const { RefCell::new(None) };
}

struct Aider;

impl Adapter for Aider {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        History::open(source, out)?.tell(out)
    }

    fn transcript(request: &TranscriptRequest, out: &mut Recorder) -> Result<()> {
        for source in &request.session.sources {
            let known = LATEST.take().filter(|history| history.source == *source);
            let history = known.map_or_else(|| History::open(source, out), Ok)?;
            history.tell(out)?;
            LATEST.set(Some(history));
        }
        Ok(())
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        Ok(live::sessions(observation))
    }
}

agents_sdk::export!(Aider);
