//! `agents completions`

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::{Context, Exit};
use crate::config::Remotes;
use crate::model::session::{LOCAL, Session};
use crate::model::text::first_chars;
use crate::query::{Filter, ListRequest, RunningRequest};
use crate::render::words;

/// How many of the newest sessions are looked through, and how many are offered.
const SESSIONS: (usize, usize) = (2000, 40);

/// Each asks this program for values first, and leaves all else to the generated script.
const BASH: &str = r#"_agents() {
    local values
    if values=$(agents completions bash -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null); then
        COMPREPLY=($values)
        return 0
    fi"#;
const ZSH: &str = r#"_agents() {
    local values
    if values=$(agents completions zsh -- "${(@)words[2,CURRENT]}" 2>/dev/null); then
        local -a described=(${(f)values})
        _describe -V value described
        return
    fi"#;
const FISH: &str = r#"
function __fish_agents_values
    set -l current (commandline -ct)
    agents completions fish -- (commandline -opc)[2..] "$current" 2>/dev/null
end
complete -c agents -f -k -n '__fish_agents_values >/dev/null' -a '(__fish_agents_values)'
complete -c agents -x -k -n '__fish_agents_values >/dev/null' -a '(__fish_agents_values)' -l agent -l to -l machine -l remote
"#;

#[derive(clap::Args)]
pub struct Args {
    /// The shell to write it for; bash, zsh and fish also complete session ids, agents and remotes
    shell: Shell,
    /// A command line so far, for whose last word a script wants values
    #[arg(last = true, hide = true)]
    words: Vec<String>,
}

/// A value, and what it is.
type Candidate = (String, String);

pub fn run(Args { shell, words }: Args, context: &mut Context) -> Result<()> {
    // Bash makes a word of the `=` after an option.
    let text = match Vec::from_iter(words.iter().map(String::as_str)).split_last() {
        Some((&"=", before)) => values(shell, before, "", context)?,
        Some((start, before)) => values(shell, before.strip_suffix(&["="]).unwrap_or(before), start, context)?,
        None => script(shell),
    };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

fn script(shell: Shell) -> String {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut super::Cli::command(), "agents", &mut script);
    let script = String::from_utf8_lossy(&script);
    match shell {
        Shell::Bash => script.replacen("_agents() {", BASH, 1),
        Shell::Zsh => script.replacen("_agents() {", ZSH, 1),
        Shell::Fish => script.into_owned() + FISH,
        _ => script.into_owned(),
    }
}

/// Those that begin with `start`, a line each. Fails where the word is none of ours to complete.
fn values(shell: Shell, before: &[&str], start: &str, context: &mut Context) -> Result<String> {
    context.gives_notices = false;
    let is_plain = |value: &str| value.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    let found = candidates(before, context)?.filter(|_| !start.starts_with('-')).ok_or(Exit(1))?;
    let line = |(value, about): Candidate| match shell {
        Shell::Zsh => format!("{value}:{about}\n"),
        Shell::Fish => format!("{value}\t{about}\n"),
        _ => format!("{value}\n"),
    };
    Ok(found
        .into_iter()
        .filter(|(value, _)| value.starts_with(start) && is_plain(value))
        .take(SESSIONS.1)
        .map(line)
        .collect())
}

fn candidates(before: &[&str], context: &mut Context) -> Result<Option<Vec<Candidate>>> {
    let remotes = || Remotes::load(&context.env).map(|remotes| remotes.0.into_values());
    let of_sessions = |sessions: Vec<Session>| {
        let candidate = |it: Session| {
            Some((it.session_id.clone()?, first_chars(format!("{}, {}", it.agent, words::title(&it)), 60)))
        };
        sessions.into_iter().filter_map(candidate)
    };
    let flags = ["--json", "--print", "--yes", "--brief", "--full", "--follow", "-f", "--redact"];
    Ok(Some(match Vec::from_iter(before.iter().copied().filter(|word| !flags.contains(word)))[..] {
        [.., "--agent" | "--to"] => {
            context.host()?.catalog.adapters.iter().map(|it| (it.id().to_owned(), it.manifest.name.clone())).collect()
        }
        [.., "--remote"] | ["sync"] | ["remote", "remove"] => remotes()?.map(|it| (it.name, it.url.text)).collect(),
        [.., "--machine"] => {
            let machines = remotes()?.filter(|it| it.is_machine()).map(|it| (it.name, it.url.text));
            [(LOCAL.to_owned(), "this machine".to_owned())].into_iter().chain(machines).collect()
        }
        ["answer" | "send"] => of_sessions(context.ask(&RunningRequest::default())?).collect(),
        ["show" | "resume" | "handoff" | "restore" | "forget"] => {
            let request = ListRequest {
                filter: Filter { limit: Some(SESSIONS.0), ..Filter::default() },
                ..ListRequest::default()
            };
            [("last".to_owned(), "the newest session".to_owned())]
                .into_iter()
                .chain(of_sessions(context.ask(&request)?))
                .collect()
        }
        _ => return Ok(None),
    }))
}
