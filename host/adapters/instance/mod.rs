//! Calling an adapter: starting its guest, and telling one kind of failure from another.

mod checkpoint;
mod live;
mod scan;
mod transcript;

use std::path::Path;
use std::sync::Arc;

use wasmtime::Store;

pub use checkpoint::Checkpoint;
pub use scan::Scan;
pub use transcript::Hint;

use super::contract::{Guest, Imports, Program, exports, fact};
use super::files::Files;
use super::grants::Kind;
use super::sandbox::{self, Sandbox, Stalled};
use super::{Adapter, backoff};
use crate::model::source::portable;

/// How much memory the result of scanning one source, or one transcript, may take.
const OUTPUT_LIMIT: usize = 256 << 20;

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
    store: Store<Guest>,
    scanner: exports::scanner::Guest,
    transcripts: exports::transcripts::Guest,
    live: Option<Result<exports::live::Guest, String>>,
}

/// Why a call gave no result.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Failure {
    /// No call will work for now: the adapter does not load, or it hung.
    #[error("{0}")]
    Adapter(String),
    /// This call fails, and will until its files change.
    #[error("{0}")]
    Lasting(String),
    /// As `Lasting`, where the guest trapped instead of giving an error.
    #[error("{0}")]
    Crashed(String),
    /// This call may work if it is simply made again.
    #[error("{0}")]
    Passing(String),
    /// The source seems to be half-written.
    #[error("ends too early; showing what was last read from it, if anything")]
    Unfinished,
}

impl Adapter {
    /// Compiles it, and says why it cannot be called if it cannot.
    pub fn load(self: &Arc<Self>) -> Result<(), Failure> {
        Instance::new(self.clone()).start().map(drop)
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

    /// Runs one piece of work under a fresh budget. The outer error of `work` is a trap.
    fn call<T>(
        &mut self,
        projects: &[&Path],
        mut work: impl FnMut(&mut Running, &Adapter) -> wasmtime::Result<Result<T, Failure>>,
    ) -> Result<T, Failure> {
        for _ in 0..ATTEMPTS {
            let mut running = self.running.take().map_or_else(|| self.start(), Ok)?;
            let guest = running.store.data_mut();
            guest.imports = Imports::new(&self.adapter, Files::new(&self.adapter.grants, projects.iter().copied()));
            guest.begin();
            let result = work(&mut running, &self.adapter);
            let guest = running.store.data_mut();
            let (is_reliable, is_unsettled) = (guest.imports.close_databases(), !guest.imports.files.is_settled());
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

    fn start(&self) -> Result<Running, Failure> {
        let adapter = &self.adapter;
        if let Some(pause) = backoff::pause(adapter) {
            return Err(Failure::Adapter(pause));
        }
        let program = Program::of(adapter).map_err(|error| Failure::Adapter(format!("the adapter {error}")))?;
        let folders = adapter.grants.granted.iter().filter(|grant| matches!(grant.kind, Kind::Folder));
        let folders = folders.filter_map(|grant| Some((grant.real_base.as_deref()?, portable(&grant.base))));
        let mut store = Sandbox::store(adapter.id(), folders, Imports::new(adapter, Files::new(&adapter.grants, [])));
        let loaded = program.pre.instantiate(&mut store).and_then(|instance| {
            let live = match &program.live {
                Some(Ok(live)) => Some(Ok(live.load(&mut store, &instance)?)),
                Some(Err(error)) => Some(Err(format!("the adapter {error}"))),
                None => None,
            };
            Ok((program.scanner.load(&mut store, &instance)?, program.transcripts.load(&mut store, &instance)?, live))
        });
        match loaded {
            Ok((scanner, transcripts, live)) => Ok(Running { store, scanner, transcripts, live }),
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

fn lasting(message: String) -> Failure {
    Failure::Lasting(fact(message).unwrap_or_else(|| "the adapter failed without saying why".to_owned()))
}
