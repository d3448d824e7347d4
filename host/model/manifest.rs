//! `adapter.toml`: what an adapter is, and what it asks for.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

/// The custom section of a component that holds its manifest.
pub const SECTION: &str = "agents:manifest";

/// The newest contract that this host speaks, as major and minor version.
const CONTRACT: (u32, u32) = (1, 1);

/// Far above any real manifest, and small enough to show to a user who is asked to trust it.
const SIZE_LIMIT: usize = 32 << 10;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub id: String,
    pub name: String,
    pub version: String,
    pub contract: String,
    /// What `agents doctor` should tell users about this agent.
    pub note: Option<String>,
    /// After how many days the agent deletes a session, by default.
    pub retention_days: Option<u32>,
    /// The first is the one that `--dir` and `config.toml` replace.
    #[serde(default)]
    pub roots: Vec<Root>,
    pub live: Option<Live>,
    pub resume: Option<Resume>,
    pub start: Option<Start>,
    pub mcp: Option<Mcp>,
    pub status_line: Option<StatusLine>,
    #[serde(default)]
    pub restore: Restore,
    pub acp: Option<Acp>,
}

/// A folder in which the agent keeps data. Its globs are relative to it, and take `*`, `**`, `?`, `[…]` and `{a,b}`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Root {
    /// Where it is by default: each starts with `~/`, `$XDG_…_HOME/` or `/`. All that exist are read.
    #[serde(default)]
    pub paths: Vec<String>,
    /// Where it used to be. These are read as `paths` are, but the agent looks there only when `env` tells it to.
    #[serde(default)]
    pub former_paths: Vec<String>,
    /// The agent's own variable, which replaces `paths`.
    pub env: Option<String>,
    /// The folder that the agent adds to the value of `env`.
    pub env_suffix: Option<String>,
    /// The roots are the folders that a file of the agent's lists, instead of `paths`.
    pub listed_in: Option<RootList>,
    /// The root is each known project, instead of `paths`.
    #[serde(default)]
    pub in_projects: bool,
    /// The files that are scanned, and may therefore be read.
    #[serde(default)]
    pub sources: Vec<SourceGlob>,
    /// Sub-folders that may be read whole, also through WASI.
    #[serde(default)]
    pub folders: Vec<String>,
    /// Globs of further files that may be read.
    #[serde(default)]
    pub files: Vec<String>,
    /// Globs of the files and folders that hold keys; they may also start as `paths` do.
    #[serde(default)]
    pub secrets: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RootList {
    /// The name of a JSON file in the first root.
    pub file: String,
    /// JSON pointers: to the list, and within each of its items to the folder.
    pub items: String,
    pub path: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SourceGlob {
    pub glob: String,
    #[serde(default)]
    pub text: TextStorage,
    /// Makes the source a SQLite database, of which only these tables can be read, and only by SQL.
    #[serde(default)]
    pub tables: Vec<String>,
    /// Also makes it one. Of each of these tables, only the keys that start so can be read, and not by SQL.
    #[serde(default)]
    pub key_prefixes: BTreeMap<String, Vec<String>>,
    /// A variable that names one more such file, by an absolute path or one relative to the root.
    pub env: Option<String>,
    /// The folder whose other files the agent needs with this one, so that the archive keeps them.
    pub own_folder: Option<OwnFolder>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OwnFolder {
    /// The one that the source is in.
    Parent,
    /// The one beside the source that has its name, without the extension.
    Stem,
}

/// What it takes to put a session back, besides its own files.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Restore {
    /// A fork cannot be resumed without the sessions that it descends from.
    pub ancestors: bool,
    /// Globs of the files in a source's own folder that are better not put back, such as locks.
    pub skip: Vec<String>,
    /// What the user must know or do afterwards.
    pub note: Option<String>,
}

/// How a source stores what people see, which decides whether search can rule it out without decoding it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TextStorage {
    /// In JSON strings.
    Json,
    /// As it is.
    Plain,
    /// In some other way.
    #[default]
    Opaque,
    /// The source holds nothing that is searched, only titles or counts.
    None,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Live {
    /// Names of the agent's processes, or of the script that an interpreter runs, without `.exe` or `.js`.
    #[serde(default)]
    pub programs: Vec<String>,
    /// Phrases that only this agent's screen shows. They identify a pane whose processes do not.
    #[serde(default)]
    pub screens: Vec<String>,
    /// The hook events that `agents hook` should be set up for.
    #[serde(default)]
    pub hook_events: Vec<String>,
    /// The agent's file, relative to the first root, in which hooks are set up.
    pub hook_file: Option<String>,
    /// The host may type into the agent's pane: a prompt, or the keys that the adapter gives for a choice.
    #[serde(default)]
    pub answers: bool,
}

/// Where facts lie in the JSON that the agent gives its status line, as JSON pointers.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StatusLine {
    /// The agent's file, relative to the first root, in which the status line is set.
    pub file: String,
    /// What to merge into it, in which `{command}` stands for a line of shell as a JSON string.
    pub settings: String,
    pub session_id: Option<String>,
    pub model: Option<String>,
    pub model_name: Option<String>,
    pub context_percent: Option<String>,
    pub context_window: Option<String>,
    pub limits: Vec<StatusLimit>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StatusLimit {
    pub minutes: u32,
    pub used_percent: String,
    /// In seconds since 1970.
    pub resets_at: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resume {
    /// The program and its arguments, in which `{session_id}` is replaced.
    pub command: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Start {
    /// Opens a new session with a first prompt, for which `{prompt}` is replaced.
    pub command: Vec<String>,
}

/// How the agent is told of an MCP server. `{name}` is replaced by the server's name.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum Mcp {
    /// In which the word `{command}` stands for all the words that start the server.
    Command { command: Vec<String> },
    /// Text to merge into a file, in which `{command}` stands for those words as a JSON array.
    Settings { file: String, settings: String },
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acp {
    pub command: Vec<String>,
    /// How the agent is put in each mode that it can honour.
    #[serde(default)]
    pub modes: BTreeMap<Mode, AcpMode>,
}

/// How much an agent may do without asking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    Default,
    Plan,
    AcceptEdits,
    BypassPermissions,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AcpMode {
    /// The agent's own mode, which each session is put in with `session/set_mode`.
    pub session_mode: Option<String>,
    /// Added to the command.
    #[serde(default)]
    pub arguments: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

impl std::fmt::Display for Mode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Default => "default",
            Self::Plan => "plan",
            Self::AcceptEdits => "acceptEdits",
            Self::BypassPermissions => "bypassPermissions",
        })
    }
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        ensure!(bytes.len() <= SIZE_LIMIT, "its manifest is over the limit of {} KiB", SIZE_LIMIT >> 10);
        let text = String::from_utf8_lossy(bytes);
        let parsed = toml::from_str::<Self>(&text);
        // A newer contract may bring keys that are unknown here, and is then the better explanation.
        let contract = match &parsed {
            Ok(manifest) => Some(manifest.contract.clone()),
            Err(_) => text.parse::<toml::Table>().ok().and_then(|table| Some(table.get("contract")?.as_str()?.into())),
        };
        contract.as_deref().map(check_contract).transpose()?;
        let manifest = parsed.map_err(|error| anyhow::anyhow!(super::text::toml_error(&text, &error)));
        manifest.and_then(|manifest| manifest.validate().map(|()| manifest)).context("its manifest is wrong")
    }

    fn validate(&self) -> Result<()> {
        check_id(&self.id)?;
        for (key, value) in [("name", &self.name), ("version", &self.version)] {
            let is_plain = (1..=40).contains(&value.chars().count()) && super::text::one_line(value) == *value;
            ensure!(is_plain, "`{key}` must be 1 to 40 printable characters");
        }
        self.roots.iter().try_for_each(Root::validate)?;
        let commands = [self.resume.as_ref().map(|resume| &resume.command), self.acp.as_ref().map(|acp| &acp.command)];
        let start = self.start.as_ref().map(|start| &start.command);
        ensure!(
            start.is_none_or(|command| command.concat().contains("{prompt}")),
            "`start.command` lacks `{{prompt}}`"
        );
        for command in commands.into_iter().chain([start]).flatten() {
            ensure!(
                command.first().is_some_and(|program| !program.contains('{')),
                "a `command` must start with a program"
            );
        }
        if let Some(live) = &self.live {
            ensure!(
                live.screens.iter().all(|phrase| phrase.len() >= 4),
                "a phrase in `screens` is too short to identify an agent"
            );
        }
        Ok(())
    }
}

