//! Showing long text in the user's pager.

use std::io::{self, BufWriter, Write};
use std::process::{Child, Command, Stdio};

use super::Context;
use crate::config::Environment;

/// Stdout, or once what is written would not fit on the terminal, a pager.
pub struct Pager {
    output: BufWriter<Box<dyn Write>>,
    /// Until that is decided: what has been written, how many more lines fit, and where to look for a pager.
    held: Option<(Vec<u8>, usize, Environment)>,
    program: Option<Child>,
}

impl Pager {
    pub fn new(context: &Context, may_page: bool) -> Self {
        let room = context.console.height.saturating_sub(2);
        let held = (may_page && context.console.is_terminal).then(|| (Vec::new(), room, context.env.clone()));
        Self { output: BufWriter::with_capacity(64 << 10, Box::new(io::stdout())), held, program: None }
    }

    /// Writes what is left. Dropping it then waits for the reader.
    pub fn finish(mut self) -> io::Result<()> {
        self.held.take().iter().try_for_each(|(text, ..)| self.output.write_all(text))?;
        self.output.flush()
    }
}

impl Write for Pager {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some((mut text, room, env)) = self.held.take() else { return self.output.write(bytes) };
        text.extend(bytes);
        if let Some(room) = room.checked_sub(memchr::memchr_iter(b'\n', bytes).count()) {
            self.held = Some((text, room, env));
            return Ok(bytes.len());
        }
        self.program = start(&env);
        if let Some(input) = self.program.as_mut().and_then(|program| program.stdin.take()) {
            self.output = BufWriter::new(Box::new(input));
        }
        self.output.write_all(&text).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

impl Drop for Pager {
    fn drop(&mut self) {
        self.output = BufWriter::new(Box::new(io::sink()));
        self.program.take().map(|mut program| program.wait());
    }
}

fn start(env: &Environment) -> Option<Child> {
    let words = shlex::split(env.variable("PAGER").map_or(Some("less"), |pager| pager.to_str())?)?;
    let mut command = Command::new(words.first()?);
    if env.variable("LESS").is_none() {
        command.env("LESS", "FRX");
    }
    command
        .args(&words[1..])
        .stdin(Stdio::piped())
        .spawn()
        .inspect_err(|error| tracing::debug!("no pager: {error}"))
        .ok()
}
