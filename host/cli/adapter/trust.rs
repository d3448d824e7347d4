//! `agents adapter trust`

use anyhow::{Context as _, Result};

use super::{consent, drop_in};
use crate::adapters::{Catalog, Component};
use crate::cli::Context;
use crate::cli::console::{ask, say};

#[derive(clap::Args)]
pub struct Args {
    /// The adapter's id, or the name of its file in the adapters folder
    id: String,
    /// Take the trust back
    #[arg(long)]
    revoke: bool,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

pub fn run(args: Args, context: &mut Context) -> Result<()> {
    let (settings, env) = (context.settings()?, &context.env);
    let path = drop_in::find(&args.id, env)?.path;
    // What is shown and what is hashed are the same bytes, whatever happens to the file meanwhile.
    let adapter = Component::read(&path).and_then(|read| Catalog::load(&settings).preview(read, &path, &settings));
    let adapter = adapter.with_context(|| format!("cannot load {}", path.display()))?;
    let id = adapter.id();
    if args.revoke {
        consent::record(id, None, env)?;
        return super::report(context, Some(id), &path, &format!("`{id}` is not trusted any more"));
    }
    consent::show(&adapter, "With your trust, it may:", env);
    say("Trust also lets its sessions name the projects in which other adapters look for history.");
    ask("Trust it?", args.yes)?;
    consent::record(id, Some(&adapter.component.hash), env)?;
    super::report(context, Some(id), &path, &format!("`{id}` is trusted until {} changes", env.abbreviate(&path)))
}
