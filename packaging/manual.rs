//! Writes a man page for `agents` and one for each of its commands: `manual FOLDER`.

use anyhow::{Context, Result};
use clap::CommandFactory;

fn main() -> Result<()> {
    let folder = std::env::args_os().nth(1).context("give a folder")?;
    std::fs::create_dir_all(&folder)?;
    Ok(clap_mangen::generate_to(agents::Cli::command(), folder)?)
}
