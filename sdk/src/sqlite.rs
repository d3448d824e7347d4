//! Read-only SQL on a source whose manifest entry names `tables`.

pub use crate::bindings::agents::adapter::sqlite::Value;
