//! Live state. A thread is loaded while its lock is held: by the terminal program itself, or by the daemon that the
//! terminal program is a client of. No file says which client shows which thread.

#[cfg(test)]
mod tests;
mod thread;
mod turn;

use agents_sdk::files;
use agents_sdk::live::{self, Evidence, KnownSession, LiveSession, Observation, Process, Report, State, Status};
use serde::Deserialize;

use thread::Thread;

#[rustfmt::skip]
const HELPERS: &[&str] = &[
    "-V", "agents", "app", "app-server", "apply", "archive", "cloud", "completion", "debug", "delete", "doctor",
    "exec-server", "execpolicy", "features", "help", "login", "logout", "mcp", "mcp-server", "migrate-nfs-db",
    "migrate-rollouts", "plugin", "queue", "remote-control", "responses-api-proxy", "sandbox", "stdio-to-uds",
    "unarchive", "update",
    // The same binary is also its sandbox and its patch tool.
    "codex-linux-sandbox", "--sandbox-policy-cwd", "codex-execve-wrapper", "apply_patch", "--codex-run-as-apply-patch",
];

const ACTION_REQUIRED: &str = "Action Required";

pub fn sessions(observation: &Observation) -> Vec<LiveSession> {
    let clients: Vec<_> = observation.agents(HELPERS).into_iter().map(in_its_folder).collect();
    let clients: Vec<_> = clients.iter().collect();
    let threads = thread::loaded(observation, &clients);
    let reports = pair(observation, &clients, &threads).into_iter();
    let mut rows: Vec<_> = reports.map(|report| describe(observation, report, &threads, true)).collect();
    for thread in threads.iter().filter(|thread| thread.parent_id.is_none()) {
        if rows.iter().all(|row| row.session_id.as_ref() != Some(&thread.session.session_id)) {
            rows.extend(without_client(observation, thread, &threads));
        }
    }
    rows
}

/// A client shows a thread that it holds itself, or else one of the daemon's.
fn pair<'a>(observation: &'a Observation, clients: &[&'a Process], threads: &[Thread]) -> Vec<Report<'a>> {
    let names = thread_names(observation);
    let is_shown = |client: &Process, session: &KnownSession| {
        let Some(pane) = observation.pane(client) else { return false };
        match session.sources.is_empty() {
            true => is_unnamed(&pane.title, client) && session.started_at >= Some(client.started_at),
            false => shows(&pane.title, session, &names) && client.is_in(&session.cwd),
        }
    };
    let held_by = |is_holder: &dyn Fn(Option<&Process>) -> bool| -> Vec<_> {
        let held = threads.iter().filter(|thread| thread.parent_id.is_none() && is_holder(thread.holder));
        held.map(|thread| thread.session.clone()).collect()
    };
    let (mut reports, mut served) = (Vec::new(), Vec::new());
    for &client in clients {
        let own = held_by(&|holder| holder.is_some_and(|holder| holder.pid == client.pid));
        let has_title = own.iter().any(|session| is_shown(client, session));
        match own.is_empty() {
            true => served.push(client),
            false => reports.extend(observation.pair(&[client], &own, |_, it| !has_title || is_shown(client, it))),
        }
    }
    reports.extend(observation.pair(&served, &held_by(&|holder| holder.is_none_or(is_daemon)), is_shown));
    reports
}

/// A turn goes on when its terminal is gone, and an editor's threads never had one.
fn without_client(observation: &Observation, thread: &Thread, threads: &[Thread]) -> Option<LiveSession> {
    let holder = Process { pane: None, ..thread.holder?.clone() };
    let sources = thread.session.sources.iter().map(|source| source.path.clone());
    let report = Report::new(observation, &holder).session(&thread.session.session_id, sources);
    let row = describe(observation, report, threads, false);
    let is_editors = holder.is(&["app-server"]) && !is_daemon(&holder) && !row.sources.is_empty();
    let is_asked_for = holder.last_session() == Some(&thread.session.session_id);
    let row = if is_daemon(&holder) { row.attachable() } else { row.shared() };
    (row.state != State::Ready || is_editors || is_asked_for).then_some(row)
}

fn describe<'a>(
    observation: &'a Observation,
    report: Report<'a>,
    threads: &[Thread<'a>],
    has_terminal: bool,
) -> LiveSession {
    let Some(thread) = threads.iter().find(|it| Some(it.session.session_id.as_str()) == report.session_id()) else {
        return on_terminal(observation, report, false).finish();
    };
    let mut report = report.served_by(thread.holder);
    let turn = turn::last(&thread.session);
    let is_child = |other: &&Thread| other.parent_id.as_ref() == Some(&thread.session.session_id);
    let has_helper =
        !turn.is_open() && threads.iter().filter(is_child).any(|child| turn::last(&child.session).is_open());
    let is_over = !turn.steps.is_empty() && !turn.is_open() && !has_helper;
    let plan = turn.proposed_plan().filter(|&time| has_terminal && time > report.process().started_at);
    if thread.session.sources.is_empty() {
        report = report.status(Evidence::Lock, Status::ready().since(thread.session.started_at));
    } else if has_helper {
        report = report.status(Evidence::Lock, Status::working().detail("sub-agent"));
    } else if let Some(time) = plan {
        // The menu that follows a plan leaves no trace, and nor does closing it.
        report = report.status(Evidence::Transcript, Status::needs_permission().guess().since(time));
        if observation.pane(report.process()).is_some() {
            report = report.status(Evidence::Transcript, Status::done().guess().since(time));
        }
    } else {
        report = report.transcript(turn.steps);
    }
    let cwd = Some(thread.session.cwd.clone()).filter(|cwd| !cwd.is_empty());
    LiveSession { cwd, ..on_terminal(observation, report, is_over).finish() }
}

/// Adds the title and the screen. `is_over` says that the rollout has the end of its last turn.
fn on_terminal<'a>(observation: &Observation, report: Report<'a>, is_over: bool) -> Report<'a> {
    let title = observation.pane(report.process()).map_or("", |pane| &pane.title);
    let folder = report.process().cwd.as_deref().map(files::name);
    let status = match title.split(" | ").next().unwrap_or_default() {
        first if first.starts_with('[') && first.ends_with(ACTION_REQUIRED) => Some(Status::needs_permission()),
        // It also spins while MCP servers start, and while a thread is being named.
        first if first.starts_with(is_spinner) => Some(if is_over || is_unnamed(title, report.process()) {
            Status::ready().guess()
        } else {
            Status::working()
        }),
        // In any other than the usual title, the marks may have been turned off.
        _ => (title.rsplit(" | ").next() == folder).then(Status::ready),
    };
    report.status(Evidence::Title, status).screen_with(|screen| screen.busy(&["esc to interrupt"]))
}

