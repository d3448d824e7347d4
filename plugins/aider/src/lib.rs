//! Aider: one Markdown file in each project, in which every launch is a session.
//!
//! A scan carries on from the start of the last launch, in that file and in the input history beside it.

mod edits;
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

use history::{History, Place};

thread_local! {
    /// A search asks for the transcripts of a file's runs one by one, and each would otherwise cost the whole file.
    static LATEST: RefCell<Option<History>> = const { RefCell::new(None) };
}

struct Aider;

impl Adapter for Aider {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        let place = out.resume().unwrap_or_default();
        let place = History::open(source, place, out)?.scan(out)?;
        out.follow(&inputs::path(source));
        // The next scan must not take up the last run's model and time.
        out.session("");
        out.save(&place)
    }

    fn transcript(request: &TranscriptRequest, out: &mut Recorder) -> Result<()> {
        for source in &request.session.sources {
            let known = LATEST.take().filter(|history| history.source == *source);
            let history = known.map_or_else(|| History::open(source, Place::default(), out), Ok)?;
            history.show(out)?;
            LATEST.set(Some(history));
        }
        Ok(())
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        Ok(live::sessions(observation))
    }
}

agents_sdk::export!(Aider);
