//! What the disk says of files and folders: whether they have changed, and which project they belong to.

mod projects;
mod stamps;

pub use projects::Projects;
pub use stamps::{database_stamp, restamp, sidecar, stamp, stamp_of, still_holds, with_log};
