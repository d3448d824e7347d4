//! What `--remote` and `--remotes` mean for each command.

use std::io::IsTerminal;

use anyhow::{Result, bail};

use super::{Command, Context, dashboard};
use crate::query::QueryError;
use crate::remote::ssh;

/// Sets who answers, and starts following the machines that are to be followed.
pub fn arrange(command: Option<&Command>, context: &mut Context) -> Result<()> {
    use Command::*;
    let (name, wants_all) = (context.global.remote.clone(), context.global.remotes);
    let is_view = matches!(command, Some(Serve(_) | Watch(_))) || command.is_none() && dashboard::is_possible(context);
    context.may_prompt = !is_view && std::io::stdin().is_terminal();
    if name.is_none() && !wants_all {
        return Ok(());
    }
    let (settings, refuse) = (context.settings()?, |message: &str| QueryError::Usage(message.to_owned()));
    let remotes = &settings.config.remotes;
    let machines = match name
        .map(|name| remotes.get(&name).cloned())
        .transpose()
        .map_err(|error| refuse(&error.to_string()))?
    {
        Some(remote) if is_view && remote.is_machine() => vec![remote],
        Some(remote) => {
            let is_answered = match command {
                Some(Show(args)) => !args.follow,
                Some(List(_) | Projects(_) | Search(_) | Recall(_) | Usage(_) | Handoff(_) | Serve(_)) => true,
                Some(Ps(_) | Resume(_) | Answer(_) | Send(_)) => remote.is_machine(),
                Some(Forget(_)) => !remote.is_machine(),
                None => !is_view,
                _ => false,
            };
            if !is_answered {
                let own = if remote.is_machine() { "ps, watch, resume, answer, send" } else { "forget" };
                bail!(refuse(&format!(
                    "`{}` does not answer this; it takes list, projects, show, search, recall, usage, handoff, serve, {own}",
                    remote.name
                )));
            }
            context.remote = Some(remote);
            return Ok(());
        }
        None => remotes.machines().cloned().collect(),
    };
    if machines.is_empty() {
        bail!(refuse("there is no SSH remote; `agents remote add NAME ssh://HOST` adds one"));
    } else if is_view {
        let is_shown = matches!(command, Some(Watch(_)));
        machines.into_iter().for_each(|remote| ssh::follow(settings.clone(), remote, is_shown));
    } else if matches!(command, Some(Ps(_) | Next)) {
        ssh::look_once(&settings, &machines, context.may_prompt && machines.len() == 1);
    } else {
        bail!(refuse(
            "--remotes is for the dashboard, ps, next, watch and serve; other commands have what `agents sync` has fetched"
        ));
    }
    Ok(())
}
