//! `agents watch`

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

use super::console::{say, say_warning};
use super::{Context, ps, warnings};
use crate::model::live::State;
use crate::model::session::Session;
use crate::model::time::Time;
use crate::model::warning::Given;
use crate::render::styled::{DIM, Line, PLAIN, agent_style};
use crate::render::{live, words};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scope: ps::Scope,
    /// Run this shell command when a session starts waiting or finishes; $AGENTS_EVENT says which, and $AGENTS_TITLE,
    /// $AGENTS_PROJECT and others describe the session
    #[arg(long, value_name = "COMMAND")]
    notify: Option<String>,
}

/// A session that is in another state than before.
#[derive(Serialize)]
struct Transition {
    at: Time,
    /// None for what was already running when the watch began.
    previous_state: Option<State>,
    /// Also once the session is idle, and has no `live`.
    instance_id: String,
    #[serde(flatten)]
    session: Session,
}

pub fn run(Args { scope, notify }: Args, context: &mut Context) -> Result<()> {
    let filter = scope.resolve(&context.env);
    let mut watcher = context.host()?.watcher();
    let (mut before, mut warned) = (None::<Vec<Session>>, Given::default());
    loop {
        let now = context.host()?.running(&filter)?;
        if before.is_none() && now.is_empty() && !context.json {
            say("No agent is running yet.");
        }
        for transition in transitions(before.as_deref(), &now) {
            print(&transition, context)?;
            if let (Some(command), Some(event)) = (&notify, transition.event()) {
                run_command(command, event, &transition);
            }
        }
        warnings::print(&warned.fresh(context.take_warnings()), &context.env, false);
        before = Some(now);
        if watcher.wait().adapters {
            context.host()?.reload();
        }
    }
}

fn transitions(before: Option<&[Session]>, now: &[Session]) -> Vec<Transition> {
    let transition = |previous_state, session: &Session| Transition {
        at: Time::now(),
        previous_state,
        instance_id: live::fact(session, "instance_id"),
        session: session.clone(),
    };
    let Some(before) = before else { return now.iter().map(|session| transition(None, session)).collect() };
    let (mut ended, mut changed) = (Vec::from_iter(before), Vec::new());
    for session in now {
        // When its terminal closes, a session can go on in a daemon.
        let has_moved = |earlier: &&Session| earlier.id == session.id && !now.iter().any(|it| carries_on(earlier, it));
        let place = ended.iter().position(|earlier| carries_on(earlier, session)).or(ended.iter().position(has_moved));
        let earlier = place.map(|place| ended.remove(place));
        // An instance gets another id when its process takes on a second session, or is left with one.
        let told = |it: &Session| (it.state, it.id.clone(), live::fact(it, "instance_id"));
        if earlier.is_none_or(|earlier| told(earlier) != told(session)) {
            changed.push(transition(Some(earlier.map_or(State::Idle, |earlier| earlier.state)), session));
        }
    }
    let idle = |last: &Session| Transition { session: last.clone().ended(), ..transition(Some(last.state), last) };
    ended.into_iter().map(idle).chain(changed).collect()
}

/// Whether two looks show the same session in the same process, or an agent and then the session that it began.
fn carries_on(earlier: &Session, later: &Session) -> bool {
    let agree = |name| live::fact(earlier, name) == live::fact(later, name);
    agree("pid") && (agree("id") || earlier.session_id.is_none() && agree("instance_id"))
}

impl Transition {
    /// What the user would want to hear of.
    fn event(&self) -> Option<&'static str> {
        match (self.previous_state?, self.session.state) {
            (State::Waiting, _) => None,
            (_, State::Waiting) => Some("waiting"),
            (State::Working, State::Ready | State::Idle) => Some("finished"),
            _ => None,
        }
    }
}

fn print(transition: &Transition, context: &mut Context) -> Result<()> {
    if context.json {
        return Ok(writeln!(std::io::stdout(), "{}", serde_json::to_string(transition)?)?);
    }
    let (session, console) = (&transition.session, context.console);
    let id =
        if session.session_id.is_some() { context.host()?.short_id(session) } else { transition.instance_id.clone() };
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
    line.0.extend(ps::summary(session).0);
    Ok(console.lines([line.cut(console.width)])?)
}

fn run_command(line: &str, event: &str, Transition { session, instance_id, .. }: &Transition) {
    let facts = live::FACTS.map(|name| (name, live::fact(session, name)));
    let own = [("event", event.to_owned()), ("instance_id", instance_id.clone())];
    crate::live::notify::run(line, facts.into_iter().chain(own), say_warning);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::live::Live;

    #[test]
    fn a_session_that_moves_to_another_process_has_not_finished() {
        let working = |pid: u32| Session {
            id: "a::s".into(),
            session_id: Some("s".into()),
            state: State::Working,
            live: Some(Live { pid, instance_id: format!("a-{pid}"), ..Live::default() }),
            ..Session::default()
        };
        let events = |before: &[u32], now: &[u32]| -> Vec<_> {
            let [before, now] = [before, now].map(|pids| Vec::from_iter(pids.iter().copied().map(working)));
            transitions(Some(&before), &now).iter().map(|it| (it.instance_id.clone(), it.event())).collect()
        };
        assert_eq!(events(&[1], &[2]), [("a-2".to_owned(), None)]);
        assert_eq!(events(&[1, 2], &[2]), [("a-1".to_owned(), Some("finished"))]);
    }
}
