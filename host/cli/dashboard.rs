//! A bare `agents`

use std::io::IsTerminal;

use anyhow::Result;

use super::{Context, list, resume};
use crate::tui;

/// Whether there is a terminal for it.
pub fn is_possible(context: &Context) -> bool {
    let is_dumb = context.env.variable("TERM").is_some_and(|term| term == "dumb");
    !context.json && !is_dumb && context.console.is_terminal && std::io::stdin().is_terminal()
}

pub fn run(context: &mut Context) -> Result<()> {
    if !is_possible(context) {
        return list::run(list::Args::default(), context);
    }
    tui::run(context.open_host()?, context.console.color)?.map_or(Ok(()), |target| resume::go(target, context))
}
