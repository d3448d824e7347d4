//! The copy of the traffic that the bookkeeper reads. Making it never blocks.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::message::{Direction, SIZE_LIMIT};

/// How far the bookkeeper may fall behind, in bytes, before traffic passes unseen.
const BACKLOG_LIMIT: usize = 2 * SIZE_LIMIT;

pub struct Tap {
    pieces: Sender<Option<Piece>>,
    backlog: Arc<AtomicUsize>,
}

/// The other end, which puts lines together.
pub struct Traffic {
    pieces: Receiver<Option<Piece>>,
    backlog: Arc<AtomicUsize>,
    /// The line so far in each direction; none while one is being skipped.
    unfinished: [Option<Vec<u8>>; 3],
    pub has_ended: bool,
    pub has_skipped: bool,
}

struct Piece {
    direction: Direction,
    at: Instant,
    /// None if there was no room for them.
    bytes: Option<Vec<u8>>,
}

pub struct Line {
    pub direction: Direction,
    pub at: Instant,
    pub bytes: Vec<u8>,
}

pub fn new() -> (Tap, Traffic) {
    let ((sender, pieces), backlog) = (mpsc::channel(), Arc::default());
    let tap = Tap { pieces: sender, backlog: Arc::clone(&backlog) };
    let unfinished = [const { Some(Vec::new()) }; 3];
    (tap, Traffic { pieces, backlog, unfinished, has_ended: false, has_skipped: false })
}

impl Tap {
    /// Call this before the bytes are delivered, so that no reply is seen before its request.
    pub fn copy(&self, direction: Direction, bytes: &[u8]) {
        let take = |backlog: usize| Some(backlog + bytes.len()).filter(|&sum| sum <= BACKLOG_LIMIT);
        let has_room = self.backlog.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_ok();
        self.pieces.send(Some(Piece { direction, at: Instant::now(), bytes: has_room.then(|| bytes.to_vec()) })).ok();
    }

    pub fn close(&self) {
        self.pieces.send(None).ok();
    }
}

impl Traffic {
    /// The lines that the next piece completes, if one comes in time.
    pub fn next(&mut self, timeout: Duration) -> Vec<Line> {
        match self.pieces.recv_timeout(timeout) {
            Ok(Some(piece)) => self.split(piece),
            Err(RecvTimeoutError::Timeout) => Vec::new(),
            Ok(None) | Err(RecvTimeoutError::Disconnected) => {
                self.has_ended = true;
                let end = |direction| Piece { direction, at: Instant::now(), bytes: Some(b"\n".to_vec()) };
                [Direction::ClientToAgent, Direction::AgentToClient]
                    .into_iter()
                    .flat_map(|it| self.split(end(it)))
                    .collect()
            }
        }
    }

    fn split(&mut self, Piece { direction, at, bytes }: Piece) -> Vec<Line> {
        let (line, mut lines) = (&mut self.unfinished[direction as usize], Vec::new());
        let Some(bytes) = bytes else {
            (*line, self.has_skipped) = (None, true);
            return lines;
        };
        self.backlog.fetch_sub(bytes.len(), Ordering::Relaxed);
        for part in bytes.split_inclusive(|&byte| byte == b'\n') {
            match line {
                Some(start) if start.len() + part.len() <= SIZE_LIMIT => start.extend_from_slice(part),
                _ => (*line, self.has_skipped) = (None, true),
            }
            if part.ends_with(b"\n") {
                let whole = line.replace(Vec::new()).filter(|bytes| !bytes.trim_ascii().is_empty());
                lines.extend(whole.map(|bytes| Line { direction, at, bytes }));
            }
        }
        lines
    }
}
