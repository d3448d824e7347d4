//! Telling an agent from its launchers and helpers.

use super::{Observation, Pane, Process};
use crate::Timestamp;

const INTERPRETERS: &[&str] = &["node", "nodejs", "bun", "deno", "python", "pypy"];
const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "fish", "pwsh", "powershell", "cmd"];
const RESUME_OPTIONS: &[&str] = &["--resume", "-r", "--session", "-s", "--session-id", "--id", "resume", "continue"];

/// Their values are folders, names and prompts, which can be any word.
#[rustfmt::skip]
const OPTIONS_WITH_VALUE: &[&str] = &[
    "-C", "--add-dir", "--agent", "--cd", "--cwd", "-i", "-m", "--message", "--model", "-n", "--name", "-p", "--profile",
    "--prompt", "-r", "--resume", "-w", "--worktree",
];

/// A launcher starts its child within this many milliseconds. A later child with the very same arguments is a worker,
/// or a fork that is about to become another program.
const LAUNCH_TIME: Timestamp = 10_000;

/// A shorter argument could be the start of any id.
const SHORTEST_ID: usize = 8;

/// Linux cuts the name of a process to this many bytes.
const NAME_LIMIT: usize = 15;

impl Observation {
    /// The processes that each stand for one running agent, oldest first.
    ///
    /// A launcher is dropped in favour of the child that it gave its arguments to. So is any process that only prints
    /// its version or help, or whose program, sub-command or one of whose options is among `helpers`.
    pub fn agents(&self, helpers: &[&str]) -> Vec<&Process> {
        let is_copy = |child: &Process| {
            let mut parents = self.processes.iter().filter(|parent| parent.pid == child.parent_pid);
            parents
                .any(|parent| parent.arguments == child.arguments && child.started_at - parent.started_at > LAUNCH_TIME)
        };
        let is_launcher = |parent: &Process| {
            let mut children = self.processes.iter().filter(|child| child.parent_pid == parent.pid);
            children.any(|child| child.options() == parent.options() && !is_copy(child))
        };
        let is_helper = |process: &Process| process.is(&["--version", "--help", "-h"]) || process.is(helpers);
        let mut agents: Vec<_> =
            self.processes.iter().filter(|it| !is_helper(it) && !is_launcher(it) && !is_copy(it)).collect();
        agents.sort_by_key(|process| (process.started_at, process.pid));
        agents
    }

    /// The folders in which the processes run, sorted and each once.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        // Collecting a set would put a sort and a tree in every component.
        let mut folders = Vec::new();
        for cwd in self.processes.iter().filter_map(|process| process.cwd.as_deref()) {
            if let Err(at) = folders.binary_search(&cwd) {
                folders.insert(at, cwd);
            }
        }
        folders.into_iter()
    }

    /// Whether the system shows who holds a lock, so that a file which is not among `locks` has no holder.
    pub fn sees_locks(&self) -> bool {
        // A host that does not say sees them only on Linux, where it counts ticks.
        self.attributes.iter().any(|(name, value)| name == "locks" && value == "seen")
            || self.processes.iter().any(|process| process.start_ticks.is_some())
    }

    /// The tmux pane that a process runs in.
    pub fn pane(&self, process: &Process) -> Option<&Pane> {
        self.panes.iter().find(|pane| Some(&pane.id) == process.pane.as_ref())
    }
}

impl Process {
    /// Whether its program, its sub-command or one of its options is among `words`.
    pub fn is(&self, words: &[&str]) -> bool {
        // What follows `--` is a prompt.
        let options = self.options().split(|argument| argument == "--").next().unwrap_or_default();
        let is_option = |argument: &str| argument.starts_with('-');
        // What follows an option may be its value or the sub-command, so both readings are tried.
        let is_value = |index: usize| index > 0 && OPTIONS_WITH_VALUE.contains(&options[index - 1].as_str());
        let first = options.iter().enumerate().find(|&(index, argument)| !is_option(argument) && !is_value(index));
        let free = options.iter().enumerate().find(|&(index, argument)| {
            !is_option(argument) && index.checked_sub(1).is_none_or(|before| !is_option(&options[before]))
        });
        let commands = first.into_iter().chain(free).map(|(_, argument)| argument.as_str());
        let names = options.iter().filter(|argument| is_option(argument)).filter_map(|option| option.split('=').next());
        commands.chain(names).chain(self.arguments.first().map(|path| program(path))).any(|word| words.contains(&word))
    }

    /// Whether it runs in this very folder, however the path is spelt.
    pub fn is_in(&self, folder: &str) -> bool {
        self.cwd.as_ref().is_some_and(|cwd| crate::files::is_same(cwd, folder))
    }

    /// The value of the first of these options, given as `NAME VALUE` or `NAME=VALUE`.
    pub fn option(&self, names: &[&str]) -> Option<&str> {
        let options = self.options();
        options.iter().enumerate().find_map(|(index, argument)| match argument.split_once('=') {
            Some((name, value)) => names.contains(&name).then_some(value),
            None => options.get(index + 1).filter(|_| names.contains(&argument.as_str())).map(String::as_str),
        })
    }

    /// The id, start of an id or file of the session that its arguments, or the host, say that it carries on.
    pub fn resumed(&self) -> Option<&str> {
        let is_fork = self.is(&["--fork", "--fork-session"]);
        let named = self.option(RESUME_OPTIONS).filter(|id| id.len() >= SHORTEST_ID && !is_fork);
        self.last_session().or(named).or(self.launched_on())
    }

    /// Whether one of its children may be running a shell command. A shell often becomes the program that it runs.
    pub(super) fn runs(&self, command: &str) -> bool {
        let words = || command.split(|c: char| c.is_whitespace() || ";&|()\"'".contains(c)).map(program);
        let mut names = self.children.iter().filter_map(|child| child.split(' ').next()).map(program);
        names.any(|name| {
            let is_named = |word: &str| word == name || name.len() == NAME_LIMIT && word.starts_with(name);
            SHELLS.contains(&name) || !name.is_empty() && words().any(is_named)
        })
    }

    /// The arguments after the program, or after an interpreter's script.
    fn options(&self) -> &[String] {
        let Some((first, rest)) = self.arguments.split_first() else { return &[] };
        let name = program(first).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').to_lowercase();
        if !INTERPRETERS.contains(&name.as_str()) && !SHELLS.contains(&name.as_str()) {
            return rest;
        }
        rest.iter().position(|argument| !argument.starts_with('-')).map_or(&[], |script| &rest[script + 1..])
    }
}

fn program(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path).trim_end_matches(".exe")
}
