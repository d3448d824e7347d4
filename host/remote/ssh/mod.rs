//! One person's machines: the system's `ssh` starts `agents` at the far end, and the two talk over its stdio.

mod command;
mod follow;
mod ledger;
mod link;
pub mod parts;
mod pull;
pub mod wire;

pub use command::{decode_id, resume_arguments};
pub use follow::{follow, look_once};
pub use link::{Link, Refusal};
pub use pull::sync;
