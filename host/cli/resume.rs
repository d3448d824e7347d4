//! `agents resume`

use std::io::IsTerminal;
use std::process::Command;

use anyhow::Result;

use super::Context;
use super::console::{say, say_warning};
use crate::live::{PaneAddress, launches};
use crate::query::{Needs, ResumeCommand, ResumeTarget};

#[derive(clap::Args)]
pub struct Args {
    /// The session: `agent::session_id`, or any unique start of the session id
    id: String,
    /// Print the agent's resume command for a shell, and start nothing; --json implies it
    #[arg(long)]
    print: bool,
}

pub fn run(args: Args, context: &mut Context) -> Result<()> {
    let needs = Needs::session(&args.id);
    if !args.print && !context.json {
        let target = context.read(&needs, |history| history.resume_target(&args.id))?;
        context.report_warnings();
        return go(target, context);
    }
    let (resume, console) = (context.read(&needs, |history| history.resume_command(&args.id))?, context.console);
    if let Err(obstacle) = resume.check_folder(&context.env) {
        say_warning(&obstacle.to_string());
    }
    Ok(if context.json { console.json(&resume) } else { console.lines([resume.line.into()]) }?)
}

/// Takes the user there. Where that takes a program, this process becomes it.
pub fn go(target: ResumeTarget, context: &Context) -> Result<()> {
    match target {
        ResumeTarget::Pane(pane) => show(&pane, context),
        ResumeTarget::Start(resume) => {
            // Elsewhere the agent is a new process.
            if cfg!(unix)
                && let Err(error) = launches::record(&context.env, &resume.id)
            {
                say_warning(&format!("{error:#}; `agents ps` may not know this session until its next prompt"));
            }
            replace_with(command(resume))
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

fn command(ResumeCommand { program, arguments, cwd, env, .. }: ResumeCommand) -> Command {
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
