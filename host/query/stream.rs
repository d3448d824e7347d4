//! Reading a transcript a turn at a time, in memory that does not grow with its images.

use std::collections::HashMap;
use std::ops::ControlFlow::{Break, Continue};
use std::ops::RangeInclusive;

use anyhow::{Context, Result};

use super::reader::{Location, Reader};
use super::{History, Request, ShowRequest};
use crate::adapters::{Failure, Hint};
use crate::model::session::Session;
use crate::model::transcript::{Block, Transcript, Turn};
use crate::model::warning::Warning;

/// A number that no image has, and that a guest of 32 bits can read.
const NO_IMAGE: usize = u32::MAX as usize;

/// A session whose turns can be read away from the history, any number of times.
pub struct Stream {
    pub session: Session,
    source: Source,
    reader: Reader,
}

enum Source {
    Stored(Location),
    Held(Vec<Turn>),
}

/// The data of the images that the adapter was last asked for, by number.
#[derive(Default)]
struct Pictures {
    reader: Reader,
    data: HashMap<usize, String>,
}

impl History<'_> {
    pub fn stream(&self, id: &str) -> Result<Stream> {
        let located = if self.far.is_some() { None } else { Some(self.locate(id)?) };
        let (session, source) = match located {
            Some((session, Some(row))) => (session, Source::Stored(self.location_to_show(&row)?)),
            _ => {
                let Transcript { session, turns } = ShowRequest { id: id.to_owned() }.answer(self)?;
                (session, Source::Held(turns))
            }
        };
        Ok(Stream { session, source, reader: Reader::default() })
    }
}

impl Stream {
    /// Hands over the turns with these numbers. Images may lack their data unless it `has_images`. Gives the last number seen.
    pub fn each(
        &mut self,
        numbers: &RangeInclusive<usize>,
        has_images: bool,
        mut each: impl FnMut(Turn) -> Result<()>,
    ) -> Result<usize> {
        let location = match &self.source {
            Source::Stored(location) => location,
            Source::Held(turns) => {
                return turns
                    .iter()
                    .filter(|turn| numbers.contains(&turn.number))
                    .cloned()
                    .try_for_each(each)
                    .map(|()| turns.len());
            }
        };
        let (mut pictures, mut result, mut last) = (Pictures::default(), Ok(()), 0);
        let read = self.reader.each_turn(
            location,
            Hint::ImagesFrom(if has_images { 0 } else { NO_IMAGE }),
            &mut |mut turn| {
                last = turn.number;
                if numbers.contains(&last) {
                    let filled = pictures.fill(&mut turn, has_images.then_some(location));
                    result = filled.map_err(Into::into).and_then(|()| each(turn));
                }
                if result.is_ok() && last < *numbers.end() { Continue(()) } else { Break(()) }
            },
        );
        read.with_context(|| format!("cannot read {}", self.session.id))?;
        result.map(|()| last)
    }

    /// Of damage that has cost only some turns.
    pub fn warnings(self) -> Vec<Warning> {
        self.reader.warnings
    }
}

impl Pictures {
    /// Without a `location`, what is left out stays so.
    fn fill(&mut self, turn: &mut Turn, location: Option<&Location>) -> Result<(), Failure> {
        for image in turn.blocks.iter_mut().flat_map(Block::images_mut) {
            let Some((number, location)) = image.take_number().filter(|_| image.omitted > 0).zip(location) else {
                continue;
            };
            if !self.data.contains_key(&number) {
                self.data.clear();
                self.reader.each_turn(location, Hint::ImagesFrom(number), &mut |mut turn| {
                    let images = turn.blocks.iter_mut().flat_map(Block::images_mut);
                    let numbered =
                        images.filter_map(|image| Some((image.take_number()?, std::mem::take(&mut image.data))));
                    self.data.extend(numbered.filter(|(_, data)| !data.is_empty()));
                    Continue(())
                })?;
            }
            image.data = self.data.remove(&number).unwrap_or_default();
        }
        Ok(())
    }
}
