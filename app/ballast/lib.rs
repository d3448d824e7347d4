//! Empty on purpose: these crates make cargo run `../preflight` at the start of a build rather than at its end.
//!
//! Cargo starts first the job that most others wait for, and has no other way to ask for an order. Each crate here
//! depends on the one before, both to build and to run, which is five more jobs that wait for the check.
