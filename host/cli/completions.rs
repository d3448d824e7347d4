//! `agents completions`

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;

#[derive(clap::Args)]
pub struct Args {
    /// The shell to write it for
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<()> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Cli::command(), "agents", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}
