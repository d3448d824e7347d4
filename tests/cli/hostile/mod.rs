//! A real hostile component fails to do harm, and the other agents' sessions still print.

mod escape;
mod exhaust;
mod policy;
mod results;
mod secrets;
mod sql;

/// What is written wherever the guest must not read.
const SECRET: &str = "MARKED-SECRET";

const NOTHING: [&str; 0] = [];