impl Root {
    /// Where it is looked for unless the user says otherwise.
    pub fn default_paths(&self) -> impl Iterator<Item = &String> {
        self.paths.iter().chain(&self.former_paths)
    }

    fn validate(&self) -> Result<()> {
        let is_located = !self.paths.is_empty() || self.env.is_some();
        let places = [is_located, self.in_projects, self.listed_in.is_some()].into_iter().filter(|&is_given| is_given);
        ensure!(places.count() == 1, "a root needs either `paths` and `env`, or `in_projects`, or `listed_in`");
        for (source, table) in self.sources.iter().flat_map(|it| it.key_prefixes.keys().map(move |table| (it, table))) {
            let is_open = source.tables.iter().any(|other| other.eq_ignore_ascii_case(table));
            ensure!(!is_open, "`{table}` cannot be in both `tables` and `key_prefixes`");
        }
        for path in self.default_paths() {
            let is_anchored = path == "~" || ["~/", "$XDG_", "/"].iter().any(|start| path.starts_with(start));
            ensure!(is_anchored, "the path `{path}` must start with `~/`, `$XDG_…_HOME/` or `/`");
        }
        let globs = self.sources.iter().map(|source| &source.glob).chain(&self.files);
        let globs = globs.chain(self.listed_in.as_ref().map(|list| &list.file));
        for glob in globs.chain(&self.folders).chain(&self.env_suffix) {
            let is_inside = glob.split('/').all(|part| !matches!(part, "" | "." | "..") && !part.contains(['\\', ':']));
            ensure!(is_inside, "`{glob}` must be a relative path inside its root, without `.` or `..`");
            super::glob::Glob::new(glob)
                .map_err(anyhow::Error::from)
                .with_context(|| format!("`{glob}` is no glob"))?;
        }
        if let Some(folder) = self.folders.iter().find(|folder| super::glob::has_wildcard(folder)) {
            bail!("the folder `{folder}` cannot be a glob; list it under `files`");
        }
        Ok(())
    }
}

/// Checks that `id` can name an agent in ids, flags and file names.
pub fn check_id(id: &str) -> Result<()> {
    let is_valid = (2..=32).contains(&id.len())
        && id.starts_with(|c: char| c.is_ascii_lowercase())
        && id.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    ensure!(is_valid, "the id `{id}` must be 2 to 32 lower-case letters, digits and hyphens, starting with a letter");
    Ok(())
}

fn check_contract(contract: &str) -> Result<()> {
    let version = contract.split_once('.').and_then(|(major, minor)| Some((major.parse().ok()?, minor.parse().ok()?)));
    let (major, minor) = CONTRACT;
    match version {
        Some(version) if version > CONTRACT => {
            bail!("it needs contract {contract}, and this `agents` has {major}.{minor}; upgrade `agents`")
        }
        Some((1.., _)) => Ok(()),
        _ => bail!("its manifest has the contract `{contract}`; write \"{major}.{minor}\""),
    }
}
