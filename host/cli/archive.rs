//! `agents archive`

mod background;
mod schedule;

use anyhow::{Result, ensure};

pub use background::{keep_up, keep_up_for_good};

use super::console::{say, say_error};
use super::progress::Bar;
use super::{Context, Exit};
use crate::archive::{Archive, Lock};
use crate::archiving::{Report, Stock};
use crate::model::text::counted;
use crate::query::Needs;
use crate::render::words;

#[derive(clap::Args)]
pub struct Args {
    /// Read the whole archive back, name each damaged session, and change nothing
    #[arg(long)]
    check: bool,
    /// Print the lines that have this scheduler run `agents archive` every day
    #[arg(long, value_name = "SCHEDULER", value_enum, conflicts_with = "check")]
    schedule: Option<schedule::Scheduler>,
    /// Another command has started this run, and nobody waits for it
    #[arg(long, hide = true)]
    background: bool,
}

pub fn run(args: Args, context: &mut Context) -> Result<()> {
    let archive = Archive::of(&context.env);
    if let Some(scheduler) = args.schedule {
        return schedule::print(scheduler, context);
    } else if args.check {
        return check(&archive, context);
    } else if args.background {
        return background::run(&archive, context);
    }
    let is_first = !archive.is_started();
    let report = update(&archive, &lock(&archive)?, context)?;
    let (sessions, size) = (counted(report.sessions, "session"), words::bytes(report.bytes));
    let place = context.env.abbreviate(&archive.path);
    let line = format!("{} added, {} updated. {sessions} ({size}) in {place}", report.added, report.updated);
    if context.json { context.console.json(&report) } else { context.console.lines([line.into()]) }?;
    if is_first && !context.json {
        say(
            "\nFrom now on, any `agents` command brings the archive up to date, at most once an hour. If you may go a month \
             without running one, `agents archive --schedule systemd` (or `launchd`, or `cron`) prints a daily timer.",
        );
    }
    Ok(())
}

/// Waits for any other writer.
pub fn lock(archive: &Archive) -> Result<Lock> {
    let lock = archive.lock(|| {
        say("Waiting for another `agents` that is writing to the archive…");
        true
    })?;
    Ok(lock.expect("it has waited"))
}

fn update(archive: &Archive, lock: &Lock, context: &mut Context) -> Result<Report> {
    // A limit on the size of files would otherwise end the process without a word.
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default())?;
    archive.note_run(context.env.now())?;
    // After the lock, so that what is written is no older than what is there.
    let report = std::thread::scope(|threads| {
        let take = || Stock::take(archive, lock);
        let mut early = Some(threads.spawn(take));
        context.read(&Needs::history(), |history| {
            let stock = early.take().map_or_else(take, |thread| thread.join().expect("it does not panic"))?;
            history.archive_all(lock, stock, &Bar::of_sessions("Archiving"))
        })
    })?;
    background::clear_failure(&context.env);
    Ok(report)
}

fn check(archive: &Archive, context: &mut Context) -> Result<()> {
    archive.check_format()?;
    ensure!(archive.is_started(), "there is no archive yet; `agents archive` starts one");
    let report = context.read(&Needs::default(), |history| history.check_archive())?;
    let (sessions, size) = (counted(report.sessions, "session"), words::bytes(report.bytes));
    if context.json {
        context.console.json(&report)?;
    } else if report.damaged.is_empty() {
        context.console.lines([format!("Read back {sessions} ({size}), and found no damage").into()])?;
    }
    for damage in &report.damaged {
        say_error(&damage.id.iter().chain([&damage.message]).cloned().collect::<Vec<_>>().join(": "));
    }
    if report.damaged.is_empty() {
        return Ok(());
    }
    say(
        "`agents archive` mends those that their agents still have. Take any other from a backup, or `agents forget` it.",
    );
    Err(Exit(1).into())
}
