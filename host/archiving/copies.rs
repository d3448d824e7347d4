//! Storing a record that another machine has sent. The copy follows its origin, and outlasts it.

use anyhow::Result;

use super::{session, turns};
use crate::archive::{Archive, Entry, Lock, Pending, Writer};
use crate::model::record::Record;
use crate::model::session::are_apart;

/// The record in an entry, and the lines of its turns as far as they are sound.
pub fn read_copy(entry: &Entry) -> Option<(Record, Vec<u8>)> {
    let (head, data) = entry.open().ok()??;
    let lines = Vec::from_iter(head.turns.iter().map_while(|chunk| data.read(chunk).ok())).concat();
    Some((head.record?, lines))
}

/// None if the entry has all that already.
pub fn write_copy<'a>(
    copies: &Archive,
    lock: &'a Lock,
    agent: &str,
    record: Record,
    lines: &[u8],
) -> Result<Option<Pending<'a>>> {
    let entry = copies.session(agent, &record.session_id);
    let earlier = session::open(&entry)?;
    let before = earlier.as_ref().map(|(head, _)| head);
    if let Some(head) = before.filter(|it| it.record.as_ref().is_some_and(|old| are_apart(old.span(), record.span()))) {
        session::set_aside(copies, agent, &entry, head.clone(), lock)?;
    }
    let (mut writer, mut head) = (Writer::new(&entry, before, lock), before.cloned().unwrap_or_default());
    head.turns = turns::copy_lines(lines, earlier.as_ref().map(|(head, data)| (&head.turns[..], data)), &mut writer)?;
    head.record = Some(record);
    Ok((before != Some(&head) || writer.has_written()).then(|| writer.finish(head)).transpose()?)
}
