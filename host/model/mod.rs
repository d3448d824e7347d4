//! Plain types that every layer shares, and the rules by which fragments add up to sessions. Nothing here does I/O.
//!
//! The serialised forms of sessions and transcripts are the JSON of docs/json.md.

pub mod copies;
pub mod edit;
pub mod forks;
pub mod fragment;
pub mod gauges;
pub mod glob;
pub mod json;
pub mod live;
pub mod manifest;
pub mod merge;
pub mod passage;
pub mod patch;
pub mod price;
pub mod project;
pub mod record;
pub mod session;
pub mod source;
pub mod text;
pub mod time;
pub mod tokens;
pub mod transcript;
pub mod union;
pub mod warning;
pub mod windows;
