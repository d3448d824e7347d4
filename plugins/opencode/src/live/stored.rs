//! What the databases hold of running sessions. One that cannot be read holds nothing.

use agents_sdk::live::{self, KnownSession, Observation, Process, Step};
use agents_sdk::sqlite::{self, Row};
use agents_sdk::{Source, Timestamp, document, files};
use serde_json::Value;

use crate::records::{error_text, items};

/// How many of a session's last messages are searched for the start of its turn.
const MESSAGES: i64 = 12;

pub struct Stored {
    pub session: KnownSession,
    pub is_v2: bool,
    /// In version 2, when the last turn began and ended.
    busy_at: Option<Timestamp>,
    idle_at: Option<Timestamp>,
}

type Steps = Vec<(Option<Timestamp>, Step)>;

/// The sessions that changed since one of `processes` started, or that one names. An upgraded one is given once.
pub fn recent(observation: &Observation, processes: &[&Process], server: Option<&Process>) -> Vec<Stored> {
    let Some(since) = processes.iter().map(|process| process.started_at).min() else { return Vec::new() };
    let titles = observation.panes.iter().filter_map(|pane| super::shown_title(&pane.title));
    let named: Value = processes.iter().filter_map(|process| process.resumed()).chain(titles).collect();
    let mut found: Vec<Stored> = Vec::new();
    for source in databases(observation) {
        for (table, times) in [("session_v2", "time_busy, time_idle"), ("session", "NULL, NULL")] {
            let sql = format!(
                "WITH named AS (SELECT value FROM json_each(?2)) \
                 SELECT id, directory, title, time_created, time_updated, {times} FROM {table} \
                 WHERE parent_id IS NULL AND (time_updated >= ?1 OR id IN named OR title IN named) \
                 ORDER BY time_updated DESC LIMIT 200"
            );
            let rows = sqlite::query(&source.path, &sql, &[since.into(), named.to_string().as_str().into()]);
            for stored in rows.iter().flatten().filter_map(|row| Stored::new(row, &source, table == "session_v2")) {
                let is_nearby = observation.folders().any(|cwd| files::is_same(cwd, &stored.session.cwd));
                let may_be_served = server.is_some() && (!stored.is_v2 || stored.is_busy())
                    || server.and_then(Process::last_session) == Some(&stored.session.session_id);
                let is_new = found.iter().all(|other| other.session.session_id != stored.session.session_id);
                found.extend((is_new && (is_nearby || may_be_served)).then_some(stored));
            }
        }
    }
    found
}

fn databases(observation: &Observation) -> Vec<Source> {
    let mut paths: Vec<_> = observation
        .sessions
        .iter()
        .flat_map(|it| &it.sources)
        .filter(|it| !it.path.ends_with(".json"))
        .cloned()
        .collect();
    for root in &observation.roots {
        let names = files::entries(root).into_iter().flatten().filter(|name| name.ends_with(".db"));
        // A database can be queried but not read, so it may have no size or time.
        paths.extend(names.map(|name| format!("{root}/{name}")).map(|path| {
            live::source(root, &path).unwrap_or(Source { path, root: root.clone(), size: 0, modified_at: 0 })
        }));
    }
    paths.sort_by(|a, b| a.path.cmp(&b.path));
    paths.dedup_by(|a, b| a.path == b.path);
    paths
}

impl Stored {
    fn new(row: &Row, source: &Source, is_v2: bool) -> Option<Self> {
        let (busy_at, idle_at) = (row.integer(5), row.integer(6));
        let session = KnownSession {
            title: row.text(2).map(str::to_owned),
            updated_at: row.integer(4).max(busy_at).max(idle_at),
            ..KnownSession::new(row.text(0)?, row.text(1)?, row.integer(3), source.clone())
        };
        Some(Self { session, is_v2, busy_at, idle_at })
    }

    fn is_busy(&self) -> bool {
        self.busy_at > self.idle_at
    }

    /// The steps of the last turn, newest first.
    pub fn steps(&self) -> Steps {
        if self.is_v2 { self.v2_steps() } else { self.v1_steps() }
    }

