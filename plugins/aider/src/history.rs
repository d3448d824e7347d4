//! A project's chat history, and where each run lies in it.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use agents_sdk::{Recorder, Result, Source, Timestamp, lines, time};
use serde::{Deserialize, Serialize};

use crate::entries::{self, Entry};
use crate::inputs::Inputs;
use crate::run::Run;

const HEADER: &str = "# aider chat started at ";

/// The file's time dates the last reply only if it is this near; a later one comes from a copy or a checkout.
const REPLY_MS: Timestamp = 3_600_000;

/// As many as the host shows of one file.
const WARNING_LIMIT: usize = 20;

pub struct History {
    pub source: Source,
    /// Where the reading began.
    place: Place,
    inputs: Inputs,
    /// The first is that of `place`. At the start of the file it stands for what precedes the first header.
    headers: Vec<Header>,
    /// The place among them of each session, by its id.
    places: BTreeMap<String, usize>,
}

/// The start of the last run, which alone can still change.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Place {
    header: Header,
    /// Where its inputs start in their file.
    inputs_offset: u64,
    /// How many runs have started in each second.
    starts: BTreeMap<String, u32>,
    /// What is wrong with the runs before it.
    warnings: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Header {
    /// Local time.
    started: String,
    /// How many earlier runs started in the same second.
    ordinal: u32,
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
    /// The runs from `place` on.
    pub fn open(source: &Source, mut place: Place, out: &mut Recorder) -> Result<Self> {
        let Place { header: first, starts, .. } = &mut place;
        let (mut headers, mut count) = (vec![first.clone()], first.lines);
        lines::read(&source.path, first.offset, |line| {
            let is_known = line.offset == first.offset && !first.started.is_empty();
            if let Some(started) = start_time(line.text).filter(|_| !is_known) {
                let ordinal = *starts.entry(started.to_owned()).and_modify(|count| *count += 1).or_default();
                headers.push(Header { started: started.to_owned(), ordinal, offset: line.offset, lines: count });
            }
            count += 1;
            Ok(ControlFlow::Continue(()))
        })?;
        // The clock has been put back, so earlier inputs may belong to a later run.
        if headers.iter().any(|header| header.started < first.started) {
            place.inputs_offset = 0;
        }
        let inputs = Inputs::read(source, place.inputs_offset, out);
        let places =
            headers.iter().map(|header| session_id(source, &header.started, header.ordinal)).zip(0..).collect();
        Ok(Self { source: source.clone(), place, inputs, headers, places })
    }

    /// Tells every run, and gives the place of the last.
    pub fn scan(self, out: &mut Recorder) -> Result<Place> {
        let mut warnings = self.place.warnings.clone();
        warnings.iter().for_each(|warning| out.warn(warning));
        for (place, header) in self.headers.iter().enumerate() {
            let next = self.headers.get(place + 1);
            let faults = self.tell_run(header, next, out)?;
            warnings.extend(faults.into_iter().filter(|_| next.is_some()));
            warnings.truncate(WARNING_LIMIT);
        }
        let header = self.headers.last().cloned().unwrap_or_default();
        let inputs_offset = self.inputs.offset_of(&header.started).unwrap_or(self.place.inputs_offset);
        Ok(Place { header, inputs_offset, warnings, ..self.place })
    }

    /// Tells the run whose transcript is wanted.
    pub fn show(&self, out: &mut Recorder) -> Result<()> {
        let Some(&place) = out.wanted().and_then(|id| self.places.get(id)) else { return Ok(()) };
        self.tell_run(&self.headers[place], self.headers.get(place + 1), out).map(drop)
    }

    /// Gives what it has warned of.
    fn tell_run(&self, header: &Header, next: Option<&Header>, out: &mut Recorder) -> Result<Vec<String>> {
        let text = self.text(header, next)?;
        let inputs = self.inputs.between(&header.started, next.map(|next| &*next.started));
        let entries = entries::split(&text.lines, text.is_ended, inputs);
        let is_stray = header.started.is_empty() && !entries.is_empty();
        let stray = is_stray
            .then_some("it does not start as Aider's history does; every run that could be told apart was read");
        stray.iter().for_each(|message| out.warn(message));
        out.session(&session_id(&self.source, &header.started, header.ordinal));
        if header.started.is_empty() && !entries.iter().any(|entry| matches!(entry, Entry::Input(_))) {
            out.remove();
        } else {
            out.restart();
            out.cwd(self.source.folder());
            let latest = Run::tell(&entries, inputs, time::parse_local(&header.started), out);
            let modified_at = self.source.modified_at;
            let is_near = latest.is_none_or(|latest| (latest..latest + REPLY_MS).contains(&modified_at));
            out.at((next.is_none() && is_near).then_some(modified_at));
        }
        text.damage.iter().for_each(|message| out.damaged(message, ""));
        Ok(stray.map(str::to_owned).into_iter().chain(text.damage).collect())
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
