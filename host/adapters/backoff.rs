//! Keeping an adapter that hangs from delaying every command.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Adapter;
use crate::config::store;

/// The first pause, in milliseconds. Each further hang doubles it.
const FIRST_PAUSE: i64 = 30_000;
const LONGEST_PAUSE: i64 = 3_600_000;

/// After this long without a hang, the pauses start from the shortest again.
const FORGOTTEN_AFTER: i64 = 86_400_000;

#[derive(Serialize, Deserialize)]
struct Hang {
    at: i64,
    pause: i64,
    cause: String,
    /// The sources that it has hung on.
    sources: Vec<String>,
}

/// Why the adapter must not be called yet, if it must not.
pub fn pause(adapter: &Adapter) -> Option<String> {
    let hang = last_hang(adapter)?;
    let waited = adapter.settings.env.now().millis() - hang.at;
    (0..hang.pause).contains(&waited).then(|| explain(&hang.cause, hang.pause - waited))
}

/// Starts a pause, and says so.
pub fn record(adapter: &Adapter, cause: &str) -> String {
    // Several threads can hang at once, which is one hang.
    if let Some(message) = pause(adapter) {
        return message;
    }
    let at = adapter.settings.env.now().millis();
    let earlier = last_hang(adapter).filter(|hang| at - hang.at < FORGOTTEN_AFTER);
    let pause = earlier.as_ref().map_or(FIRST_PAUSE, |hang| hang.pause.saturating_mul(2).min(LONGEST_PAUSE));
    let sources = earlier.map(|hang| hang.sources).unwrap_or_default();
    save(adapter, &Hang { at, pause, cause: cause.to_owned(), sources });
    explain(cause, pause)
}

/// Notes the source that the adapter has just hung on.
pub fn blame(adapter: &Adapter, source: &str) {
    if let Some(mut hang) = last_hang(adapter).filter(|hang| !hang.sources.iter().any(|known| known == source)) {
        hang.sources.push(source.to_owned());
        save(adapter, &hang);
    }
}

impl Adapter {
    /// The sources that it has hung on. They are best tried last, so that they do not keep the others waiting for good.
    pub fn suspect_sources(&self) -> Vec<String> {
        last_hang(self).map(|hang| hang.sources).unwrap_or_default()
    }
}

fn save(adapter: &Adapter, hang: &Hang) {
    if let Err(error) = store::write(&path(adapter), &serde_json::to_vec(hang).unwrap_or_default()) {
        tracing::debug!("cannot remember that {} hung: {error}", adapter.id());
    }
}

fn explain(cause: &str, millis: i64) -> String {
    format!("{cause}; it will be tried again in {} s", (millis + 999) / 1000)
}

fn last_hang(adapter: &Adapter) -> Option<Hang> {
    serde_json::from_slice(&std::fs::read(path(adapter)).ok()?).ok()
}

fn path(adapter: &Adapter) -> PathBuf {
    adapter.settings.env.cache_dir().join("paused").join(&adapter.component.hash)
}
