//! A session, as every command and route gives it.

use serde::{Deserialize, Serialize};

use super::gauges::Context;
use super::live::{Live, Outcome, State};
use super::project;
use super::time::Time;
use super::tokens::Usage;

/// What `--machine` and `usage --by machine` call this machine.
pub const LOCAL: &str = "local";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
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
    /// It has finished a turn since the user last looked at it.
    pub unseen: bool,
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
    #[serde(flatten)]
    pub cost: Cost,
    pub context: Option<Context>,
    pub stored: Stored,
    /// The name of the machine that it ran on; none for this one.
    pub machine: Option<String>,
}

/// In dollars, of the calls that can be priced. None if there are no such.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cost {
    pub cost_usd: Option<f64>,
    /// With its sub-agents.
    pub total_cost_usd: Option<f64>,
    /// Some of those calls have no price.
    pub cost_is_partial: bool,
}

/// Where a session is read from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stored {
    /// Its agent's own files.
    #[default]
    Agent,
    Archive,
    /// Another machine, or what has been fetched from one.
    Remote,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Relation {
    Fork,
    Subagent,
}

/// Another session, and what it is to this one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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

/// The id of a session whose own belongs to another: that, and its start.
pub fn twin_id(id: &str, started_at: Option<Time>) -> String {
    let start = started_at.unwrap_or_default().timestamp().strftime("%Y%m%dT%H%M%S%3f");
    // An id has at most 256 bytes.
    format!("{}~{start}", if id.len() <= 200 { id.to_owned() } else { super::text::first_chars(id.to_owned(), 50) })
}

/// Whether two spans of activity, each a start and an end, cannot be one session's.
pub fn are_apart(a: [Option<Time>; 2], b: [Option<Time>; 2]) -> bool {
    let ends_before = |end: Option<Time>, start: Option<Time>| end.zip(start).is_some_and(|(end, start)| end < start);
    ends_before(a[1], b[0]) || ends_before(b[1], a[0])
}

impl Session {
    /// Who needs the user most comes first: the waiting, then what has finished unseen, and the longest so.
    pub fn urgency(&self) -> impl Ord + use<> {
        let since = self.live.as_ref().map(|live| (live.since, live.pid));
        (self.state != State::Waiting, !self.unseen, self.state, since)
    }

    /// The session as it is once it no longer runs.
    pub fn ended(self) -> Self {
        Self { state: State::Idle, detail: None, working_on: None, outcome: None, unseen: false, live: None, ..self }
    }

    /// Whether its project is at `path`, however that is spelt. No path stands for an unknown folder.
    pub fn is_of_project(&self, path: Option<&str>) -> bool {
        self.project.as_deref().map(project::key) == path.map(project::key)
    }

    pub fn is_subagent(&self) -> bool {
        self.relation == Some(Relation::Subagent)
    }
}
