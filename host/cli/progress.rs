//! A progress bar on stderr, for work that takes long.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::refresh::Progress;

/// A quicker scan shows nothing.
const DELAY: Duration = Duration::from_millis(400);

pub struct Bar {
    template: String,
    shown: Mutex<Option<(Instant, Option<ProgressBar>)>>,
}

impl Bar {
    pub fn of_bytes(label: &str) -> Self {
        Self { template: format!("{label} {{wide_bar}} {{bytes}} of {{total_bytes}}"), shown: Mutex::default() }
    }

    pub fn of_sessions(label: &str) -> Self {
        Self { template: format!("{label} {{wide_bar}} {{pos}} of {{len}} sessions"), shown: Mutex::default() }
    }
}

impl Progress for Bar {
    fn report(&self, done: u64, total: u64) {
        let mut shown = self.shown.lock().unwrap_or_else(PoisonError::into_inner);
        if done >= total {
            return shown.take().and_then(|(_, bar)| bar).iter().for_each(ProgressBar::finish_and_clear);
        }
        let (start, bar) = shown.get_or_insert_with(|| (Instant::now(), None));
        if start.elapsed() >= DELAY {
            let style = || ProgressStyle::with_template(&self.template).expect("a valid template");
            bar.get_or_insert_with(|| ProgressBar::new(total).with_style(style())).set_position(done);
        }
    }
}
