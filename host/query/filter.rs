//! Narrowing a question to some agents, a project or a span of time.

use std::path::Path;

use jiff::civil::{Date, DateTime};
use jiff::{Span, Timestamp, ZonedDateTime};

use crate::config::Environment;
use crate::index::Selection;
use crate::model::live::State;
use crate::model::project::{Projects, is_within};
use crate::model::session::Session;
use crate::model::time::Time;
use crate::model::windows;

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// All, if empty.
    pub agents: Vec<String>,
    /// An absolute path: sessions that started in or below it, or whose project is there.
    pub project: Option<String>,
    pub since: Option<Time>,
    /// The first moment that is left out.
    pub until: Option<Time>,
    pub limit: Option<usize>,
    /// All, if empty.
    pub states: Vec<State>,
    pub subagents: bool,
}

impl Filter {
    pub(super) fn selection(&self) -> Selection<'_> {
        Selection { agents: &self.agents, since: self.since, until: self.until, subagents: self.subagents }
    }

    /// Keeps the sessions that pass, for those that do not come from the index. The limit is left to the caller.
    pub(super) fn retain(&self, sessions: &mut Vec<Session>, projects: &mut Projects) {
        let is_in_folder = self.folder_test();
        sessions.retain(|session| {
            self.allows(session.state)
                && (self.subagents || !session.is_subagent())
                && session.updated_at >= self.since
                && self.until.is_none_or(|until| session.started_at.or(session.updated_at).is_some_and(|at| at < until))
                && is_in_folder(session.cwd.as_deref(), projects)
        });
    }

    pub(super) fn allows(&self, state: State) -> bool {
        self.states.is_empty() || self.states.contains(&state)
    }

    /// The test that a session's `cwd` must pass.
    pub(super) fn folder_test(&self) -> impl Fn(Option<&str>, &mut Projects) -> bool + use<> {
        // An agent records the folder either as the shell spelt it or with its links resolved.
        let real = self.project.as_ref().and_then(|folder| std::fs::canonicalize(folder).ok());
        let folders: Vec<_> =
            self.project.iter().cloned().chain(real.map(|real| real.to_string_lossy().into_owned())).collect();
        move |cwd, projects| {
            folders.is_empty()
                || cwd.is_some_and(|cwd| {
                    folders.iter().any(|folder| is_within(cwd, folder) || is_within(projects.of(cwd), folder))
                })
        }
    }
}

/// A folder that the user named, made absolute. One of Windows stays as it is, for a Windows home read from elsewhere.
pub fn folder(path: &Path, env: &Environment) -> String {
    windows::normal(&path.to_string_lossy()).unwrap_or_else(|| env.expand(path).to_string_lossy().into_owned())
}

/// The start of a date, a time, or a span such as `3d` before `now`.
pub fn parse_since(text: &str, now: &ZonedDateTime) -> Result<Time, String> {
    parse(text, now, false)
}

/// As [`parse_since`], but a date is included to its end.
pub fn parse_until(text: &str, now: &ZonedDateTime) -> Result<Time, String> {
    parse(text, now, true)
}

fn parse(text: &str, now: &ZonedDateTime, to_end_of_day: bool) -> Result<Time, String> {
    let local = |time: DateTime| time.to_zoned_datetime(now.time_zone().clone()).ok().map(|time| time.timestamp());
    let day = |date: Date| local(if to_end_of_day { date.tomorrow().ok()? } else { date }.into());
    let moment = match text {
        "today" => day(now.date()),
        "yesterday" => now.date().yesterday().ok().and_then(day),
        _ if !text.contains([':', 'T']) && text.parse::<Date>().is_ok() => text.parse().ok().and_then(day),
        _ => (text.parse::<Timestamp>().ok())
            .or_else(|| local(text.parse().ok()?))
            .or_else(|| local(now.date().to_datetime(text.parse().ok().filter(|_| text.contains(':'))?)))
            .or_else(|| Some(now.checked_sub(text.parse::<Span>().ok()?.abs()).ok()?.timestamp())),
    };
    moment
        .map(Time::from)
        .ok_or_else(|| "write a date (2026-12-25), a time (2026-12-25T14:00 or 14:00), or an age (3d, 12h)".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_local_and_the_last_day_is_included() {
        let now: ZonedDateTime = "2026-12-25T10:00-08:00[-08:00]".parse().unwrap();
        let since = |text| parse_since(text, &now).map(|time| time.to_string());
        assert_eq!(since("2026-12-24").unwrap(), "2026-12-24T08:00:00Z");
        assert_eq!(since("2026-12-24 09:30").unwrap(), "2026-12-24T17:30:00Z");
        assert_eq!(since("2026-12-24T09:30:00Z").unwrap(), "2026-12-24T09:30:00Z");
        assert_eq!(since("09:30").unwrap(), "2026-12-25T17:30:00Z");
        assert_eq!(since("3d").unwrap(), "2026-12-22T18:00:00Z");
        assert_eq!(parse_until("2026-12-24", &now).unwrap().to_string(), "2026-12-25T08:00:00Z");
        assert!(since("2026-13-01").is_err() && since("12").is_err());
    }
}
