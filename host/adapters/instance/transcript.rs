//! Reading a transcript, page by page.

use std::ops::ControlFlow;
use std::path::Path;

use super::{Failure, Instance, OUTPUT_LIMIT, Running, lasting};
use crate::adapters::Adapter;
use crate::adapters::contract;
use crate::adapters::contract::exports::transcripts;
use crate::model::source::SessionSources;
use crate::model::transcript::Turn;

/// What a transcript may hold besides what its reading explains. A source may be compressed.
const TRANSCRIPT_ROOM: usize = 64 << 20;

/// No turn of smaller sources is handed over before all are read, so that a failure leaves no half behind.
const LARGE: u64 = 8 << 20;

/// What an adapter may leave out of a transcript.
#[derive(Clone, Copy)]
pub enum Hint<'a> {
    Whole,
    /// What lies before the line at this offset of this source.
    Tail(&'a str, u64),
    /// The data of images, but for some from this number on. It then [numbers](crate::model::transcript::Image::take_number) them all.
    ImagesFrom(usize),
}

impl Instance {
    pub fn transcript(&mut self, session: &SessionSources, ancestors: &[SessionSources]) -> Result<Vec<Turn>, Failure> {
        self.turns(session, ancestors, Hint::Whole)
    }

    pub fn turns(
        &mut self,
        session: &SessionSources,
        ancestors: &[SessionSources],
        hint: Hint,
    ) -> Result<Vec<Turn>, Failure> {
        let mut turns = Vec::new();
        self.each_turn(session, ancestors, hint, &mut |turn| {
            turns.push(turn);
            ControlFlow::Continue(())
        })?;
        Ok(turns)
    }

    /// Hands over each turn as it comes, until `each` breaks.
    pub fn each_turn(
        &mut self,
        session: &SessionSources,
        ancestors: &[SessionSources],
        hint: Hint,
        each: &mut dyn FnMut(Turn) -> ControlFlow<()>,
    ) -> Result<(), Failure> {
        let sources = || ancestors.iter().chain([session]).flat_map(|session| &session.sources);
        let attribute = match hint {
            Hint::Whole => None,
            Hint::Tail(path, offset) => Some(("tail", format!("{offset} {path}"))),
            Hint::ImagesFrom(number) => Some(("images-from", number.to_string())),
        };
        let request = contract::transcript::request(session, ancestors, attribute);
        // A call is made again if a database has changed under it, which shows only at its end.
        let size: u64 = sources().map(|source| source.stamp.size).sum();
        let (is_held, mut held, mut handed) = (size < LARGE || sources().any(|it| it.is_database), Vec::new(), 0);
        self.call(&sources().map(|source| Path::new(&source.root)).collect::<Vec<_>>(), |running, adapter| {
            running.store.data_mut().budget.credit(size);
            held.clear();
            running.transcript(adapter, &request, &mut |turn| {
                if is_held {
                    held.push(turn);
                } else if turn.number > handed {
                    handed = turn.number;
                    return each(turn);
                }
                ControlFlow::Continue(())
            })
        })?;
        _ = held.into_iter().try_for_each(each);
        Ok(())
    }
}

impl Running {
    fn transcript(
        &mut self,
        adapter: &Adapter,
        request: &transcripts::TranscriptRequest,
        each: &mut dyn FnMut(Turn) -> ControlFlow<()>,
    ) -> wasmtime::Result<Result<(), Failure>> {
        let mut converter = contract::transcript::Converter { agent: adapter.id(), weight: 0 };
        let (mut numbers, mut cursor) = (1.., None);
        loop {
            let page = match self.transcripts.call_transcript(&mut self.store, request, cursor.as_deref())? {
                Ok(page) => page,
                Err(message) => return Ok(Err(lasting(message))),
            };
            let mut turns = Vec::new();
            for (turn, number) in page.turns.into_iter().zip(&mut numbers) {
                turns.push(converter.turn(number, turn));
                self.store.data().budget.check_output(converter.weight, TRANSCRIPT_ROOM)?;
                if converter.weight > OUTPUT_LIMIT {
                    return Ok(Err(Failure::Lasting(format!("it is over the limit of {} MiB", OUTPUT_LIMIT >> 20))));
                }
            }
            if self.store.data_mut().budget.excusing(|| turns.into_iter().try_for_each(&mut *each)).is_break() {
                return Ok(Ok(()));
            }
            cursor = page.next;
            if cursor.is_none() {
                return Ok(Ok(()));
            }
            self.store.data_mut().budget.check()?;
        }
    }
}
