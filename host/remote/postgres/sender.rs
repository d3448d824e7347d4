//! Sending this machine's sessions. A batch is one transaction, and only the ends that have changed are written.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::rows::Rows;
use super::{Database, Outgoing, Parameters};
use crate::archive::Name;
use crate::model::session::{Session, are_apart, full_id, twin_id};
use crate::model::time::Time;
use crate::model::warning::Warning;
use crate::redact::Redacted;
use crate::remote::marks::{self, BUCKETS, MODULUS, Marks};

/// About how many bytes of rows one statement carries.
const STATEMENT: usize = 2 << 20;

pub struct Sender<'a> {
    database: &'a Database,
    machine: String,
    lexicon: HashMap<String, String>,
}

/// What any machine has sent under an id.
#[derive(Deserialize)]
struct Known {
    machine: String,
    id: String,
    session_id: String,
    started_at: Option<Time>,
    updated_at: Option<Time>,
    landmarks: Option<String>,
}

impl<'a> Sender<'a> {
    /// Claims the machine's name, if nobody has.
    pub fn new(database: &'a Database, machine: String) -> Result<Self> {
        database.migrate()?;
        let sender = Self { database, machine, lexicon: HashMap::new() };
        database.execute(
            "INSERT INTO agents.machines (machine) VALUES ($1) ON CONFLICT DO NOTHING",
            &sender.parameters(),
        )?;
        let sql = "SELECT owner FROM agents.machines WHERE machine = $1 AND owner <> current_user";
        let others: Vec<String> = database.column(sql, &sender.parameters())?;
        ensure!(
            others.is_empty(),
            "the machine name `{}` belongs to the role `{}`; set another as `machine` in config.toml",
            sender.machine,
            others.concat()
        );
        Ok(sender)
    }

    /// Deletes these sessions of an agent, and gives how many there were.
    pub fn forget(&self, agent: &str, names: &BTreeSet<Name>) -> Result<usize> {
        let mut values = self.parameters();
        let (agent, names) = (values.text(agent), values.texts(names.iter().map(Name::as_str)));
        self.database.execute(
            &format!("DELETE FROM agents.sessions WHERE machine = $1 AND agent = {agent} AND entry = ANY({names})"),
            &values,
        )
    }

    /// The sessions that the server lacks as they are. It notes those that this machine has no more, and keeps them.
    pub fn compare(&self, ours: &Marks) -> Result<Vec<String>> {
        let (own, mut sums) = ("FROM agents.sessions WHERE machine = $1 AND NOT is_gone", vec![0; BUCKETS]);
        let sql = format!("SELECT json_build_array(bucket, sum(mark) % {MODULUS}) {own} GROUP BY bucket");
        for (bucket, sum) in self.database.column::<(u8, u64)>(&sql, &self.parameters())? {
            sums[usize::from(bucket)] = sum;
        }
        let (buckets, mut values) = (marks::differing(ours, &sums), self.parameters());
        if buckets.is_empty() {
            return Ok(Vec::new());
        }
        let among = values.numbers(buckets.iter().map(|&bucket| bucket as i64));
        let sql = format!("SELECT json_build_array(id, mark) {own} AND bucket = ANY({among})");
        let (theirs, mut values) =
            (Marks::from_iter(self.database.column::<(String, u64)>(&sql, &values)?), self.parameters());
        let gone = values.texts(theirs.keys().filter(|id| !ours.contains_key(*id)));
        self.database.execute(
            &format!("UPDATE agents.sessions SET is_gone = true WHERE machine = $1 AND id = ANY({gone})"),
            &values,
        )?;
        Ok(marks::within(ours, &buckets)
            .filter(|(id, mark)| theirs.get(*id) != Some(mark))
            .map(|(id, _)| id.clone())
            .collect())
    }

    /// Gives how many were sent. A session that the server refuses costs a warning, and nothing else.
    pub fn send(&mut self, batch: &[Redacted<Outgoing>]) -> Result<usize> {
        let database = self.database;
        match (database.transaction(|| self.write(batch)), batch) {
            (Ok(()), _) => Ok(batch.len()),
            (Err(error), _) if !database.is_alive() => Err(error),
            (Err(error), [one]) => {
                let message = format!("{} was not sent: {error:#}", one.session.id);
                database.warnings.borrow_mut().push(Warning::of_remote(&database.name, message));
                Ok(0)
            }
            (Err(_), _) => batch.chunks(1).map(|one| self.send(one)).sum(),
        }
    }

