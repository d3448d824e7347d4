//! Keeping the board, and the copies, level with other machines: one connection each, which comes back by itself.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::Link;
use super::pull::Pull;
use super::wire::{Ask, Reply};
use crate::archive::Archive;
use crate::config::{Remote, Settings};
use crate::model::session::Session;
use crate::remote::{Outcome, sightings};

/// The first and the longest wait before connecting again.
const RETRY: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(20));

/// How often live state is asked for during a long fetch.
const GLANCE: Duration = Duration::from_secs(1);

/// After a fetch it rests this many times as long, up to a limit, since a working agent changes its session all the time.
const REST: (u32, Duration) = (4, Duration::from_secs(10));

/// Follows a machine until the process ends. If its questions are `shown`, `answer` goes by them.
pub fn follow(settings: Arc<Settings>, remote: Remote, is_shown: bool) {
    std::thread::spawn(move || {
        let mut pause = RETRY.0;
        loop {
            let start = Instant::now();
            let Err(error) = attend(&settings, &remote, is_shown);
            settings.board.post(&remote.name, Err(format!("{error:#}")));
            pause = if start.elapsed() > RETRY.1 { RETRY.0 } else { pause };
            std::thread::sleep(pause);
            pause = (pause * 2).min(RETRY.1);
        }
    });
}

/// Asks these machines, all at once, what is running.
pub fn look_once(settings: &Settings, remotes: &[Remote], may_prompt: bool) {
    let ask = |remote| {
        let (sessions, _) = look(&mut Link::open(remote, may_prompt)?, false, true)?;
        sightings::note(&settings.env, remote, &sessions);
        anyhow::Ok(sessions)
    };
    let news: Vec<_> = std::thread::scope(|threads| {
        let asking = Vec::from_iter(remotes.iter().map(|remote| threads.spawn(move || ask(remote))));
        asking
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    for (remote, news) in remotes.iter().zip(news) {
        settings.board.post(&remote.name, news.map_err(|error| format!("{error:#}")));
    }
}

fn attend(settings: &Settings, remote: &Remote, is_shown: bool) -> Result<Infallible> {
    let (mut link, copies) = (Link::open(remote, false)?, Archive::of_remote(&settings.env, &remote.name));
    let post = |link: &mut Link, waits| {
        let (sessions, history) = look(link, waits, is_shown)?;
        settings.board.post(&remote.name, Ok(sessions));
        anyhow::Ok(history)
    };
    let (mut history, mut fetched, mut rested_at) = (post(&mut link, false)?, None, Instant::now());
    loop {
        // Another `agents` may be fetching the same.
        if fetched != Some(history)
            && Instant::now() >= rested_at
            && let Some(lock) = copies.lock(|| false)?
        {
            let (start, mut looked_at, outcome) = (Instant::now(), Instant::now(), &mut Outcome::default());
            let pull =
                Pull { link: &mut link, archive: Archive::of(&settings.env), copies: &copies, lock: &lock, outcome };
            pull.run(&mut |link, _, _| {
                if looked_at.elapsed() >= GLANCE {
                    looked_at = post(link, false).map(|_| Instant::now())?;
                }
                Ok(())
            })?;
            settings.board.note_history();
            (fetched, rested_at) = (Some(history), Instant::now() + (start.elapsed() * REST.0).min(REST.1));
        }
        // A view has no room for the far end's warnings; `agents sync` gives them.
        link.warnings.clear();
        history = post(&mut link, true)?;
    }
}

fn look(link: &mut Link, waits: bool, is_shown: bool) -> Result<(Vec<Session>, u64)> {
    let (Reply::Running { sessions, history }, _) = link.ask(&Ask::Look { waits, is_shown })? else {
        bail!(Link::confusion())
    };
    Ok((sessions.into_iter().map(|told| told.adopted(&link.remote.name)).collect(), history))
}
