//! The `agents` program, but for its built-ins, which `app/` hands in. This library promises no stable API.
//!
//! The modules form layers, and each imports only from those below it; see docs/architecture.md.

mod acp;
mod adapters;
mod archive;
mod archiving;
mod authoring;
mod cli;
mod config;
mod disk;
mod fulltext;
mod index;
mod live;
mod mcp;
mod model;
mod query;
mod redact;
mod refresh;
mod remote;
mod render;
mod tui;
mod web;

pub use adapters::{BuiltIns, Component, Embedded};
pub use cli::Cli;

/// Runs the command that the process's arguments give.
pub fn main(built_ins: &'static BuiltIns) -> std::process::ExitCode {
    built_ins.install();
    cli::main()
}
