//! Serving file heat as newline-delimited JSON. Only a client's own threads ever wait for it.

mod board;
mod heat;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use serde_json::Value;

use super::tracker::Event;
use super::{lock, relay};
use board::{Board, Line};

/// How often files cool and deltas go out.
pub const TICK: Duration = Duration::from_millis(100);

/// How long our exit waits for clients to take the last delta.
const FAREWELL: Duration = Duration::from_millis(250);

const CLIENT_LIMIT: usize = 64;

/// Far above any request.
const REQUEST_LIMIT: usize = 64 << 10;

#[derive(Clone)]
pub struct Feed(Arc<Shared>);

struct Shared {
    board: Mutex<Board>,
    changed: Condvar,
}

impl Feed {
    pub fn serve(listener: TcpListener, agent_id: &str) -> Self {
        let feed = Self(Arc::new(Shared { board: Board::new(agent_id).into(), changed: Condvar::new() }));
        let server = feed.clone();
        thread::spawn(move || {
            for stream in listener.incoming() {
                if let Err(error) = stream.and_then(|stream| server.accept(stream)) {
                    tracing::debug!("cannot serve a client of the feed: {error}");
                    thread::sleep(TICK);
                }
            }
        });
        feed
    }

    pub fn see(&self, session_id: &str, event: &Event) {
        self.change(|board| board.see(session_id, event));
    }

    pub fn tick(&self) {
        self.change(|board| {
            board.cool();
            board.flush();
        });
    }

    pub fn finish(&self) {
        self.change(Board::flush);
        drop(self.0.changed.wait_timeout_while(lock(&self.0.board), FAREWELL, |board| !board.is_all_sent()));
    }

    fn accept(&self, stream: TcpStream) -> io::Result<()> {
        if !self.change(|board| board.make_room(CLIENT_LIMIT)) {
            return Err(io::Error::other(format!("there are {CLIENT_LIMIT} already")));
        }
        stream.set_nodelay(true)?;
        let (requests, client) = (stream.try_clone()?, self.change(Board::join));
        let (reader, writer) = (self.clone(), self.clone());
        thread::spawn(move || reader.read(client, requests));
        thread::spawn(move || writer.write(client, stream));
        Ok(())
    }

    /// A client that has closed its side may still be listening, so only a failed write ends it.
    fn read(&self, client: u64, stream: TcpStream) {
        relay::pump(stream, Some(REQUEST_LIMIT), |line| {
            let request: Value = serde_json::from_slice(line).unwrap_or_default();
            if request["type"] == "request_snapshot" {
                self.change(|board| board.request_snapshot(client, request["session_id"].as_str()));
            }
            true
        });
        self.change(|board| board.fall_silent(client));
    }

    fn write(&self, client: u64, mut stream: TcpStream) {
        while let Some(lines) = self.next(client) {
            if lines.iter().try_for_each(|line| stream.write_all(line)).is_err() {
                break;
            }
        }
        self.change(|board| board.leave(client));
        stream.shutdown(Shutdown::Both).ok();
    }

    fn next(&self, client: u64) -> Option<Vec<Line>> {
        let mut board = lock(&self.0.board);
        // `finish` may be waiting for the last write.
        self.0.changed.notify_all();
        loop {
            match board.take(client)? {
                lines if lines.is_empty() => board = self.0.changed.wait(board).unwrap_or_else(PoisonError::into_inner),
                lines => return Some(lines),
            }
        }
    }

    fn change<T>(&self, change: impl FnOnce(&mut Board) -> T) -> T {
        let result = change(&mut lock(&self.0.board));
        self.0.changed.notify_all();
        result
    }
}
