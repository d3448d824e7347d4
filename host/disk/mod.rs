//! What the disk says of files and folders: whether they have changed, and which project they belong to.

pub mod fingerprint;
mod projects;
mod repository;
mod stamps;
mod worktrees;

use std::fs::File;
use std::path::{Component, Path, PathBuf};

pub use projects::Projects;
pub use repository::repository;
pub use stamps::{database_stamp, listed_stamp, restamp, sidecar, stamp, stamp_of, still_holds, with_log};

/// Opens a file that the walk has checked against the grants. If it has become a FIFO since, that does not block.
pub fn open_without_waiting(path: impl AsRef<Path>) -> std::io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NONBLOCK.bits() as i32);
    options.read(true).open(path)
}

/// Whether trying again may succeed, with the file as it is.
pub fn may_pass(error: &std::io::Error) -> bool {
    use std::io::ErrorKind::{InvalidInput, NotFound, PermissionDenied};
    !matches!(error.kind(), NotFound | PermissionDenied | InvalidInput)
}

/// Whether a path leads from the root only downwards.
pub fn is_plain(path: &Path) -> bool {
    path.is_absolute() && !path.components().any(|part| part == Component::ParentDir)
}

/// As [`Path::canonicalize`], which asks the system about each part. Linux can say at once that none is a link.
pub fn canonical(path: &Path) -> std::io::Result<PathBuf> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
        let flags = OFlags::PATH | OFlags::CLOEXEC;
        if is_plain(path) && openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS).is_ok() {
            return Ok(path.components().collect());
        }
    }
    path.canonicalize()
}

#[cfg(all(test, unix))]
#[test]
fn a_canonical_path_is_what_the_system_would_give() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    std::fs::create_dir(root.join("real")).unwrap();
    std::fs::write(root.join("real/file"), "").unwrap();
    for (link, target) in [("folder", "real"), ("real/link", "file"), ("broken", "gone")] {
        std::os::unix::fs::symlink(target, root.join(link)).unwrap();
    }
    for path in ["real//./file", "real/", "real/link", "folder/file", "folder/../real", "broken", "real/file/", "gone"]
    {
        let spelling = |path: std::io::Result<PathBuf>| path.ok().map(PathBuf::into_os_string);
        assert_eq!(spelling(canonical(&root.join(path))), spelling(root.join(path).canonicalize()), "{path}");
    }
}
