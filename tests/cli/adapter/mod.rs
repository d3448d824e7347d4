//! `agents adapter …`, and the adapters folder.

mod check;
mod drop_in;
mod manage;
mod write;
