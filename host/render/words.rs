//! Numbers, times and sessions in a few characters.

use jiff::tz::TimeZone;

use crate::adapters::Adapter;
use crate::config::Environment;
use crate::model::project;
use crate::model::session::{Cost, Relation, Session, Stored};
use crate::model::text::{counted, one_line};
use crate::model::time::Time;
use crate::model::tokens::Usage;
use crate::model::warning::Warning;
use crate::query::blame::{Blame, BlameRequest};
use crate::query::usage::UsageRow;

/// A count to three figures, as in `12.3k`.
pub fn count(count: u64) -> String {
    let Some((unit, suffix)) =
        [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")].into_iter().find(|(unit, _)| count as f64 >= unit * 0.9995)
    else {
        return count.to_string();
    };
    let value = count as f64 / unit;
    format!("{value:.*}{suffix}", usize::from(value < 99.95))
}

/// All of a usage's tokens, after `~` if they are approximate.
pub fn tokens(usage: &Usage) -> String {
    marked(usage.total(), usage)
}

/// Its input, output, cache reads and cache writes, marked in the same way.
pub fn counts(usage: &Usage) -> [String; 4] {
    [usage.input, usage.output, usage.cache_read, usage.cache_write].map(|tokens| marked(tokens, usage))
}

fn marked(tokens: u64, usage: &Usage) -> String {
    format!("{}{}", if usage.approximate && tokens > 0 { "~" } else { "" }, count(tokens))
}

/// Dollars and cents, as in `$1,204.50`.
pub fn dollars(amount: f64) -> String {
    if amount > 0.0 && amount < 0.005 {
        return "<$0.01".to_owned();
    }
    let mut text = format!("{amount:.2}");
    for at in (1..text.len() - 3).rev().skip(2).step_by(3).collect::<Vec<_>>() {
        text.insert(at, ',');
    }
    format!("${text}")
}

/// A row's cost, with `+` where some of it has no price.
pub fn cost(row: &UsageRow) -> String {
    let more = if row.unpriced_models.is_empty() { "" } else { "+" };
    row.cost_usd
        .or(row.unpriced_models.is_empty().then_some(0.0))
        .map_or("unpriced".to_owned(), |cost| dollars(cost) + more)
}

/// How long ago, as in `5m`.
pub fn age(time: Time, now: Time) -> String {
    const DAY: i64 = 86_400;
    let seconds = (now.millis() - time.millis()).max(0) / 1000;
    let units =
        [(365 * DAY, 365 * DAY, "y"), (60 * DAY, 30 * DAY, "mo"), (DAY, DAY, "d"), (3600, 3600, "h"), (60, 60, "m")];
    let (_, unit, suffix) = units.into_iter().find(|(from, ..)| seconds >= *from).unwrap_or((0, 1, "s"));
    format!("{}{suffix}", seconds / unit)
}

/// A local date and time, to the minute.
pub fn moment(time: Time, zone: &TimeZone) -> String {
    time.local(zone).strftime("%Y-%m-%d %H:%M").to_string()
}

/// A local time of day, after its date unless that is the day of `start`.
pub fn clock(time: Time, start: Option<Time>, zone: &TimeZone) -> String {
    let is_first_day = start.is_none_or(|start| start.local(zone).date() == time.local(zone).date());
    if is_first_day { time.local(zone).strftime("%H:%M").to_string() } else { moment(time, zone) }
}

pub fn title(session: &Session) -> &str {
    session.title.as_deref().unwrap_or(if session.session_id.is_some() { "(untitled)" } else { "(no session yet)" })
}

/// A size, as in `1.20 MB`.
pub fn bytes(count: u64) -> String {
    indicatif::DecimalBytes(count).to_string()
}

/// The last part of its project's path.
pub fn project_name(session: &Session) -> String {
    one_line(session.project.as_deref().map_or("", project::name))
}

/// Its project, after its machine if that is another, as in `box:shop`.
pub fn machine_and_project(session: &Session) -> String {
    session.machine.as_ref().map(|machine| format!("{machine}:")).unwrap_or_default() + &project_name(session)
}

/// The same with its branch, as in `box:shop@main`.
pub fn place(session: &Session) -> String {
    machine_and_project(session) + &session.git_branch.as_ref().map(|branch| format!("@{branch}")).unwrap_or_default()
}

/// What it has cost with its sub-agents, with `+` where some of that has no price.
pub fn whole_cost(cost: &Cost) -> Option<String> {
    cost.total_cost_usd.map(|whole| dollars(whole) + if cost.cost_is_partial { "+" } else { "" })
}

/// The same, and its own if that is less.
pub fn both_costs(cost: &Cost) -> Option<String> {
    let own = Some(cost.cost_usd.unwrap_or(0.0)).filter(|&own| Some(own) != cost.total_cost_usd);
    Some(whole_cost(cost)? + &own.map(|own| format!(" with sub-agents, {} alone", dollars(own))).unwrap_or_default())
}

/// Where it is stored if that is unusual, its relation to its parent, and then its badges.
pub fn labels(session: &Session) -> impl Iterator<Item = &str> {
    let stored = (session.stored == Stored::Archive).then_some("in archive");
    stored.into_iter().chain(session.relation.map(relation)).chain(session.badges.iter().map(String::as_str))
}

/// The labels as they follow a title, each as ` [fork]`.
pub fn bracketed_labels(session: &Session) -> String {
    labels(session).map(|label| format!(" [{label}]")).collect()
}

/// How many files of the same name are offered when a file has no edits.
pub const NAMESAKES: usize = 10;

/// Why a blame is empty.
pub fn no_blame(request: &BlameRequest, blame: &Blame, env: &Environment) -> String {
    let file = env.abbreviate(request.path(env));
    let verdict = match request.line.filter(|_| blame.was_changed) {
        Some(line) => format!("No session wrote line {line} of {file}, though some changed the file."),
        None => format!("No session changed {file}."),
    };
    verdict + " Edits made by shell commands are not seen."
}

pub fn relation(relation: Relation) -> &'static str {
    match relation {
        Relation::Fork => "fork",
        Relation::Subagent => "sub-agent",
    }
}

