//! `agents ps`

use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use super::console::say;
use crate::live::shown;
use crate::model::live::State;
use crate::model::session::Session;
use crate::query::{Filter, History, LimitsRequest, Request, RunningRequest};
use crate::render::styled::{DIM, Line, PLAIN, agent_style};
use crate::render::table::{Column, Table};
use crate::render::{gauges, live, words};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scope: Scope,
    /// Keep only the sessions in this state; may be repeated
    #[arg(long, value_delimiter = ',')]
    state: Vec<State>,
}

/// Which running sessions a command is about.
#[derive(clap::Args)]
pub struct Scope {
    /// Keep only the sessions in or below this folder
    path: Option<PathBuf>,
    /// The same as PATH
    #[arg(long, value_name = "PATH", conflicts_with = "path")]
    project: Option<PathBuf>,
    /// Keep only this agent; may be repeated
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    agent: Vec<String>,
    /// Keep only this machine, where `local` is this one; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    machine: Vec<String>,
    /// Keep only the sessions on this git branch
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
}

impl Scope {
    pub fn request(self, states: Vec<State>) -> RunningRequest {
        let Self { path, project, agent: agents, machine: machines, branch } = self;
        RunningRequest {
            states,
            filter: Filter { agents, machines, branch, project: path.or(project), ..Filter::default() },
        }
    }
}

pub fn run(Args { scope, state }: Args, context: &mut Context) -> Result<()> {
    let request = scope.request(state);
    let (needs, console) = (request.needs(&context.env), context.console);
    let (sessions, mut limits) =
        context.read(&needs, |it| Ok((request.answer(it)?, LimitsRequest::default().answer(it)?)))?;
    shown::note(&context.env, sessions.iter().filter(|it| it.machine.is_none()).filter_map(|it| it.live.as_ref()));
    if context.json {
        console.json(&sessions)?;
    } else if sessions.is_empty() {
        let Filter { agents, machines, project, branch, .. } = &request.filter;
        let is_narrowed =
            project.is_some() || branch.is_some() || agents.len() + machines.len() + request.states.len() > 0;
        say(if is_narrowed { "No running session matches." } else { "No agent is running." });
    } else {
        console.table(context.describe(|history| table(&sessions, history))?)?;
        limits.retain(|row| sessions.iter().any(|session| session.agent == row.agent));
        if let Some(summary) = Some(gauges::summary(&limits)).filter(|summary| summary.width() > 0) {
            say(&format!("Limits: {}", summary.paint(false)));
        }
        if sessions.iter().any(|session| session.unseen) {
            say("* has finished since you last looked at it; `agents next` goes there");
        }
        if sessions.iter().any(live::is_guess) {
            say("? marks a guess: the evidence also fits another state or session");
        }
    }
    Ok(())
}

fn table(sessions: &[Session], history: &History) -> Table {
    let mut table = Table::new([
        Column::text("ID"),
        Column::text("MACHINE"),
        Column::text("AGENT"),
        Column::text("STATE"),
        Column::number("FOR"),
        Column::number("CTX"),
        Column::text("PROJECT").cut_to(10),
        Column::text("BRANCH").cut_to(10),
        Column::text("DOING").cut_to(36),
        Column::text("PANE").optional(),
        Column::text("EVIDENCE").optional(),
        Column::number("PID").optional(),
    ]);
    let now = history.env.now();
    for (session, facts) in sessions.iter().filter_map(|session| Some((session, session.live.as_ref()?))) {
        // A session that two processes have needs its instance to be told apart.
        let is_shared = sessions.iter().filter(|other| other.id == session.id).count() > 1;
        table.row([
            Line::new(DIM, if is_shared { facts.instance_id.clone() } else { history.short_id(session) }),
            session.machine.clone().unwrap_or_default().into(),
            Line::new(agent_style(&session.agent), &session.agent),
            live::state(session),
            facts.since.map(|since| words::age(since, now)).unwrap_or_default().into(),
            session.context.map(|it| Line::new(gauges::style(it.percent()), gauges::context(it))).unwrap_or_default(),
            Line::from(words::project_name(session)).cut(24),
            Line::new(DIM, session.git_branch.clone().unwrap_or_default()).cut(24),
            summary(session).cut(80),
            Line::new(DIM, facts.pane.clone().unwrap_or_default()),
            Line::new(DIM, facts.evidence.name()),
            Line::new(DIM, facts.pid.to_string()),
        ]);
    }
    table
}

/// What a session is doing, and then its title.
pub fn summary(session: &Session) -> Line {
    match (live::doing(session), &session.title) {
        (Some(doing), Some(title)) => Line::new(PLAIN, doing).add(DIM, format!(" · {title}")),
        (Some(doing), None) => doing.into(),
        (None, _) => Line::new(DIM, words::title(session)),
    }
}
