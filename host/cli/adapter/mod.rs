//! `agents adapter …`

pub mod list;

use anyhow::Result;

use super::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the adapters and what each may read
    List,
}

pub fn run(command: Command, context: &mut Context) -> Result<()> {
    match command {
        Command::List => list::run(context),
    }
}
