//! What agents have given their status lines: the only place where some tell of their quotas and context windows.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::{Environment, store};
use crate::model::gauges::{Limit, keep_newest};
use crate::model::manifest::{StatusLimit, StatusLine};
use crate::model::text::{first_chars, one_line};
use crate::model::time::Time;

/// How many sessions' context windows are remembered.
const WINDOWS_KEPT: usize = 200;

/// A reading that has not changed is written again after this many milliseconds. A status line is drawn all the time.
const REWRITE: i64 = 60_000;

/// One agent's file. Keys may be added.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Readings {
    pub limits: Vec<Limit>,
    /// Newest last.
    windows: Vec<Window>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Window {
    session_id: Option<String>,
    model: Option<String>,
    tokens: u64,
}

/// What one drawing of a status line was given.
pub struct Status {
    pub model_name: Option<String>,
    pub context_percent: Option<f64>,
    pub limits: Vec<Limit>,
    window: Option<Window>,
}

impl Status {
    pub fn read(input: &Value, layout: &StatusLine, now: Time) -> Self {
        let at = |pointer: &Option<String>| input.pointer(pointer.as_ref()?);
        let text = |pointer| Some(first_chars(one_line(at(pointer)?.as_str()?), 256));
        let percent = |value: &Value| value.as_f64().filter(|used| (0.0..1e6).contains(used));
        let limit = |StatusLimit { minutes, used_percent, resets_at }: &StatusLimit| {
            let resets_at = at(resets_at).and_then(|it| Time::from_millis((it.as_f64()? * 1000.0) as i64));
            let used_percent = Some(percent(input.pointer(used_percent)?)?);
            Some(Limit { name: None, window_minutes: *minutes, used_percent, resets_at, seen_at: now })
        };
        let tokens = at(&layout.context_window).and_then(Value::as_u64).filter(|&tokens| tokens > 0);
        Self {
            model_name: text(&layout.model_name).or(text(&layout.model)),
            context_percent: at(&layout.context_percent).and_then(percent),
            limits: layout.limits.iter().filter_map(limit).collect(),
            window: tokens.map(|tokens| Window {
                session_id: text(&layout.session_id),
                model: text(&layout.model),
                tokens,
            }),
        }
    }

    /// Two that are recorded at once may lose one, which its next drawing makes up for.
    pub fn record(&self, env: &Environment, agent: &str) -> Result<()> {
        let known = Readings::load(env, agent);
        let mut readings = known.clone();
        for limit in &self.limits {
            // An idle session goes on drawing what it last heard, which may be of a window that is over.
            let is_no_news = |old: &Limit| {
                let is_same = (old.used_percent, old.resets_at) == (limit.used_percent, limit.resets_at);
                let is_over =
                    limit.resets_at.is_some_and(|end| end <= limit.seen_at) && limit.resets_at < old.resets_at;
                is_over || is_same && limit.seen_at.millis() - old.seen_at.millis() < REWRITE
            };
            if !known.limits.iter().any(|old| old.window_minutes == limit.window_minutes && is_no_news(old)) {
                readings.limits.retain(|old| old.window_minutes != limit.window_minutes);
                keep_newest(&mut readings.limits, limit.clone());
            }
        }
        if let Some(window) = self.window.as_ref().filter(|window| !known.windows.contains(window)) {
            readings.windows.retain(|other| other.session_id != window.session_id);
            readings.windows.drain(..readings.windows.len().saturating_sub(WINDOWS_KEPT - 1));
            readings.windows.push(window.clone());
        }
        if readings != known {
            store::write(&path(env, agent), &serde_json::to_vec(&readings)?)?;
        }
        Ok(())
    }
}

impl Readings {
    /// A file that cannot be read has none, and the next drawing replaces it.
    pub fn load(env: &Environment, agent: &str) -> Self {
        std::fs::read(path(env, agent)).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default()
    }

    /// A session's context window, or else that which another session had with the same model.
    pub fn window(&self, session_id: &str, model: Option<&str>) -> Option<u64> {
        let own = self.windows.iter().find(|window| window.session_id.as_deref() == Some(session_id));
        own.or_else(|| self.windows.iter().rfind(|it| model.is_some() && it.model.as_deref() == model))
            .map(|it| it.tokens)
    }
}

fn path(env: &Environment, agent: &str) -> PathBuf {
    env.state_dir().join(format!("status-line-{agent}.json"))
}
