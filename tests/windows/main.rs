//! The real binary on Windows, or under Wine: what only happens there, and the tests of `cli` that need no Unix.

#![cfg(windows)]

#[path = "../cli"]
#[allow(dead_code, reason = "most helpers serve tests that need Unix")]
mod cli {
    pub mod chat;
    pub mod deadline;
    pub mod wait;
    pub mod world;

    mod database;
    mod fixtures;
    mod follow;
    mod spellings;
    mod usage;
}

mod processes;
mod shims;

use cli::{chat, deadline, wait, world};
