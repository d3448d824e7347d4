//! Showing long text in the user's pager.

use std::io::{self, Write};
use std::process::{Child, Command, Stdio};

use super::Context;
use crate::config::Environment;

/// Writes `text` to stdout, through a pager if that is allowed and it would not fit on the terminal.
pub fn show(text: &str, context: &Context, may_page: bool) -> io::Result<()> {
    let is_long = context.console.is_terminal && text.lines().nth(context.console.height.saturating_sub(2)).is_some();
    let Some(mut pager) = (may_page && is_long).then(|| start(&context.env)).flatten() else {
        return io::stdout().lock().write_all(text.as_bytes());
    };
    let written = pager.stdin.take().map_or(Ok(()), |mut input| input.write_all(text.as_bytes()));
    pager.wait()?;
    written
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
