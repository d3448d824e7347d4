//! The `agents` program. This library exists for its binary and tests, and promises no stable API.
//!
//! The modules form layers, and each imports only from those below it; see docs/architecture.md.

mod acp;
pub mod cli;
pub mod render;
pub mod tui;
pub mod web;

pub mod authoring;
pub mod query;

pub mod live;

pub mod index;

pub mod adapters;

pub mod config;
pub mod model;
