//! The contract's exports, in terms of an [`Adapter`]. Only [`export!`](crate::export) should name this.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::marker::PhantomData;

use crate::bindings::exports::agents::adapter::live;
use crate::bindings::exports::agents::adapter::scanner::{self, ScanError, ScanResult};
use crate::bindings::exports::agents::adapter::transcripts::{self, Page};
use crate::{Adapter, Block, Error, Recorder, Source, TranscriptRequest, Turn};

/// Roughly how much text a page holds; far below what the host takes from one call.
const PAGE_BYTES: usize = 4 << 20;

thread_local! {
    /// The turns that later pages will give. A result can follow its call by any distance, so all are read at once.
    static REMAINING: RefCell<VecDeque<Turn>> = const { RefCell::new(VecDeque::new()) };
}

pub struct Guest<A>(PhantomData<A>);

impl<A: Adapter> scanner::Guest for Guest<A> {
    fn scan(source: Source, state: Option<Vec<u8>>) -> Result<ScanResult, ScanError> {
        let mut recorder = Recorder::for_scan(state);
        match A::read(&source, &mut recorder) {
            Ok(()) => Ok(recorder.into_scan_result()),
            Err(Error::Unfinished) => Err(ScanError::Unfinished),
            Err(Error::Json(error)) => Err(ScanError::Failed(format!("not understood ({error})"))),
            Err(error) => Err(ScanError::Failed(error.to_string())),
        }
    }
}

impl<A: Adapter> transcripts::Guest for Guest<A> {
    fn transcript(request: TranscriptRequest, cursor: Option<String>) -> Result<Page, String> {
        if cursor.is_none() {
            let mut recorder = Recorder::for_transcript(&request.session.session_id);
            recorder.take_hints(&request);
            A::transcript(&request, &mut recorder).map_err(|error| error.to_string())?;
            REMAINING.set(recorder.into_turns().into());
        }
        REMAINING.with_borrow_mut(|remaining| {
            let (mut turns, mut bytes) = (Vec::new(), 0);
            while let Some(turn) = remaining.pop_front_if(|_| bytes < PAGE_BYTES) {
                bytes += turn.blocks.iter().map(weight).sum::<usize>();
                turns.push(turn);
            }
            Ok(Page { turns, next: (!remaining.is_empty()).then(|| remaining.len().to_string()) })
        })
    }
}

impl<A: Adapter> live::Guest for Guest<A> {
    fn live(observation: live::Observation) -> Result<Vec<live::LiveSession>, String> {
        A::live(&observation).map_err(|error| error.to_string())
    }
}

fn weight(block: &Block) -> usize {
    match block {
        Block::Text(text) | Block::Thinking(text) => text.len(),
        Block::Image(image) => image.data.len(),
        Block::ToolCall(call) => {
            let images: usize = call.images.iter().map(|image| image.data.len()).sum();
            2 * call.input.len() + call.output.as_ref().map_or(0, String::len) + images
        }
        Block::Other(_) => 0,
    }
}
