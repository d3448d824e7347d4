//! What the host sees of running agents, and what their adapters make of it.

use serde::{Deserialize, Serialize};

use super::gauges::Gauges;
use super::source::Source;
use super::time::Time;

/// In order of urgency.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// Blocked on the user
    Waiting,
    /// Busy with a prompt
    Working,
    /// At the prompt
    Ready,
    /// Not running
    #[default]
    Idle,
}

/// How a turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Done,
    Interrupted,
    Failed,
}

/// What `--notify` is told in place of an outcome when the agent has gone in the middle of a turn.
pub const EXITED: &str = "exited";

/// What a state rests on, best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    Acp,
    StateFile,
    Lock,
    Hook,
    Title,
    Screen,
    Transcript,
    #[default]
    Process,
}

/// The `live` of a session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Live {
    pub instance_id: String,
    pub pid: u32,
    pub pane: Option<String>,
    /// The tmux server that `pane` is on.
    pub tmux_socket: Option<String>,
    pub since: Option<Time>,
    pub evidence: Evidence,
    /// The evidence also fits another state or another session.
    pub guess: bool,
    pub question: Option<String>,
    pub choices: Vec<String>,
    pub error: Option<String>,
    pub activity: Option<String>,
    pub input_mode: Option<String>,
    /// The pane's screen without the agent's status bar.
    pub screen: Option<String>,
    /// Where `agents observe` serves its feed.
    pub port: Option<u16>,
    /// The process also serves other sessions, which would end with it.
    pub shared: bool,
    /// It has no terminal, and the agent's resume command gives it one.
    pub attachable: bool,
    /// Its outcome or its question is about to be written.
    #[serde(skip)]
    pub is_unsettled: bool,
    /// Its pane is the current one of a tmux client.
    #[serde(skip)]
    pub is_in_view: bool,
    /// All that the screen shows of its question, the command included.
    pub dialog: Option<String>,
    /// Changes with the question. None unless that can be answered by `agents answer`.
    pub question_id: Option<String>,
    #[serde(skip)]
    pub controls: Controls,
}

/// What typing into a session's pane would do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Controls {
    /// For each choice, the keys that make it, by tmux's names; none if no keys do.
    pub keys: Vec<Vec<String>>,
    pub input: Input,
    /// The pane's keys go to its process.
    pub is_in_front: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Input {
    #[default]
    Unknown,
    Text,
    Menu,
}

/// One running session, as its adapter or its observer tells it. An observer's record holds it as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LiveSession {
    pub session_id: Option<String>,
    /// The session's sources, which may not be indexed yet.
    pub sources: Vec<String>,
    pub cwd: Option<String>,
    pub state: State,
    pub detail: Option<String>,
    pub working_on: Option<String>,
    pub outcome: Option<Outcome>,
    #[serde(skip)]
    pub gauges: Gauges,
    /// An adapter leaves `instance_id`, `pane`, `tmux_socket` and `port` for the host to fill.
    pub live: Live,
}

/// What one adapter is shown. The contract describes the fields.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    pub now: Time,
    pub processes: Vec<Process>,
    pub panes: Vec<Pane>,
    pub locks: Vec<Lock>,
    /// Whether the system shows locks, so that one which is not listed is not held.
    pub sees_locks: bool,
    pub hooks: Vec<Hook>,
    pub sessions: Vec<KnownSession>,
    /// The session that `agents resume` started a process on, by pid.
    pub resumed: Vec<(u32, String)>,
    /// A pid and the session that it had, if all that is asked is how that session's turn ended.
    pub last_session: Option<(u32, String)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Process {
    pub pid: u32,
    pub parent_pid: u32,
    pub name: String,
    pub arguments: Vec<String>,
    pub cwd: Option<String>,
    pub started_at: Time,
    pub start_ticks: Option<u64>,
    pub pane: Option<String>,
    pub children: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pane {
    pub id: String,
    pub command: String,
    pub title: String,
    pub screen: String,
    /// It is the current one of a tmux client. No adapter is told.
    pub is_in_view: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Lock {
    pub path: String,
    pub pid: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hook {
    pub received_at: Time,
    pub payload: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct KnownSession {
    pub session_id: String,
    pub cwd: String,
    pub title: Option<String>,
    pub started_at: Option<Time>,
    pub updated_at: Option<Time>,
    pub sources: Vec<Source>,
}

impl State {
    /// Whether a filter of these states keeps it. An empty one keeps all.
    pub fn is_among(self, states: &[Self]) -> bool {
        states.is_empty() || states.contains(&self)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Working => "working",
            Self::Ready => "ready",
            Self::Idle => "idle",
        }
    }
}

impl Outcome {
    pub const ALL: [Self; 3] = [Self::Done, Self::Interrupted, Self::Failed];

    pub fn name(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Interrupted => "interrupted",
            Self::Failed => "failed",
        }
    }
}

impl LiveSession {
    /// The outcome for an adapter or an observer that predates outcomes, and gives only the error that ended a turn.
    pub fn implied_outcome(&self) -> Option<Outcome> {
        (self.state == State::Ready && self.live.error.is_some()).then_some(Outcome::Failed)
    }
}

impl Evidence {
    pub fn name(self) -> &'static str {
        match self {
            Self::Acp => "acp",
            Self::StateFile => "state-file",
            Self::Lock => "lock",
            Self::Hook => "hook",
            Self::Title => "title",
            Self::Screen => "screen",
            Self::Transcript => "transcript",
            Self::Process => "process",
        }
    }
}
