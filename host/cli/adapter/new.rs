//! `agents adapter new`

use std::fs;
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};

use crate::adapters::Component;
use crate::authoring::template;
use crate::cli::Context;
use crate::cli::console::say_note;
use crate::model::manifest::check_id;
use crate::query::QueryError;

#[derive(clap::Args)]
pub struct Args {
    /// The agent's id, which is also the folder to write; it may have a path before it
    name: PathBuf,
}

pub fn run(Args { name }: Args, context: &mut Context) -> Result<()> {
    let id = name.file_name().unwrap_or_default().to_string_lossy();
    check_id(&id).map_err(|error| QueryError::Usage(error.to_string()))?;
    let is_free = !name.exists() || name.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    ensure!(is_free, "{} already exists; choose another name or folder", name.display());
    for (path, text) in template::files(&id) {
        let path = name.join(path);
        let written = fs::create_dir_all(path.parent().unwrap_or(&name)).and_then(|()| fs::write(&path, text));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    if Component::is_built_in(&id) {
        say_note(&format!("`{id}` is the id of a built-in, which this adapter will replace once it is trusted"));
    }
    let wasm = format!("target/wasm32-wasip2/release/adapter_{}.wasm", id.replace('-', "_"));
    let steps = [
        format!("Wrote the adapter `{id}`. Try it on its sample:\n"),
        format!("cd {}", shlex::try_quote(&name.to_string_lossy())?),
        "rustup target add wasm32-wasip2".to_owned(),
        "cargo build --release --target wasm32-wasip2".to_owned(),
        format!("agents list --adapter {wasm} --dir {id}=sample --agent {id}"),
    ];
    super::report(context, Some(&id), &context.env.expand(&name), &steps.join("\n  "))
}
