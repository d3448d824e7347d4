//! Calling an adapter.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wasmtime::Store;

use super::contract::exports::{live, scanner, transcripts};
use super::contract::{self, Exports, Guest, Imports, Program, fact};
use super::files::Files;
use super::grants::Kind;
use super::sandbox::{self, Sandbox, Stalled};
use super::{Adapter, backoff};
use crate::model::fragment::Change;
use crate::model::live::{Observation, Sighting};
use crate::model::source::{Dependency, Source, Stamp, portable};
use crate::model::transcript::Turn;

/// How much memory the result of scanning one source, or one transcript, may take.
const OUTPUT_LIMIT: usize = 256 << 20;

/// What a scan, and a transcript, may return besides what their reading explains. A source may be compressed.
const SCAN_ROOM: usize = 4 << 20;
const TRANSCRIPT_ROOM: usize = 64 << 20;

/// The largest state that a scan may save.
const STATE_LIMIT: usize = 16 << 20;

const WARNING_LIMIT: usize = 20;
const LIVE_SESSION_LIMIT: usize = 256;

/// A guest that has grown past this is started anew, since that is the only way to get its memory back.
const REUSED_MEMORY: usize = 32 << 20;

/// How often a call is made when a writer keeps disturbing the database that it reads.
const ATTEMPTS: usize = 5;

/// An adapter that can be called, again and again. Its guest is started when needed, and again after a crash.
pub struct Instance {
    adapter: Arc<Adapter>,
    running: Option<Running>,
}

struct Running {
    exports: Exports,
    store: Store<Guest>,
    scanner: scanner::Guest,
    transcripts: transcripts::Guest,
    live: Option<live::Guest>,
}

/// Why a call gave no result.
#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// No call will work for now: the adapter does not load, or it hung.
    Adapter(String),
    /// This call fails, and will until its files change.
    Lasting(String),
    /// As `Lasting`, where the guest trapped instead of giving an error.
    Crashed(String),
    /// This call may work if it is simply made again.
    Passing(String),
    /// The source seems to be half-written.
    Unfinished,
}

/// What lets the next scan of a source carry on from this one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Resume {
    state: Vec<u8>,
    stamp: Stamp,
    fingerprint: Option<u64>,
    /// A resumed scan need not touch these again, but its result still rests on them.
    dependencies: Vec<Dependency>,
}

#[derive(Debug)]
pub struct Scan {
    /// With the stamp that it had when it was read.
    pub source: Source,
    /// Whether the changes add to the last scan's, instead of replacing them.
    pub is_resumed: bool,
    pub outcome: Result<Vec<Change>, Failure>,
    pub warnings: Vec<String>,
    pub dependencies: Vec<Dependency>,
    pub resume: Option<Resume>,
}

#[derive(Clone, Debug)]
pub struct SessionSources {
    pub session_id: String,
    /// Oldest first.
    pub sources: Vec<Source>,
}

impl Adapter {
    /// Compiles it, and says why it cannot be called if it cannot.
    pub fn load(self: &Arc<Self>) -> Result<(), Failure> {
        Instance::new(self.clone()).start(Exports::History).map(drop)
    }

    /// What is known to keep it from being called, without compiling it to find out.
    pub fn known_error(&self) -> Option<String> {
        let error = sandbox::known_error(&self.component, &self.settings.env.cache_dir());
        error.map(|error| format!("the adapter {error}")).or_else(|| backoff::pause(self))
    }
}

impl Instance {
    pub fn new(adapter: Arc<Adapter>) -> Self {
        Self { adapter, running: None }
    }

    pub fn adapter(&self) -> &Arc<Adapter> {
        &self.adapter
    }

    /// Scans a source, carrying on from `resume` if the file has only grown since.
    pub fn scan(&mut self, source: &Source, resume: Option<&Resume>) -> Scan {
        let start = std::time::Instant::now();
        let fresh = || Scan {
            source: source.clone(),
            is_resumed: false,
            outcome: Ok(Vec::new()),
            warnings: Vec::new(),
            dependencies: Vec::new(),
            resume: None,
        };
        let (mut scan, mut rows) = (fresh(), 0);
        let outcome = self.call(Exports::History, &[Path::new(&source.root)], |running, adapter| {
            scan = fresh();
            let outcome = running.scan(adapter, &mut scan, resume);
            scan.dependencies = running.store.data_mut().imports.dependencies();
            rows = running.store.data().imports.rows_read;
            outcome
        });
        scan.outcome = outcome;
        let earlier = resume.filter(|_| scan.is_resumed).into_iter().flat_map(|resume| &resume.dependencies);
        scan.dependencies.extend(earlier.cloned());
        let mut seen = std::collections::HashSet::new();
        scan.dependencies.retain(|dependency| seen.insert(dependency.clone()));
        if let Some(resume) = &mut scan.resume {
            resume.dependencies = scan.dependencies.clone();
        }
        let how = if scan.is_resumed { "resumed" } else { "whole" };
        let rows = if source.is_database { format!(", {rows} rows") } else { String::new() };
        let path = crate::model::text::printable(&source.path);
        tracing::debug!("{}: scanned {path} ({how}{rows}) in {:.1?}", self.adapter.id(), start.elapsed());
        scan
    }

