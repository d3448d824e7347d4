//! `agents hook`

use std::io::{IsTerminal, Read};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context as _, Result};
use clap::CommandFactory;
use serde_json::{Map, Value, json};

use super::console::{say, say_warning};
use super::{Cli, Context, own_program};
use crate::config::Environment;
use crate::live::hooks;
use crate::query::QueryError;

/// The agent waits for its hook, so one whose input never ends gives up after this long.
const PATIENCE: Duration = Duration::from_secs(1);

/// The most that is read of one event.
const INPUT_LIMIT: u64 = 16 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// The agent's id
    agent: String,
    /// Print the settings that make the agent call this command, as is done on a terminal
    #[arg(long)]
    print: bool,
    /// Record what the agent gives its status line, which has its quotas, and print a line for it
    #[arg(long)]
    status_line: bool,
    /// Your own status-line command, which gets the same input and prints the line instead
    #[arg(last = true, requires = "status_line", value_name = "COMMAND")]
    own: Vec<String>,
}

impl Args {
    pub fn is_recording(&self) -> bool {
        !self.print && !self.status_line && !std::io::stdin().is_terminal()
    }
}

/// Records the event on stdin. An agent acts on its hook's stdout and exit status, so neither ever says anything.
pub fn record(Args { agent, .. }: Args) -> ExitCode {
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(read_and_record(&agent)));
    let result = receiver.recv_timeout(PATIENCE).context("it did not come within a second");
    if let Err(error) = result.flatten() {
        say_warning(&format!("the event is not recorded: {error:#}"));
    }
    ExitCode::SUCCESS
}

fn read_and_record(agent: &str) -> Result<()> {
    let mut input = Vec::new();
    std::io::stdin().take(INPUT_LIMIT).read_to_end(&mut input)?;
    anyhow::ensure!((input.len() as u64) < INPUT_LIMIT, "it is over the limit of {} MiB", INPUT_LIMIT >> 20);
    let event = crate::model::json::parse(&input).context("it is no JSON")?;
    hooks::record(&Environment::of_process()?, agent, event)
}

/// Reports wrong usage, but never with a hook's exit status 2, which tells an agent to refuse the prompt or the tool.
pub fn excuse(error: clap::Error) -> ExitCode {
    let cli = Cli::command();
    let command = std::env::args_os().skip(1).find_map(|word| cli.find_subcommand(word));
    if command.is_none_or(|command| command.get_name() != "hook") {
        error.exit();
    }
    error.print().ok();
    ExitCode::SUCCESS
}

/// Prints the settings to add. They are the user's to merge, since we never write to an agent's files.
pub fn run(Args { agent, print, status_line, own }: Args, context: &mut Context) -> Result<()> {
    if status_line {
        return super::status_line::run(&agent, print, &own, context);
    }
    let adapter = context.host()?.adapter(&agent)?.clone();
    let live = adapter.manifest.live.as_ref().filter(|live| !live.hook_events.is_empty());
    let live = live.ok_or_else(|| QueryError::Usage(format!("{} has no hooks to set up", adapter.manifest.name)))?;
    let program = shlex::try_quote(&own_program(&context.env))?.into_owned();
    let hook = json!([{ "hooks": [{ "type": "command", "command": format!("{program} hook {agent}") }] }]);
    let events: Map<String, Value> = live.hook_events.iter().map(|event| (event.clone(), hook.clone())).collect();
    let file = adapter.grants.roots.first().zip(live.hook_file.as_ref());
    let place = file.map_or("its settings".to_owned(), |(root, file)| context.env.abbreviate(root.path.join(file)));
    say(&format!("Merge this into {place}, and start {} again:\n", adapter.manifest.name));
    let settings = serde_json::to_string_pretty(&json!({ "hooks": events }))?;
    Ok(context.console.lines(settings.lines().map(Into::into))?)
}
