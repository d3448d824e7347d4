//! How long a guest may run: for as long as it gets through new data.
//!
//! The clock is the thread's processor time, so a busy or suspended machine takes nothing from a healthy guest.

use std::time::Duration;

/// How long a guest may compute without reading anything new.
const IDLE: Duration = Duration::from_secs(3);

/// The slowest reading that counts as progress, in bytes a second. Real adapters are hundreds of times faster.
const SLOWEST_READ: f64 = 500e3;

/// The slowest pace at which a guest may work through what it has already read, as it does with one large document.
const SLOWEST_PARSE: f64 = 16e6;

/// How many bytes of results one byte of input can explain.
const OUTPUT_RATIO: u64 = 100;

/// The error that ends a guest which is getting nowhere.
#[derive(Debug)]
pub enum Stalled {
    Looping,
    Sleeping,
    /// It keeps returning more.
    Flooding,
}

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    deadline: Duration,
    read: u64,
    /// How much of `read` has not been turned into time yet.
    uncredited: u64,
}

impl Budget {
    pub fn start() -> Self {
        Self { deadline: clock() + IDLE, read: 0, uncredited: 0 }
    }

    /// Counts bytes that the guest has not had before.
    pub fn credit(&mut self, bytes: u64) {
        self.read = self.read.saturating_add(bytes);
        self.uncredited = self.uncredited.saturating_add(bytes);
    }

    /// Does work of the host's own, which takes nothing from the guest.
    pub fn excusing<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (start, result) = (clock(), work());
        self.deadline += clock() - start;
        result
    }

    pub fn read(&self) -> u64 {
        self.read
    }

    /// Fails if `bytes` of results exceed what the reading explains by more than `room`.
    pub fn check_output(&self, bytes: usize, room: usize) -> Result<(), Stalled> {
        let fits = bytes.saturating_sub(room) as u64 <= self.read.saturating_mul(OUTPUT_RATIO);
        if fits { Ok(()) } else { Err(Stalled::Flooding) }
    }

    pub fn check(&mut self) -> Result<(), Stalled> {
        let now = clock();
        if self.uncredited > 0 {
            let earned = Duration::from_secs_f64(std::mem::take(&mut self.uncredited) as f64 / SLOWEST_READ);
            let ceiling = now + IDLE + Duration::from_secs_f64(self.read as f64 / SLOWEST_PARSE);
            self.deadline = (self.deadline + earned).min(ceiling);
        }
        if now > self.deadline { Err(Stalled::Looping) } else { Ok(()) }
    }
}

#[cfg(unix)]
fn clock() -> Duration {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

#[cfg(windows)]
fn clock() -> Duration {
    cpu_time::ThreadTime::now().as_duration()
}

impl std::fmt::Display for Stalled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Looping => write!(f, "timed out after {} s without progress", IDLE.as_secs()),
            Self::Flooding => f.write_str("returned more than the limits on output allow"),
            Self::Sleeping => f.write_str("tried to sleep"),
        }
    }
}

impl std::error::Error for Stalled {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_in_which_the_thread_does_not_run_costs_nothing() {
        let mut budget = Budget { deadline: clock() + Duration::from_millis(100), ..Budget::start() };
        std::thread::sleep(Duration::from_millis(300));
        assert!(budget.check().is_ok());
        let spun = std::iter::repeat_with(|| budget.check()).find_map(Result::err);
        assert!(matches!(spun, Some(Stalled::Looping)));
    }
}
