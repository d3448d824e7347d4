//! Moving bytes between the editor and the agent: one blocking thread for each direction, which adds the least delay.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::ChildStdin;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::intercept::Interceptor;
use super::lock;
use super::message::{Direction, SIZE_LIMIT};
use super::tap::Tap;

/// What a pipe holds on Linux.
const CHUNK: usize = 64 << 10;

/// The two ends that are written to; none once they are closed.
pub struct Wire {
    pub tap: Tap,
    agent: Mutex<Option<ChildStdin>>,
    client: Mutex<Option<Box<dyn Write + Send>>>,
    /// When the editor closed our stdin, or the agent last spoke after that.
    abandoned_at: Mutex<Option<Instant>>,
}

impl Wire {
    pub fn new(agent: ChildStdin, client: impl Write + Send + 'static, tap: Tap) -> Self {
        let client: Box<dyn Write + Send> = Box::new(client);
        Self { tap, agent: Some(agent).into(), client: Some(client).into(), abandoned_at: Mutex::default() }
    }

    pub fn write_to_agent(&self, bytes: &[u8]) {
        write(&mut lock(&self.agent), bytes);
    }

    pub fn write_to_client(&self, bytes: &[u8]) {
        let mut client = lock(&self.client);
        self.tap.copy(Direction::AgentToClient, bytes);
        write(&mut client, bytes);
        if let Some(at) = &mut *lock(&self.abandoned_at) {
            *at = Instant::now();
        }
    }

    /// Sends the agent a line that the editor did not write.
    pub fn tell_agent(&self, line: &[u8]) {
        self.tap.copy(Direction::ObserverToAgent, line);
        self.write_to_agent(line);
    }

    /// The same without waiting, for the thread that reads the agent: the agent may be waiting for that.
    pub fn tell_agent_soon(self: &Arc<Self>, line: Vec<u8>) {
        let wire = self.clone();
        thread::spawn(move || wire.tell_agent(&line));
    }

    /// How long the agent has been both silent and without input.
    pub fn abandoned_for(&self) -> Duration {
        // An agent whose editor is slow to read is not silent.
        let client = self.client.try_lock();
        lock(&self.abandoned_at).filter(|_| client.is_ok()).map_or(Duration::ZERO, |at| at.elapsed())
    }
}

/// Starts both directions. The thread that it returns ends once the agent's output is delivered.
pub fn start(
    wire: &Arc<Wire>,
    interceptor: Option<Arc<Interceptor>>,
    output: impl Read + Send + 'static,
) -> JoinHandle<()> {
    let line_limit = interceptor.is_some().then_some(SIZE_LIMIT);
    let upstream = (wire.clone(), interceptor.clone());
    thread::spawn(move || {
        let (wire, interceptor) = upstream;
        pump(io::stdin().lock(), line_limit, |bytes| {
            wire.tap.copy(Direction::ClientToAgent, bytes);
            match &interceptor {
                Some(interceptor) => interceptor.client_said(bytes),
                None => wire.write_to_agent(bytes),
            }
            true
        });
        *lock(&wire.abandoned_at) = Some(Instant::now());
        lock(&wire.agent).take();
    });
    let wire = wire.clone();
    thread::spawn(move || {
        // Once the editor stops reading so do we, and the agent gets the broken pipe that it would have got.
        pump(output, line_limit, |bytes| {
            match &interceptor {
                Some(interceptor) => interceptor.agent_said(bytes),
                None => wire.write_to_client(bytes),
            }
            lock(&wire.client).is_some()
        });
        lock(&wire.client).take();
    })
}

/// Hands on lines of up to `line_limit` bytes, or else whatever has come, until the end or until `deliver` returns false.
pub fn pump(source: impl Read, line_limit: Option<usize>, mut deliver: impl FnMut(&[u8]) -> bool) {
    let mut source = BufReader::with_capacity(CHUNK, source);
    let mut chunk = vec![0; CHUNK];
    loop {
        let mut line = Vec::new();
        let read = match line_limit {
            Some(limit) => source.by_ref().take(limit as u64).read_until(b'\n', &mut line).map(|_| &line[..]),
            None => source.read(&mut chunk).map(|length| &chunk[..length]),
        };
        match read {
            Ok(bytes) if !bytes.is_empty() && deliver(bytes) => {}
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            _ => return,
        }
    }
}

fn write(end: &mut Option<impl Write>, bytes: &[u8]) {
    end.take_if(|end| end.write_all(bytes).and_then(|()| end.flush()).is_err());
}
