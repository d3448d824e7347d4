//! A project's chat history, and where each run lies in it.

use std::collections::HashMap;
use std::ops::ControlFlow;

use agents_sdk::{Recorder, Result, Source, Timestamp, lines, time};

use crate::entries::{self, Entry};
use crate::inputs::Inputs;
use crate::run::Run;

const HEADER: &str = "# aider chat started at ";

/// The file's time dates the last reply only if it is this near; a later one comes from a copy or a checkout.
const REPLY_MS: Timestamp = 3_600_000;

pub struct History {
    pub source: Source,
    inputs: Inputs,
    /// The first stands for what precedes the first header.
    headers: Vec<Header>,
}

struct Header {
    session_id: String,
    /// Local time.
    started: String,
    offset: u64,
    /// How many lines precede it.
    lines: u64,
}

#[derive(Default)]
struct Text {
    lines: Vec<String>,
    is_ended: bool,
    damage: Option<String>,
}

impl History {
    pub fn open(source: &Source, out: &mut Recorder) -> Result<Self> {
        let mut in_same_second = HashMap::<String, u32>::new();
        let mut header = |started: &str, offset, lines| {
            let ordinal = in_same_second.entry(started.to_owned()).and_modify(|count| *count += 1).or_default();
            let session_id = session_id(source, started, *ordinal);
            Header { session_id, started: started.to_owned(), offset, lines }
        };
        let (mut headers, mut count) = (vec![header("", 0, 0)], 0);
        lines::read(&source.path, 0, |line| {
            headers.extend(start_time(line.text).map(|started| header(started, line.offset, count)));
            count += 1;
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(Self { source: source.clone(), inputs: Inputs::read(source, out), headers })
    }

    /// Tells every run, or for a transcript the one that is wanted.
    pub fn tell(&self, out: &mut Recorder) -> Result<()> {
        for (place, header) in self.headers.iter().enumerate() {
            if out.wanted().is_none_or(|wanted| wanted == header.session_id) {
                self.tell_run(header, self.headers.get(place + 1), out)?;
            }
        }
        Ok(())
    }

    fn tell_run(&self, header: &Header, next: Option<&Header>, out: &mut Recorder) -> Result<()> {
        let text = self.text(header, next)?;
        let inputs = self.inputs.between(&header.started, next.map(|next| &*next.started));
        let entries = entries::split(&text.lines, text.is_ended, inputs);
        if header.started.is_empty() && !entries.is_empty() {
            out.warn("it does not start as Aider's history does; every run that could be told apart was read");
        }
        if !header.started.is_empty() || entries.iter().any(|entry| matches!(entry, Entry::Input(_))) {
            out.session(&header.session_id);
            out.cwd(self.source.folder());
            let latest = Run::tell(&entries, inputs, time::parse_local(&header.started), out);
            let modified_at = self.source.modified_at;
            let is_near = latest.is_none_or(|latest| (latest..latest + REPLY_MS).contains(&modified_at));
            out.at((next.is_none() && is_near).then_some(modified_at));
        }
        if let Some(message) = &text.damage {
            out.damaged(message, "");
        }
        Ok(())
    }

    /// The lines between two headers.
    fn text(&self, header: &Header, next: Option<&Header>) -> Result<Text> {
        let (mut text, mut number) = (Text::default(), header.lines);
        lines::read(&self.source.path, header.offset, |line| {
            if next.is_some_and(|next| line.offset >= next.offset) {
                return Ok(ControlFlow::Break(()));
            }
            number += 1;
            if line.cut {
                text.damage.get_or_insert_with(|| format!("line {number} is over the limit of 32 MiB and was cut"));
            } else if line.text.contains('\0') {
                text.damage.get_or_insert_with(|| format!("line {number} is damaged; the rest was read"));
            }
            let is_unfinished_header = !line.ended && (HEADER.starts_with(line.text) || line.text.starts_with(HEADER));
            if !is_unfinished_header && start_time(line.text).is_none() {
                // A cut takes with it the two spaces that end Aider's own lines.
                text.lines.push(line.text.replace('\0', "") + if line.cut { "… [cut]  " } else { "" });
                text.is_ended = line.ended;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(text)
    }
}

/// `ordinal` counts the earlier runs that started in the same second.
pub fn session_id(source: &Source, started: &str, ordinal: u32) -> String {
    hash(&format!("{}\n{started}\n{ordinal}", source.path))
}

/// The time in a header.
pub fn start_time(line: &str) -> Option<&str> {
    let time = line.trim_matches('\0').strip_prefix(HEADER)?.trim_end();
    let shape = time.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
    shape.eq(*b"0000-00-00 00:00:00").then_some(time)
}

/// FNV-1a, which unlike the standard hasher will never change.
fn hash(text: &str) -> String {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", text.bytes().fold(0xcbf2_9ce4_8422_2325, step))
}
