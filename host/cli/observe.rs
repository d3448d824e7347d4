//! `agents observe`

use std::ffi::OsString;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context as _, Result};
use clap::ValueEnum;
use clap::builder::PossibleValue;

use super::{Context, console};
use crate::acp::{self, Launch, Options};
use crate::adapters::Catalog;
use crate::adapters::composer::Composer;
use crate::config::Config;
use crate::model::manifest::Mode;

#[derive(clap::Args)]
#[command(override_usage = "agents observe [OPTIONS] <AGENT>\n       agents observe [OPTIONS] [AGENT] -- <COMMAND>...")]
pub struct Args {
    /// The agent whose ACP command to run, or that COMMAND starts
    #[arg(required_unless_present = "command")]
    agent: Option<String>,
    /// The command that starts the agent
    #[arg(last = true)]
    command: Vec<OsString>,
    /// Use ID as the instance id, instead of the agent's id and six random characters
    #[arg(long, visible_alias = "agent-id", value_name = "ID", value_parser = parse_id)]
    instance_id: Option<String>,
    /// Append the traffic to FILE, as JSONL
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Serve the feed of file heat on this port of 127.0.0.1; 0 picks a free one
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Pass messages through a composer: a .wasm file, `templates` or `policy`; may be repeated
    #[arg(long, value_name = "COMPOSER")]
    compose: Vec<PathBuf>,
    /// Let composers put prompts to this agent, given by its id or its command line
    #[arg(long, value_name = "AGENT", requires = "compose")]
    second_agent: Option<String>,
    /// Set the agent's sandbox and approvals, or fail if it cannot honour the mode
    #[arg(long, ignore_case = true)]
    mode: Option<Mode>,
    /// Run a shell command at the end of each turn
    #[arg(long, value_name = "COMMAND")]
    notify: Option<String>,
    /// Cancel a turn in which the agent is silent for this long: seconds, or a span such as `5m`
    #[arg(long, value_name = "TIME", value_parser = parse_timeout)]
    idle_timeout: Option<Duration>,
}

impl ValueEnum for Mode {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Default, Self::Plan, Self::AcceptEdits, Self::BypassPermissions]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let value = PossibleValue::new(self.to_string());
        Some(match self {
            Self::Default => value.help("Read, and ask before anything else"),
            Self::Plan => value.help("Read and plan, without changing files"),
            Self::AcceptEdits => {
                value.help("Edit the project's files without asking").aliases(["accept-edits", "accept_edits"])
            }
            Self::BypassPermissions => value.help("Never ask").aliases(["bypass-permissions", "bypass_permissions"]),
        })
    }
}

pub fn run(args: Args, context: &mut Context) -> Result<()> {
    let (env, catalog) = (&context.env, catalog(context));
    let launch = Launch::new(&catalog, args.agent.as_deref(), &args.command, args.mode)?;
    let load = |path: &PathBuf| {
        Composer::load(env, path).with_context(|| format!("cannot load the composer {}", path.display()))
    };
    let options = Options {
        instance_id: args.instance_id.map_or_else(|| random_id(&launch.agent), Ok)?,
        launch,
        adapters: catalog.adapters.clone(),
        composers: args.compose.iter().map(load).collect::<Result<_>>()?,
        second_agent: args.second_agent.map(|text| second_agent(&catalog, &text)).transpose()?,
        record: args.record.map(|path| env.expand(path)),
        listener: args.port.map(listen).transpose()?,
        notify: args.notify,
        idle_timeout: args.idle_timeout,
        warn: console::say_warning,
    };
    acp::exit_as(acp::observe(env, options)?)
}

/// A mistake in `config.toml` is for the other commands to report. It must not cost the user their agent.
fn catalog(context: &Context) -> Catalog {
    let config = Config::load(&context.env).inspect_err(|error| tracing::debug!("{error:#}")).unwrap_or_default();
    Catalog::load(&context.settings_with(config))
}

/// An agent that has the mode `default` is put in it, since nobody watches what it does.
fn second_agent(catalog: &Catalog, text: &str) -> Result<Launch> {
    let words = shlex::split(text).context("the command of `--second-agent` has an unclosed quote")?;
    let agent = catalog.get(text).map(|adapter| adapter.id());
    let command: Vec<_> = words.into_iter().filter(|_| agent.is_none()).map(OsString::from).collect();
    Launch::new(catalog, agent, &command, Some(Mode::Default)).or_else(|_| Launch::new(catalog, agent, &command, None))
}

fn listen(port: u16) -> Result<TcpListener> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .with_context(|| format!("cannot serve the feed on port {port} (`--port 0` picks a free one)"))?;
    console::say(&format!("tcp port: {}", listener.local_addr()?.port()));
    Ok(listener)
}

fn random_id(agent: &str) -> Result<String> {
    let bits = getrandom::u64().map_err(|error| anyhow::anyhow!("the system gives no random numbers: {error}"))?;
    Ok(crate::live::instance_id(agent, bits))
}

fn parse_id(text: &str) -> Result<String, String> {
    let is_valid =
        (1..=64).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    is_valid.then(|| text.to_owned()).ok_or_else(|| "write 1 to 64 letters, digits, `-`, `_` or `.`".to_owned())
}

fn parse_timeout(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().or_else(|| Some(text.parse::<jiff::SignedDuration>().ok()?.as_secs_f64()));
    let timeout = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).filter(|it| !it.is_zero());
    timeout.ok_or_else(|| "write a time above zero, such as `90`, `500ms` or `5m`".to_owned())
}