    fn v2_steps(&self) -> Steps {
        let sql =
            "SELECT type, time_created, data FROM session_message WHERE session_id = ?1 ORDER BY seq DESC LIMIT ?2";
        let messages = self.query(sql, &self.session.session_id, if self.is_busy() { MESSAGES } else { 4 });
        if !self.is_busy() {
            let last = |wanted: &str| messages.iter().find(|(kind, ..)| kind == wanted).map(|(.., data)| data);
            let end = match (last("idle").and_then(|idle| idle["outcome"].as_str()), last("assistant").map(end)) {
                _ if self.idle_at.is_none() => Step::at_rest(),
                (Some("succeeded"), _) | (None, None) => Step::End(None),
                (Some("interrupted"), _) => Step::interrupted(),
                (Some("failed"), None | Some(Step::End(None))) => Step::End(Some(String::new())),
                (_, end) => end.unwrap_or_else(Step::at_rest),
            };
            return vec![(self.idle_at, end)];
        }
        let mut steps = Vec::new();
        for (kind, time, data) in messages.iter().take_while(|(_, time, _)| *time >= self.busy_at) {
            match kind.as_str() {
                "user" => steps.push((self.busy_at, Step::Prompt(data["text"].as_str().unwrap_or_default().into()))),
                _ => steps.extend(items(&data["content"]).iter().rev().flat_map(|part| call_steps(part, *time))),
            }
        }
        steps.push((self.busy_at, Step::Prompt(String::new())));
        steps
    }

    fn v1_steps(&self) -> Steps {
        let sql = "SELECT id, time_created, data FROM message WHERE session_id = ?1 ORDER BY time_created DESC, id DESC LIMIT ?2";
        let parts = |id: &str| {
            let sql = "SELECT id, time_created, data FROM part WHERE message_id = ?1 ORDER BY id DESC LIMIT ?2";
            self.query(sql, id, 64).into_iter().map(|(.., part)| part).collect::<Vec<_>>()
        };
        let mut steps = Vec::new();
        for (id, time, message) in self.query(sql, &self.session.session_id, MESSAGES) {
            if message["role"] == "user" {
                let parts = parts(&id);
                let typed =
                    parts.iter().rev().filter(|part| part["synthetic"] != true).find_map(|it| it["text"].as_str());
                steps.push((time, Step::Prompt(typed.unwrap_or_default().to_owned())));
                break;
            }
            let completed = message["time"]["completed"].as_i64();
            if completed.is_none() {
                steps.extend(parts(&id).iter().flat_map(|part| call_steps(part, time)));
            } else if steps.is_empty() && (message["finish"] != "tool-calls" || message["error"].is_object()) {
                return vec![(completed, end(&message))];
            } else if steps.is_empty() && parts(&id).iter().any(is_refused) {
                return vec![(completed, Step::interrupted())];
            }
            steps.push((completed.or(time), Step::Progress));
        }
        steps
    }

    /// The rows of a query that gives a text, a time and JSON.
    fn query(&self, sql: &str, id: &str, limit: i64) -> Vec<(String, Option<Timestamp>, Value)> {
        let rows = sqlite::query(&self.session.sources[0].path, sql, &[id.into(), limit.into()]).unwrap_or_default();
        let read =
            |row: &Row| Some((row.text(0)?.into(), row.integer(1), document::parse(row.text(2)?.as_bytes()).ok()?));
        rows.iter().filter_map(read).collect()
    }
}

/// The steps of a part that is a running tool call, newest first.
fn call_steps(part: &Value, message_time: Option<Timestamp>) -> Steps {
    let state = &part["state"];
    let text = |v1: &str, v2: &str| part[v1].as_str().or(part[v2].as_str()).unwrap_or_default();
    if state["status"] != "running" {
        return Vec::new();
    }
    let time = state["time"]["start"].as_i64().or(part["time"]["ran"].as_i64()).or(message_time);
    let id = text("callID", "id");
    // In version 1 a call gains metadata when it really starts.
    let has_started = state["metadata"].as_object().is_some_and(|metadata| !metadata.is_empty());
    let allowed = has_started.then(|| Step::Allowed(id.to_owned()));
    allowed
        .into_iter()
        .chain([Step::tool_call(id, text("tool", "name"), &state["input"])])
        .map(|step| (time, step))
        .collect()
}

/// A refusal ends the turn, whereas the model is told of any other error.
fn is_refused(part: &Value) -> bool {
    let error = part["state"]["error"].as_str().unwrap_or_default();
    (error.contains("user rejected") || error.contains("user dismissed")) && !error.contains("feedback")
}

/// How a reply that ends its turn did so.
fn end(message: &Value) -> Step {
    let error = &message["error"];
    let is_interrupt = error["name"] == "MessageAbortedError" || error["type"] == "aborted";
    match error {
        _ if is_interrupt => Step::interrupted(),
        Value::Null => Step::End(None),
        _ => Step::End(Some(error_text(error).unwrap_or_default().to_owned())),
    }
}
