//! Reading only the end of a long session that has grown, and joining it to what is known at the last known prompt.

use std::hash::BuildHasher;
use std::io::{BufRead, BufReader, Seek, SeekFrom};

use xxhash_rust::xxh3::Xxh3DefaultBuilder;

use super::filling::Job;
use crate::disk::{self, fingerprint::Fingerprint};
use crate::fulltext::{Extent, Part, Stretch, StretchId};
use crate::model::manifest::TextStorage;
use crate::model::source::Source;
use crate::query::reader::Reader;

/// A shorter file is read whole, in a few milliseconds.
const SHORTEST: u64 = 1 << 20;

/// How far back from the known end the prompt is first looked for. Each further try goes four times as far.
const FIRST_REACH: u64 = 128 << 10;

/// None for a session that is always read whole.
pub fn extent(job: &Job) -> Option<Extent> {
    let source = largest(job).filter(|it| it.text == TextStorage::Json && it.stamp.size >= SHORTEST)?;
    let others = job.location.text_sources().filter(|other| other.path != source.path);
    let others = Vec::from_iter(others.map(|other| (&other.path, other.stamp)));
    let rest = Xxh3DefaultBuilder.hash_one((job.due.basis, &source.path, source.stamp.file_id, others));
    Some(Extent { size: source.stamp.size, fingerprint: fingerprint(source, source.stamp.size)?, rest })
}

/// How many of the known stretches stay, and those that follow them. None if the session must be read whole.
pub fn tail(job: &Job, now: Extent, reader: &mut Reader) -> Option<(usize, Vec<Stretch>)> {
    let (source, known) = (largest(job)?, &job.known.stretches);
    let has_only_grown = |then: &Extent| {
        then.rest == now.rest && then.size < now.size && fingerprint(source, then.size) == Some(then.fingerprint)
    };
    let then = job.known.extent.filter(has_only_grown)?;
    let place = known.iter().rposition(|heading| matches!(heading.part, Part::Prompt | Part::Task))?;
    let anchor = Some(&known[place]).filter(|anchor| !anchor.is_inherited)?;
    if known[..place].iter().any(|other| (other.time, other.print) == (anchor.time, anchor.print)) {
        return None;
    }
    let is_anchor = |it: &Stretch| (it.part, it.time) == (anchor.part, anchor.time) && it.print() == anchor.print;
    for reach in std::iter::successors(Some(FIRST_REACH), |reach| Some(reach * 4)).take_while(|&it| it < then.size / 2)
    {
        let mut file = BufReader::new(disk::open_without_waiting(&source.path).ok()?);
        let offset = file.seek(SeekFrom::Start(then.size - reach)).ok()? + file.skip_until(b'\n').ok()? as u64;
        let mut stretches = Stretch::cut(reader.tail(&job.location, &source.path, offset).ok()?, 1);
        let Some(start) = stretches.iter().position(is_anchor) else { continue };
        let (first, mut rest) = (stretches[start].turn, stretches.split_off(start));
        rest.iter_mut().for_each(|stretch| stretch.renumber(first, anchor.turn));
        return (place + rest.len() <= StretchId::PLACES).then_some((place, rest));
    }
    None
}

fn largest(job: &Job) -> Option<&Source> {
    job.location.text_sources().max_by_key(|source| source.stamp.size)
}

fn fingerprint(source: &Source, size: u64) -> Option<u32> {
    Fingerprint::default().of(&disk::open_without_waiting(&source.path).ok()?, size).ok()
}
