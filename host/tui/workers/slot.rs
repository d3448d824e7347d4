//! A request of which only the latest counts.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub struct Slot<T> {
    wanted: Mutex<Option<T>>,
    changed: Condvar,
}

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self { wanted: Mutex::new(None), changed: Condvar::new() }
    }
}

impl<T: Clone + PartialEq> Slot<T> {
    pub fn set(&self, request: Option<T>) {
        *self.lock() = request;
        self.changed.notify_all();
    }

    pub fn holds(&self, request: &T) -> bool {
        self.lock().as_ref() == Some(request)
    }

    /// What is wanted, as soon as that is not `known`, or after `patience`.
    pub fn next(&self, known: Option<&T>, patience: Duration) -> Option<T> {
        let waited = self.changed.wait_timeout_while(self.lock(), patience, |wanted| wanted.as_ref() == known);
        waited.unwrap_or_else(PoisonError::into_inner).0.clone()
    }

    fn lock(&self) -> MutexGuard<'_, Option<T>> {
        self.wanted.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
