//! A few hosts that requests take turns with, since a host blocks and owns a connection to the index.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use tokio::sync::Semaphore;

use super::{Answer, History, Host, Needs};
use crate::config::Settings;
use crate::model::warning::{Given, Warning};

/// Enough that a slow search does not hold up other pages, and few enough to bound the transcripts in memory.
pub const SIZE: usize = 4;

type Warn = Box<dyn Fn(&[Warning]) + Send + Sync>;

pub struct Pool {
    pub settings: Arc<Settings>,
    idle: Mutex<Vec<Host>>,
    /// Requests queue here rather than for a thread, so that one whose reader has left is never begun.
    places: Arc<Semaphore>,
    warn: Warn,
    warned: Mutex<Given>,
}

impl Pool {
    pub fn new(host: Host, warn: impl Fn(&[Warning]) + Send + Sync + 'static) -> Self {
        Self {
            settings: host.settings.clone(),
            idle: Mutex::new(vec![host]),
            places: Arc::new(Semaphore::new(SIZE)),
            warn: Box::new(warn),
            warned: Mutex::default(),
        }
    }

    /// As [`Host::read`], on a thread that may block, with a host that has just looked for adapters and data roots.
    pub async fn read<T: Send + 'static>(
        self: Arc<Self>,
        needs: Needs,
        questions: impl FnMut(&History) -> Result<T> + Send + 'static,
    ) -> Result<Answer<T>> {
        self.with_host(move |host| host.read(&needs, questions)).await
    }

    pub async fn with_host<T: Send + 'static>(
        self: Arc<Self>,
        task: impl FnOnce(&mut Host) -> T + Send + 'static,
    ) -> Result<T> {
        let place = self.places.clone().acquire_owned().await?;
        let work = move || {
            let idle = lock(&self.idle).pop();
            let mut host = idle.unwrap_or_else(|| Host::open(self.settings.clone()));
            host.reload();
            let answer = task(&mut host);
            lock(&self.idle).push(host);
            drop(place);
            answer
        };
        tokio::task::spawn_blocking(work).await.context("the request failed through a fault in agents")
    }

    /// Passes on the warnings that have not been given before.
    pub fn report(&self, warnings: Vec<Warning>) {
        (self.warn)(&lock(&self.warned).fresh(warnings));
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
