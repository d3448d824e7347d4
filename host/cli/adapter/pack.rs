//! `agents adapter pack`

use std::fs;
use std::path::PathBuf;

use anyhow::{Context as _, Result};

use crate::adapters::Component;
use crate::cli::Context;
use crate::model::manifest::Manifest;

#[derive(clap::Args)]
pub struct Args {
    /// A component that exports the contract; any manifest that it has is replaced
    file: PathBuf,
    /// The manifest to add
    #[arg(long, value_name = "FILE", default_value = "adapter.toml")]
    manifest: PathBuf,
    /// Where to write the adapter [default: ID.wasm]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: Args, context: &mut Context) -> Result<()> {
    let text = fs::read(&args.manifest).with_context(|| format!("cannot read {}", args.manifest.display()))?;
    let manifest = Manifest::parse(&text).with_context(|| format!("cannot use {}", args.manifest.display()))?;
    let packed = Component::read(&args.file).and_then(|component| component.with_manifest(&text));
    let packed = packed.with_context(|| format!("cannot pack {}", args.file.display()))?;
    let output = args.output.unwrap_or_else(|| format!("{}.wasm", manifest.id).into());
    fs::write(&output, packed).with_context(|| format!("cannot write {}", output.display()))?;
    super::report(context, Some(&manifest.id), &context.env.expand(&output), &format!("Wrote {}", output.display()))
}
