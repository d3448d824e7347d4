//! Keeping the traffic as JSONL.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use serde::Serialize;
use serde_json::value::RawValue;

use super::message::{self, Direction};
use super::tap::Line;

pub struct Recording {
    file: File,
    start: Instant,
}

#[derive(Serialize)]
struct Entry<'a> {
    direction: Direction,
    ms: u128,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'a RawValue>,
    /// A line that is not JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<&'a str>,
}

impl Recording {
    /// Appends, because an editor starts its agent again and again with the same arguments.
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut options = File::options();
        // Prompts, files and the keys of MCP servers all pass through.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        Ok(Self { file: options.append(true).create(true).open(path)?, start: Instant::now() })
    }

    pub fn add(&mut self, line: &Line) -> io::Result<()> {
        let text = String::from_utf8_lossy(&line.bytes);
        let message = serde_json::from_str(&text).ok();
        let text = message.is_none().then(|| text.trim_end_matches('\n'));
        let ms = line.at.duration_since(self.start).as_millis();
        self.file.write_all(&message::line(Entry { direction: line.direction, ms, message, text }))
    }
}