    pub fn finish(self) -> Result<()> {
        self.database
            .execute("UPDATE agents.machines SET synced_at = now() WHERE machine = $1", &self.parameters())
            .map(drop)
    }

    fn write(&mut self, batch: &[Redacted<Outgoing>]) -> Result<()> {
        let mut known = self.lock(batch)?;
        let (mut all, mut sessions) = (Vec::new(), Vec::new());
        for outgoing in batch {
            let session = &outgoing.session;
            let mut others = Vec::from_iter(known.extract_if(.., |it| it.id == session.id));
            let mut own = others.extract_if(.., |it| it.machine == self.machine).next();
            if let Some(old) =
                own.take_if(|it| are_apart([it.started_at, it.updated_at], [session.started_at, session.updated_at]))
            {
                self.set_aside(session, &old)?;
            }
            let landmarks = own.as_ref().and_then(|own| serde_json::from_str(own.landmarks.as_ref()?).ok());
            let (rows, id) =
                (Rows::new(outgoing, &landmarks.unwrap_or_default()), session.session_id.clone().unwrap_or_default());
            let copy = others.iter().find(|other| other.started_at == session.started_at);
            let free =
                if others.iter().any(|other| other.session_id == id) { twin_id(&id, session.started_at) } else { id };
            sessions.push(rows.session(copy.or(own.as_ref()).map_or(&free, |it| &it.session_id), copy.is_some()));
            all.push(rows);
        }
        let columns = Vec::from_iter(
            sessions
                .iter()
                .take(1)
                .filter_map(Value::as_object)
                .flatten()
                .map(|(name, _)| format!("{name} = excluded.{name}")),
        );
        self.insert(
            "sessions",
            sessions.into_iter(),
            &format!("ON CONFLICT (machine, id) DO UPDATE SET {}", columns.join(", ")),
        )?;
        let projects = HashMap::<_, _>::from_iter(
            batch.iter().filter_map(|it| Some((it.session.project.as_ref()?, it.repository.as_ref()?))),
        );
        let projects = projects.into_iter().map(|(path, repository)| json!({"path": path, "repository": repository}));
        self.insert("projects", projects, "ON CONFLICT DO NOTHING")?;

        self.cut("turns", "number > kept", &all, 0)?;
        self.cut("passages", "(turn > kept OR turn = 0)", &all, 0)?;
        self.cut("calls", "number > kept", &all, 1)?;
        self.insert("turns", all.iter().flat_map(Rows::turns), "")?;
        let mut lexicon = std::mem::take(&mut self.lexicon);
        let mut passages = Inserter::new(self, "passages", "");
        all.iter().try_for_each(|rows| rows.passages(&mut lexicon).try_for_each(|row| passages.add(row)))?;
        passages.flush()?;
        self.lexicon = lexicon;
        self.add_calls(&all)
    }

    /// Waits for whoever else is sending any of these, and then reads what is known of them.
    fn lock(&self, batch: &[Redacted<Outgoing>]) -> Result<Vec<Known>> {
        let (ids, mut values) = (batch.iter().map(|it| &it.session.id), self.parameters());
        // In order, so that no two wait for each other.
        let keys = values.numbers(BTreeSet::from_iter(ids.clone().map(|id| xxh3_64(id.as_bytes()).cast_signed())));
        self.database.execute(&format!("SELECT pg_advisory_xact_lock(key) FROM unnest({keys}) key"), &values)?;
        let ids = values.texts(ids);
        let sql = format!(
            "SELECT machine, id, session_id, started_at, updated_at, CASE machine WHEN $1 THEN landmarks END AS landmarks
             FROM agents.sessions WHERE id = ANY({ids})"
        );
        self.database.rows(&sql, &values)
    }

