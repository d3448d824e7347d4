//! `agents adapter remove`

use anyhow::{Context as _, Result};

use super::{consent, drop_in};
use crate::cli::Context;

#[derive(clap::Args)]
pub struct Args {
    /// The adapter's id, or the name of its file in the adapters folder
    id: String,
    /// Accepted as by `install`; nothing is asked
    #[arg(short, long, hide = true)]
    yes: bool,
}

pub fn run(args: Args, context: &mut Context) -> Result<()> {
    let env = &context.env;
    let file = drop_in::find(&args.id, env)?;
    std::fs::remove_file(&file.path).with_context(|| format!("cannot remove {}", file.path.display()))?;
    // Where two files had one id, the trust may be the other's.
    let others = drop_in::all(env)?;
    if let Some(id) = file.id.as_ref().filter(|_| others.iter().all(|other| other.id != file.id)) {
        consent::record(id, None, env)?;
    }
    super::report(context, file.id.as_deref(), &file.path, &format!("Removed {}", env.abbreviate(&file.path)))
}