    pub fn transcript(&mut self, session: &SessionSources, ancestors: &[SessionSources]) -> Result<Vec<Turn>, Failure> {
        let sources = || ancestors.iter().chain([session]).flat_map(|session| &session.sources);
        let request = contract::transcript::request(session, ancestors);
        self.call(
            Exports::History,
            &sources().map(|source| Path::new(&source.root)).collect::<Vec<_>>(),
            |running, adapter| {
                running.store.data_mut().budget.credit(sources().map(|source| source.stamp.size).sum());
                running.transcript(adapter, &request)
            },
        )
    }

    /// Asks what the observed processes are doing. `projects` are the folders that they work in.
    pub fn live(&mut self, observation: &Observation, projects: &[PathBuf]) -> Result<Vec<Sighting>, Failure> {
        let grants = &self.adapter.grants;
        let projects: Vec<_> = projects.iter().map(PathBuf::as_path).filter(|_| grants.reads_projects()).collect();
        let roots = grants.existing_roots().chain(projects.iter().copied()).map(portable).collect();
        let request = contract::live::observation(observation, roots);
        let mut sightings = self.call(Exports::All, &projects, |running, _| {
            let Some(live) = &running.live else { return Ok(Ok(Vec::new())) };
            let sessions = live.call_live(&mut running.store, &request)?.map_err(lasting);
            Ok(sessions
                .map(|sessions| sessions.into_iter().take(LIVE_SESSION_LIMIT).map(contract::live::sighting).collect()))
        })?;
        // Nothing is live without a process, and an adapter has no say about those that it was not shown.
        sightings
            .retain(|sighting: &Sighting| observation.processes.iter().any(|process| process.pid == sighting.live.pid));
        Ok(sightings)
    }

    /// Runs one piece of work under a fresh budget. The outer error of `work` is a trap.
    fn call<T>(
        &mut self,
        exports: Exports,
        projects: &[&Path],
        mut work: impl FnMut(&mut Running, &Adapter) -> wasmtime::Result<Result<T, Failure>>,
    ) -> Result<T, Failure> {
        for _ in 0..ATTEMPTS {
            let mut running = self
                .running
                .take()
                .filter(|running| running.exports >= exports)
                .map_or_else(|| self.start(exports), Ok)?;
            let guest = running.store.data_mut();
            guest.imports = Imports::new(&self.adapter, Files::new(&self.adapter.grants, projects.iter().copied()));
            guest.begin();
            let result = work(&mut running, &self.adapter);
            let guest = running.store.data_mut();
            let (is_reliable, is_unsettled) = (guest.imports.close_databases(), guest.imports.files.is_unsettled);
            let result = result.map_err(|trap| self.crashed(guest, &trap))?;
            if guest.memory_used() <= REUSED_MEMORY {
                self.running = Some(running);
            }
            match result {
                Err(Failure::Passing(_)) => {}
                _ if !is_reliable => {}
                Err(Failure::Lasting(message)) if is_unsettled => return Err(Failure::Passing(message)),
                result => return result,
            }
        }
        Err(Failure::Passing("it kept changing while it was being read".to_owned()))
    }

    fn start(&self, exports: Exports) -> Result<Running, Failure> {
        let adapter = &self.adapter;
        if let Some(pause) = backoff::pause(adapter) {
            return Err(Failure::Adapter(pause));
        }
        let program =
            Program::of(adapter, exports).map_err(|error| Failure::Adapter(format!("the adapter {error}")))?;
        let folders = adapter.grants.granted.iter().filter(|grant| matches!(grant.kind, Kind::Folder));
        let folders = folders.filter_map(|grant| Some((grant.real_base.as_deref()?, portable(&grant.base))));
        let mut store = Sandbox::store(adapter.id(), folders, Imports::new(adapter, Files::new(&adapter.grants, [])));
        let loaded = program.pre.instantiate(&mut store).and_then(|instance| {
            let live = program.live.as_ref().map(|live| live.load(&mut store, &instance)).transpose()?;
            Ok((program.scanner.load(&mut store, &instance)?, program.transcripts.load(&mut store, &instance)?, live))
        });
        match loaded {
            Ok((scanner, transcripts, live)) => Ok(Running { exports, store, scanner, transcripts, live }),
            Err(error) => Err(Failure::Adapter(self.crashed(store.data(), &error).to_string())),
        }
    }

    fn crashed(&self, guest: &Guest, error: &wasmtime::Error) -> Failure {
        let message = format!("the adapter {}", guest.explain(error));
        // Running out of time, memory or room for output is slow, so none of them is tried once for each source.
        if error.is::<Stalled>() || guest.has_wasted_memory(error) {
            Failure::Adapter(backoff::record(&self.adapter, &message))
        } else {
            Failure::Crashed(message)
        }
    }
}

