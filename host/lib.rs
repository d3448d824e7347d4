//! The `agents` program. This library exists for its binary and tests, and promises no stable API.
//!
//! The modules form layers, and each imports only from those below it; see docs/architecture.md.

mod acp;
mod adapters;
mod authoring;
mod cli;
mod config;
mod index;
mod live;
mod model;
mod query;
mod render;
mod tui;
mod web;

pub use adapters::Component;
pub use cli::{Cli, main};
