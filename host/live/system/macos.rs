//! What macOS tells of a process through `libproc`, as `<sys/proc_info.h>` declares it.
//!
//! The `libproc` crate lacks the paths of open files, and needs bindgen and Apple's headers to build.

#![allow(unsafe_code)]

use std::ffi::{OsString, c_int, c_void};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::Entry;
use crate::model::time::Time;

pub const SHOWS_LOCKS: bool = true;

const PROC_PIDFDVNODEPATHINFO: c_int = 2;
const PROC_FLAG_INEXIT: u32 = 4;
const NODEV: u32 = u32::MAX;

/// The kernel sets this on an open file when `flock` succeeds, and leaves it until the file is closed.
const FWASLOCKED: u32 = 0x4000;

/// Room for the files that a process opens between being counted and being listed.
const SPARE_DESCRIPTORS: usize = 32;

/// `struct vnode_fdinfowithpath`
#[repr(C)]
struct OpenFile {
    flags: u32,
    /// The rest of `struct proc_fileinfo`.
    _rest: [u32; 5],
    vnode: libc::vnode_info_path,
}

const _: () = assert!(size_of::<OpenFile>() == 1200 && std::mem::offset_of!(OpenFile, vnode.vip_path) == 176);

/// Adds its terminal, and the fraction of a second to its start. None if it has ended.
pub fn complete(entry: Entry) -> Option<Entry> {
    // SAFETY: `proc_bsdinfo` holds only integers, and the call writes at most `size` bytes.
    let info: libc::proc_bsdinfo = unsafe {
        filled(|buffer, size| libc::proc_pidinfo(entry.pid as i32, libc::PROC_PIDTBSDINFO, 0, buffer, size))
    }?;
    (info.pbi_flags & PROC_FLAG_INEXIT == 0).then_some(Entry {
        started_at: Time::from_millis((info.pbi_start_tvsec * 1000 + info.pbi_start_tvusec / 1000) as i64)?,
        terminal: Some(info.e_tdev).filter(|&device| device != NODEV),
        is_foreground: info.pbi_pgid == info.e_tpgid,
        ..entry
    })
}

/// The wanted files that a process has locked and still has open.
pub fn locked_files(pid: u32, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let locked = |descriptor: libc::proc_fdinfo| {
        // SAFETY: `OpenFile` holds only integers, and the call writes at most `size` bytes.
        let file: OpenFile = unsafe {
            filled(|buffer, size| {
                libc::proc_pidfdinfo(pid as i32, descriptor.proc_fd, PROC_PIDFDVNODEPATHINFO, buffer, size)
            })
        }?;
        let path = file.vnode.vip_path.as_flattened().iter().map(|&byte| byte as u8).take_while(|&byte| byte != 0);
        // A file that has been removed keeps its path here.
        let is_locked = file.flags & FWASLOCKED != 0 && file.vnode.vip_vi.vi_stat.vst_nlink > 0;
        is_locked.then(|| PathBuf::from(OsString::from_vec(path.collect())))
    };
    let files = descriptors(pid as i32).into_iter().filter(|it| it.proc_fdtype == libc::PROX_FDTYPE_VNODE as u32);
    files.filter_map(locked).filter(|path| is_wanted(path)).collect()
}

pub fn reads_keys(terminal: u32) -> bool {
    let path = PathBuf::from(format!("/dev/ttys{:03}", libc::minor(terminal as libc::dev_t)));
    path.metadata().is_ok_and(|device| device.rdev() as u32 == terminal) && super::is_raw(&path)
}

fn descriptors(pid: i32) -> Vec<libc::proc_fdinfo> {
    let count = |bytes: c_int| bytes.max(0) as usize / size_of::<libc::proc_fdinfo>();
    // SAFETY: without a buffer, the call only gives the size that one needs.
    let room = count(unsafe { libc::proc_pidinfo(pid, libc::PROC_PIDLISTFDS, 0, std::ptr::null_mut(), 0) });
    let mut list = vec![libc::proc_fdinfo { proc_fd: 0, proc_fdtype: 0 }; room + SPARE_DESCRIPTORS];
    let size = size_of_val(&*list) as c_int;
    // SAFETY: `list` has `size` bytes, and holds only integers.
    let written = unsafe { libc::proc_pidinfo(pid, libc::PROC_PIDLISTFDS, 0, list.as_mut_ptr().cast(), size) };
    list.truncate(count(written));
    list
}

/// A value that `fill` has written whole. It is given a buffer and its size, and returns how much it wrote.
///
/// # Safety
///
/// Any bytes must make a valid `T`.
unsafe fn filled<T>(fill: impl FnOnce(*mut c_void, c_int) -> c_int) -> Option<T> {
    let (mut value, size) = (std::mem::MaybeUninit::<T>::zeroed(), size_of::<T>() as c_int);
    // SAFETY: it was zeroed, and the caller vouches for `T`.
    (fill(value.as_mut_ptr().cast(), size) == size).then(|| unsafe { value.assume_init() })
}
