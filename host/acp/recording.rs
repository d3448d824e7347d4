//! Keeping the traffic as JSONL.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use serde::Serialize;
use serde_json::value::RawValue;

use super::message::{self, Direction};
use super::tap::Line;
use crate::config::Clock;
use crate::model::time::Time;

pub struct Recording {
    file: File,
    instance_id: String,
    start: Instant,
    started_at: Time,
}

#[derive(Serialize)]
struct Entry<'a> {
    instance_id: &'a str,
    at: Option<Time>,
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
    pub fn open(path: &Path, instance_id: &str) -> io::Result<Self> {
        let mut options = File::options();
        // Prompts, files and the keys of MCP servers all pass through.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.append(true).create(true).open(path)?;
        Ok(Self { file, instance_id: instance_id.to_owned(), start: Instant::now(), started_at: Clock::SYSTEM.now() })
    }

    pub fn add(&mut self, line: &Line) -> io::Result<()> {
        let text = String::from_utf8_lossy(&line.bytes);
        let message = serde_json::from_str(&text).ok();
        let text = message.is_none().then(|| text.trim_end_matches('\n'));
        let ms = line.at.duration_since(self.start).as_millis();
        let (instance_id, at) = (&*self.instance_id, Time::from_millis(self.started_at.millis() + ms as i64));
        self.file.write_all(&message::line(Entry { instance_id, at, direction: line.direction, ms, message, text }))
    }
}
