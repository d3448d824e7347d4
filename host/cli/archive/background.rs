//! Keeping the archive up to date from other commands, none of which waits for that.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use crate::archive::Archive;
use crate::cli::{Context, background};
use crate::config::{Config, Environment, store};
use crate::model::warning::Warning;

const INTERVAL: Duration = Duration::from_secs(3600);

/// Starts a run if one is due. Gives a warning if the last one failed.
pub fn keep_up(env: &Environment) -> Option<Warning> {
    let (archive, now) = (Some(Archive::of(env)).filter(Archive::is_started)?, env.now());
    // A time in the future is that of a clock that was wrong.
    let is_due =
        archive.last_run().is_none_or(|last| u128::from(last.millis().abs_diff(now.millis())) >= INTERVAL.as_millis());
    let is_wanted =
        || Config::load(env).is_ok_and(|config| config.archive.background) && archive.check_format().is_ok();
    let started = || {
        archive.note_run(now)?;
        anyhow::Ok(background::start(&["archive", "--background"])?)
    };
    let failure = if is_due && is_wanted() { started().err().map(|error| format!("{error:#}")) } else { None };
    let failure = failure.or_else(|| std::fs::read_to_string(failure_path(env)).ok())?;
    Some(Warning::general(format!("the archive is not up to date; `agents archive` tries again: {failure}")))
}

/// The same, again and again, for a command that keeps running. The next short one tells of any failure.
pub fn keep_up_for_good(env: Environment) {
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(INTERVAL / 6);
            keep_up(&env);
        }
    });
}

pub(super) fn run(archive: &Archive, context: &mut Context) -> Result<()> {
    background::give_way();
    context.gives_notices = false;
    let mut run = || match archive.is_started().then(|| archive.lock(|| false)).transpose()?.flatten() {
        Some(lock) => super::update(archive, &lock, context).map(drop),
        None => Ok(()),
    };
    let result = run();
    if let Err(error) = &result {
        store::write(&failure_path(&context.env), format!("{error:#}").as_bytes())?;
    }
    result
}

pub(super) fn clear_failure(env: &Environment) {
    // Usually there is none.
    std::fs::remove_file(failure_path(env)).ok();
}

fn failure_path(env: &Environment) -> PathBuf {
    env.state_dir().join("archive-failure")
}
