//! `agents mcp`

use std::io::IsTerminal;

use anyhow::{Context as _, Result, ensure};
use serde_json::json;

use super::console::say;
use super::{Context, own_program, warnings};
use crate::mcp;
use crate::model::manifest::Mcp;
use crate::model::text::printable;
use crate::query::QueryError;
use crate::redact::SERVER;

#[derive(clap::Args)]
pub struct Args {
    /// Let it see every project, and not only that of the current folder
    #[arg(long)]
    all_projects: bool,
    /// Print the command or the settings that register it with this agent
    #[arg(long, value_name = "AGENT")]
    print: Option<String>,
}

impl Args {
    pub fn is_serving(&self) -> bool {
        self.print.is_none()
    }
}

pub fn run(Args { all_projects, print }: Args, context: &mut Context) -> Result<()> {
    if let Some(agent) = print {
        return print_registration(&agent, all_projects, context);
    } else if std::io::stdin().is_terminal() {
        say(
            "This serves MCP on stdin and stdout, for an agent to start. `agents mcp --print AGENT` shows how to register it.",
        );
    }
    let env = context.env.clone();
    mcp::serve(context.open_host()?, all_projects, move |found| warnings::print(found, &env, false))
}

/// It is the user's to run or merge, since we never write to an agent's files.
fn print_registration(agent: &str, all_projects: bool, context: &mut Context) -> Result<()> {
    let adapter = context.host()?.adapter(agent)?.clone();
    let name = &adapter.manifest.name;
    let way = adapter.manifest.mcp.as_ref().with_context(|| {
        QueryError::Usage(format!(
            "the adapter `{agent}` knows no way to register it. If {name} takes MCP servers, have it start `agents mcp` on stdio"
        ))
    })?;
    ensure!(
        adapter.is_trusted,
        "the adapter `{agent}` may not suggest a command until you run `agents adapter trust {agent}`"
    );
    let own = [own_program(&context.env), "mcp".to_owned()]
        .into_iter()
        .chain(all_projects.then(|| "--all-projects".to_owned()));
    let own = Vec::from_iter(own);
    let (text, facts) = match way {
        Mcp::Command { command } => {
            let word =
                |word: &String| if word == "{command}" { own.clone() } else { vec![word.replace("{name}", SERVER)] };
            let words = Vec::from_iter(command.iter().flat_map(word));
            (
                shlex::try_join(words.iter().map(String::as_str))?,
                json!({"command": words, "file": null, "settings": null}),
            )
        }
        Mcp::Settings { file, settings } => {
            let settings = settings.replace("{name}", SERVER).replace("{command}", &json!(own).to_string());
            say(&format!("Merge this into {file}, and start {name} again:\n"));
            (settings.clone(), json!({"command": null, "file": context.env.expand(file), "settings": settings}))
        }
    };
    Ok(if context.json {
        context.console.json(&facts)
    } else {
        context.console.lines(printable(&text).lines().map(Into::into))
    }?)
}
