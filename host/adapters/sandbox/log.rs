//! A guest's stdout and stderr: traced under `-v`, and kept just long enough to explain a crash.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};

use crate::model::text::one_line;

/// How much of the latest output is kept, and the longest line that is traced.
const KEPT: usize = 2048;

/// How many lines of one call are traced.
const LINE_LIMIT: usize = 1000;

#[derive(Clone)]
pub struct Log(Arc<Mutex<Output>>);

#[derive(Default)]
struct Output {
    name: String,
    recent: Vec<u8>,
    line: Vec<u8>,
    lines: usize,
}

impl Log {
    pub fn new(name: &str) -> Self {
        Self(Arc::new(Mutex::new(Output { name: name.to_owned(), ..Output::default() })))
    }

    pub fn clear(&self) {
        let mut output = self.output();
        output.recent.clear();
        output.lines = 0;
    }

    /// The message of a panic, or else the last thing written.
    pub fn last_words(&self) -> Option<String> {
        let recent = String::from_utf8_lossy(&self.output().recent).into_owned();
        let words = match recent.rfind("panicked at") {
            Some(start) => recent[start..].split("\nnote: ").next(),
            None => recent.lines().next_back(),
        };
        words.map(one_line).filter(|words| !words.is_empty())
    }

    fn output(&self) -> MutexGuard<'_, Output> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Output {
    fn trace(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend(piece.iter().take(KEPT.saturating_sub(self.line.len())));
            if piece.ends_with(b"\n") && self.lines < LINE_LIMIT {
                self.lines += 1;
                let more = if self.lines == LINE_LIMIT { " (further lines are not shown)" } else { "" };
                tracing::debug!("{}: {}{more}", self.name, one_line(&String::from_utf8_lossy(&self.line)));
                self.line.clear();
            }
        }
    }
}

impl OutputStream for Log {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        let mut output = self.output();
        output.recent.extend_from_slice(&bytes[bytes.len().saturating_sub(KEPT)..]);
        let excess = output.recent.len().saturating_sub(KEPT);
        output.recent.drain(..excess);
        if output.lines < LINE_LIMIT && tracing::enabled!(tracing::Level::DEBUG) {
            output.trace(&bytes);
        }
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(64 << 10)
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Log {
    async fn ready(&mut self) {}
}

impl IsTerminal for Log {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Log {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    // Only WASI 0.3 asks for this, and it is not linked.
    fn async_stream(&self) -> Box<dyn tokio::io::AsyncWrite + Send + Sync> {
        Box::new(tokio::io::sink())
    }
}
