//! The tables of versions 1 and 2, which an upgraded database has side by side.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use agents_sdk::changes::Reading;
use agents_sdk::{Recorder, Result, document, sqlite};

use crate::records::{Generation, Info, Message, Part};
use crate::rows::{MESSAGE, PART, SESSION_MESSAGE, Stored};
use crate::session::Session;

/// How many sessions one query lists; each takes about 150 bytes.
const PAGE: usize = 10_000;

pub struct Database<'a> {
    path: &'a str,
    /// Newest first.
    tables: Vec<Sessions>,
    has_counters: bool,
}

/// A table of sessions.
struct Sessions {
    generation: Generation,
    name: &'static str,
    columns: Vec<String>,
}

impl<'a> Database<'a> {
    pub fn open(path: &'a str) -> Result<Self> {
        let names = sqlite::query(path, "SELECT name FROM sqlite_master WHERE type = 'table'", &[])?;
        let has = |table| names.iter().any(|row| row.text(0) == Some(table));
        let mut tables = Vec::new();
        for (generation, name) in [(Generation::V2, "session_v2"), (Generation::V1, "session")] {
            if has(name) {
                tables.push(Sessions { generation, name, columns: sqlite::columns(path, name)? });
            }
        }
        if tables.is_empty() && !names.is_empty() {
            return Err("it has no table of sessions; the format may be newer than the adapter".into());
        }
        Ok(Self { path, tables, has_counters: has("event_sequence") })
    }

    /// Each session's id, with a number that changes whenever the session does.
    pub fn revisions(&self) -> Result<BTreeMap<String, u64>> {
        let mut revisions = BTreeMap::new();
        for table in &self.tables {
            let (name, revision) = (table.name, table.revision_sql(self.counts_changes(table)?));
            let sql = format!("SELECT id, {revision} FROM {name} s WHERE id > ?1 ORDER BY id LIMIT {PAGE}");
            let mut after = Some(String::new());
            while let Some(id) = after {
                let rows = sqlite::query(self.path, &sql, &[id.as_str().into()])?;
                for (id, revision) in rows.iter().filter_map(|row| row.text(0).zip(row.text(1))) {
                    let mut hasher = DefaultHasher::new();
                    (name, revision).hash(&mut hasher);
                    revisions.entry(id.to_owned()).or_insert(hasher.finish());
                }
                after = rows.get(PAGE - 1).and_then(|last| last.text(0)).map(str::to_owned);
            }
        }
        Ok(revisions)
    }

    /// Whether OpenCode keeps `event_sequence` up to date, judged by the latest session.
    fn counts_changes(&self, Sessions { name, .. }: &Sessions) -> Result<bool> {
        let latest = format!("SELECT id FROM {name} ORDER BY time_updated DESC LIMIT 1");
        let sql = format!("SELECT seq FROM event_sequence WHERE aggregate_id = ({latest})");
        Ok(self.has_counters && !sqlite::query(self.path, &sql, &[])?.is_empty())
    }

    pub fn read_session(&self, id: &str, out: &mut Recorder) -> Result<Reading> {
        for table in &self.tables {
            if let Some(row) = sqlite::query(self.path, &table.info_sql(), &[id.into()])?.first() {
                let info = document::parse(row.text(0).unwrap_or_default().as_bytes())?;
                return self.read_messages(info, table.generation, out);
            }
        }
        Err("the session is no longer in the database".into())
    }

