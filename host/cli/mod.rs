//! The command line: one file for each command, holding its arguments and one function.

mod adapter;
mod answer;
mod archive;
mod background;
mod blame;
mod completions;
mod console;
mod context;
mod dashboard;
mod doctor;
mod follow;
mod forget;
mod handoff;
mod help;
mod hits;
mod hook;
mod limits;
mod list;
mod mcp;
mod missing;
mod next;
mod notices;
mod observe;
mod pager;
mod prices;
mod progress;
mod projects;
mod ps;
mod reach;
mod recall;
mod remote;
mod restore;
mod resume;
mod search;
mod serve;
mod show;
mod status;
mod status_line;
mod sync;
mod usage;
mod warnings;
mod watch;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::config::Environment;
use crate::query::{LimitsRequest, ProjectsRequest, QueryError};
use context::Context;

/// See which AI coding agent needs you, find and resume any conversation, and know what it cost
///
/// Without a command it opens the dashboard on a terminal, and lists the sessions in a pipe.
#[derive(Parser)]
#[command(name = "agents", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    global: Global,
}

#[derive(Subcommand)]
enum Command {
    /// List the sessions of all agents, newest first
    List(list::Args),
    /// List projects, merged across agents
    Projects(ProjectsRequest),
    /// Show a session's transcript
    Show(show::Args),
    /// Go to the pane of a live session, or else start its agent in its folder
    Resume(resume::Args),
    /// Find the sessions that contain some text, newest first
    Search(search::Args),
    /// Find the sessions that best answer a question, without the exact words
    Recall(recall::Args),
    /// List the sessions that changed a file, or find the one that wrote a line
    Blame(blame::Args),
    /// Print a brief of a session, or start another agent on it
    Handoff(handoff::Args),
    /// Give agents the history of all of them, as an MCP server on stdio
    Mcp(mcp::Args),
    /// Add up tokens and cost
    Usage(usage::Args),
    /// Show how much of each subscription's quota is used
    Limits(LimitsRequest),
    /// Show the prices of models, or import a newer list
    Prices(prices::Args),
    /// Keep every session for good, whatever its agent deletes
    Archive(archive::Args),
    /// Put an archived session's files back, so that its agent can resume it
    Restore(restore::Args),
    /// Remove a session from the archive and the cache, for good
    Forget(forget::Args),
    /// Add, list and remove other machines and team servers
    #[command(subcommand)]
    Remote(remote::Command),
    /// Fetch other machines' sessions, and send this one's to team servers
    Sync(sync::Args),
    /// Go to the agent that has waited longest, or else to one that has finished unseen
    Next,
    /// List the running sessions, the waiting ones first
    Ps(ps::Args),
    /// Answer an agent that waits in tmux
    Answer(answer::AnswerArgs),
    /// Type a prompt into an agent that runs in tmux
    Send(answer::SendArgs),
    /// Print a project's primary running session on one line, for prompts and status bars
    Status(status::Args),
    /// Print changes of state as they happen
    Watch(watch::Args),
    /// Record an event that an agent's hook pipes in, or print the settings that set this up
    Hook(hook::Args),
    /// Serve the web viewer and its API, to this machine only
    Serve(serve::Args),
    /// Stand between an editor and an ACP agent, and show its sessions in `ps`
    Observe(observe::Args),
    /// Manage and write adapters
    #[command(subcommand)]
    Adapter(adapter::Command),
    /// Report what was found, what was not, and why
    Doctor,
    /// Print a completion script for a shell
    Completions(completions::Args),
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
struct Global {
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    /// Read an agent's data from PATH instead of its usual root; may be repeated
    #[arg(long, global = true, value_name = "AGENT=PATH", value_parser = parse_dir)]
    dir: Vec<(String, PathBuf)>,
    /// Load and trust one more adapter for this run; may be repeated
    #[arg(long, global = true, value_name = "FILE")]
    adapter: Vec<PathBuf>,
    /// Have this remote answer; the dashboard, `watch` and `serve` follow it if it is a machine
    #[arg(long, global = true, value_name = "NAME")]
    remote: Option<String>,
    /// Also show what is running on every SSH remote, in the dashboard, `ps`, `next`, `watch` and `serve`
    #[arg(long, global = true, conflicts_with = "remote")]
    remotes: bool,
    /// Exit with status 3 if there were warnings
    #[arg(long, global = true)]
    strict: bool,
    /// Trace what is done on stderr, and list every warning
    #[arg(short, long, global = true)]
    verbose: bool,
}

/// Ends a command with this exit status, when all that there is to say has been said.
#[derive(Debug, thiserror::Error)]
#[error("exit status {0}")]
struct Exit(u8);

pub fn main() -> ExitCode {
    let Cli { command, global } = match Cli::try_parse_from(recall::shield(std::env::args_os())) {
        Ok(Cli { command: Some(Command::Hook(args)), .. }) if args.is_recording() => return hook::record(args),
        Ok(cli) => cli,
        Err(error) if error.kind() == ErrorKind::DisplayHelp => {
            return hook::excuse(help::grouped(Cli::command()).try_get_matches().err().unwrap_or(error));
        }
        Err(error) => return hook::excuse(error),
    };
    if global.verbose {
        trace();
    }
    let is_strict = global.strict;
    let mut context = match Context::new(global) {
        Ok(context) => context,
        Err(error) => return fail(&error),
    };
    keep_archive(command.as_ref(), &mut context);
    let result = reach::arrange(command.as_ref(), &mut context).and_then(|()| run(command, &mut context));
    let has_warned = context.report_warnings();
    match result {
        Err(error) if !is_closed_pipe(&error) => fail(&error),
        _ if is_strict && has_warned => ExitCode::from(3),
        _ => ExitCode::SUCCESS,
    }
}

fn run(command: Option<Command>, context: &mut Context) -> Result<()> {
    match command {
        None => dashboard::run(context),
        Some(Command::List(args)) => list::run(args, context),
        Some(Command::Projects(args)) => projects::run(args, context),
        Some(Command::Show(args)) => show::run(args, context),
        Some(Command::Resume(args)) => resume::run(args, context),
        Some(Command::Search(args)) => search::run(args, context),
        Some(Command::Recall(args)) => recall::run(args, context),
        Some(Command::Blame(args)) => blame::run(args, context),
        Some(Command::Handoff(args)) => handoff::run(args, context),
        Some(Command::Mcp(args)) => mcp::run(args, context),
        Some(Command::Usage(args)) => usage::run(args, context),
        Some(Command::Limits(args)) => limits::run(args, context),
        Some(Command::Answer(args)) => answer::answer(args, context),
        Some(Command::Send(args)) => answer::send(args, context),
        Some(Command::Prices(args)) => prices::run(args, context),
        Some(Command::Archive(args)) => archive::run(args, context),
        Some(Command::Restore(args)) => restore::run(args, context),
        Some(Command::Forget(args)) => forget::run(args, context),
        Some(Command::Remote(command)) => remote::run(command, context),
        Some(Command::Sync(args)) => sync::run(args, context),
        Some(Command::Next) => next::run(context),
        Some(Command::Ps(args)) => ps::run(args, context),
        Some(Command::Status(args)) => status::run(args, context),
        Some(Command::Watch(args)) => watch::run(args, context),
        Some(Command::Hook(args)) => hook::run(args, context),
        Some(Command::Serve(args)) => serve::run(args, context),
        Some(Command::Observe(args)) => observe::run(args, context),
        Some(Command::Adapter(command)) => adapter::run(command, context),
        Some(Command::Doctor) => doctor::run(context),
        Some(Command::Completions(args)) => completions::run(args, context),
    }
}

/// The commands that read sessions keep the archive up to date.
fn keep_archive(command: Option<&Command>, context: &mut Context) {
    use Command::*;
    let failure = match command {
        Some(Mcp(args)) if !args.is_serving() => None,
        None | Some(Serve(_) | Watch(_) | Mcp(_)) => {
            archive::keep_up_for_good(context.env.clone());
            archive::keep_up(&context.env)
        }
        Some(
            List(_) | Projects(_) | Show(_) | Resume(_) | Search(_) | Recall(_) | Blame(_) | Handoff(_) | Usage(_)
            | Limits(_) | Ps(_) | Next | Doctor,
        ) => archive::keep_up(&context.env),
        // A prompt has no room for a warning.
        Some(Status(_)) => archive::keep_up(&context.env).and(None),
        _ => None,
    };
    failure.into_iter().for_each(|warning| context.warn(warning));
}

fn fail(error: &anyhow::Error) -> ExitCode {
    if let Some(&Exit(status)) = error.downcast_ref() {
        return ExitCode::from(status);
    }
    console::say_error(&format!("{error:#}"));
    ExitCode::from(if matches!(error.downcast_ref(), Some(QueryError::Usage(_))) { 2 } else { 1 })
}

/// How another program can start this one: by name if that finds it, which outlasts an upgrade, and else by its path.
fn own_program(env: &Environment) -> String {
    let name = format!("agents{}", std::env::consts::EXE_SUFFIX);
    let is_on_path = std::env::split_paths(env.variable("PATH").unwrap_or_default()).any(|it| it.join(&name).is_file());
    let path = std::env::current_exe().ok().filter(|_| !is_on_path);
    path.and_then(|path| path.into_os_string().into_string().ok()).unwrap_or_else(|| "agents".into())
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
}

fn trace() {
    use tracing_subscriber::prelude::*;
    let ours = tracing_subscriber::filter::Targets::new().with_target("agents", tracing::Level::DEBUG);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).with_level(false);
    tracing_subscriber::registry().with(lines.with_timer(tracing_subscriber::fmt::time::uptime())).with(ours).init();
}

fn parse_dir(text: &str) -> Result<(String, PathBuf), String> {
    let parts = text.split_once('=').filter(|(agent, path)| !agent.is_empty() && !path.is_empty());
    parts
        .map(|(agent, path)| (agent.to_owned(), path.into()))
        .ok_or_else(|| "write an agent's id, `=` and a folder".to_owned())
}
