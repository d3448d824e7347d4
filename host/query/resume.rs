//! The command that takes a session up again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::History;
use crate::adapters::Adapter;
use crate::config::Environment;
use crate::index::Row;
use crate::model::manifest::{Root, TextStorage};
use crate::model::session::{Session, Stored};
use crate::model::source::portable;
use crate::model::text::{one_line, printable};
use crate::model::warning::Warning;
use crate::model::windows;
use crate::remote::ssh;

const PLACEHOLDER: &str = "{session_id}";

/// Variables to set, or with no value, to remove.
type Variables = BTreeMap<String, Option<String>>;

/// How to start an agent on one of its sessions. Neither the program nor the folder need exist.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ResumeCommand {
    /// The session that is resumed, which for a sub-agent is its parent.
    pub id: String,
    pub program: String,
    pub arguments: Vec<String>,
    /// Where the session started, if that is known.
    pub cwd: Option<String>,
    pub env: Variables,
    /// All of this for a POSIX shell.
    pub line: String,
}

impl History<'_> {
    /// The command that resumes the session `id`, whether or not it is running.
    pub fn resume_command(&self, id: &str) -> Result<ResumeCommand> {
        if let Some(command) = self.resume_elsewhere(id)? {
            return Ok(command);
        }
        let (session, row) = self.resumed(id)?;
        let command = self.command_for(row, &session)?;
        if session.stored == Stored::Archive {
            let message =
                format!("only the archive has this session; run `agents restore {}` first", quoted(&session.id));
            self.warn(Warning::general(message));
        }
        Ok(command)
    }

    /// What a user runs to resume a session, if that can be done.
    pub fn resume_line(&self, session: &Session) -> Option<String> {
        if session.machine.is_some() {
            return self.far.is_none().then(|| format!("agents resume {}", quoted(&session.id)));
        }
        let row = self.index.row(&session.agent, session.session_id.as_ref()?).ok()??;
        let command = self.command_for(self.index.head(&row).ok()?, session).ok()?;
        Some(if row.is_archived { format!("agents resume {}", quoted(&command.id)) } else { command.line })
    }

    /// For a session of another machine, the command that runs `agents resume` there.
    pub(super) fn resume_elsewhere(&self, id: &str) -> Result<Option<ResumeCommand>> {
        let Some((remote, id)) = self.home_of(id, false)? else { return Ok(None) };
        let (program, arguments, env) = ("ssh".to_owned(), ssh::resume_arguments(&remote, &id)?, Variables::new());
        let line = line(None, &env, &program, &arguments);
        self.warn_only_of(&[]);
        Ok(Some(ResumeCommand { id, program, arguments, cwd: None, env, line }))
    }

    /// The session `id`, or for a sub-agent, the one that a person talked to.
    pub(super) fn resumed(&self, id: &str) -> Result<(Session, Option<Row>)> {
        let (session, row) = self.locate(id)?;
        self.warn_only_of(&[]);
        let Some(row) = row else { return Ok((session, None)) };
        let head = self.index.head(&row)?;
        let head = head.with_context(|| format!("{} is a sub-agent, and its parent is gone", session.id))?;
        Ok((if row.is_subagent() { self.session_at(&head)? } else { session }, Some(head)))
    }

    pub(super) fn command_for(&self, row: Option<Row>, session: &Session) -> Result<ResumeCommand> {
        let row = row.with_context(|| format!("{} is running, but has saved no session yet", session.id))?;
        let adapter = self.adapter_of(&row)?;
        let (program, arguments) = command(adapter, &row)?;
        let env = self.root_variables(adapter, &row)?;
        let line = line(row.cwd.as_deref(), &env, &program, &arguments);
        Ok(ResumeCommand { id: row.full_id(), program, arguments, cwd: row.cwd, env, line })
    }

    /// What makes the agent look in the root that holds this session.
    fn root_variables(&self, adapter: &Adapter, row: &Row) -> Result<Variables> {
        let sources = self.index.sources(row)?.sources;
        let holds_session = |root: &Path| {
            sources.iter().any(|source| source.text != TextStorage::None && source.root == portable(root))
        };
        let holders = adapter.grants.roots.iter().filter(|root| holds_session(&root.path));
        let ways = holders.map(|root| (root, pointing_at(&root.path, &adapter.manifest.roots[root.index], self.env)));
        // Of a session in several roots, the copy that needs the least is resumed.
        match ways.min_by_key(|(_, variables)| variables.as_ref().map_or(usize::MAX, Variables::len)) {
            Some((root, None)) => {
                let message =
                    format!("{} cannot be told to look here, and may miss the session", adapter.manifest.name);
                self.warn(Warning::of_file(Some(adapter.id()), &root.path, message));
                Ok(Variables::new())
            }
            way => Ok(way.and_then(|(_, variables)| variables).unwrap_or_default()),
        }
    }
}

