//! What the feed has to say, and what each client has yet to be sent.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::heat::Heat;
use crate::acp::message;
use crate::acp::tracker::Event;

/// How many lines, and how many bytes, may wait for a client before a snapshot replaces them.
const QUEUE_LIMIT: (usize, usize) = (256, 4 << 20);

pub type Line = Arc<[u8]>;

#[derive(Default)]
pub struct Board {
    agent_id: String,
    seq: u64,
    /// Oldest first. One that is closed stays, so that a snapshot can tell that its files are gone.
    sessions: Vec<(String, Heat)>,
    clients: BTreeMap<u64, Client>,
    clients_joined: u64,
}

#[derive(Default)]
struct Client {
    queue: Vec<Line>,
    is_behind: bool,
    is_writing: bool,
    /// It has closed its side of the connection.
    is_silent: bool,
}

impl Board {
    pub fn new(agent_id: &str) -> Self {
        Self { agent_id: agent_id.to_owned(), ..Self::default() }
    }

    pub fn see(&mut self, session_id: &str, event: &Event) {
        let position = self.sessions.iter().position(|(id, _)| id == session_id).unwrap_or_else(|| {
            self.sessions.push((session_id.to_owned(), Heat::default()));
            self.sessions.len() - 1
        });
        self.sessions[position].1.see(event);
        if let Event::Usage(usage) = event {
            let mut fields = json!({"used": usage.used, "size": usage.size});
            if let Some(cost) = &usage.cost {
                fields["cost"] = json!({"amount": cost.amount, "currency": cost.currency});
            }
            self.broadcast(self.line("usage", session_id, fields));
        }
    }

    pub fn cool(&mut self) {
        self.sessions.iter_mut().for_each(|(_, heat)| heat.cool());
    }

    /// Sends a delta for each session that has changed.
    pub fn flush(&mut self) {
        for position in 0..self.sessions.len() {
            let (updates, removed) = self.sessions[position].1.take_changes();
            if !updates.is_empty() || !removed.is_empty() {
                self.seq += 1;
                let fields = json!({"seq": self.seq, "updates": updates, "removed": removed});
                self.broadcast(self.line("delta", &self.sessions[position].0, fields));
            }
        }
    }

    /// Returns the new client's number.
    pub fn join(&mut self) -> u64 {
        self.flush();
        self.clients_joined += 1;
        self.clients.insert(self.clients_joined, Client { queue: self.snapshots(None), ..Client::default() });
        self.clients_joined
    }

    pub fn leave(&mut self, client: u64) {
        self.clients.remove(&client);
    }

    pub fn fall_silent(&mut self, client: u64) {
        self.clients.entry(client).and_modify(|client| client.is_silent = true);
    }

    /// Says whether one more client fits. While nothing is sent, those that have gone look like silent ones.
    pub fn make_room(&mut self, limit: usize) -> bool {
        let newest_silent = self.clients.iter().rfind(|(_, client)| client.is_silent).map(|(&number, _)| number);
        if let Some(client) = newest_silent.filter(|_| self.clients.len() >= limit) {
            self.leave(client);
        }
        self.clients.len() < limit
    }

    pub fn request_snapshot(&mut self, client: u64, session_id: Option<&str>) {
        self.flush();
        let snapshots = self.snapshots(session_id);
        self.clients.entry(client).and_modify(|client| client.push(&snapshots));
    }

    /// What to send a client now, which has been sent all that it was given before. None if it has left.
    pub fn take(&mut self, number: u64) -> Option<Vec<Line>> {
        let snapshots = self.clients.get(&number)?.is_behind.then(|| {
            self.flush();
            self.snapshots(None)
        });
        let client = self.clients.get_mut(&number)?;
        let lines = snapshots.unwrap_or_else(|| std::mem::take(&mut client.queue));
        (client.is_behind, client.is_writing) = (false, !lines.is_empty());
        Some(lines)
    }

    pub fn is_all_sent(&self) -> bool {
        self.clients.values().all(|client| client.queue.is_empty() && !client.is_behind && !client.is_writing)
    }

    /// One for each session that is wanted, and an empty one if there is none.
    fn snapshots(&self, wanted: Option<&str>) -> Vec<Line> {
        let snapshot = |id: &str, heat: &Heat| self.line("snapshot", id, json!({"seq": self.seq, "nodes": heat.nodes}));
        let sessions = self.sessions.iter().filter(|(id, _)| wanted.is_none_or(|wanted| wanted == id));
        let lines: Vec<_> = sessions.map(|(id, heat)| snapshot(id, heat)).collect();
        if lines.is_empty() { vec![snapshot(wanted.unwrap_or_default(), &Heat::default())] } else { lines }
    }

    fn line(&self, kind: &str, session_id: &str, fields: Value) -> Line {
        let mut line = json!({"type": kind, "agent_id": self.agent_id, "session_id": session_id});
        if let (Value::Object(line), Value::Object(fields)) = (&mut line, fields) {
            line.extend(fields);
        }
        message::line(line).into()
    }

    fn broadcast(&mut self, line: Line) {
        self.clients.values_mut().for_each(|client| client.push(std::slice::from_ref(&line)));
    }
}

impl Client {
    fn push(&mut self, lines: &[Line]) {
        let bytes: usize = self.queue.iter().map(|line| line.len()).sum();
        self.is_behind |= self.queue.len() >= QUEUE_LIMIT.0 || bytes >= QUEUE_LIMIT.1;
        if self.is_behind { self.queue.clear() } else { self.queue.extend_from_slice(lines) }
    }
}