    /// Moves an older session away from an id that is used again.
    fn set_aside(&self, session: &Session, old: &Known) -> Result<()> {
        let (twin, mut values) =
            (twin_id(session.session_id.as_deref().unwrap_or_default(), old.started_at), self.parameters());
        let full = full_id(&session.agent, &twin);
        let [id, new, own, entry] =
            [&old.id, &full, &twin, Name::of(&twin).as_str()].map(|text: &str| values.text(text));
        let sql = format!(
            "UPDATE agents.sessions SET id = {new}, session_id = {own}, entry = {entry}, bucket = {}, is_gone = true,
                 head_id = CASE head_id WHEN id THEN {new} ELSE head_id END
             WHERE machine = $1 AND id = {id} AND NOT EXISTS (SELECT FROM agents.sessions WHERE machine = $1 AND id = {new})",
            marks::bucket(&full)
        );
        self.database.execute(&sql, &values).map(drop)
    }

    /// Deletes the rows past those that are `kept` of each session's turns or calls.
    fn cut(&self, table: &str, condition: &str, all: &[Rows], list: usize) -> Result<()> {
        let mut values = self.parameters();
        let ids = values.texts(all.iter().map(|rows| &rows.outgoing.session.id));
        let kept = values.numbers(all.iter().map(|rows| rows.kept[list] as i64));
        let sql = format!(
            "DELETE FROM agents.{table} USING unnest({ids}, {kept}) ends (id, kept)
             WHERE machine = $1 AND session = ANY({ids}) AND session = ends.id AND {condition}"
        );
        self.database.execute(&sql, &values).map(drop)
    }

    /// A fork takes over the calls of a parent that is deleted here. The server still has that, and they stay with it.
    fn add_calls(&self, all: &[Rows]) -> Result<()> {
        let is_new = "WHERE (SELECT 1 FROM agents.calls held WHERE held.machine = $1 AND held.identity = new.identity AND held.agent = new.agent
            AND (SELECT is_gone FROM agents.sessions s WHERE s.machine = $1 AND s.id = held.session) LIMIT 1) IS NULL";
        self.insert("calls", all.iter().flat_map(Rows::calls), is_new)?;
        let (own, mut values) = ("FROM agents.calls WHERE machine = $1 AND session = s.id", self.parameters());
        let sql = format!(
            "UPDATE agents.sessions s SET (input, output, cache_read, cache_write, cost_usd, total_cost_usd) = (
                 SELECT coalesce(sum(input), 0), coalesce(sum(output), 0), coalesce(sum(cache_read), 0), coalesce(sum(cache_write), 0),
                     sum(cost_usd), s.total_cost_usd - coalesce(s.cost_usd, 0) + coalesce(sum(cost_usd), 0) {own})
             WHERE machine = $1 AND id = ANY({}) AND calls > (SELECT count(*) {own})",
            values.texts(all.iter().map(|rows| &rows.outgoing.session.id))
        );
        self.database.execute(&sql, &values).map(drop)
    }

    fn insert(&self, table: &str, mut rows: impl Iterator<Item = Value>, clause: &str) -> Result<()> {
        let mut inserter = Inserter::new(self, table, clause);
        rows.try_for_each(|row| inserter.add(row))?;
        inserter.flush()
    }

    fn parameters(&self) -> Parameters {
        Parameters::of_machine(&self.machine)
    }
}

/// Gathers rows into statements. `COPY` would be refused under row-level security.
struct Inserter<'a> {
    sender: &'a Sender<'a>,
    sql: String,
    rows: String,
}

impl<'a> Inserter<'a> {
    fn new(sender: &'a Sender, table: &str, clause: &str) -> Self {
        let sql = format!(
            "INSERT INTO agents.{table} SELECT * FROM json_populate_recordset(NULL::agents.{table}, $2::json) new {clause}"
        );
        Self { sender, sql, rows: String::new() }
    }

    fn add(&mut self, mut row: Value) -> Result<()> {
        row["machine"] = self.sender.machine.as_str().into();
        crate::model::json::clean(&mut row);
        self.rows.extend([if self.rows.is_empty() { "[" } else { "," }, &row.to_string()]);
        if self.rows.len() < STATEMENT { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        let mut values = self.sender.parameters();
        values.text(&(std::mem::take(&mut self.rows) + "]"));
        self.sender.database.execute(&self.sql, &values).map(drop)
    }
}
