//! `agents sync`

use anyhow::{Context as _, Result};

use super::console::{ask, say, say_error};
use super::progress::Bar;
use super::{Context, Exit};
use crate::config::{Remote, Remotes};
use crate::model::text::counted;
use crate::query::{Needs, QueryError};
use crate::refresh::Progress;
use crate::remote::{Outcome, ssh};

#[derive(clap::Args)]
pub struct Args {
    /// The remote [default: all]
    name: Option<String>,
    /// Agree to sending, where that is still to be asked
    #[arg(long)]
    yes: bool,
}

pub fn run(Args { name, yes }: Args, context: &mut Context) -> Result<()> {
    let (remotes, env) = (context.settings()?.config.remotes.clone(), context.env.clone());
    let chosen = match &name {
        Some(name) => vec![remotes.get(name).map_err(|error| QueryError::Usage(error.to_string()))?],
        None => remotes.0.values().collect(),
    };
    if chosen.is_empty() {
        say("There is no remote; `agents remote add` adds one.");
    }
    // Several could not share the terminal.
    let (is_alone, may_prompt) = (chosen.len() == 1, context.may_prompt);
    let (machines, servers): (Vec<_>, Vec<_>) = chosen.into_iter().partition(|remote| remote.is_machine());
    let fetch = |remote| {
        let bar = is_alone.then(|| Bar::of_sessions("Fetching"));
        ssh::sync(&env, remote, is_alone && may_prompt, &|done, total| {
            bar.iter().for_each(|bar| bar.report(done, total))
        })
    };
    let mut outcomes = std::thread::scope(|threads| {
        let fetching = Vec::from_iter(machines.into_iter().map(|remote| threads.spawn(move || fetch(remote))));
        let mut outcomes = Vec::from_iter(servers.into_iter().map(|remote| send(remote, yes, context)));
        for thread in fetching {
            let (outcome, warnings) = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            warnings.into_iter().for_each(|warning| context.warn(warning));
            outcomes.push(outcome);
        }
        outcomes
    });
    outcomes.sort_by(|a, b| a.remote.cmp(&b.remote));
    match context.json {
        true => context.console.json(&outcomes),
        false => context.console.lines(outcomes.iter().filter_map(summary).map(Into::into)),
    }?;
    context.report_warnings();
    let errors =
        Vec::from_iter(outcomes.iter().filter_map(|it| Some(format!("{}: {}", it.remote, it.error.as_ref()?))));
    errors.iter().for_each(|error| say_error(error));
    if errors.is_empty() { Ok(()) } else { Err(Exit(1).into()) }
}

/// Says what a server would be sent.
pub fn show_projects(remote: &Remote, context: &mut Context) -> Result<()> {
    let projects = context.read(&Needs::history(), |history| history.projects_for(remote))?;
    let machine = context.host()?.settings.config.machine();
    say(&format!(
        "{} is sent these sessions in full, as from the machine {machine}, with secrets masked as far as they can be recognised:",
        remote.name
    ));
    for (path, count) in &projects {
        let path = path.as_ref().map_or("(unknown folder)".to_owned(), |path| context.env.abbreviate(path));
        say(&format!("  {path}  ({})", counted(*count, "session")));
    }
    let later = if remote.projects.is_empty() { "any project" } else { "the folders that you named" };
    say(&format!("Later sessions of {later} follow at each sync. Every member of the team can read them."));
    Ok(())
}

fn send(remote: &Remote, is_agreed: bool, context: &mut Context) -> Outcome {
    let mut outcome = Outcome { remote: remote.name.clone(), ..Outcome::default() };
    let mut run = || {
        if !remote.agreed {
            show_projects(remote, context)?;
            ask("Send them?", is_agreed)?;
            let mut remotes = Remotes::load(&context.env)?;
            remotes.0.get_mut(&remote.name).context("it has just been removed")?.agreed = true;
            remotes.save(&context.env)?;
        }
        context.read(&Needs::history(), |history| history.send_to(remote, &Bar::of_sessions("Sending"), &mut outcome))
    };
    outcome.error = run().err().map(|error| format!("{error:#}"));
    outcome
}

fn summary(Outcome { remote, received, sent, removed, error }: &Outcome) -> Option<String> {
    let counts =
        [(received, "received"), (sent, "sent"), (removed, "removed")].into_iter().filter(|(count, _)| **count > 0);
    match Vec::from_iter(counts.map(|(count, verb)| format!("{} {verb}", counted(*count, "session")))).join(", ") {
        done if done.is_empty() => error.is_none().then(|| format!("{remote}: up to date")),
        done => Some(format!("{remote}: {done}")),
    }
}