    fn read_messages(&self, info: Info, generation: Generation, out: &mut Recorder) -> Result<Reading> {
        let (id, is_whole) = (info.id.clone(), out.wanted().is_some());
        let mut session = Session::start(info, generation, out);
        let mut reading = Reading::default();
        let mut parts = HashMap::<String, Vec<Stored<Part>>>::new();
        if generation == Generation::V1 {
            let keep = |part: Stored<Part>| parts.entry(part.label.clone()).or_default().push(part);
            reading.bytes = PART.read(self.path, &id, is_whole, keep)?;
        }
        let messages = if generation == Generation::V1 { MESSAGE } else { SESSION_MESSAGE };
        let bytes = messages.read(self.path, &id, is_whole, |row: Stored<Message>| {
            let parts = parts.remove(&row.id).unwrap_or_default();
            let parts: Vec<_> = parts.into_iter().filter_map(|part| reading.sound(&part.id, part.data, out)).collect();
            if let Some(mut message) = reading.sound(&row.id, row.data, out) {
                message.parts.extend(parts);
                message.role.push_str(&row.label);
                (message.id, message.time.created) = (row.id, message.time.created.or(row.time_created));
                session.message(&message, out);
            }
        })?;
        // A part that was too large to fetch is among these, since its message is unknown.
        for part in parts.into_values().flatten() {
            reading.sound(&part.id, part.data, out);
        }
        session.finish(out);
        Ok(Reading { bytes: reading.bytes + bytes, ..reading })
    }
}

impl Sessions {
    /// SQL for a column that older databases lack, or that may hold something else than `kind`.
    fn column(&self, name: &str, kind: &str) -> String {
        let exists = self.columns.iter().any(|column| column == name);
        if exists { format!("iif(typeof(s.{name}) = '{kind}', s.{name}, NULL)") } else { "NULL".to_owned() }
    }

    /// SQL for the session `?1`, in the shape that the JSON files have.
    fn info_sql(&self) -> String {
        let [parent, fork, directory, title, version, url, revert] =
            ["parent_id", "fork_session_id", "directory", "title", "version", "share_url", "revert"]
                .map(|name| self.column(name, "text"));
        let [created, updated, archived] =
            ["created", "updated", "archived"].map(|event| self.column(&format!("time_{event}"), "integer"));
        let [input, output, reasoning, read, write] = ["input", "output", "reasoning", "cache_read", "cache_write"]
            .map(|kind| self.column(&format!("tokens_{kind}"), "integer"));
        let (table, cost) = (self.name, self.column("cost", "real"));
        format!(
            "SELECT json_object('id', id, 'parentID', {parent}, 'fork_session_id', {fork}, 'directory', {directory},
                'title', {title}, 'version', {version}, 'share', json_object('url', {url}), 'cost', {cost},
                'revert', json_object('messageID', iif(json_valid({revert}), {revert} ->> 'messageID', NULL)),
                'time', json_object('created', {created}, 'updated', {updated}, 'archived', {archived}),
                'tokens', json_object('input', {input}, 'output', {output}, 'reasoning', {reasoning},
                    'cache', json_object('read', {read}, 'write', {write})))
            FROM {table} s WHERE id = ?1"
        )
    }

    /// SQL for a text that changes with the session `s`, whose own `time_updated` lags behind its messages.
    fn revision_sql(&self, counts_changes: bool) -> String {
        let tables: &[_] = if self.generation == Generation::V1 { &["message", "part"] } else { &["session_message"] };
        let mut facts = vec!["s.time_updated".to_owned(), self.column("time_archived", "integer")];
        facts.extend(["title", "directory", "share_url"].map(|name| self.column(name, "text")));
        if counts_changes {
            // The last message costs one look-up, and shows a change that did not go through the counter.
            let last =
                format!("FROM {} WHERE session_id = s.id ORDER BY time_created DESC, id DESC LIMIT 1", tables[0]);
            facts.push(format!("(SELECT id || time_updated {last})"));
            facts.push("(SELECT seq FROM event_sequence WHERE aggregate_id = s.id)".to_owned());
        } else {
            let summary = "count(*) || ' ' || max(time_updated)";
            facts.extend(tables.iter().map(|table| format!("(SELECT {summary} FROM {table} WHERE session_id = s.id)")));
        }
        format!("concat_ws('|', {})", facts.join(", "))
    }
}
