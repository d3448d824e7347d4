//! The real binary, run in a sealed world. One test binary, so that it is linked once.

#![cfg(unix)]

mod guests;
#[cfg(target_os = "linux")]
mod stage;
mod world;

mod adapter;
mod cache;
mod chat;
mod database;
mod faults;
mod fixtures;
mod hostile;
mod list;
#[cfg(target_os = "linux")]
mod live;
mod search;
mod twins;
mod usage;
