//! What other machines have last said of their running sessions. Their connections write it, and every host reads it.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use crate::model::session::Session;

/// A machine that is followed speaks three times as often.
const FRESH: Duration = Duration::from_secs(6);

#[derive(Debug, Default)]
pub struct Board(Mutex<Posts>);

#[derive(Debug, Default)]
struct Posts {
    /// By the wall clock, which goes on while a laptop sleeps.
    by_machine: BTreeMap<String, (SystemTime, Result<Vec<Session>, String>)>,
    live_changes: u64,
    history_changes: u64,
}

impl Board {
    /// What runs on a machine, or why that is not known.
    pub fn post(&self, machine: &str, news: Result<Vec<Session>, String>) {
        let mut posts = self.lock();
        posts.live_changes += u64::from(posts.by_machine.get(machine).is_none_or(|(_, known)| *known != news));
        posts.by_machine.insert(machine.to_owned(), (SystemTime::now(), news));
    }

    /// Sessions have been fetched.
    pub fn note_history(&self) {
        self.lock().history_changes += 1;
    }

    /// Old news is no news.
    pub fn read(&self) -> BTreeMap<String, Result<Vec<Session>, String>> {
        let current = |(at, news): &(SystemTime, Result<_, _>)| match news {
            Ok(_) if !is_fresh(*at) => Err("it has gone quiet".to_owned()),
            news => news.clone(),
        };
        self.lock().by_machine.iter().map(|(machine, post)| (machine.clone(), current(post))).collect()
    }

    /// Numbers that change with what [`read`](Self::read) gives, and with the history.
    pub fn marks(&self) -> (u64, u64) {
        let posts = self.lock();
        let fresh = Vec::from_iter(posts.by_machine.values().map(|(at, _)| is_fresh(*at)));
        (rustc_hash::FxBuildHasher.hash_one((posts.live_changes, fresh)), posts.history_changes)
    }

    fn lock(&self) -> MutexGuard<'_, Posts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_fresh(at: SystemTime) -> bool {
    at.elapsed().unwrap_or_else(|ahead| ahead.duration()) < FRESH
}
