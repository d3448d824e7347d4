//! Finding, inspecting, granting, compiling and calling components. No other layer names wasmtime.

mod backoff;
mod built_in;
mod catalog;
pub mod component;
pub mod composer;
mod contract;
mod database;
mod files;
pub mod grants;
mod instance;
mod originals;
mod policy;
mod roots;
mod sandbox;
mod source_file;
pub mod walk;

use std::path::PathBuf;
use std::sync::Arc;

pub use built_in::{BuiltIns, Embedded};
pub use catalog::{Catalog, Rejected, drop_ins};
pub use component::Component;
pub use instance::{Checkpoint, Failure, Hint, Instance, Scan};
pub use originals::Destination;

use crate::config::Settings;
use crate::model::manifest::Manifest;
use crate::model::warning::Warning;
use grants::Grants;

/// The origin of an adapter that has no file.
pub const BUILT_IN: &str = "built-in";

/// An adapter that has been inspected and given its grants. It is compiled when it is first called.
#[derive(Debug)]
pub struct Adapter {
    pub manifest: Manifest,
    pub component: Component,
    /// The file that it came from; none for a built-in.
    pub path: Option<PathBuf>,
    /// Whether it gets all that it asks for.
    pub is_trusted: bool,
    pub grants: Arc<Grants>,
    settings: Arc<Settings>,
}

impl Adapter {
    pub fn id(&self) -> &str {
        &self.manifest.id
    }

    /// `built-in`, or the path of its file.
    pub fn origin(&self) -> String {
        self.path.as_ref().map_or(BUILT_IN.to_owned(), |path| path.display().to_string())
    }

    /// A warning about the adapter as a whole, which names its file if it has one.
    pub fn warning(&self, message: impl Into<String>) -> Warning {
        Warning { path: self.path.clone(), ..Warning::of_agent(self.id(), message) }
    }

    /// Whether a flag of this run changes it or its roots, so that the next run is unlikely to want its scans.
    pub fn is_for_one_run(&self) -> bool {
        let is_extra = self.path.as_ref().is_some_and(|path| self.settings.extra_adapters.contains(path));
        is_extra || self.settings.dirs.contains_key(self.id())
    }

    /// Everything but the sources that decides what its scans give.
    pub fn scope(&self) -> String {
        format!("{}-{:016x}", self.component.hash, self.grants.digest())
    }

    /// What tells the sessions that it reads from those in other data roots, whichever build of it reads them.
    pub fn shelf(&self) -> String {
        let roots = self.grants.roots.iter().map(|root| &root.path);
        let named = self.settings.dirs.get(self.id()).into_iter().flatten();
        roots.chain(named).fold(self.id().to_owned(), |name, root| format!("{name} {}", root.display()))
    }
}
