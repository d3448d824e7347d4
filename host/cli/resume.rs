//! `agents resume`

use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, anyhow, bail};

use super::Context;
use super::console::say_warning;
use crate::config::Environment;
use crate::query::Resumption;

#[derive(clap::Args)]
pub struct Args {
    /// The session: `agent::session_id`, or any unique start of the session id
    id: String,
    /// Print the command for a shell, and start nothing
    #[arg(long)]
    print: bool,
}

pub fn run(args: Args, context: &mut Context) -> Result<()> {
    let resumption = context.host()?.resumption(&args.id)?;
    let obstacle = missing_folder(&resumption, &context.env);
    if args.print || context.json {
        obstacle.iter().for_each(|obstacle| say_warning(obstacle));
        let console = context.console;
        return Ok(if context.json { console.json(&resumption) } else { console.lines([resumption.line.into()]) }?);
    }
    if let Some(obstacle) = obstacle {
        bail!(obstacle);
    }
    context.report_warnings();
    start(&resumption)
}

fn missing_folder(resumption: &Resumption, env: &Environment) -> Option<String> {
    let cwd = resumption.cwd.as_ref().filter(|cwd| !Path::new(cwd).is_dir())?;
    Some(format!("the session started in {}, which no longer exists; create it to resume there", env.abbreviate(cwd)))
}

/// Becomes the agent.
pub fn start(resumption: &Resumption) -> Result<()> {
    let Resumption { program, arguments, cwd, env, .. } = resumption;
    let mut command = Command::new(program);
    command.args(arguments);
    if let Some(cwd) = cwd {
        command.current_dir(cwd).env("PWD", cwd);
    }
    for (name, value) in env {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(&mut command);
    #[cfg(not(unix))]
    let error = match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    };
    Err(match error.kind() {
        ErrorKind::NotFound => anyhow!("`{program}` is not installed, or not on PATH"),
        _ => anyhow!("cannot start `{program}`: {error}"),
    })
}
