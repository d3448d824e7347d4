//! The sandbox that every component runs in: no network, environment, writes or sleep, and limits on the rest.
//!
//! No host call can block, so the clock that stops a looping guest is the only watchdog that is needed.

mod budget;
mod engine;
mod log;
mod memory;
mod precompiled;
mod wasi;

use std::path::Path;

use wasmtime::component::{ResourceTable, ResourceTableError};
use wasmtime::{Store, Trap, UpdateDeadline};
use wasmtime_wasi::{FsPerms, WasiCtx, WasiCtxView, WasiView};

pub use budget::{Budget, Stalled};
pub use engine::{compile, engine, known_error};
pub use precompiled::precompile;
pub use wasi::linker;

use log::Log;
use memory::Memory;

/// How many files, streams and other handles a guest may hold. Well below the usual limit of a process.
const HANDLE_LIMIT: usize = 64;

/// The state of one running guest. `T` serves the imports of its own world.
pub struct Sandbox<T> {
    pub imports: T,
    pub budget: Budget,
    memory: Memory,
    log: Log,
    wasi: WasiCtx,
    handles: ResourceTable,
}

impl<T: Send + 'static> Sandbox<T> {
    /// A store for the guest called `name`. Each of `folders` is a real path, and the path that the guest sees.
    pub fn store<'a>(name: &str, folders: impl IntoIterator<Item = (&'a Path, String)>, imports: T) -> Store<Self> {
        let log = Log::new(name);
        let mut wasi = WasiCtx::builder();
        wasi.allow_blocking_current_thread(true).allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        wasi.stdout(log.clone()).stderr(log.clone()).max_random_size(1 << 16);
        for (real, shown) in folders {
            if let Err(error) = wasi.preopened_dir(real, shown, FsPerms::ReadOnly) {
                tracing::debug!("{name}: cannot open {}: {error}", real.display());
            }
        }
        let mut handles = ResourceTable::new();
        handles.set_max_capacity(HANDLE_LIMIT);
        let sandbox =
            Self { imports, budget: Budget::start(), memory: Memory::default(), log, wasi: wasi.build(), handles };
        let mut store = Store::new(engine(), sandbox);
        store.limiter(|sandbox| &mut sandbox.memory);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|mut store| {
            store.data_mut().budget.check()?;
            Ok(UpdateDeadline::Continue(1))
        });
        store
    }

    /// Starts the clock for one piece of work, which must stay on this thread.
    pub fn begin(&mut self) {
        self.budget = Budget::start();
        self.log.clear();
    }

    /// How much memory the guest has taken. It never gives any back.
    pub fn memory_used(&self) -> usize {
        self.memory.used
    }

    /// Whether it took all the memory, or all the room for one result, with too little input to explain that.
    pub fn has_wasted_memory(&self, error: &wasmtime::Error) -> bool {
        (self.memory.was_refused || is_oversized(error)) && self.budget.read() < memory::LIMIT as u64 / 100
    }

    /// Why a call failed, as what follows "the adapter".
    pub fn explain(&self, error: &wasmtime::Error) -> String {
        let cause = match (error.downcast_ref::<Trap>(), self.log.last_words()) {
            _ if self.memory.was_refused => format!("asked for more than {} MiB of memory", memory::LIMIT >> 20),
            _ if error.is::<Stalled>() => error.root_cause().to_string(),
            _ if is_oversized(error) => Stalled::Flooding.to_string(),
            _ if matches!(error.downcast_ref(), Some(ResourceTableError::Full)) => {
                format!("held more than {HANDLE_LIMIT} files and streams open")
            }
            (Some(Trap::StackOverflow), _) => "overflowed its stack".to_owned(),
            (Some(Trap::UnreachableCodeReached), Some(words)) => format!("crashed: {words}"),
            _ => format!("crashed: {}", error.root_cause()),
        };
        crate::model::text::first_chars(crate::model::text::one_line(&cause), 400)
    }
}

/// Whether one value was over wasmtime's limit of 128 MiB. The type of that error is private.
fn is_oversized(error: &wasmtime::Error) -> bool {
    error.root_cause().to_string().contains("fuel allocated for hostcalls")
}

impl<T: Send> WasiView for Sandbox<T> {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.handles }
    }
}
