//! `agents remote`

use std::path::PathBuf;

use anyhow::{Context as _, Result, bail, ensure};
use serde_json::json;

use super::console::{say, say_note};
use super::{Context, sync};
use crate::archive::Archive;
use crate::config::{Remote, Remotes, Url, check_name};
use crate::query::{QueryError, far};
use crate::remote::postgres;
use crate::render::table::{Column, Table};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a machine, or a team's server
    Add(AddArgs),
    /// List them
    List,
    /// Remove one; what it has been sent stays there
    Remove { name: String },
    /// Answer another machine, which has started this through ssh
    #[command(hide = true)]
    Stdio,
}

#[derive(clap::Args)]
pub struct AddArgs {
    /// What to call it
    name: String,
    #[arg(help = "ssh://[USER@]HOST[:PORT] or postgres://[USER@]HOST[:PORT]/DATABASE")]
    url: String,
    /// Send a server only what is in or below this folder; may be repeated
    #[arg(long, value_name = "PATH")]
    project: Vec<PathBuf>,
    /// Agree now to sending, so that `sync` does not ask
    #[arg(long)]
    yes: bool,
    /// Where `agents` is on that machine, if it is not in a usual place
    #[arg(long, value_name = "PATH")]
    program: Option<String>,
    /// Give up on it once it has been silent for so long [default: 15]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(2..=3600))]
    timeout: Option<u64>,
}

pub fn run(command: Command, context: &mut Context) -> Result<()> {
    match command {
        Command::Add(args) => add(args, context),
        Command::List => list(context),
        Command::Remove { name } => remove(&name, context),
        Command::Stdio => {
            context.gives_notices = false;
            super::archive::keep_up(&context.env);
            far::serve(|| context.open_host())
        }
    }
}

fn add(args: AddArgs, context: &mut Context) -> Result<()> {
    let mut remotes = Remotes::load(&context.env)?;
    let remote = describe(args, context).map_err(|error| QueryError::Usage(format!("{error:#}")))?;
    let name = remote.name.clone();
    if remotes.0.keys().any(|known| known.eq_ignore_ascii_case(&name)) {
        bail!("there is a remote `{name}` already; `agents remote remove {name}` makes way for another");
    } else if remote.agreed {
        sync::show_projects(&remote, context)?;
    }
    let (row, next) = (json(&remote), if remote.is_machine() { "fetches its sessions" } else { "sends it yours" });
    remotes.0.insert(name.clone(), remote);
    remotes.save(&context.env)?;
    let line = format!("Added {name}. `agents sync` {next}.");
    Ok(if context.json { context.console.json(&row) } else { context.console.lines([line.into()]) }?)
}

fn describe(AddArgs { name, url, project, yes, program, timeout }: AddArgs, context: &mut Context) -> Result<Remote> {
    check_name(&name)?;
    let (url, env) = (Url::try_from(url)?, &context.env);
    let projects = Vec::from_iter(project.iter().map(|path| env.expand(path)));
    for (_, path) in project.iter().zip(&projects).filter(|(given, _)| given.components().count() == 1) {
        ensure!(
            path.is_dir(),
            "there is no folder {}; give a project's path, as `agents projects` prints it",
            env.abbreviate(path)
        );
    }
    let remote = Remote { name, agreed: yes && url.ssh.is_none(), url, program, timeout, projects };
    if remote.is_machine() {
        ensure!(remote.projects.is_empty(), "--project narrows what a server is sent; a machine is sent nothing");
    } else {
        ensure!(remote.program.is_none(), "--program is for a machine; a server runs no `agents`");
        postgres::check(&remote, env)?;
    }
    Ok(remote)
}

fn list(context: &mut Context) -> Result<()> {
    let remotes = Remotes::load(&context.env)?;
    if context.json {
        return Ok(context.console.json(&Vec::from_iter(remotes.0.values().map(json)))?);
    } else if remotes.0.is_empty() {
        say(
            "There is no remote. `agents remote add NAME ssh://HOST` adds a machine, and a postgres:// URL a team's server.",
        );
        return Ok(());
    }
    let mut table = Table::new([Column::text("NAME"), Column::text("URL"), Column::text("IS SENT").cut_to(20)]);
    for remote in remotes.0.values() {
        let sent = match &remote.projects[..] {
            _ if remote.is_machine() => String::new(),
            _ if !remote.agreed => "nothing, until you agree".to_owned(),
            [] => "every project".to_owned(),
            some => Vec::from_iter(some.iter().map(|path| context.env.abbreviate(path))).join(", "),
        };
        table.row([remote.name.clone().into(), remote.url.text.clone().into(), sent.into()]);
    }
    Ok(context.console.table(table)?)
}

fn remove(name: &str, context: &mut Context) -> Result<()> {
    let mut remotes = Remotes::load(&context.env)?;
    let row = json(remotes.get(name)?);
    let remote = remotes.0.remove(name).context("it is gone")?;
    remotes.save(&context.env)?;
    if context.json { context.console.json(&row) } else { context.console.lines([format!("Removed {name}.").into()]) }?;
    let copies = Archive::of_remote(&context.env, name);
    if remote.is_machine() && copies.is_started() {
        let place = context.env.abbreviate(&copies.path);
        say_note(&format!(
            "its sessions are no longer listed. They may be the only copies, so they stay in {place} until you delete that"
        ));
    }
    Ok(())
}

fn json(remote: &Remote) -> serde_json::Value {
    let kind = if remote.is_machine() { "ssh" } else { "postgres" };
    json!({"name": remote.name, "url": remote.url.text, "kind": kind, "projects": remote.projects, "agreed": remote.agreed})
}
