//! What the host saw of running agents, and what an adapter makes of it.

pub use crate::bindings::exports::agents::adapter::live::{
    Evidence, Hook, KnownSession, LiveSession, Lock, Observation, Pane, Process, State,
};
