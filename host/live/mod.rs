//! Who is running: what the host sees of processes, locks, panes and hooks, and what adapters make of it.

pub mod alarms;
mod focus;
pub mod hooks;
mod instances;
mod keyboard;
mod last_seen;
pub mod launches;
mod monitor;
pub mod notify;
pub mod observers;
mod panes;
mod processes;
mod programs;
pub mod seen;
pub mod shown;
pub mod status_line;
mod survey;
pub mod system;
mod tmux;
pub mod transitions;
mod watcher;

use std::sync::Arc;

pub use focus::PaneAddress;
pub use instances::instance_id;
pub use keyboard::Keyboard;
pub use monitor::Monitor;
pub use processes::Processes;
pub use survey::Survey;
pub use watcher::{Change, Watcher};

use crate::adapters::Adapter;
use crate::model::live::LiveSession;
use crate::model::time::Time;
use last_seen::LastSeen;

/// A live session whose process is alive.
#[derive(Clone, Debug)]
pub struct Running {
    pub agent: String,
    /// None for an observed agent that has none.
    pub adapter: Option<Arc<Adapter>>,
    pub live_session: LiveSession,
    /// When its process started.
    pub started_at: Time,
    /// Its session may be in files that nobody has named.
    pub needs_search: bool,
}
