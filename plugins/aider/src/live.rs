//! Live state. A process's session is the run that it began; only the screen tells a question from the prompt.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use agents_sdk::live::{self, Evidence, KnownSession, LiveSession, Observation, Process, Report, Screen, Status};
use agents_sdk::{Source, Timestamp, time};

use crate::history::{session_id, start_time};

const HISTORY: &str = ".aider.chat.history.md";

#[rustfmt::skip]
const HELPERS: &[&str] = &[
    "--apply", "--commit", "--exit", "--install-main-branch", "--just-check-update", "--list-models", "--models",
    "--shell-completions", "--show-prompts", "--show-repo-map", "--update", "--upgrade",
];

/// The slash commands that call the model.
const ASKING: [&str; 5] = ["/ask ", "/code ", "/architect ", "/context ", "/help "];

/// How the notices start that follow a reply without being the subject of a question.
const AFTER_REPLY: [&str; 6] = ["Tokens: ", "Applied edit", "Commit ", "You can use", "Running ", "Added "];

/// How many lines are searched for the headers of running sessions; far more than a day's work writes.
const LINE_LIMIT: usize = 200_000;

/// Aider begins its history within this many milliseconds. Until then, a screen with no prompt is its start.
const LOADING_TIME: Timestamp = 20_000;

/// A command's process appears within this many milliseconds of its notice. Nothing is written when it ends.
const START_TIME: Timestamp = 750;

pub fn sessions(observation: &Observation) -> Vec<LiveSession> {
    let (mut rows, mut by_history) = (Vec::new(), BTreeMap::new());
    for agent in observation.agents(HELPERS) {
        match history(observation, agent) {
            Some(source) => by_history.entry(source.path.clone()).or_insert((source, Vec::new())).1.push(agent),
            None => {
                let may_work = observation.now - agent.started_at > LOADING_TIME;
                rows.push(Report::new(observation, agent).screen_with(|it| screen_status(it, may_work)).finish());
            }
        }
    }
    for (source, agents) in by_history.into_values() {
        for report in observation.pair(&agents, &runs(&source, agents[0].started_at), |_, _| false) {
            // Two runs write into one another, so the end of the file may be either's.
            let turn = report.session_id().and_then(|_| last_turn(&source));
            let may_work = turn.is_some();
            let has_command =
                !report.process().children.is_empty() || observation.now - source.modified_at < START_TIME;
            let status = report.session_id().map(|_| history_status(&source, turn, has_command));
            let status = status.map(|status| if agents.len() > 1 { status.guess() } else { status });
            rows.push(
                report.status(Evidence::Transcript, status).screen_with(|it| screen_status(it, may_work)).finish(),
            );
        }
    }
    rows
}

/// The nearest history in the process's folder or above it that was written to in its time.
fn history(observation: &Observation, process: &Process) -> Option<Source> {
    let cwd = format!("{}/", process.cwd.as_ref()?);
    let roots = observation.roots.iter().filter(|root| cwd.starts_with(&format!("{root}/")));
    let sources = roots.filter_map(|root| live::source(root, &format!("{root}/{HISTORY}")));
    sources.filter(|source| source.modified_at >= process.started_at).max_by_key(|source| source.root.len())
}

/// The runs that began at `since` or later, oldest first.
fn runs(source: &Source, since: Timestamp) -> Vec<KnownSession> {
    let header = |line: Vec<u8>| {
        let line = String::from_utf8(line).ok()?;
        let started = start_time(line.trim_start_matches('\u{feff}'))?;
        // The header has whole seconds, so this is the end of that second.
        Some((started.to_owned(), time::parse_local(started)? + 999))
    };
    let headers = live::lines_back(&source.path).take(LINE_LIMIT).filter_map(header);
    let mut headers: Vec<_> = headers.take_while(|(_, time)| *time >= since).collect();
    headers.reverse();
    let run = |(index, (started, time)): (usize, &(String, Timestamp))| {
        let ordinal = headers[..index].iter().filter(|(earlier, _)| earlier == started).count();
        let id = session_id(source, started, ordinal as u32);
        // All count as updated at once, so that a process keeps its first. It may run in any sub-folder.
        KnownSession::new(&id, "", Some(*time), source.clone())
    };
    headers.iter().enumerate().map(run).collect()
}

