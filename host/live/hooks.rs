//! The events that agents pipe to `agents hook`, kept in a few small files for each agent.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::config::{Clock, Environment, store};
use crate::model::live::Hook;
use crate::model::manifest::check_id;
use crate::model::text::first_chars;
use crate::model::time::Time;

/// The most bytes of one record. An event can hold a whole file, of which a state needs nothing.
const RECORD_LIMIT: usize = 8 << 10;

/// How many characters of each string, and how many items of each list or inner object, are kept: the first that fits.
const CUTS: [(usize, usize); 3] = [(1000, 32), (200, 8), (200, 0)];

/// A session's file is set aside at this size, in place of the last one that was.
const FILE_LIMIT: u64 = 32 << 10;

/// How many files are kept for an agent.
const FILES_KEPT: usize = 128;

/// Records an event. Each session has its own file, so that a busy one cannot push out the event of one that waits.
pub fn record(env: &Environment, agent: &str, event: Value) -> Result<()> {
    check_id(agent)?;
    let session = xxhash_rust::xxh3::xxh3_64(event["session_id"].as_str().unwrap_or_default().as_bytes());
    let (folder, line) = (folder(env, agent), format!("\n{} {}", Clock::SYSTEM.now().millis(), shortened(event)?));
    let path = folder.join(format!("{session:016x}"));
    store::create_private_dir(&folder)?;
    match path.metadata() {
        Ok(file) if file.len() < FILE_LIMIT => {}
        // Another hook may do either at the same moment.
        Ok(_) => drop(fs::rename(&path, path.with_extension("old"))),
        Err(_) => newest_first(&folder).iter().skip(FILES_KEPT).for_each(|(_, path)| drop(fs::remove_file(path))),
    }
    Ok(File::options().append(true).create(true).open(path)?.write_all(line.as_bytes())?)
}

/// The events of the sessions that have had one since `since`, oldest first.
pub(super) fn read(env: &Environment, agent: &str, since: Time) -> Vec<Hook> {
    let parse = |line: &str| {
        let (time, payload) = line.split_once(' ')?;
        Some(Hook { received_at: Time::from_millis(time.parse().ok()?)?, payload: payload.to_owned() })
    };
    let mut hooks = Vec::new();
    for (_, path) in newest_first(&folder(env, agent)).iter().rev().filter(|(written_at, _)| *written_at >= since) {
        hooks.extend(String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).lines().filter_map(parse));
    }
    hooks.sort_by_key(|hook| hook.received_at);
    hooks
}

fn folder(env: &Environment, agent: &str) -> PathBuf {
    env.state_dir().join("hooks").join(agent)
}

fn newest_first(folder: &Path) -> Vec<(Time, PathBuf)> {
    let dated = |entry: fs::DirEntry| Some((entry.metadata().ok()?.modified().ok()?.into(), entry.path()));
    let mut files: Vec<_> = folder.read_dir().into_iter().flatten().flatten().filter_map(dated).collect();
    files.sort_by(|a: &(Time, _), b| b.0.cmp(&a.0).then(a.1.cmp(&b.1)));
    files
}

fn shortened(mut event: Value) -> Result<String> {
    ensure!(event.is_object(), "the event is no JSON object");
    for (chars, items) in CUTS {
        event.as_object_mut().into_iter().flatten().for_each(|(_, value)| cut(value, chars, items));
        let text = event.to_string();
        if text.len() <= RECORD_LIMIT {
            return Ok(text);
        }
    }
    anyhow::bail!("the event is over the limit of {} KiB even without its long values", RECORD_LIMIT >> 10)
}

fn cut(value: &mut Value, chars: usize, items: usize) {
    match value {
        Value::String(text) => *text = first_chars(std::mem::take(text), chars),
        Value::Array(list) => {
            list.truncate(items);
            list.iter_mut().for_each(|item| cut(item, chars, items));
        }
        Value::Object(fields) => {
            *fields = std::mem::take(fields).into_iter().take(items).collect();
            fields.values_mut().for_each(|field| cut(field, chars, items));
        }
        _ => {}
    }
}
