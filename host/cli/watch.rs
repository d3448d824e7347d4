//! `agents watch`

use std::io::Write;
use std::time::Duration;

use anyhow::Result;

use super::console::{say, say_warning};
use super::{Context, ps, warnings};
use crate::config::Clock;
use crate::live::transitions::{Event, Transition, Transitions};
use crate::model::warning::Given;
use crate::query::Request;
use crate::render::styled::{DIM, Line, PLAIN, agent_style};
use crate::render::{live, words};

/// How soon to look again while a change is kept back.
const NEXT_LOOK: Duration = Duration::from_millis(150);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scope: ps::Scope,
    /// Run this shell command when a session starts waiting or finishes; $AGENTS_EVENT says which, $AGENTS_OUTCOME
    /// how the turn ended, and $AGENTS_TITLE, $AGENTS_PROJECT and others describe the session
    #[arg(long, value_name = "COMMAND")]
    notify: Option<String>,
}

pub fn run(Args { scope, notify }: Args, context: &mut Context) -> Result<()> {
    let request = scope.request(Vec::new());
    let mut watcher = context.host()?.watcher();
    let (mut transitions, mut warned, mut is_first) = (Transitions::default(), Given::default(), true);
    loop {
        let (is_quiet, seen) = context.read(&request.needs(&context.env), |history| {
            // What may fail comes first, since the rest must not be done twice.
            let running = request.answer(history)?;
            Ok((running.is_empty(), transitions.see(running, Clock::SYSTEM.now(), |it| history.last_word(it))))
        })?;
        if std::mem::take(&mut is_first) && is_quiet && !context.json {
            say("No agent is running yet.");
        }
        for transition in seen {
            print(&transition, context)?;
            if let (Some(command), Some(event)) = (&notify, transition.event) {
                run_command(command, event, &transition);
            }
        }
        warnings::print(&warned.fresh(context.take_warnings()), &context.env, false);
        let change = if transitions.is_holding() { watcher.wait_for(NEXT_LOOK) } else { Some(watcher.wait()) };
        if change.is_some_and(|change| change.adapters) {
            context.host()?.reload();
        }
    }
}

fn print(transition: &Transition, context: &mut Context) -> Result<()> {
    if context.json {
        return Ok(writeln!(std::io::stdout(), "{}", serde_json::to_string(transition)?)?);
    }
    let (session, console) = (&transition.session, context.console);
    let id = if session.session_id.is_some() {
        context.describe(|history| history.short_id(session))?
    } else {
        transition.instance_id.clone()
    };
    let mut line = Line::new(DIM, transition.at.local(&context.env.zone()).strftime("%H:%M:%S  ").to_string());
    let cells = [
        (live::state(session), 8),
        (Line::new(agent_style(&session.agent), &session.agent), 8),
        (Line::new(DIM, id), 8),
        (Line::from(words::project_name(session)).cut(12), 12),
    ];
    for (cell, width) in cells {
        let padding = " ".repeat(usize::saturating_sub(width, cell.width()) + 2);
        line.0.extend(cell.add(PLAIN, padding).0);
    }
    // A session that is idle has no outcome of its own.
    if let Some(event) = transition.event.filter(|event| session.live.is_none() && !event.outcome().is_empty()) {
        line = line.add(PLAIN, event.outcome()).add(DIM, " · ");
    }
    line.0.extend(ps::summary(session).0);
    Ok(console.lines([line.cut(console.width)])?)
}

fn run_command(line: &str, event: Event, Transition { session, instance_id, .. }: &Transition) {
    let facts = live::FACTS.map(|name| (name, live::fact(session, name)));
    let own = [("event", event.name()), ("outcome", event.outcome()), ("instance_id", instance_id)];
    let own = own.map(|(name, value)| (name, value.to_owned()));
    crate::live::notify::run(line, facts.into_iter().chain(own), say_warning);
}
