//! `agents adapter …`

mod check;
mod consent;
mod drop_in;
mod install;
pub mod list;
mod new;
mod pack;
mod remove;
mod trust;

use anyhow::Result;

use super::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the adapters and what each may read
    List,
    /// Start a new adapter from the template
    New(new::Args),
    /// Run the conformance suite on an adapter
    Check(check::Args),
    /// Add a manifest to a component from another toolchain
    Pack(pack::Args),
    /// Show what an adapter may read, and copy it to the adapters folder
    Install(install::Args),
    /// Remove an installed adapter and its trust
    Remove(remove::Args),
    /// Allow an installed adapter all that it asks for, until its file changes
    Trust(trust::Args),
}

pub fn run(command: Command, context: &mut Context) -> Result<()> {
    match command {
        Command::List => list::run(context),
        Command::New(args) => new::run(args, context),
        Command::Check(args) => check::run(args, context),
        Command::Pack(args) => pack::run(args, context),
        Command::Install(args) => install::run(args, context),
        Command::Remove(args) => remove::run(args, context),
        Command::Trust(args) => trust::run(args, context),
    }
}

/// Says what a command did to an adapter's file or folder: in words, or as JSON.
fn report(context: &Context, id: Option<&str>, path: &std::path::Path, words: &str) -> Result<()> {
    if context.json {
        return Ok(context.console.json(&serde_json::json!({ "id": id, "path": path.to_string_lossy() }))?);
    }
    Ok(context.console.lines(crate::model::text::printable(words).lines().map(Into::into))?)
}
