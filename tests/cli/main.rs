//! The real binary, run in a sealed world. One test binary, so that it is linked once.

#![cfg(unix)]

mod world;

mod database;
mod fixtures;
mod twins;
