//! Which agent is in which tmux pane: by the pane's command, else by its processes, else by its screen.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::processes::{Processes, watched};
use super::system::{Entry, reads_keys};
use super::tmux;
use crate::adapters::Adapter;
use crate::config::Environment;
use crate::model::live::Pane;
use crate::model::warning::Warning;

/// How long a pane stays an agent's after its screen last said so, and how long a hung server is left alone.
const MEMORY: Duration = Duration::from_secs(15);

/// Finds panes, and remembers briefly what it learns.
#[derive(Default)]
pub struct PaneFinder {
    /// The agent that a screen showed, by the process in the foreground and the pane's command.
    recognised: HashMap<((u32, u64), String), (String, Instant)>,
    hung: HashMap<PathBuf, Instant>,
}

/// A pane in which an agent runs.
pub struct Place {
    pub socket: PathBuf,
    pub pane: Pane,
    /// The processes in it that are, or may be, agents.
    pub pids: Vec<u32>,
    /// The agent that draws the screen. No other is shown it.
    pub owner: Option<Arc<Adapter>>,
    /// The process in the foreground, if only the screen can tell what it is.
    pub stranger: Option<u32>,
}

impl PaneFinder {
    pub fn find(&mut self, env: &Environment, adapters: &[Arc<Adapter>], processes: &Processes) -> Vec<Place> {
        self.recognised.retain(|_, (_, seen_at)| seen_at.elapsed() < MEMORY);
        self.hung.retain(|_, since| since.elapsed() < MEMORY);
        let (mut unplaced, mut places) = (candidates(processes), Vec::new());
        for socket in if unplaced.is_empty() { Vec::new() } else { tmux::sockets(env) } {
            if unplaced.is_empty() || self.hung.contains_key(&socket) {
                continue;
            }
            match places_on(&socket, &mut unplaced, processes) {
                Ok(found) => places.extend(found),
                Err(error) if error.kind() == ErrorKind::WouldBlock => drop(self.hung.insert(socket, Instant::now())),
                Err(error) => tracing::debug!("cannot run tmux: {error}"),
            }
        }
        places.iter_mut().for_each(|place| self.recognise(place, adapters, processes));
        places.retain(|place| place.owner.is_some() || place.pids.iter().any(|&pid| processes.is_agent(pid)));
        places
    }

    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        self.hung.keys().map(|socket| Warning::of_file(None, socket, "tmux does not answer, so its panes are not read"))
    }

    fn recognise(&mut self, place: &mut Place, adapters: &[Arc<Adapter>], processes: &Processes) {
        let Some(stranger) = place.stranger.and_then(|pid| processes.get(pid)) else { return };
        let key = (stranger.identity(), place.pane.command.clone());
        // The lowest phrase is the latest: one agent's last screen can stand above another's.
        let lowest = |phrases: &[String]| phrases.iter().filter_map(|phrase| place.pane.screen.rfind(phrase)).max();
        let shown = watched(adapters).filter_map(|(adapter, live)| Some((lowest(&live.screens)?, adapter.id()))).max();
        if let Some((_, agent)) = shown {
            self.recognised.insert(key.clone(), (agent.to_owned(), Instant::now()));
        }
        let agent = self.recognised.get(&key).map(|(agent, _)| agent.as_str());
        place.owner = watched(adapters).map(|(adapter, _)| adapter).find(|it| Some(it.id()) == agent).cloned();
    }
}

/// The processes below a tmux server that are agents, or that could be drawing an agent's screen.
pub fn candidates(processes: &Processes) -> Vec<&Entry> {
    let is_in_tmux = |entry: &&Entry| entry.terminal.is_some() && processes.lineage(entry.pid).any(Entry::is_tmux);
    let mut found: Vec<_> = processes.agents().map(|(_, entry)| entry).filter(is_in_tmux).collect();
    let foreground: Vec<_> = processes.foreground().filter(is_in_tmux).collect();
    let known = foreground.iter().filter(|it| it.is_viewer() || found.iter().any(|agent| agent.pid == it.pid));
    let mut taken: BTreeSet<_> = known.map(|entry| entry.terminal).collect();
    // A dead agent's screen stays above whatever runs next, but a shell or a build does not read single keys for it.
    let strangers = foreground.into_iter().filter(|entry| !entry.is_shell() && taken.insert(entry.terminal));
    found.extend(strangers.filter(|entry| entry.terminal.is_some_and(reads_keys)));
    found
}

/// The panes of one server that hold some of `unplaced`, which are taken out of it.
fn places_on(socket: &Path, unplaced: &mut Vec<&Entry>, processes: &Processes) -> io::Result<Vec<Place>> {
    let mut places = Vec::new();
    for (first_pid, pane) in tmux::panes(socket)? {
        let inside: Vec<_> = unplaced.extract_if(.., |entry| processes.descends(entry.pid, first_pid)).collect();
        if inside.is_empty() {
            continue;
        }
        let drawing =
            processes.agents().filter(|(_, it)| it.is_foreground && inside.iter().any(|own| own.pid == it.pid));
        // One agent can run another as a tool; the outer one draws the screen.
        let rank =
            |entry: &Entry| (entry.names().all(|name| name != pane.command), processes.lineage(entry.pid).count());
        let owner = drawing.min_by_key(|(_, entry)| rank(entry)).map(|(adapter, _)| adapter.clone());
        let pids: Vec<_> = inside.iter().map(|entry| entry.pid).collect();
        let stranger = pids.iter().copied().find(|&pid| owner.is_none() && !processes.is_agent(pid));
        places.push(Place { socket: socket.to_owned(), pane, pids, owner, stranger });
    }
    let mut read: Vec<_> = places.iter_mut().filter(|it| it.owner.is_some() || it.stranger.is_some()).collect();
    if !read.is_empty() {
        let screens = tmux::screens(socket, &read.iter().map(|place| &*place.pane.id).collect::<Vec<_>>())?;
        read.iter_mut().zip(screens).for_each(|(place, screen)| place.pane.screen = screen);
    }
    Ok(places)
}
