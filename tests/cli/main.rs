//! The real binary, run in a sealed world. One test binary, so that it is linked once.

#![cfg(unix)]

mod deadline;
mod guests;
#[cfg(target_os = "linux")]
mod stage;
#[cfg(target_os = "linux")]
mod wait;
mod world;

mod adapter;
mod archive;
mod blame;
mod build;
mod cache;
mod cases;
mod chat;
mod completion;
mod cost;
mod cursor;
#[cfg(target_os = "linux")]
mod dashboard;
mod database;
mod diffs;
mod faults;
mod fixtures;
#[cfg(target_os = "linux")]
mod follow;
mod frozen;
mod growth;
mod handoff;
mod hostile;
mod layers;
mod list;
#[cfg(target_os = "linux")]
mod live;
mod mcp;
mod more_agents;
mod naming;
#[cfg(target_os = "linux")]
mod observe;
mod prices;
mod recall;
mod reference;
mod relatives;
#[cfg(target_os = "linux")]
mod remote;
mod resume;
mod search;
mod secrets;
mod show;
mod sieve;
mod spellings;
#[cfg(target_os = "linux")]
mod text_index;
mod twins;
mod usage;
mod web;
