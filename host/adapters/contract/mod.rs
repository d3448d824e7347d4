//! Contract 1.0: its generated bindings, the host's side of its imports, and its types as the model's.
//!
//! Whatever an adapter returns is untrusted. It is bounded and made printable here, on its way in.

mod bytes;
mod gauges;
mod imports;
mod keyvalue;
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
use crate::model::session::is_session_id;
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

const LIVE: &str = "agents:adapter/live@1.0.0";

/// The longest title, name or other fact that is meant to fit on a line.
const FACT_LIMIT: usize = 1000;

/// A compiled adapter, linked and ready to be instantiated.
pub struct Program {
    pub pre: InstancePre<Guest>,
    pub scanner: exports::scanner::GuestIndices,
    pub transcripts: exports::transcripts::GuestIndices,
    /// None if it does not export `live`. One that exports it wrongly still gives its history.
    pub live: Option<Result<exports::live::GuestIndices, String>>,
}

type Slot = Arc<OnceLock<Result<Arc<Program>, String>>>;

impl Program {
    /// Compiles and links an adapter, once in a process. The error is what follows "the adapter".
    pub fn of(adapter: &Adapter) -> Result<Arc<Self>, String> {
        static PROGRAMS: LazyLock<Mutex<HashMap<String, Slot>>> = LazyLock::new(Mutex::default);
        let hash = adapter.component.hash.clone();
        let slot = PROGRAMS.lock().unwrap_or_else(PoisonError::into_inner).entry(hash).or_default().clone();
        let link = || {
            let compiled = sandbox::compile(&adapter.component, &adapter.settings.env.cache_dir())?;
            Self::link(&compiled).map(Arc::new).map_err(unfit)
        };
        slot.get_or_init(link).clone()
    }

    fn link(compiled: &wasmtime::component::Component) -> wasmtime::Result<Self> {
        static LINKER: LazyLock<Linker<Guest>> = LazyLock::new(|| {
            let mut linker = sandbox::linker().expect("WASI's names are distinct");
            bindings::LiveAdapter::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)
                .and_then(|()| keyvalue::bindings::Keyvalue::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest))
                .and_then(|()| bytes::add_to_linker(&mut linker))
                .expect("our names are distinct");
            linker
        });
        let pre = LINKER.instantiate_pre(compiled)?;
        let has_live = compiled.get_export_index(None, LIVE).is_some();
        Ok(Self {
            scanner: exports::scanner::GuestIndices::new(&pre)?,
            transcripts: exports::transcripts::GuestIndices::new(&pre)?,
            live: has_live.then(|| exports::live::GuestIndices::new(&pre).map_err(unfit)),
            pre,
        })
    }
}

fn unfit(error: wasmtime::Error) -> String {
    let message = format!("does not fit the contract ({error:#}); build it against this version's SDK or WIT");
    first_chars(one_line(&message), FACT_LIMIT)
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
