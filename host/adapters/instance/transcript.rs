//! Reading a transcript, page by page.

use std::path::Path;

use super::{Failure, Instance, OUTPUT_LIMIT, Running, lasting};
use crate::adapters::Adapter;
use crate::adapters::contract;
use crate::adapters::contract::exports::transcripts;
use crate::model::source::SessionSources;
use crate::model::transcript::Turn;

/// What a transcript may hold besides what its reading explains. A source may be compressed.
const TRANSCRIPT_ROOM: usize = 64 << 20;

impl Instance {
    pub fn transcript(&mut self, session: &SessionSources, ancestors: &[SessionSources]) -> Result<Vec<Turn>, Failure> {
        self.transcript_from(session, ancestors, None)
    }

    /// With a `tail`, which is a source and the offset of a line in it, the adapter may leave out what lies before that.
    pub fn transcript_from(
        &mut self,
        session: &SessionSources,
        ancestors: &[SessionSources],
        tail: Option<(&str, u64)>,
    ) -> Result<Vec<Turn>, Failure> {
        let sources = || ancestors.iter().chain([session]).flat_map(|session| &session.sources);
        let request = contract::transcript::request(session, ancestors, tail);
        self.call(&sources().map(|source| Path::new(&source.root)).collect::<Vec<_>>(), |running, adapter| {
            running.store.data_mut().budget.credit(sources().map(|source| source.stamp.size).sum());
            running.transcript(adapter, &request)
        })
    }
}

impl Running {
    fn transcript(
        &mut self,
        adapter: &Adapter,
        request: &transcripts::TranscriptRequest,
    ) -> wasmtime::Result<Result<Vec<Turn>, Failure>> {
        let mut converter = contract::transcript::Converter { agent: adapter.id(), weight: 0 };
        let (mut turns, mut cursor) = (Vec::new(), None);
        loop {
            let page = match self.transcripts.call_transcript(&mut self.store, request, cursor.as_deref())? {
                Ok(page) => page,
                Err(message) => return Ok(Err(lasting(message))),
            };
            for turn in page.turns {
                turns.push(converter.turn(turns.len() + 1, turn));
                self.store.data().budget.check_output(converter.weight, TRANSCRIPT_ROOM)?;
                if converter.weight > OUTPUT_LIMIT {
                    return Ok(Err(Failure::Lasting(format!("it is over the limit of {} MiB", OUTPUT_LIMIT >> 20))));
                }
            }
            cursor = page.next;
            if cursor.is_none() {
                return Ok(Ok(turns));
            }
            self.store.data_mut().budget.check()?;
        }
    }
}