fn command(adapter: &Adapter, row: &Row) -> Result<(String, Vec<String>)> {
    let session_id = &row.session_id;
    let command = adapter.manifest.resume.as_ref().and_then(|resume| resume.command.split_first());
    let (program, arguments) = command.with_context(|| {
        format!("{} cannot resume a session; `agents show` prints what was said", adapter.manifest.name)
    })?;
    ensure!(
        adapter.is_trusted,
        "the adapter `{0}` may not start a program until you run `agents adapter trust {0}`",
        adapter.id()
    );
    ensure!(
        !(session_id.starts_with('-') && arguments.iter().any(|argument| argument.starts_with(PLACEHOLDER))),
        "cannot resume `{}`: `{program}` would take its id for a flag",
        one_line(&row.full_id())
    );
    Ok((program.clone(), arguments.iter().map(|argument| argument.replace(PLACEHOLDER, session_id)).collect()))
}

/// The variables under which an agent has its `root` at `path`; none if there are no such.
fn pointing_at(path: &Path, root: &Root, env: &Environment) -> Option<Variables> {
    let is_here =
        |other: PathBuf| other == path || other.canonicalize().is_ok_and(|real| Some(real) == path.canonicalize().ok());
    let is_default = root.listed_in.is_some() || root.paths.iter().any(|default| is_here(env.expand(default)));
    let (name, suffix) = match &root.env {
        Some(name) => (&**name, root.env_suffix.as_deref().unwrap_or_default()),
        None if is_default => return Some(Variables::new()),
        None => root.paths.iter().find_map(|default| default.strip_prefix('$')?.split_once('/'))?,
    };
    let value = match env.variable(name).map(Path::new) {
        None if is_default => return Some(Variables::new()),
        // A relative value would mean something else in the session's folder.
        Some(value) if value.is_absolute() && is_here(value.join(suffix)) => return Some(Variables::new()),
        // Naming the default is not the same: an agent may then look for its login in another place.
        Some(_) if is_default => None,
        _ => {
            let base = path.ancestors().nth(Path::new(suffix).iter().count()).filter(|_| path.ends_with(suffix))?;
            Some(base.to_str()?.to_owned())
        }
    };
    Some([(name.to_owned(), value)].into())
}

pub(super) fn line(cwd: Option<&str>, env: &Variables, program: &str, arguments: &[String]) -> String {
    let mut words = Vec::new();
    if let Some(cwd) = cwd {
        // `cd` must not take a folder for a flag, nor look for it in CDPATH.
        let anchor = if cwd.starts_with('/') || windows::key(cwd).is_some() { "" } else { "./" };
        words.push(format!("cd {anchor}{} &&", quoted(cwd)));
    }
    words.extend(env.iter().map(|(name, value)| match value {
        Some(value) => format!("{}={}", quoted(name), quoted(value)),
        None => format!("env -u {}", quoted(name)),
    }));
    words.push(quoted(program));
    words.extend(arguments.iter().map(|argument| quoted(argument)));
    words.join(" ")
}

/// One word for a shell. What a terminal would act on is left for `printf` to make.
fn quoted(word: &str) -> String {
    if printable(word) == word {
        return shlex::try_quote(word).expect("printable text has no NUL").into_owned();
    }
    format!("\"$(printf '{}')\"", word.bytes().map(|byte| format!("\\{byte:03o}")).collect::<String>())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn variables(root: &str, path: &str, set: &[(&str, &str)]) -> Option<String> {
        let set = set.iter().map(|(name, value)| (name.into(), value.into()));
        let env = Environment::new("/h".into(), "/h".into(), set);
        pointing_at(Path::new(path), &toml::from_str(root).unwrap(), &env).map(|env| line(None, &env, "x", &[]))
    }

    #[test]
    fn only_a_root_that_the_agent_would_miss_gets_a_variable() {
        let root = "paths = ['~/.x']\nenv = 'X'";
        assert_eq!(variables(root, "/h/.x", &[]).unwrap(), "x");
        assert_eq!(variables(root, "/other", &[("X", "/other/")]).unwrap(), "x");
        assert_eq!(variables(root, "/other", &[]).unwrap(), "X=/other x");
        assert_eq!(variables(root, "/h/other", &[("X", "other")]).unwrap(), "X=/h/other x");
        assert_eq!(variables(root, "/h/.x", &[("X", "/other")]).unwrap(), "env -u X x");
    }

    #[test]
    fn the_variable_leaves_out_what_the_agent_adds() {
        let root = "paths = ['~/.x']\nenv = 'X'\nenv_suffix = '.x'";
        assert_eq!(variables(root, "/other/.x", &[]).unwrap(), "X=/other x");
        assert_eq!(variables(root, "/other/.x", &[("X", "/other")]).unwrap(), "x");
        assert_eq!(variables(root, "/other/copy", &[]), None);
        let root = "paths = ['$XDG_DATA_HOME/x']";
        assert_eq!(variables(root, "/h/.local/share/x", &[]).unwrap(), "x");
        assert_eq!(variables(root, "/other/x", &[]).unwrap(), "XDG_DATA_HOME=/other x");
        assert_eq!(variables("paths = ['~/.x']", "/other", &[]), None);
    }

    #[test]
    fn a_shell_reads_back_every_word() {
        for word in ["it's $(x) `y` !z", "two\nlines", "é \x1b]0;title\x07", "", "~"] {
            assert!(!quoted(word).contains('\x1b'));
            let script = format!("printf %s {}", quoted(word));
            let output = std::process::Command::new("/bin/sh").env_clear().args(["-c", &script]).output().unwrap();
            assert_eq!(output.stdout, word.as_bytes());
        }
    }
}
