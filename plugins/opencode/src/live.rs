//! Live state. Version 1 works in the terminal's process, and version 2 in a shared service that outlives it.

mod screen;
mod stored;
#[cfg(test)]
mod tests;

use agents_sdk::live::{KnownSession, LiveSession, Observation, Process, Report, State};

use stored::Stored;

#[rustfmt::skip]
const HELPERS: &[&str] = &[
    "-v", "agent", "api", "auth", "completion", "db", "debug", "export", "generate", "github", "import", "mcp", "models",
    "pair", "plug", "plugin", "providers", "reload", "serve", "service", "session", "stats",
    "uninstall", "update", "upgrade", "web",
    // The same binary also installs packages and runs language servers.
    "add", "install", "x", "--stdio",
];

pub fn sessions(observation: &Observation) -> Vec<LiveSession> {
    let mut observation = observation.clone();
    observation.panes.iter_mut().for_each(|pane| screen::remove_sidebar(&mut pane.screen));
    let observation = &observation;
    let clients = observation.agents(HELPERS);
    let server = observation.processes.iter().filter(|it| it.is(&["serve", "web"])).max_by_key(|it| it.started_at);
    let processes: Vec<_> = clients.iter().copied().chain(server).collect();
    let stored = stored::recent(observation, &processes, server);
    let known: Vec<_> = stored.iter().map(|stored| stored.session.clone()).collect();

    let title = |client: &Process| observation.pane(client).map(|pane| pane.title.as_str());
    let is_shown = |client: &Process, session: &KnownSession| {
        client.is_in(&session.cwd) && title(client).is_some_and(|title| shows(title, session))
    };
    // The start page, to which `/new` returns, shows no session.
    let (blank, open): (Vec<_>, Vec<_>) =
        clients.iter().partition(|client| observation.pane(client).is_some_and(screen::is_start_page));
    let reports = observation.pair(&open, &known, is_shown).into_iter();
    let mut rows: Vec<_> = reports
        .chain(blank.iter().map(|it| Report::new(observation, it)))
        .map(|report| finish(report, &stored, server))
        .collect();

    // A turn goes on in another tab, or after its terminal is gone.
    for Stored { session, is_v2, .. } in &stored {
        let is_listed = rows.iter().any(|row| row.session_id.as_ref() == Some(&session.session_id));
        let Some(server) = server.filter(|server| !is_listed && *is_v2 == server.is(&["--service"])) else { continue };
        let hidden = Process { pane: None, ..server.clone() };
        let sources = session.sources.iter().map(|source| source.path.clone());
        let mut row =
            finish(Report::new(observation, &hidden).session(&session.session_id, sources), &stored, Some(server));
        // Version 1 does not record whose turn it is.
        row.guess |= !is_v2;
        row.cwd = Some(session.cwd.clone());
        if row.state != State::Ready || server.last_session() == Some(&session.session_id) {
            rows.push(if *is_v2 { row.attachable() } else { row.shared() });
        }
    }
    rows
}

fn finish<'a>(mut report: Report<'a>, stored: &[Stored], server: Option<&'a Process>) -> LiveSession {
    if let Some(stored) = stored.iter().find(|it| Some(it.session.session_id.as_str()) == report.session_id()) {
        let is_served = stored.is_v2 || report.process().is(&["attach"]);
        report = report.served_by(server.filter(|_| is_served)).transcript(stored.steps());
    }
    report.screen_with(screen::status).finish()
}

/// Whether a pane's title, which cuts a long name, is this session's.
fn shows(title: &str, session: &KnownSession) -> bool {
    let (Some(shown), Some(name)) = (shown_title(title), &session.title) else { return false };
    shown == name || shown.strip_suffix('…').or(shown.strip_suffix("...")).is_some_and(|start| name.starts_with(start))
}

fn shown_title(pane_title: &str) -> Option<&str> {
    ["OC | ", "Kilo CLI | "].iter().find_map(|start| pane_title.strip_prefix(start))
}