/// What stands above a transcript, as labels and values.
pub fn facts(session: &Session, zone: &TimeZone) -> Vec<(String, String)> {
    let joined = |parts: Vec<Option<String>>, between| parts.into_iter().flatten().collect::<Vec<_>>().join(between);
    let mut span =
        vec![session.started_at.map(|time| moment(time, zone)), session.updated_at.map(|time| moment(time, zone))];
    span.dedup();
    let (prompts, tool_calls) =
        (counted(session.prompts as usize, "prompt"), counted(session.tool_calls as usize, "tool call"));
    let state = session.live.as_ref().map(|_| session.state.name().to_owned());
    let outcome = session.outcome.map(|outcome| format!("last turn {}", outcome.name()));
    let mut facts = vec![
        ("id", session.id.clone()),
        ("agent", joined(vec![Some(session.agent_name.clone()), session.model.clone()], ", ")),
        ("state", joined(vec![state, outcome, session.detail.clone()], ", ")),
        ("folder", joined(vec![session.cwd.as_deref().map(one_line), session.git_branch.clone()], " on ")),
        ("time", joined(span, " to ")),
        ("size", format!("{prompts}, {tool_calls}, {} tokens", tokens(&session.usage))),
        ("cost", both_costs(&session.cost).unwrap_or_default()),
        ("machine", session.machine.clone().unwrap_or_default()),
        ("stored", if session.stored == Stored::Archive { "only in the archive" } else { "" }.to_owned()),
        ("badges", session.badges.join(", ")),
        (if session.is_subagent() { "parent" } else { "fork of" }, session.parent_id.clone().unwrap_or_default()),
    ];
    facts.extend(session.links.iter().map(|link| (&*link.kind, link.id.clone())));
    facts.into_iter().filter(|(_, value)| !value.is_empty()).map(|(label, value)| (label.to_owned(), value)).collect()
}

/// Where an adapter's data is looked for.
pub fn places(adapter: &Adapter, env: &Environment) -> Vec<String> {
    let grants = &adapter.grants;
    let roots = grants
        .roots
        .iter()
        .filter(|root| !adapter.manifest.roots[root.index].sources.is_empty())
        .map(|root| &root.path);
    let projects =
        (grants.reads_projects() && !grants.only_project_trees).then(|| "known projects or this folder".to_owned());
    projects.into_iter().chain(roots.chain(&grants.project_trees).map(|path| env.abbreviate(path))).collect()
}

pub fn warning(warning: &Warning, env: &Environment) -> String {
    let path = warning.path.as_ref().map(|path| env.abbreviate(path));
    [warning.agent.clone(), path, Some(warning.message.replace('\n', " "))]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(": ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_day_is_named() {
        let at = |hours: i64| Time::from_millis(hours * 3_600_000 + 1_766_620_800_000).unwrap();
        assert_eq!([23, 25].map(|hours| clock(at(hours), Some(at(1)), &TimeZone::UTC)), ["23:00", "2025-12-26 01:00"]);
    }

    #[test]
    fn numbers_are_short() {
        assert_eq!([999, 1000, 12_345, 123_456, 999_999].map(count), ["999", "1.0k", "12.3k", "123k", "1.0M"]);
        assert_eq!(
            [0.0, 0.001, 380.274, 4380.27, 1234567.0].map(dollars),
            ["$0.00", "<$0.01", "$380.27", "$4,380.27", "$1,234,567.00"]
        );
    }
}
