//! One moment of a running agent, kept in a file, for testing [`Adapter::live`].

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use serde::Deserialize;
use serde_json::Value;

use super::outline::case;
use crate::live::{Hook, LiveSession, Lock, Observation, Pane, Process};
use crate::{Adapter, Timestamp};

/// An observation, and a temporary home that holds the agent's files.
///
/// Its file is a JSON object with the fields of an [`Observation`] but `sessions`, and `files`, which maps paths to
/// their text or their lines. A string among the lines stands for itself, and anything else for its JSON. A path that
/// starts with `~` lies in the temporary home. Files date from `now`, unless `modified_at` maps their paths to times.
pub struct Scene {
    /// What the adapter is shown.
    pub observation: Observation,
    home: tempfile::TempDir,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Stored {
    now: Timestamp,
    roots: Vec<String>,
    processes: Vec<StoredProcess>,
    panes: Vec<StoredPane>,
    locks: Vec<StoredLock>,
    hooks: Vec<StoredHook>,
    files: BTreeMap<String, Value>,
    modified_at: BTreeMap<String, Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StoredProcess {
    pid: u32,
    parent_pid: u32,
    name: String,
    arguments: Vec<String>,
    cwd: Option<String>,
    started_at: Timestamp,
    start_ticks: Option<u64>,
    pane: Option<String>,
    children: Vec<String>,
}

#[derive(Deserialize)]
struct StoredPane {
    id: String,
    command: String,
    title: String,
    screen: Value,
}

#[derive(Deserialize)]
struct StoredLock {
    path: String,
    pid: u32,
}

#[derive(Deserialize)]
struct StoredHook {
    received_at: Timestamp,
    payload: Value,
}

impl Scene {
    /// The scene in a file.
    pub fn load(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let text = fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        Self::new(serde_json::from_slice(&text).unwrap_or_else(|error| panic!("{}: {error}", path.display())))
    }

    /// The scene that a file with this JSON would hold.
    pub fn new(json: Value) -> Self {
        let stored: Stored = serde_json::from_value(json).expect("a scene");
        let home = tempfile::tempdir().expect("a temporary home");
        let expand = |path: String| expand(home.path(), &path);
        let process =
            |StoredProcess { pid, parent_pid, name, arguments, cwd, started_at, start_ticks, pane, children }| {
                let (cwd, attributes) = (cwd.map(expand), Vec::new());
                Process { pid, parent_pid, name, arguments, cwd, started_at, start_ticks, pane, children, attributes }
            };
        let pane = |StoredPane { id, command, title, screen }| Pane {
            id,
            command,
            title,
            screen: text(&screen),
            attributes: Vec::new(),
        };
        let hook = |StoredHook { received_at, payload }| Hook { received_at, payload: text(&payload) };
        let observation = Observation {
            now: stored.now,
            roots: stored.roots.into_iter().map(expand).collect(),
            processes: stored.processes.into_iter().map(process).collect(),
            panes: stored.panes.into_iter().map(pane).collect(),
            locks: stored.locks.into_iter().map(|lock| Lock { path: expand(lock.path), pid: lock.pid }).collect(),
            hooks: stored.hooks.into_iter().map(hook).collect(),
            sessions: Vec::new(),
            attributes: Vec::new(),
        };
        let scene = Self { observation, home };
        for (path, content) in &stored.files {
            scene.write_at(path, content, stored.modified_at.get(path).copied().unwrap_or(stored.now));
        }
        scene
    }

    /// Where a path that starts with `~` really is.
    pub fn path(&self, path: &str) -> String {
        expand(self.home.path(), path)
    }

    /// Writes a file, as of the observation's time.
    pub fn write(&self, path: &str, content: &Value) {
        self.write_at(path, content, self.observation.now);
    }

    fn write_at(&self, path: &str, content: &Value, time: Timestamp) {
        let path = self.path(path);
        assert!(Path::new(&path).starts_with(self.home.path()), "{path} must start with `~/`");
        let time = UNIX_EPOCH + Duration::from_millis(time as u64);
        let written = fs::create_dir_all(crate::files::folder(&path))
            .and_then(|()| fs::write(&path, text(content)))
            .and_then(|()| File::options().write(true).open(&path)?.set_modified(time));
        written.unwrap_or_else(|error| panic!("{path}: {error}"));
    }

    /// The same moment in a terminal that the host cannot see.
    pub fn outside_tmux(mut self) -> Self {
        self.observation.panes.clear();
        self.observation.processes.iter_mut().for_each(|process| process.pane = None);
        self
    }

    /// The same moment for a user who has set up no hooks.
    pub fn without_hooks(mut self) -> Self {
        self.observation.hooks.clear();
        self
    }

    /// Checks the [states](Self::states) of every scene in `folder`, which `load` reads, as if no hooks were set up.
    ///
    /// Each row gives a file's stem, its states in tmux, and its states outside.
    pub fn assert_states<A: Adapter>(folder: &str, load: impl Fn(&str) -> Self, expected: &[(&str, &str, &str)]) {
        let mut faults = Vec::new();
        for name in crate::files::entries(folder).expect("a folder of scenes") {
            let name = name.trim_end_matches(".json");
            let scene = load(name).without_hooks();
            let (inside, outside) = (scene.states::<A>(), scene.outside_tmux().states::<A>());
            if !expected.contains(&(name, &inside, &outside)) {
                faults.push(format!("{name}: {inside:?} in tmux, {outside:?} outside"));
            }
        }
        assert!(faults.is_empty(), "not as expected:\n{}", faults.join("\n"));
    }

    /// The adapter's one live session.
    pub fn only<A: Adapter>(&self) -> LiveSession {
        let [session] = self.live::<A>().try_into().unwrap_or_else(|all| panic!("not one session: {all:#?}"));
        session
    }

    /// What the adapter makes of it.
    pub fn live<A: Adapter>(&self) -> Vec<LiveSession> {
        A::live(&self.observation).unwrap_or_else(|error| panic!("{error}"))
    }

    /// The same in brief, such as `waiting? transcript, ready title`; a question mark stands for a guess.
    pub fn states<A: Adapter>(&self) -> String {
        let brief = |session: LiveSession| {
            let (state, evidence) = (case(session.state).to_lowercase(), case(session.evidence).to_lowercase());
            format!("{state}{} {evidence}", if session.guess { "?" } else { "" })
        };
        self.live::<A>().into_iter().map(brief).collect::<Vec<_>>().join(", ")
    }
}

fn expand(home: &Path, path: &str) -> String {
    path.strip_prefix('~').map_or(path.to_owned(), |rest| home.to_string_lossy().replace('\\', "/") + rest)
}

fn text(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(lines) => lines.iter().map(|line| text(line) + "\n").collect(),
        other => other.to_string(),
    }
}
