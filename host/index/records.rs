//! The sessions that only the archive has, and the copies of other machines' sessions.

use std::collections::HashMap;

use rusqlite::OptionalExtension;

use super::write::Batch;
use super::{Index, Result, encode};
use crate::model::record::Record;
use crate::model::text::{one_line, printable};
use crate::model::time::Time;

/// What an entry of the archive gave.
pub struct Recorded {
    pub name: String,
    /// None for the archive's own.
    pub machine: Option<String>,
    /// Changes when the entry does.
    pub mark: i64,
    /// None for one that is left out, and a message for one that cannot be read.
    pub record: Result<Option<Record>, String>,
}

impl Index {
    /// How often the agent's sessions have lost their last source, and the mark that was last [set](Self::set_records_mark).
    pub fn records_state(&self, agent: &str) -> Result<(i64, i64)> {
        let mut statement = self.db.prepare_cached("SELECT losses, records_mark FROM scopes WHERE id = ?")?;
        Ok(statement.query_row([self.scope(agent)], |row| row.try_into()).optional()?.unwrap_or_default())
    }

    pub fn set_records_mark(&self, agent: &str, mark: i64) -> Result<()> {
        self.db
            .prepare_cached("UPDATE scopes SET records_mark = ? WHERE id = ?")?
            .execute((mark, self.scope(agent)))?;
        Ok(())
    }

    /// By the name of the entry.
    pub fn record_marks(&self, agent: &str) -> Result<HashMap<String, i64>> {
        self.pairs("SELECT name, mark FROM records WHERE scope = ?", agent)
    }

    /// Why entries cannot be read.
    pub fn record_problems(&self, agent: &str) -> Result<HashMap<String, String>> {
        self.pairs("SELECT name, problem FROM records WHERE scope = ? AND problem IS NOT NULL", agent)
    }

    /// The projects that folders had when their sessions were archived, where those were not the folders themselves.
    pub fn former_projects(&self) -> Result<HashMap<String, String>> {
        let sql = "SELECT DISTINCT cwd, project FROM records WHERE scope = ? AND project <> cwd AND machine IS NULL";
        let of_agents = self.agents().map(|agent| self.pairs(sql, agent)).collect::<Result<Vec<_>>>()?;
        Ok(of_agents.into_iter().flatten().collect())
    }

    /// Its adapter's name for an agent, or else the archive's, or else its id.
    pub fn agent_name(&self, agent: &str) -> Result<String> {
        let scope = self.scope(agent);
        if let Some(name) = scope.map(|id| &self.scopes[&id].agent_name).filter(|name| !name.is_empty()) {
            return Ok(name.clone());
        }
        let mut statement =
            self.db.prepare_cached("SELECT agent_name FROM records WHERE scope = ? AND session > ''")?;
        Ok(statement.query_row([scope], |row| row.get(0)).optional()?.unwrap_or_else(|| agent.to_owned()))
    }

    fn pairs<T: rusqlite::types::FromSql>(&self, sql: &str, agent: &str) -> Result<HashMap<String, T>> {
        let mut statement = self.db.prepare_cached(sql)?;
        Ok(statement.query_map([self.scope(agent)], |row| row.try_into())?.collect::<rusqlite::Result<_>>()?)
    }
}

impl Batch<'_> {
    pub fn store_record(&mut self, agent: &str, Recorded { name, machine, mark, record }: Recorded) -> Result<()> {
        let Some(scope) = self.index.scope(agent) else { return Ok(()) };
        self.remove_record(agent, &name)?;
        let (problem, record) = (record.as_ref().err(), record.as_ref().ok().and_then(Option::as_ref));
        let (whole, [start, end]) = (record.map(Record::whole), record.map(Record::span).unwrap_or_default());
        self.db.prepare_cached("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute((
            scope,
            name,
            mark,
            problem,
            record.map(|record| &record.session_id),
            record.map(|record| one_line(&record.agent_name)),
            whole.as_ref().and_then(|whole| whole.cwd.as_ref()),
            record.and_then(|record| record.project.as_deref()).map(printable),
            machine,
            record.map(|record| &record.session_id),
            record.and_then(|record| record.repository.as_deref()),
            start.map(Time::millis),
            end.map(Time::millis),
            whole.as_ref().map(encode),
        ))?;
        self.changed.extend(record.map(|record| (scope, record.session_id.clone())));
        Ok(())
    }

    pub fn remove_record(&mut self, agent: &str, name: &str) -> Result<()> {
        let Some(scope) = self.index.scope(agent) else { return Ok(()) };
        let mut statement =
            self.db.prepare_cached("DELETE FROM records WHERE scope = ? AND name = ? RETURNING session, original")?;
        let ids: (Option<String>, Option<String>) =
            statement.query_row((scope, name), |row| row.try_into()).optional()?.unwrap_or_default();
        self.changed.extend([ids.0, ids.1].into_iter().flatten().map(|session| (scope, session)));
        Ok(())
    }
}
