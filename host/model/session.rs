//! A session, as every command and route gives it.

use serde::{Deserialize, Serialize};

use super::gauges::Context;
use super::live::{Live, Outcome, State};
use super::project;
use super::time::Time;
use super::tokens::Usage;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Session {
    /// `agent::session_id`, or `agent::instance_id` for a running agent that has no session yet.
    pub id: String,
    pub agent: String,
    pub agent_name: String,
    pub session_id: Option<String>,
    pub state: State,
    pub detail: Option<String>,
    pub working_on: Option<String>,
    /// How its last turn ended, while it is ready.
    pub outcome: Option<Outcome>,
    pub live: Option<Live>,
    pub title: Option<String>,
    pub first_prompt: Option<String>,
    pub cwd: Option<String>,
    pub project: Option<String>,
    pub git_branch: Option<String>,
    pub model: Option<String>,
    pub started_at: Option<Time>,
    pub updated_at: Option<Time>,
    pub parent_id: Option<String>,
    pub relation: Option<Relation>,
    pub links: Vec<Link>,
    pub badges: Vec<String>,
    pub prompts: u64,
    pub tool_calls: u64,
    pub usage: Usage,
    pub context: Option<Context>,
    pub stored: Stored,
    /// The name of the machine that it ran on; none for this one.
    pub machine: Option<String>,
}

/// Where a session is read from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stored {
    /// Its agent's own files.
    #[default]
    Agent,
    Archive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Relation {
    Fork,
    Subagent,
}

/// Another session, and what it is to this one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Link {
    pub kind: String,
    pub id: String,
}

/// Whether `id` can stand in a table, an address and a command line as it is.
pub fn is_session_id(id: &str) -> bool {
    (1..=256).contains(&id.len()) && !id.contains(['\n', '\t']) && super::text::printable(id) == id
}

/// The id by which users name a session.
pub fn full_id(agent: &str, session_id: &str) -> String {
    format!("{agent}::{session_id}")
}

impl Session {
    /// The session as it is once it no longer runs.
    pub fn ended(self) -> Self {
        Self { state: State::Idle, detail: None, working_on: None, outcome: None, live: None, ..self }
    }

    /// Whether its project is at `path`, however that is spelt. No path stands for an unknown folder.
    pub fn is_of_project(&self, path: Option<&str>) -> bool {
        self.project.as_deref().map(project::key) == path.map(project::key)
    }

    pub fn is_subagent(&self) -> bool {
        self.relation == Some(Relation::Subagent)
    }
}
