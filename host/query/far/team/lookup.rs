//! One session of a team.

use anyhow::{Result, bail, ensure};

use super::{IS_NO_SUBAGENT, Keyed, Team};
use crate::archive::Name;
use crate::model::manifest::check_id;
use crate::model::record::read_turn;
use crate::model::session::Session;
use crate::model::text::one_line;
use crate::model::time::Time;
use crate::model::transcript::{Transcript, Turn};
use crate::query::lookup::{LAST, ambiguity};
use crate::query::{Forgettable, QueryError};

/// How many sessions that fit an id or a title are counted.
const CANDIDATES: usize = 100;

const IS_NO_COPY: &str = "(s.machine, s.id) NOT IN (SELECT machine, id FROM agents.copies)";

impl Team {
    /// By whatever names a session on one machine.
    pub fn locate(&self, id: &str) -> Result<Keyed> {
        self.locate_among(id, IS_NO_COPY)
    }

    pub fn transcript(&self, id: &str) -> Result<Transcript> {
        let (Keyed { key, session }, mut values, mut turns) = (self.locate(id)?, self.parameters(), Vec::new());
        let (machine, key) = (values.text(session.machine.as_deref().unwrap_or_default()), values.text(&key));
        let sql =
            format!("SELECT json FROM agents.turns WHERE machine = {machine} AND session = {key} ORDER BY number");
        self.database.each_text(&sql, &values, |line| {
            let (number, damage) =
                (turns.len() + 1, |error| format!("The server's copy of this turn cannot be read: {error}"));
            turns.push(
                read_turn(line.as_bytes(), number)
                    .unwrap_or_else(|error| Turn::damaged(number, one_line(&damage(error)))),
            );
        })?;
        Ok(Transcript { session, turns })
    }

    /// Its parent, the sessions that it links to, and its children.
    pub fn relatives(&self, session: &Session) -> Result<Vec<Session>> {
        let (Keyed { key, .. }, mut values) = (self.locate(&session.id)?, self.parameters());
        let (machine, key) = (values.text(session.machine.as_deref().unwrap_or_default()), values.text(&key));
        let linked = values.texts(session.links.iter().map(|link| &link.id));
        let rest = format!(
            "FROM agents.sessions s WHERE s.machine = {machine} AND (s.parent_id = {key} OR s.id = ANY({linked})
                 OR s.id = (SELECT parent_id FROM agents.sessions WHERE machine = {machine} AND id = {key}))
             ORDER BY s.started_at, s.session_id"
        );
        Ok(self.sessions(&rest, &values)?.into_iter().map(|row| row.session).collect())
    }

    /// One that this machine has sent, and may no longer have.
    pub fn forgettable(&self, id: &str) -> Result<Forgettable> {
        let (Keyed { key, session }, mut values) = (self.locate_among(id, "s.machine = $1")?, self.parameters());
        ensure!(check_id(&session.agent).is_ok(), "{} is of no agent", session.id);
        let key = values.text(&key);
        let sql = format!(
            "SELECT json_build_array(entry, started_at) FROM agents.sessions WHERE machine = $1 AND {key} IN (id, head_id)"
        );
        let names = self.database.column::<(Name, Option<Time>)>(&sql, &values)?.into_iter().collect();
        let (id, agent) = (session.id.clone(), session.agent.clone());
        Ok(Forgettable { id, agent, session: Some(session), names, files: Default::default(), forks: Vec::new() })
    }

    fn locate_among(&self, id: &str, among: &str) -> Result<Keyed> {
        let (agent, start) = id.split_once("::").filter(|(agent, _)| check_id(agent).is_ok()).unwrap_or(("", id));
        let mut values = self.parameters();
        let [agent, start, title] = [agent, start, &one_line(id)].map(|text| values.text(text));
        let of_agent = format!("{agent} IN ('', s.agent) AND {start} <> ''");
        let ways = [
            ("id", format!("{of_agent} AND s.session_id = {start}"), CANDIDATES),
            ("id", format!("{of_agent} AND s.session_id BETWEEN {start} AND {start} || '\u{10ffff}'"), CANDIDATES),
            ("", format!("{} AND {IS_NO_SUBAGENT}", id == LAST), 1),
            ("title", format!("lower(s.title) = lower({title}) AND {IS_NO_SUBAGENT}"), CANDIDATES),
        ];
        for (kind, condition, limit) in ways {
            let rest = format!(
                "FROM agents.sessions s WHERE {condition} AND {among} ORDER BY s.updated_at DESC LIMIT {limit}"
            );
            let mut rows = self.sessions(&rest, &values)?;
            if rows.len() > 1 {
                bail!(ambiguity(
                    kind,
                    id,
                    &Vec::from_iter(rows.into_iter().map(|row| (row.session.id, row.session.title)))
                ));
            } else if let Some(row) = rows.pop() {
                return Ok(row);
            }
        }
        let whose = if among == IS_NO_COPY { "" } else { " of this machine" };
        let message = format!(
            "no session{whose} has the id or the title `{}`; see `agents list --remote {}`",
            one_line(id),
            self.database.name
        );
        bail!(QueryError::NotFound(message))
    }
}
