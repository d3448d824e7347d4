//! The history that a fork points to instead of copying it, which may in turn point to another's.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};

use agents_sdk::{Recorder, Result, SessionSources, Source, document, jsonl};

use crate::file_name::{self, FileName};
use crate::records::Header;
use crate::{rollout, zstd};

/// Far more than a header takes, with its instructions.
const HEADER_LIMIT: u64 = 32 << 20;

/// Shows all that precedes the records of `source`, oldest first. A loop, since a chain may be of any length.
pub fn show<'a>(
    mut name: FileName<'a>,
    mut source: &'a Source,
    ancestors: &'a [SessionSources],
    out: &mut Recorder,
) -> Result<()> {
    let files = file_name::rollouts(ancestors.iter().flat_map(|ancestor| &ancestor.sources));
    let mut files: HashMap<_, _> = files.into_iter().map(|file| (file.0.file_id(), file)).collect();
    let (mut chain, mut end) = (Vec::new(), u64::MAX);
    while let Some((id, ordinal)) = base_of(source) {
        // Taking the file out ends a chain that points at itself.
        let Some(file) = files.remove(&*id) else {
            if name.segment.is_empty() {
                out.notice("The history that this session was forked from is no longer on disk");
            }
            break;
        };
        ((name, source), end) = (file, end.min(ordinal));
        chain.push((name, source, end));
    }
    chain.into_iter().rev().try_for_each(|(name, source, end)| rollout::read(source, name, Some(end), out))
}

/// The file that a rollout's history lies in, and the ordinal at which it ends there.
fn base_of(source: &Source) -> Option<(String, u64)> {
    let mut lines = BufReader::new(zstd::open(source).take(HEADER_LIMIT)).split(b'\n').map_while(|line| line.ok());
    let first = lines.find(|line| !line.trim_ascii().is_empty())?;
    let header: Header = document::parse(&first).ok().or_else(|| jsonl::torn_header(source))?;
    let base = header.payload.history_base;
    Some((base["thread_id"].as_str()?.to_owned(), base["end_ordinal_exclusive"].as_u64()?))
}
