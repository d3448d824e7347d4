//! Finding the files of running sessions, and reading only their ends. What cannot be read is left out.

use std::io::{BufRead, BufReader, Read};

use serde::de::DeserializeOwned;

use super::Process;
use crate::lines::LINE_LIMIT;
use crate::{Source, document, files};

/// Holds the last few records of most files.
pub(super) const FIRST_CHUNK: u64 = 32 << 10;

/// How far into a file records are read, which keeps a long turn from slowing `agents ps`.
pub(super) const RECORDS_LIMIT: usize = 512 << 10;

/// The file at `path`, which lies in the data root `root`, if it exists.
pub fn source(root: &str, path: &str) -> Option<Source> {
    let files::Metadata { size, modified_at, .. } = files::stat(path).ok()?;
    Some(Source { path: path.to_owned(), root: root.to_owned(), size, modified_at })
}

/// The files in `folder` whose names end in `suffix`, and that one of `processes` may have written to or resumed.
pub fn recent_files(root: &str, folder: &str, suffix: &str, processes: &[&Process]) -> Vec<Source> {
    let resumed: Vec<_> = processes.iter().filter_map(|process| process.resumed()).map(files::name).collect();
    let recent = |name: String| {
        let source = source(root, &format!("{folder}/{name}"))?;
        let is_changed = processes.iter().any(|process| source.modified_at >= process.started_at);
        (is_changed || resumed.iter().any(|id| name.contains(id))).then_some(source)
    };
    files::entries(folder).into_iter().flatten().filter(|name| name.ends_with(suffix)).filter_map(recent).collect()
}

/// The first lines of a file that are JSON of the shape of `T`, read as they are asked for.
///
/// They end with the line that reaches 512 KiB from the start.
pub fn records<T: DeserializeOwned>(path: &str) -> impl Iterator<Item = T> {
    parse_some(first_lines(path))
}

pub(crate) fn first_lines(path: &str) -> impl Iterator<Item = Vec<u8>> {
    let file = BufReader::with_capacity(FIRST_CHUNK as usize, files::Reader::new(path).take(LINE_LIMIT as u64));
    file.split(b'\n').map_while(Result::ok)
}

/// As [`records`], from the end of the file and newest first.
pub fn records_back<T: DeserializeOwned>(path: &str) -> impl Iterator<Item = T> + use<T> {
    parse_some(lines_back(path))
}

fn parse_some<T: DeserializeOwned>(lines: impl Iterator<Item = Vec<u8>>) -> impl Iterator<Item = T> {
    let mut read = 0;
    let lines = lines.take_while(move |line| {
        read += line.len();
        read - line.len() < RECORDS_LIMIT
    });
    lines.filter_map(|line| document::parse(&line).ok())
}

/// The lines of a file that are not empty, last first and without their endings, read as they are asked for.
///
/// They end at a line of over 32 MiB.
pub fn lines_back(path: &str) -> impl Iterator<Item = Vec<u8>> + use<> {
    let path = path.to_owned();
    let mut unread = files::stat(&path).map_or(0, |file| file.size);
    let mut buffer = Vec::new();
    let lines = std::iter::from_fn(move || {
        loop {
            if let Some(newline) = memchr::memrchr(b'\n', &buffer) {
                let line = buffer.split_off(newline + 1);
                buffer.pop();
                return Some(line);
            }
            if unread == 0 || buffer.len() > LINE_LIMIT {
                return (unread == 0 && !buffer.is_empty()).then(|| std::mem::take(&mut buffer));
            }
            // Doubling keeps a long line from being copied many times.
            let length = FIRST_CHUNK.max(buffer.len() as u64).min(unread);
            unread -= length;
            buffer.splice(..0, read_exactly(&path, unread, length as usize)?);
        }
    });
    let without_return = |mut line: Vec<u8>| {
        line.pop_if(|last| *last == b'\r');
        line
    };
    lines.map(without_return).filter(|line| !line.is_empty())
}

fn read_exactly(path: &str, offset: u64, length: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() < length {
        let chunk = files::read_at(path, offset + bytes.len() as u64, (length - bytes.len()) as u32).ok();
        bytes.extend(chunk.filter(|chunk| !chunk.is_empty())?);
    }
    Some(bytes)
}
