//! `agents adapter install`

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result, bail};

use super::{consent, drop_in};
use crate::adapters::{Catalog, Component};
use crate::cli::console::{ask, say};
use crate::cli::{Context, notices};
use crate::config::{TrustList, store};

#[derive(clap::Args)]
pub struct Args {
    /// The adapter's .wasm file; it replaces any installed adapter of the same id
    file: PathBuf,
    /// Also allow all that it asks for, as `agents adapter trust` does
    #[arg(long)]
    trust: bool,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

pub fn run(args: Args, context: &mut Context) -> Result<()> {
    let (settings, env) = (context.settings()?, &context.env);
    let cannot = || format!("cannot install {}", args.file.display());
    let component = Component::read(&args.file).with_context(cannot)?;
    let id = component.manifest().with_context(cannot)?.id;
    let path = env.adapters_dir().join(format!("{id}.wasm"));
    let (replaced, others): (Vec<_>, Vec<_>) =
        drop_in::all(env)?.into_iter().partition(|file| file.id.as_ref() == Some(&id));
    if let Some(other) = others.iter().find_map(|file| file.id.as_ref().filter(|_| file.path == path)) {
        bail!("{}: {} holds the adapter `{other}`; rename that file", cannot(), env.abbreviate(&path));
    }
    let adapter = Arc::new(Catalog::load(&settings).preview(component, &path, &settings)?);
    let hash = &*adapter.component.hash;
    let is_trusted = args.trust || TrustList::load(env)?.hash(&id) == Some(hash);

    consent::show(
        &adapter,
        if is_trusted { "With your trust, it may:" } else { "Only if you later trust it, it may:" },
        env,
    );
    replaced.iter().for_each(|file| say(&format!("It replaces {}", env.abbreviate(&file.path))));
    ask(if args.trust { "Install and trust it?" } else { "Install it?" }, args.yes)?;

    adapter.load().with_context(cannot)?;
    store::write(&path, adapter.component.bytes()).with_context(|| format!("cannot write {}", path.display()))?;
    for file in replaced.iter().filter(|file| file.path != path) {
        std::fs::remove_file(&file.path).with_context(|| format!("cannot remove {}", file.path.display()))?;
    }
    consent::record(&id, is_trusted.then_some(hash), env)?;
    notices::remember(&adapter, env);
    let mut words = format!("Installed {}", env.abbreviate(&path));
    if !is_trusted && (notices::wants_more(&adapter) || Component::is_built_in(&id)) {
        words += &format!("\nTo allow the rest of what it asks for: agents adapter trust {id}");
    }
    super::report(context, Some(&id), &path, &words)
}
