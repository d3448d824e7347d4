//! Data goes to stdout, and everything else to stderr.

use std::io::{self, BufWriter, IsTerminal, Write};

use anstyle::Style;
use anyhow::bail;
use serde::Serialize;

use crate::config::Environment;
use crate::model::text::printable;
use crate::render::styled::{DIM, Line, PLAIN, RED, YELLOW, paragraph};
use crate::render::table::Table;

/// How wide a table may be in a pipe.
const PIPE_WIDTH: usize = 160;

/// What stdout is like.
#[derive(Clone, Copy)]
pub struct Console {
    pub is_terminal: bool,
    pub color: bool,
    pub width: usize,
    pub height: usize,
}

impl Console {
    pub fn new(env: &Environment) -> Self {
        let is_terminal = io::stdout().is_terminal();
        let size = terminal_size::terminal_size_of(io::stdout());
        let columns =
            env.variable("COLUMNS").and_then(|columns| columns.to_str()?.parse().ok()).filter(|&columns| columns > 0);
        let width =
            size.map(|(width, _)| width.0.into()).or(columns).unwrap_or(if is_terminal { 80 } else { PIPE_WIDTH });
        Self {
            is_terminal,
            color: is_terminal && allows_color(),
            width,
            height: size.map_or(24, |(_, height)| height.0.into()),
        }
    }

    pub fn lines(&self, lines: impl IntoIterator<Item = Line>) -> io::Result<()> {
        let mut stdout = BufWriter::new(io::stdout().lock());
        lines.into_iter().try_for_each(|line| writeln!(stdout, "{}", line.paint(self.color)))?;
        stdout.flush()
    }

    pub fn table(&self, table: Table) -> io::Result<()> {
        self.lines(table.lines(self.width))
    }

    /// Indented on a terminal, and on one line in a pipe.
    pub fn json(&self, value: &impl Serialize) -> io::Result<()> {
        let mut stdout = BufWriter::with_capacity(64 << 10, io::stdout().lock());
        if self.is_terminal {
            serde_json::to_writer_pretty(&mut stdout, value)
        } else {
            serde_json::to_writer(&mut stdout, value)
        }?;
        writeln!(stdout)?;
        stdout.flush()
    }

    /// How many rows a table shows before it stops, where the user set no limit.
    pub fn rows_that_fit(&self) -> usize {
        if self.is_terminal { self.height.saturating_sub(4).max(10) } else { usize::MAX }
    }
}

/// Fails unless the user agrees.
pub fn ask(question: &str, is_agreed: bool) -> anyhow::Result<()> {
    if is_agreed {
        return Ok(());
    }
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    let is_closed = io::stdin().read_line(&mut answer)? == 0;
    if is_closed || !io::stdin().is_terminal() {
        say("");
    }
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ if is_closed => bail!("there was no answer, so nothing was changed; in a script, pass --yes"),
        _ => bail!("nothing was changed"),
    }
}

pub fn say_error(message: &str) {
    say_with(RED.bold(), "error: ", message);
}

pub fn say_warning(message: &str) {
    say_with(YELLOW.bold(), "warning: ", message);
}

pub fn say_note(message: &str) {
    say_with(DIM, "note: ", message);
}

/// Tells the user something that is not data.
pub fn say(message: &str) {
    say_with(PLAIN, "", message);
}

/// On a terminal, long lines are wrapped between words; in a pipe each stays whole.
fn say_with(style: Style, label: &str, message: &str) {
    let width = terminal_size::terminal_size_of(io::stderr()).map(|(width, _)| width.0.into());
    let color = io::stderr().is_terminal() && allows_color();
    let mut text = String::new();
    for (index, line) in printable(message).split('\n').enumerate() {
        let words = line.trim_start();
        let head = if index == 0 { Line::new(style, label) } else { Line::default() };
        let head = head.add(PLAIN, &line[..line.len() - words.len()]);
        text.extend(
            paragraph(head, PLAIN, words, width.unwrap_or(usize::MAX)).iter().map(|line| line.paint(color) + "\n"),
        );
    }
    // There is nowhere left to report a failure to write to stderr.
    io::stderr().write_all(text.as_bytes()).ok();
}

fn allows_color() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}
