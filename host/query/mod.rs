//! The questions that every front end asks: which sessions, which projects, and what was said.
//!
//! A [`Host`] refreshes what a question [needs](Needs), and hands it a [`History`], which only reads. Each question that
//! takes arguments has a [`Request`] type, which the command line and the web API both fill.

mod answering;
mod archive;
pub mod blame;
mod confines;
mod cost;
mod elsewhere;
mod families;
pub mod far;
mod filter;
mod handoff;
mod history;
mod host;
mod limits;
mod lookup;
mod offers;
pub mod pool;
pub mod prices;
mod projects;
mod reader;
pub mod recall;
mod recent;
mod request;
mod resume;
mod resume_target;
mod running;
pub mod search;
mod sending;
mod sessions;
mod stream;
mod text;
mod transcript;
pub mod usage;
mod when;

pub use answering::{AnswerRequest, TEXT_LIMIT, Typed};
pub use archive::Forgettable;
pub use filter::Filter;
pub use handoff::Handoff;
pub use history::History;
pub use host::{Answer, Host};
pub use limits::{LimitRow, LimitsRequest};
pub use projects::{Project, ProjectsRequest};
pub use request::{Needs, Request};
pub use resume::ResumeCommand;
pub use resume_target::ResumeTarget;
pub use running::RunningRequest;
pub use sessions::{ListRequest, Order};
pub use stream::Stream;
pub use transcript::{Bookmark, ShowRequest};

/// A question that cannot be answered as it was asked.
#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    /// An argument makes no sense.
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Ambiguous(String),
}
