//! Which agent to start, with which command, and in which mode.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::adapters::{Adapter, Catalog};
use crate::live::system::program;
use crate::model::manifest::{Acp, AcpMode, Mode, check_id};
use crate::query::QueryError;

#[derive(Clone, Debug)]
pub struct Launch {
    /// An adapter's id, or else one made from the program's name.
    pub agent: String,
    /// The agent's own mode, which each session has to be put in.
    pub(super) session_mode: Option<String>,
    program: OsString,
    arguments: Vec<OsString>,
    variables: Vec<(String, String)>,
}

impl Launch {
    /// Runs `command`, or else the one in the manifest of `agent`. Without `agent`, the command tells which it is.
    pub fn new(catalog: &Catalog, agent: Option<&str>, command: &[OsString], mode: Option<Mode>) -> Result<Self> {
        let mut adapters = catalog.adapters.iter().chain(&catalog.disabled).map(|adapter| &**adapter);
        let adapter = match agent {
            Some(id) => Some(adapters.find(|adapter| adapter.id() == id).ok_or_else(|| unknown(id))?),
            None => adapters.find(|adapter| adapter.is_trusted && runs(command, adapter)),
        };
        let words = match adapter.filter(|_| command.is_empty()) {
            Some(adapter) => acp(adapter)?.command.iter().map(OsString::from).collect(),
            None => command.to_vec(),
        };
        let (program, arguments) = words.split_first().context("name an agent, or give its command after `--`")?;
        let settings = mode.map(|mode| settings(adapter, mode)).transpose()?.unwrap_or_default();
        Ok(Self {
            agent: adapter.map_or_else(|| made_up_id(program), |adapter| adapter.id().to_owned()),
            session_mode: settings.session_mode,
            program: program.clone(),
            arguments: arguments.iter().cloned().chain(settings.arguments.into_iter().map(OsString::from)).collect(),
            variables: settings.env.into_iter().collect(),
        })
    }

    pub(super) fn command(&self) -> Command {
        let mut command = program::command(&self.program);
        command.args(&self.arguments).envs(self.variables.iter().cloned());
        command
    }
}

fn unknown(id: &str) -> QueryError {
    QueryError::Usage(format!("no adapter has the id `{id}`; see `agents adapter list`, or give a command after `--`"))
}

fn acp(adapter: &Adapter) -> Result<&Acp> {
    let (id, name) = (adapter.id(), &adapter.manifest.name);
    ensure!(adapter.is_trusted, "the adapter `{id}` may not run commands; allow that with `agents adapter trust {id}`");
    let missing = || format!("{name} has no known ACP command; if it has one, give that after `--`");
    adapter.manifest.acp.as_ref().with_context(missing)
}

fn settings(adapter: Option<&Adapter>, mode: Mode) -> Result<AcpMode> {
    let adapter =
        adapter.context("`--mode` needs to know the agent; name it, as in `agents observe AGENT -- COMMAND`")?;
    let modes = &acp(adapter)?.modes;
    modes.get(&mode).cloned().with_context(|| {
        let names: Vec<_> = modes.keys().map(Mode::to_string).collect();
        let advice =
            if names.is_empty() { "leave out `--mode`".into() } else { format!("it has {}", names.join(", ")) };
        format!("{} cannot honour the mode `{mode}`; {advice}", adapter.manifest.name)
    })
}

/// Whether a command starts the adapter's agent, directly or through a launcher such as `npx`.
fn runs(command: &[OsString], adapter: &Adapter) -> bool {
    let manifest = &adapter.manifest;
    let programs = manifest.live.iter().flat_map(|live| &live.programs);
    let programs: Vec<_> = programs.chain(manifest.acp.iter().flat_map(|acp| acp.command.first())).collect();
    // Later words are the program's own, as in `tool --model claude`.
    let is_launcher_flag = |word: &&OsString| matches!(word.to_str(), Some("-y" | "--yes"));
    command.iter().filter(|word| !is_launcher_flag(word)).take(2).any(|word| programs.contains(&&program_name(word)))
}

/// `tool` for `/bin/tool.exe` and for `@scope/tool@1.2`.
fn program_name(word: &OsString) -> String {
    let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
    name.split(['@', '.']).next().unwrap_or_default().to_lowercase()
}

fn made_up_id(program: &OsString) -> String {
    let id = program_name(program).replace('_', "-");
    if check_id(&id).is_ok() { id } else { "agent".to_owned() }
}
