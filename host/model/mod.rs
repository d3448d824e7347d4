//! Plain types that every layer shares. Their serialised forms are the JSON of docs/json.md.

pub mod fragment;
pub mod glob;
pub mod json;
pub mod live;
pub mod manifest;
pub mod price;
pub mod project;
pub mod session;
pub mod source;
pub mod text;
pub mod time;
pub mod tokens;
pub mod transcript;
pub mod warning;
pub mod windows;
