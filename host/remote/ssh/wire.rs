//! What crosses a link: a line of greeting, and then messages. Within a protocol, messages only gain keys.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, Read, Write};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::parts::{Delta, Holding};
use crate::archive::Name;
use crate::model::live::Controls;
use crate::model::session::Session;
use crate::model::text::{first_chars, one_line};
use crate::model::warning::Warning;
use crate::remote::marks::Marks;

const PROTOCOL: u32 = 1;

/// What the greeting says before the protocol and the release.
const SIGNATURE: &str = "agents-link-protocol ";

/// How much a shell may print before the greeting.
const NOISE_LIMIT: u64 = 1 << 20;

/// No message is larger. An adapter's results are limited to half of this.
const SIZE_LIMIT: u64 = 512 << 20;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ask {
    /// With the sums of the marks that the asker has.
    Changes(Vec<u64>),
    Forgotten,
    /// Each full id gets a reply of its own.
    Fetch(Vec<(String, Holding)>),
    /// What is running. If it `waits`, that is told at the next change or after two seconds.
    Look {
        waits: bool,
        is_shown: bool,
    },
    Question(Value),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// The reply is still being worked on.
    Busy,
    /// They come before the reply that they belong to.
    Warnings(Vec<Warning>),
    /// The buckets that differ, and all marks in them.
    Changes {
        buckets: Vec<usize>,
        marks: Marks,
    },
    /// By agent.
    Forgotten(BTreeMap<String, BTreeSet<Name>>),
    /// The body has what the parts add, one after the other.
    Record(Vec<Delta>),
    /// `history` grows whenever sessions may have changed.
    Running {
        sessions: Vec<Told>,
        history: u64,
    },
    /// The body has a transcript's turns, as a record's lines.
    Answer(Value),
    Failed {
        kind: Fault,
        message: String,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    Usage,
    NotFound,
    Ambiguous,
    #[serde(other)]
    Other,
}

/// A running session, with what its JSON leaves out.
#[derive(Debug, Serialize, Deserialize)]
pub struct Told {
    session: Session,
    controls: Controls,
    is_unsettled: bool,
}

impl Told {
    pub fn of(session: Session) -> Self {
        let (controls, is_unsettled) =
            session.live.as_ref().map(|it| (it.controls.clone(), it.is_unsettled)).unwrap_or_default();
        Self { session, controls, is_unsettled }
    }

    pub fn adopted(self, name: &str) -> Session {
        let Self { mut session, controls, is_unsettled } = self;
        if let Some(live) = &mut session.live {
            (live.controls, live.is_unsettled) = (controls, is_unsettled);
        }
        crate::remote::adopt(&mut session, name);
        session
    }
}

pub fn greet(output: &mut impl Write) -> std::io::Result<()> {
    writeln!(output, "{SIGNATURE}{PROTOCOL} {}", env!("CARGO_PKG_VERSION"))?;
    output.flush()
}

/// Reads past whatever a shell prints first. False if the stream ends without a greeting.
pub fn await_greeting(input: &mut impl BufRead) -> Result<bool> {
    let mut start = input.take(NOISE_LIMIT);
    for line in start.by_ref().split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        let Some((protocol, release)) = line.split_once(SIGNATURE).and_then(|(_, rest)| rest.split_once(' ')) else {
            continue;
        };
        let (theirs, ours) = (first_chars(one_line(release), 40), env!("CARGO_PKG_VERSION"));
        match protocol.parse::<u32>() {
            Ok(PROTOCOL) => return Ok(true),
            Ok(0..PROTOCOL) => {
                bail!("it has `agents` {theirs}, which is too old for this version, {ours}; upgrade `agents` there")
            }
            _ => bail!("it has `agents` {theirs}, which is too new for this version, {ours}; upgrade `agents` here"),
        }
    }
    ensure!(
        start.limit() > 0,
        "it printed {} MiB, and `agents` did not start; see what its shell runs at login",
        NOISE_LIMIT >> 20
    );
    Ok(false)
}

/// A length of four bytes, and that much zstd, which holds a line of JSON and then the body.
pub fn encode(message: &impl Serialize, body: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = zstd::Encoder::new(vec![0; 4], 3)?;
    let line = serde_json::to_vec(message)?;
    let size = (line.len() + 1 + body.len()) as u64;
    ensure!(size <= SIZE_LIMIT, "it is over the limit of {} MiB", SIZE_LIMIT >> 20);
    encoder.set_pledged_src_size(Some(size))?;
    [&line[..], b"\n", body].into_iter().try_for_each(|bytes| encoder.write_all(bytes))?;
    let mut frame = encoder.finish()?;
    let length = u32::try_from(frame.len() - 4)?;
    frame[..4].copy_from_slice(&length.to_le_bytes());
    Ok(frame)
}

/// The next message, with its text made printable, and its body. None where the stream ends, also within a message.
pub fn read<T: DeserializeOwned>(input: &mut impl Read) -> Result<Option<(T, Vec<u8>)>> {
    let (mut length, mut frame, mut bytes) = ([0; 4], Vec::new(), Vec::new());
    if input.read_exact(&mut length).is_err() {
        return Ok(None);
    }
    let length = u64::from(u32::from_le_bytes(length));
    ensure!(length <= SIZE_LIMIT, "a message is over the limit of {} MiB", SIZE_LIMIT >> 20);
    if input.take(length).read_to_end(&mut frame)? as u64 != length {
        return Ok(None);
    }
    let size = zstd::Decoder::with_buffer(&frame[..])?.take(SIZE_LIMIT + 1).read_to_end(&mut bytes)?;
    ensure!(size as u64 <= SIZE_LIMIT, "a message is over the limit of {} MiB", SIZE_LIMIT >> 20);
    let end = memchr::memchr(b'\n', &bytes).context("a message has no end")?;
    let mut json = serde_json::from_slice(&bytes[..end])?;
    crate::model::json::clean(&mut json);
    bytes.drain(..=end);
    Ok(Some((serde_json::from_value(json)?, bytes)))
}
