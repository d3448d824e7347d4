//! `agents hook AGENT --status-line`

use std::io::{IsTerminal, Read, Write};
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, ensure};

use super::console::{say, say_warning};
use super::{Context, Exit, own_program};
use crate::live::status_line::Status;
use crate::model::manifest::StatusLine;
use crate::model::text::printable;
use crate::query::QueryError;
use crate::render::gauges;

/// The most that is read. A real input has a few kilobytes.
const INPUT_LIMIT: u64 = 1 << 20;

/// `own` is the user's own status-line command: its words, or one line of shell.
pub fn run(agent: &str, prints_settings: bool, own: &[String], context: &mut Context) -> Result<()> {
    context.gives_notices = false;
    if prints_settings || std::io::stdin().is_terminal() {
        return print_settings(agent, own, context);
    }
    let mut input = Vec::new();
    std::io::stdin().take(INPUT_LIMIT).read_to_end(&mut input)?;
    // Whatever goes wrong, the agent must still get a line.
    let line = record(agent, &input, context).unwrap_or_else(|error| {
        say_warning(&format!("the status is not recorded: {error:#}"));
        String::new()
    });
    context.take_warnings();
    let mut command = match own {
        [] => return Ok(context.console.lines([line.into()])?),
        [line] => crate::live::notify::shell(line),
        [program, arguments @ ..] => {
            let mut command = Command::new(program);
            command.args(arguments);
            command
        }
    };
    let mut child = command.stdin(Stdio::piped()).spawn().with_context(|| format!("cannot start `{}`", own[0]))?;
    // It need not read its input.
    child.stdin.take().and_then(|mut stdin| stdin.write_all(&input).ok());
    match child.wait()?.code() {
        Some(0) => Ok(()),
        status => Err(Exit(status.unwrap_or(1) as u8).into()),
    }
}

/// Gives the line to show.
fn record(agent: &str, input: &[u8], context: &mut Context) -> Result<String> {
    let (input, now) = (crate::model::json::parse(input).context("it is no JSON")?, context.env.now());
    let status = Status::read(&input, &layout(agent, context)?, now);
    if let Err(error) = status.record(&context.env, agent) {
        say_warning(&format!("the status is not recorded: {error:#}"));
    }
    let limits = status.limits.iter().filter_map(|limit| {
        let reset = gauges::reset(limit, now).map(|reset| format!(", resets {reset}")).unwrap_or_default();
        Some(gauges::reading(&limit.clone().at(now))? + &reset)
    });
    let context = status.context_percent.map(|percent| format!("context {}", gauges::percent(percent)));
    Ok(Vec::from_iter(status.model_name.clone().into_iter().chain(context).chain(limits)).join(" · "))
}

fn layout(agent: &str, context: &mut Context) -> Result<StatusLine> {
    let manifest = &context.host()?.adapter(agent)?.manifest;
    manifest
        .status_line
        .clone()
        .with_context(|| QueryError::Usage(format!("{} has no status line to record", manifest.name)))
}

fn print_settings(agent: &str, own: &[String], context: &mut Context) -> Result<()> {
    let (layout, adapter) = (layout(agent, context)?, context.host()?.adapter(agent)?.clone());
    ensure!(
        adapter.is_trusted,
        "the adapter `{agent}` may not suggest settings until you run `agents adapter trust {agent}`"
    );
    let program = own_program(&context.env);
    let words = [&*program, "hook", agent, "--status-line"].into_iter().chain((!own.is_empty()).then_some("--"));
    let command = shlex::try_join(words.chain(own.iter().map(String::as_str)))?;
    let file = adapter
        .grants
        .roots
        .first()
        .map_or(layout.file.clone(), |root| context.env.abbreviate(root.path.join(&layout.file)));
    say(&format!(
        "Merge this into {file}. To keep a status line of your own, run this again with `-- 'ITS COMMAND'` at the end.\n"
    ));
    let settings = layout.settings.replace("{command}", &serde_json::to_string(&command)?);
    Ok(context.console.lines(printable(&settings).lines().map(Into::into))?)
}