/// How the last run's last input ended, going by the notices after it. None if the run has had no input.
fn last_turn(source: &Source) -> Option<Status> {
    let (mut is_interrupted, mut end) = (false, None);
    for line in live::lines_back(&source.path).take(LINE_LIMIT) {
        let line = String::from_utf8_lossy(&line);
        if start_time(line.trim_start_matches('\u{feff}')).is_some() {
            break;
        }
        let Some(own) = line.strip_suffix("  ") else { continue };
        match own.strip_prefix("> ") {
            None if own.starts_with("#### ") => {
                return end.or(is_interrupted.then(Status::interrupted)).or(Some(Status::ready()));
            }
            // It also follows Ctrl-C at the prompt, so any other end comes first.
            Some(notice) if notice.starts_with("^C again") => is_interrupted = true,
            Some(notice) if notice.starts_with("Retrying in ") && is_interrupted => {
                end.get_or_insert_with(Status::interrupted);
            }
            Some(notice) if notice.starts_with("Tokens: ") => drop(end.get_or_insert_with(Status::done)),
            Some(notice) if notice.starts_with("litellm.") => drop(end.get_or_insert_with(|| Status::failed(notice))),
            _ => {}
        }
    }
    None
}

fn history_status(source: &Source, last_turn: Option<Status>, has_command: bool) -> Status {
    let lines = live::lines_back(&source.path).take(2).map(|line| String::from_utf8_lossy(&line).into_owned());
    let lines: Vec<_> = lines.collect();
    let own = |index: usize, mark: &str| lines.get(index)?.strip_prefix(mark)?.strip_suffix("  ");
    let is_after_reply =
        |notice: &str| AFTER_REPLY.iter().any(|start| notice.starts_with(start)) || notice.contains("(Y)es");
    let status = match (own(0, "#### "), own(0, "> ")) {
        (Some(input), _) if input.starts_with('/') && !ASKING.iter().any(|it| input.starts_with(it)) => {
            Status::ready().guess()
        }
        (Some("<blank>"), _) => Status::ready(),
        (Some(prompt), _) => Status::working().working_on(prompt),
        (_, Some(notice)) if notice.starts_with("Retrying in ") => Status::working().detail("retrying"),
        (_, Some(notice)) if notice.starts_with("Running ") && has_command => {
            Status::working().working_on(notice).guess()
        }
        (_, Some(notice)) if notice.starts_with("^C again") => last_turn.unwrap_or_else(Status::ready).guess(),
        // A question is written only once it is answered, but its subject, a command or a file, at once.
        (_, Some(subject))
            if own(1, "> ").is_some_and(is_after_reply) && !is_after_reply(subject) && !subject.ends_with('.') =>
        {
            Status::needs_permission().working_on(subject).guess()
        }
        _ => last_turn.unwrap_or_else(Status::ready).guess(),
    };
    status.since(source.modified_at)
}

fn screen_status(screen: &mut Screen, may_work: bool) -> Option<Status> {
    screen.rule_out_status_bar();
    let last = *screen.lines().last()?;
    if let Some((question, rest)) = last.split_once(" (Y)es")
        && let Some((choices, answer)) =
            rest.split_once(" [").and_then(|(it, rest)| Some((it, rest.split_once("]:")?.1)))
        && answer.trim().len() <= 1
    {
        let choices = format!("Yes{choices}").replace(['(', ')'], "");
        let status = Status::needs_permission().question(question, choices.split('/'));
        // A letter that is there already would become part of the answer.
        let keys = choices.split('/').filter(|_| answer.trim().is_empty()).filter_map(|choice| choice.get(..1));
        let dialog = &screen.lines()[screen.lines().len().saturating_sub(2)..];
        return Some(status.answered_by(dialog, keys.map(|letter| format!("{} Enter", letter.to_lowercase()))));
    }
    // Such as `>`, `diff>` or `ask multi>`.
    let is_prompt = |line: &str| {
        line.split_once('>').is_some_and(|(mode, rest)| {
            mode.split(' ').count() <= 2
                && mode.chars().all(|c| c.is_ascii_lowercase() || "- ".contains(c))
                && rest.chars().next().is_none_or(|c| c == ' ')
        })
    };
    if is_prompt(last) && last.ends_with('>') {
        return Some(Status::ready());
    }
    // What follows a prompt closely may be its reply, or more lines and completions of what is being typed.
    (may_work && !screen.lines().iter().rev().take(10).any(|line| is_prompt(line))).then(|| Status::working().guess())
}
