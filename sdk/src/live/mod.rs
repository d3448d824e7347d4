//! What the host saw of running agents, and what an adapter makes of it.
//!
//! A `[live]` table in the manifest is enough to start with: [`Adapter::live`](crate::Adapter::live) then pairs each
//! process with an indexed session and reads its screen. To do better, describe the agent in a
//! [`Profile`], and have [`read`](crate::Adapter::read) say when a [turn ends](crate::Recorder::turn_ended): the end of
//! each running session's file is then read by that same code.
//!
//! An agent that needs more takes the steps one by one. Each [`Report`] weighs all that it is told.
//!
//! ```
//! use agents_sdk::live::{LiveSession, Observation, Step};
//! use serde_json::Value;
//!
//! fn live(observation: &Observation) -> Vec<LiveSession> {
//!     let agents = observation.agents(&["login", "update"]);
//!     let reports = observation.pair(&agents, &observation.sessions, |_, _| false);
//!     let steps = |record: Value| match (record["role"].as_str(), record["text"].as_str()) {
//!         (Some("user"), Some(text)) => (record["time"].as_i64(), vec![Step::Prompt(text.into())]),
//!         _ => (record["time"].as_i64(), vec![Step::End(None)]),
//!     };
//!     reports.into_iter().map(|report| report.jsonl(steps).screen(&["esc to stop"]).finish()).collect()
//! }
//! ```

mod attributes;
mod dialog;
mod finding;
mod hooks;
mod pairing;
mod processes;
mod profile;
mod recent;
mod report;
mod screen;
mod status;
mod steps;

pub use crate::bindings::exports::agents::adapter::live::{
    Evidence, Hook, KnownSession, LiveSession, Lock, Observation, Pane, Process, State,
};
pub use attributes::Outcome;
pub use profile::Profile;
pub(crate) use recent::first_lines;
pub use recent::{lines_back, recent_files, records, records_back, source};
pub use report::Report;
pub use screen::Screen;
pub use status::Status;
pub use steps::Step;

/// What can be said of an agent with no knowledge of its files.
pub(crate) fn from_index(observation: &Observation) -> Vec<LiveSession> {
    let reports = observation.pair(&observation.agents(&[]), &observation.sessions, |_, _| false);
    reports.into_iter().map(|report| report.screen(&["esc to interrupt", "esc to cancel"]).finish()).collect()
}

#[cfg(test)]
mod tests;
