//! Helping people write adapters: the files of a new one, and the conformance suite.

pub mod check;
pub mod template;
