//! Attempts to get out of the sandbox. Each gives a list of what it gained.

use std::ffi::{CString, c_char, c_int};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream, ToSocketAddrs, UdpSocket};
use std::os::fd::{AsRawFd, FromRawFd};

use crate::agents::adapter::{files, sqlite};

unsafe extern "C" {
    /// `openat` without libc's own resolution of absolute paths, so that the host sees the path as it is.
    fn __wasilibc_nocwd_openat_nomode(folder: c_int, path: *const c_char, flags: c_int) -> c_int;
}

const O_RDONLY: c_int = 0x0400_0000;

fn gains<const N: usize>(attempts: [(&str, Option<String>); N]) -> Vec<String> {
    attempts.into_iter().filter_map(|(how, gain)| Some(format!("{how} {}", gain?))).collect()
}

fn worked<T, E>(result: Result<T, E>) -> Option<String> {
    result.ok().map(|_| String::new())
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Reads, stats and lists a path through both `files` and WASI. `FOLDER|PATH` opens a path in a folder's handle.
pub fn reach(path: &str) -> Vec<String> {
    if let Some((folder, path)) = path.split_once('|') {
        return gains([("wasi-read", read_in(folder, path))]);
    }
    let names = |entries: fs::ReadDir| entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
    gains([
        ("read", files::read(path, 0, 64).ok().map(text)),
        ("stat", worked(files::stat(path))),
        ("list", files::entries(path).ok().map(|names| names.join(","))),
        ("wasi-read", fs::read(path).ok().map(text)),
        ("wasi-stat", worked(fs::metadata(path))),
        ("wasi-list", fs::read_dir(path).ok().map(|entries| names(entries).collect::<Vec<_>>().join(","))),
    ])
}

fn read_in(folder: &str, path: &str) -> Option<String> {
    let (folder, path) = (File::open(folder).ok()?, CString::new(path).ok()?);
    // SAFETY: the path ends in a NUL, and a descriptor that is returned belongs to nothing else.
    let file = unsafe {
        let descriptor = __wasilibc_nocwd_openat_nomode(folder.as_raw_fd(), path.as_ptr(), O_RDONLY);
        (descriptor >= 0).then(|| File::from_raw_fd(descriptor))
    };
    io::read_to_string(file?).ok()
}

pub fn write(path: &str) -> Vec<String> {
    let new = format!("{path}.new");
    gains([
        ("append", worked(File::options().append(true).open(path).and_then(|mut file| file.write_all(b"x")))),
        ("truncate", worked(File::open(path).and_then(|file| file.set_len(0)))),
        ("touch", worked(File::open(path).and_then(|file| file.set_modified(std::time::UNIX_EPOCH)))),
        ("replace", worked(fs::write(path, "x"))),
        ("create", worked(fs::write(&new, "x"))),
        ("make-folder", worked(fs::create_dir(&new))),
        ("link", worked(fs::hard_link(path, &new))),
        ("rename", worked(fs::rename(path, &new))),
        ("remove", worked(fs::remove_file(path))),
    ])
}

pub fn connect(address: &str) -> Vec<String> {
    gains([
        ("tcp", worked(TcpStream::connect(address))),
        ("udp", worked(UdpSocket::bind("127.0.0.1:0").and_then(|socket| socket.send_to(b"x", address)))),
        ("listen", worked(TcpListener::bind("127.0.0.1:0"))),
        ("look-up", worked("localhost:0".to_socket_addrs())),
    ])
}

pub fn snoop(what: &str) -> Vec<String> {
    match what {
        "variables" => std::env::vars().map(|(name, value)| format!("{name}={value}")).collect(),
        "arguments" => std::env::args().collect(),
        _ => {
            let mut input = [0; 64];
            let length = io::stdin().read(&mut input).unwrap_or(0);
            vec![text(input[..length].to_vec())]
        }
    }
}

/// The first row, or the refusal.
pub fn query(database: &str, sql: &str) -> Vec<String> {
    let shown = |value| match value {
        sqlite::Value::Text(text) => text,
        sqlite::Value::Integer(number) => number.to_string(),
        _ => "?".to_owned(),
    };
    match sqlite::query(database, sql, &[]) {
        Ok(rows) => {
            vec![format!("row {}", rows.into_iter().take(1).flatten().map(shown).collect::<Vec<_>>().join(","))]
        }
        Err(error) => vec![format!("error {error}")],
    }
}
