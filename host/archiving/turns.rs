//! Copying turns into an entry, and writing only what it does not have.

use crate::archive::{CHUNK, Chunk, Data, Result, Writer};
use crate::model::record;
use crate::model::transcript::Turn;

/// The last turns of a long session may still change, so about this much of them is a chunk of its own.
const TAIL: usize = 64 << 10;

/// A shorter session is written again whole.
const LONG: usize = 512 << 10;

/// Stores turns, in the `earlier` chunks for as long as those are sound and say the same.
pub fn copy(turns: Vec<Turn>, earlier: Option<(&[Chunk], &Data)>, writer: &mut Writer) -> Result<Vec<Chunk>> {
    copy_lines(&record::write_turns(turns), earlier, writer)
}

/// The same, for turns that are a record's lines already.
pub fn copy_lines(lines: &[u8], earlier: Option<(&[Chunk], &Data)>, writer: &mut Writer) -> Result<Vec<Chunk>> {
    let (mut rest, mut chunks) = (lines, Vec::new());
    if let Some((earlier, data)) = earlier {
        for chunk in earlier {
            let split = rest.split_at_checked(chunk.size as usize);
            let Some((_, after)) = split.filter(|(own, _)| chunk.holds(own) && data.read(chunk).is_ok()) else { break };
            chunks.push(*chunk);
            rest = after;
        }
    }
    while !rest.is_empty() {
        let body = if rest.len() > LONG { rest.len() - TAIL } else { rest.len() };
        let line_end = |from: usize| memchr::memchr(b'\n', &rest[from..]).map_or(rest.len(), |at| from + at + 1);
        let end = memchr::memrchr(b'\n', &rest[..body.min(CHUNK)]).map_or_else(|| line_end(0), |at| at + 1);
        chunks.push(writer.add(&rest[..end])?);
        rest = &rest[end..];
    }
    Ok(chunks)
}
