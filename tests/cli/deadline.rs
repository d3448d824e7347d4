//! What keeps a test from hanging: a limit on its whole life, and signals that work whatever started the tests.

use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

/// Enough to wait for the guests to build on a slow machine.
const LONGEST_TEST: Duration = Duration::from_secs(15 * 60);

/// Ends the run, naming the test, unless it is dropped in time. It is behind every wait that has no limit of its own.
pub struct Deadline {
    _alive: Sender<()>,
}

impl Deadline {
    pub fn start() -> Self {
        let (alive, dropped) = mpsc::channel();
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        std::thread::spawn(move || {
            if dropped.recv_timeout(LONGEST_TEST) == Err(RecvTimeoutError::Timeout) {
                // `eprintln!` would be captured, and lost.
                writeln!(std::io::stderr(), "{test} has not ended after {LONGEST_TEST:?}").ok();
                std::process::exit(101);
            }
        });
        Self { _alive: alive }
    }
}

/// Has the program start with no signal ignored or blocked. `nohup` and a shell's `&` hand such settings down.
#[cfg(unix)]
#[allow(unsafe_code)]
pub fn reset_signals(command: &mut std::process::Command) {
    use std::os::unix::process::CommandExt;

    // SAFETY: between fork and exec these calls neither allocate nor lock, and the set is filled before it is read.
    unsafe {
        command.pre_exec(|| {
            for signal in 1..32 {
                libc::signal(signal, libc::SIG_DFL);
            }
            let mut none = std::mem::MaybeUninit::uninit();
            libc::sigemptyset(none.as_mut_ptr());
            libc::sigprocmask(libc::SIG_SETMASK, none.as_ptr(), std::ptr::null_mut());
            Ok(())
        });
    }
}
