//! Waiting for other processes, always with a deadline.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use serde_json::Value;

/// Only a test that fails waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A command that keeps printing lines, such as `agents watch --json`.
pub struct Feed {
    child: Child,
    lines: mpsc::Receiver<String>,
}

/// Waits for `probe` to give something.
#[track_caller]
pub fn eventually<T>(mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        match probe() {
            Some(found) => return found,
            None => assert!(start.elapsed() < PATIENCE, "it never happened"),
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The lines of a stream, which a thread reads so that they can be waited for with a timeout.
pub fn lines_of(stream: impl Read + Send + 'static) -> mpsc::Receiver<String> {
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(stream).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    lines
}

impl Feed {
    pub fn of(mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        Self { lines: lines_of(child.stdout.take().unwrap()), child }
    }

    #[track_caller]
    pub fn next(&self) -> Value {
        serde_json::from_str(&self.line()).unwrap()
    }

    #[track_caller]
    pub fn line(&self) -> String {
        self.lines.recv_timeout(PATIENCE).expect("another line")
    }

    /// Skips to the next line that passes `test`.
    #[track_caller]
    pub fn until(&self, test: impl Fn(&Value) -> bool) -> Value {
        std::iter::repeat_with(|| self.next()).find(test).unwrap()
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
