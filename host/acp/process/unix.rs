//! Signals, descriptors and families of processes on Unix.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdout, Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use crate::live::system::{self, Entry};

const FORWARDED: [i32; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];

/// The `si_code` of a signal that Linux itself sends.
const SI_KERNEL: i32 = 0x80;

pub struct Watch {
    signals: Receiver<i32>,
    is_told_to_end: Arc<AtomicBool>,
    alive: PipeWriter,
}

pub struct Output {
    stdout: ChildStdout,
    alive: PipeReader,
}

/// A process and its descendants.
pub struct Family(Vec<Entry>);

impl Watch {
    pub fn new(stdout: ChildStdout) -> io::Result<(Self, Output)> {
        let mut incoming = SignalsInfo::<WithRawSiginfo>::new(FORWARDED.iter().chain(&[SIGCHLD]))?;
        let (sender, signals) = mpsc::channel();
        std::thread::spawn(move || {
            // The agent shares our process group, so a terminal's Ctrl-C has reached it already.
            let from_key = |signal, code| code == SI_KERNEL && matches!(signal, SIGINT | SIGQUIT);
            incoming
                .forever()
                .filter(|it| !from_key(it.si_signo, it.si_code))
                .try_for_each(|it| sender.send(it.si_signo))
        });
        let is_told_to_end = Arc::new(AtomicBool::new(false));
        for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
            signal_hook::flag::register(signal, is_told_to_end.clone())?;
        }
        let (alive, writer) = io::pipe()?;
        Ok((Self { signals, is_told_to_end, alive: writer }, Output { stdout, alive }))
    }

    /// Tells the [`Output`] that the agent has ended. What it returns says whether a signal has told us to end too.
    pub fn end(self) -> impl Fn() -> bool {
        drop(self.alive);
        move || self.is_told_to_end.load(Ordering::Relaxed)
    }

    /// Returns after one signal, which may be that the child has ended, or after a second.
    pub fn forward_signals(&self, child: &Child) {
        let signal = self.signals.recv_timeout(Duration::from_secs(1)).ok().filter(|&signal| signal != SIGCHLD);
        if let Some(signal) = signal.and_then(Signal::from_named_raw) {
            kill_process(Pid::from_child(child), signal).ok();
        }
    }
}

impl Read for Output {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // In this order, so that all that was written before the end is seen.
        let mut both = [PollFd::new(&self.alive, PollFlags::IN), PollFd::new(&self.stdout, PollFlags::IN)];
        poll(&mut both, None)?;
        if both[1].revents().is_empty() { Ok(0) } else { self.stdout.read(buffer) }
    }
}

impl Family {
    pub fn of(child: &Child) -> Self {
        let system = system::now();
        let mut others: Vec<_> = system.pids().into_iter().filter_map(|pid| system.entry(pid)).collect();
        let mut members: Vec<_> = others.extract_if(.., |it| it.pid == child.id()).collect();
        let mut next = 0;
        while let Some(parent) = members.get(next).map(|member| member.pid) {
            members.extend(others.extract_if(.., |it| it.parent_pid == parent));
            next += 1;
        }
        Self(members)
    }

    pub fn terminate(&self) {
        self.signal(Signal::TERM);
    }

    pub fn kill(&self) {
        self.signal(Signal::KILL);
    }

    fn signal(&self, signal: Signal) {
        let system = system::now();
        let is_alive = |member: &&Entry| system.entry(member.pid).is_some_and(|it| it.identity() == member.identity());
        for pid in self.0.iter().filter(is_alive).filter_map(|member| Pid::from_raw(member.pid as i32)) {
            kill_process(pid, signal).ok();
        }
    }
}

/// SIGKILL cannot be handed on, so the system is asked to do that.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn tie(command: &mut Command) {
    let tie = || Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?);
    // SAFETY: between fork and exec this makes one system call, and neither allocates nor locks.
    unsafe { std::os::unix::process::CommandExt::pre_exec(command, tie) };
}

#[cfg(not(target_os = "linux"))]
pub fn tie(_: &mut Command) {}

/// The only handle on stdout, unbuffered. Nothing else can write to the editor, and dropping it ends the stream.
pub fn take_stdout() -> io::Result<File> {
    let stdout = io::stdout().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdout(File::options().write(true).open("/dev/null")?)?;
    Ok(stdout.into())
}

/// Ends this process as another one ended: with its exit status, or by its signal.
pub fn exit_as(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        // A core dump of ours would replace the agent's.
        let none = rustix::process::Rlimit { current: Some(0), maximum: Some(0) };
        rustix::process::setrlimit(rustix::process::Resource::Core, none).ok();
        signal_hook::low_level::emulate_default_handler(signal).ok();
    }
    std::process::exit(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1))
}
