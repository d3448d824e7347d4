//! `agents resume`

use std::io::IsTerminal;
use std::process::Command;

use anyhow::{Result, bail};

use super::console::{ask, say, say_warning};
use super::{Context, restore};
use crate::live::{PaneAddress, launches};
use crate::query::{Needs, ResumeCommand, ResumeTarget};

#[derive(clap::Args)]
pub struct Args {
    /// The session: `agent::session_id`, any unique start of the session id, its title, or `last`
    id: String,
    /// Print the agent's resume command for a shell, and start nothing; --json implies it
    #[arg(long)]
    print: bool,
    /// The id is in base64, which is how another machine gets an unusual one past this one's shell
    #[arg(long, hide = true)]
    encoded: bool,
}

pub fn run(mut args: Args, context: &mut Context) -> Result<()> {
    if args.encoded {
        args.id = crate::remote::ssh::decode_id(&args.id)?;
    }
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
pub fn go(target: ResumeTarget, context: &mut Context) -> Result<()> {
    match target {
        ResumeTarget::Restore(id) => restore_and_go(&id, context),
        ResumeTarget::Pane(pane) => show(&pane, context),
        ResumeTarget::Other(start) => replace_with(command(start)),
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

fn restore_and_go(id: &str, context: &mut Context) -> Result<()> {
    let quoted = shlex::try_quote(id)?;
    if !std::io::stdin().is_terminal() {
        // Whoever came by ssh would run it on their own machine.
        let place = match context.env.variable("SSH_CONNECTION") {
            Some(_) => format!(" on {}", context.settings()?.config.machine()),
            None => String::new(),
        };
        bail!(
            "only the archive has this session; `agents restore {quoted}`{place} puts its files back, and then it can \
             be resumed"
        );
    }
    ask("Only the archive has this session. Restore its files?", false)?;
    // Starting the agent at once could make it delete them again.
    if let Some(note) = restore::restore(id, context)?.1.note {
        say(&format!("Restored. {note}\nThen run: agents resume {quoted}"));
        return Ok(());
    }
    // A data root may have come.
    context.host()?.reload();
    match context.read(&Needs::session(id), |history| history.resume_target(id))? {
        ResumeTarget::Restore(_) => bail!("its files are restored, but its agent's adapter does not find it in them"),
        target => go(target, context),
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
    bail!("cannot start `{}`: {error}", command.get_program().display())
}
