//! The real binary, run in a sealed world. One test binary, so that it is linked once.

#![cfg(unix)]

mod world;

mod cache;
mod chat;
mod database;
mod faults;
mod fixtures;
mod list;
mod search;
mod twins;
mod usage;
