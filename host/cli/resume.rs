//! `agents resume`

use std::io::IsTerminal;
use std::process::Command;

use anyhow::Result;

use super::Context;
use super::console::{say, say_warning};
use crate::live::{PaneAddress, launches};
use crate::query::{Resumption, Way};

#[derive(clap::Args)]
pub struct Args {
    /// The session: `agent::session_id`, or any unique start of the session id
    id: String,
    /// Print the agent's resume command for a shell, and start nothing; --json implies it
    #[arg(long)]
    print: bool,
}

pub fn run(args: Args, context: &mut Context) -> Result<()> {
    if !args.print && !context.json {
        let way = context.host()?.way_back(&args.id)?;
        context.report_warnings();
        return go(way, context);
    }
    let (resumption, console) = (context.host()?.resumption(&args.id)?, context.console);
    if let Err(obstacle) = resumption.check_folder(&context.env) {
        say_warning(&obstacle.to_string());
    }
    Ok(if context.json { console.json(&resumption) } else { console.lines([resumption.line.into()]) }?)
}

/// Takes the user there. Where that takes a program, this process becomes it.
pub fn go(way: Way, context: &Context) -> Result<()> {
    match way {
        Way::Pane(pane) => show(&pane, context),
        Way::Start(resumption) => {
            // Elsewhere the agent is a new process.
            if cfg!(unix)
                && let Err(error) = launches::record(&context.env, &resumption.id)
            {
                say_warning(&format!("{error:#}; `agents ps` may not know this session until its next prompt"));
            }
            replace_with(command(resumption))
        }
    }
}

fn show(pane: &PaneAddress, context: &Context) -> Result<()> {
    pane.select()?;
    if pane.is_near(&context.env) {
        if pane.switch()? {
            return Ok(());
        }
    } else if context.console.is_terminal && std::io::stdin().is_terminal() {
        return replace_with(pane.attach());
    }
    say(&format!("The session is running in the tmux pane {}, which is now selected.", pane.id));
    Ok(())
}

fn command(Resumption { program, arguments, cwd, env, .. }: Resumption) -> Command {
    let mut command = crate::live::system::program::command(program.as_ref());
    command.args(arguments);
    if let Some(cwd) = cwd {
        command.current_dir(&cwd).env("PWD", &cwd);
    }
    for (name, value) in env {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command
}

fn replace_with(mut command: Command) -> Result<()> {
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(&mut command);
    #[cfg(not(unix))]
    let error = match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    };
    anyhow::bail!("cannot start `{}`: {error}", command.get_program().display())
}