/// Whether a title, which is `NAME | FOLDER` unless it is set to show the start of the id, is this thread's.
fn shows(title: &str, session: &KnownSession, names: &[Name]) -> bool {
    let name = names.iter().find(|name| name.id == session.session_id);
    let parts = format!("| {} |", title.trim_start_matches(is_spinner).trim());
    name.is_some_and(|name| parts.contains(&format!("| {} | ", name.thread_name)))
        || session.session_id.get(..23).is_some_and(|start| title.contains(start))
}

/// Whether a title is only the folder's name, as it is until a thread's first prompt.
fn is_unnamed(title: &str, client: &Process) -> bool {
    Some(title.trim_start_matches(is_spinner).trim()) == client.cwd.as_deref().map(files::name)
}

#[derive(Deserialize)]
struct Name {
    id: String,
    thread_name: String,
}

/// The latest names, newest first.
fn thread_names(observation: &Observation) -> Vec<Name> {
    let roots = observation.roots.iter().filter(|_| !observation.panes.is_empty());
    roots.flat_map(|root| live::records_back(&format!("{root}/session_index.jsonl")).take(250)).collect()
}

fn is_daemon(process: &Process) -> bool {
    process.is(&["--managed-daemon"]) || process.option(&["--listen"]).is_some_and(|to| !to.starts_with("stdio"))
}

fn is_spinner(c: char) -> bool {
    ('\u{2800}'..='\u{28ff}').contains(&c)
}

/// `--cd` moves the thread and not the process.
fn in_its_folder(client: &Process) -> Process {
    let (Some(moved), Some(cwd)) = (client.option(&["-C", "--cd"]), &client.cwd) else { return client.clone() };
    let has_drive = |path: &str| path.get(1..2) == Some(":");
    let moved = if has_drive(cwd) { moved.replace('\\', "/") } else { moved.to_owned() };
    let path = if moved.starts_with('/') || has_drive(&moved) { moved } else { format!("{cwd}/{moved}") };
    let mut rest = path.split('/');
    let mut parts = Vec::from_iter(rest.next());
    for part in rest.filter(|part| !matches!(*part, "" | ".")) {
        match part {
            ".." => parts.truncate((parts.len() - 1).max(1)),
            _ => parts.push(part),
        }
    }
    Process { cwd: Some(parts.join("/")), ..client.clone() }
}