impl Running {
    fn scan(
        &mut self,
        adapter: &Adapter,
        scan: &mut Scan,
        resume: Option<&Resume>,
    ) -> wasmtime::Result<Result<Vec<Change>, Failure>> {
        let guest = self.store.data_mut();
        let source = &mut scan.source;
        if !source.is_database {
            match guest.imports.files.open_source(&source.path) {
                Ok(stamp) => source.stamp = stamp,
                Err(refusal) => {
                    return Ok(Err(Failure::Lasting(format!("cannot be read: {}", refusal.explain(adapter.id())))));
                }
            }
            // Reads through WASI are not seen, so the source earns its time at once.
            guest.budget.credit(source.stamp.size);
        }
        let resume = resume.filter(|resume| resume.holds_for(source, &mut guest.imports.files));
        scan.is_resumed = resume.is_some();
        let (request, mut state) = ((&*source).into(), resume.map(|resume| resume.state.clone()));
        let (mut changes, mut weight, mut unnamed) = (Vec::new(), 0, 0);
        loop {
            let result = match self.scanner.call_scan(&mut self.store, &request, state.as_deref())? {
                Ok(result) => result,
                Err(scanner::ScanError::Unfinished) => return Ok(Err(Failure::Unfinished)),
                Err(scanner::ScanError::Failed(message)) => return Ok(Err(lasting(message))),
            };
            for change in result.fragments.into_iter().map(contract::scan::change) {
                weight += change.as_ref().map_or(0, contract::scan::weight);
                unnamed += usize::from(change.is_none());
                changes.extend(change);
            }
            let saved = result.state.as_ref().map_or(0, Vec::len);
            self.store.data().budget.check_output(weight + saved, SCAN_ROOM)?;
            if weight > OUTPUT_LIMIT || saved > STATE_LIMIT {
                return Err(Stalled::Flooding.into());
            }
            scan.warnings = result.warnings.into_iter().filter_map(fact).take(WARNING_LIMIT).collect();
            state = result.state;
            if !result.more || state.is_none() {
                break;
            }
            let guest = self.store.data_mut();
            guest.budget.check()?;
            if !guest.imports.close_databases() {
                return Ok(Err(Failure::Passing(String::new())));
            }
        }
        if unnamed > 0 {
            scan.warnings
                .push("a session was left out, because its id is empty, over 256 bytes or not printable".to_owned());
        }
        let (files, stamp) = (&mut self.store.data_mut().imports.files, scan.source.stamp);
        scan.resume = state.filter(|_| unnamed == 0).map(|state| Resume {
            state,
            stamp,
            fingerprint: files.fingerprint(stamp.size),
            dependencies: Vec::new(),
        });
        // A result that rests on a failed read must not outlive the failure.
        if files.is_unsettled {
            (scan.source.stamp, scan.resume) = (Stamp { version: 0, ..stamp }, None);
        }
        Ok(Ok(changes))
    }

    fn transcript(
        &mut self,
        adapter: &Adapter,
        request: &transcripts::TranscriptRequest,
    ) -> wasmtime::Result<Result<Vec<Turn>, Failure>> {
        let mut converter = contract::transcript::Converter { agent: adapter.id(), weight: 0 };
        let (mut turns, mut cursor) = (Vec::new(), None);
        loop {
            let page = match self.transcripts.call_transcript(&mut self.store, request, cursor.as_deref())? {
                Ok(page) => page,
                Err(message) => return Ok(Err(lasting(message))),
            };
            for turn in page.turns {
                turns.push(converter.turn(turns.len() + 1, turn));
                self.store.data().budget.check_output(converter.weight, TRANSCRIPT_ROOM)?;
                if converter.weight > OUTPUT_LIMIT {
                    return Ok(Err(Failure::Lasting(format!("it is over the limit of {} MiB", OUTPUT_LIMIT >> 20))));
                }
            }
            cursor = page.next;
            if cursor.is_none() {
                return Ok(Ok(turns));
            }
            self.store.data_mut().budget.check()?;
        }
    }
}

impl Resume {
    fn holds_for(&self, source: &Source, files: &mut Files) -> bool {
        let has_only_grown = |files: &mut Files| {
            source.stamp.size > self.stamp.size
                && self.fingerprint.is_some()
                && files.fingerprint(self.stamp.size) == self.fingerprint
        };
        source.stamp.file_id == self.stamp.file_id && (source.is_database || has_only_grown(files))
    }
}

fn lasting(message: String) -> Failure {
    Failure::Lasting(fact(message).unwrap_or_else(|| "the adapter failed without saying why".to_owned()))
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Adapter(message) | Self::Lasting(message) | Self::Crashed(message) | Self::Passing(message) => {
                message
            }
            Self::Unfinished => "ends too early; showing what was last read from it, if anything",
        })
    }
}

impl std::error::Error for Failure {}
