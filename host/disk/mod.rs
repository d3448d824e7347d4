//! What the disk says of files and folders: whether they have changed, and which project they belong to.

pub mod fingerprint;
mod projects;
mod repository;
mod stamps;
mod worktrees;

use std::fs::File;
use std::path::Path;

pub use projects::Projects;
pub use repository::repository;
pub use stamps::{database_stamp, restamp, sidecar, stamp, stamp_of, still_holds, with_log};

/// Opens a file that the walk has checked against the grants. If it has become a FIFO since, that does not block.
pub fn open_without_waiting(path: impl AsRef<Path>) -> std::io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NONBLOCK.bits() as i32);
    options.read(true).open(path)
}
