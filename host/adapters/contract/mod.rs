//! Contract 1.0: its generated bindings, the host's side of its imports, and its types as the model's.
//!
//! Whatever an adapter returns is untrusted. It is bounded and made printable here, on its way in.

mod imports;
pub mod live;
pub mod scan;
pub mod transcript;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use wasmtime::component::{HasSelf, InstancePre, Linker};

pub use bindings::exports::agents::adapter as exports;
pub use imports::Imports;

use super::Adapter;
use super::sandbox::{self, Sandbox};
use crate::model::source::Source;
use crate::model::text::{first_chars, one_line};
use crate::model::tokens::Tokens;
use bindings::agents::adapter::types;

mod bindings {
    wasmtime::component::bindgen!({
        path: "../wit/adapter.wit",
        world: "live-adapter",
        imports: { "agents:adapter/sqlite": trappable },
    });
}

pub type Guest = Sandbox<Imports>;

/// The longest title, name or other fact that is meant to fit on a line.
const FACT_LIMIT: usize = 1000;

/// A compiled adapter, linked and ready to be instantiated.
pub struct Program {
    pub pre: InstancePre<Guest>,
    pub scanner: exports::scanner::GuestIndices,
    pub transcripts: exports::transcripts::GuestIndices,
    pub live: Option<exports::live::GuestIndices>,
}

type Slot = Arc<OnceLock<Result<Arc<Program>, String>>>;

/// Which of an adapter's exports must work.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Exports {
    History,
    All,
}

impl Program {
    /// Compiles and links an adapter, once in a process. The error is what follows "the adapter".
    pub fn of(adapter: &Adapter, exports: Exports) -> Result<Arc<Self>, String> {
        static PROGRAMS: LazyLock<Mutex<HashMap<(String, Exports), Slot>>> = LazyLock::new(Mutex::default);
        let slot = {
            let mut programs = PROGRAMS.lock().unwrap_or_else(PoisonError::into_inner);
            let key = |exports| (adapter.component.hash.clone(), exports);
            let whole = programs.get(&key(Exports::All)).cloned();
            whole
                .filter(|slot| slot.get().is_some())
                .unwrap_or_else(|| programs.entry(key(exports)).or_default().clone())
        };
        let link = || {
            let unused = (exports == Exports::History).then_some("agents:adapter/live@");
            let compiled = sandbox::compile_without(&adapter.component, unused, &adapter.settings.env.cache_dir())?;
            let unfit =
                |error| format!("does not fit the contract ({error:#}); build it against this version's SDK or WIT");
            Self::link(&compiled).map(Arc::new).map_err(|error| first_chars(one_line(&unfit(error)), FACT_LIMIT))
        };
        slot.get_or_init(link).clone()
    }

    fn link(compiled: &wasmtime::component::Component) -> wasmtime::Result<Self> {
        static LINKER: LazyLock<Linker<Guest>> = LazyLock::new(|| {
            let mut linker = sandbox::linker().expect("WASI's names are distinct");
            bindings::LiveAdapter::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)
                .expect("our names are distinct");
            linker
        });
        let pre = LINKER.instantiate_pre(compiled)?;
        Ok(Self {
            scanner: exports::scanner::GuestIndices::new(&pre)?,
            transcripts: exports::transcripts::GuestIndices::new(&pre)?,
            live: exports::live::GuestIndices::new(&pre).ok(),
            pre,
        })
    }
}

impl From<&Source> for types::Source {
    fn from(source: &Source) -> Self {
        let (path, root) = (source.path.clone(), source.root.clone());
        Self { path, root, size: source.stamp.size, modified_at: source.stamp.modified_at.millis() }
    }
}

impl From<types::Tokens> for Tokens {
    fn from(types::Tokens { input, output, cache_read, cache_write, cache_write_long }: types::Tokens) -> Self {
        Self { input, output, cache_read, cache_write, cache_write_long }
    }
}

/// One line of text, or none if it is blank.
pub fn fact(text: impl Into<Option<String>>) -> Option<String> {
    Some(one_line(&first_chars(text.into()?, FACT_LIMIT))).filter(|text| !text.is_empty())
}

/// A path as it is, but for what a terminal would act on.
fn path(text: Option<String>) -> Option<String> {
    Some(first_chars(printable(text?), 4096)).filter(|text| !text.is_empty())
}

fn printable(text: String) -> String {
    match crate::model::text::printable(&text) {
        std::borrow::Cow::Owned(changed) => changed,
        std::borrow::Cow::Borrowed(_) => text,
    }
}

/// Whether `id` can stand in a table, an address and a command line as it is.
fn is_session_id(id: &str) -> bool {
    (1..=256).contains(&id.len()) && !id.contains(['\n', '\t']) && crate::model::text::printable(id) == id
}
