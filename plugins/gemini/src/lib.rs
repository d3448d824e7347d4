//! Gemini CLI: a log of operations for each session, or before 0.39 one JSON document.
//!
//! Every message ever written is told. Rewinds and patches describe the model's context, and applying them would lose
//! turns that were paid for.

mod chat;
mod live;
mod project;
mod records;
#[cfg(test)]
mod tests;
mod tools;
mod user;

use agents_sdk::live::{LiveSession, Observation};
use agents_sdk::{Adapter, Recorder, Result, Source, document, jsonl};

use chat::Chat;
use project::Project;

struct Gemini;

impl Adapter for Gemini {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        let project = Project::of(source, out);
        if source.path.ends_with(".jsonl") {
            return jsonl::read(source, out, |chat: &mut Chat, line, out| chat.record(line.parse()?, &project, out));
        }
        match document::read_source(source, out)? {
            Some(record) => Chat::default().record(record, &project, out),
            None => Ok(()),
        }
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        Ok(live::sessions(observation))
    }
}

agents_sdk::export!(Gemini);
