//! Putting sessions into words and lines, for whichever front end shows them.

pub mod brief;
pub mod gauges;
pub mod growth;
pub mod live;
pub mod markdown;
pub mod styled;
pub mod table;
pub mod text;
pub mod words;
