//! Moving records to and from other machines. No other code connects to anything. docs/remotes.md has the formats.

mod adoption;
pub mod landmarks;
pub mod marks;
pub mod postgres;
pub mod sightings;
pub mod ssh;

use serde::Serialize;

pub use adoption::adopt;

/// What `agents sync` says of one remote. It counts sessions, sub-agents included.
#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    pub remote: String,
    pub received: usize,
    pub sent: usize,
    /// They went because they are forgotten.
    pub removed: usize,
    pub error: Option<String>,
}
