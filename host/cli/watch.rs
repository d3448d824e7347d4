//! `agents watch`

use std::io::Write;
use std::time::Duration;

use anyhow::Result;

use super::console::{say, say_warning};
use super::{Context, ps, warnings};
use crate::config::Clock;
use crate::live::alarms::Alarms;
use crate::live::shown;
use crate::live::transitions::{Event, Transition, Transitions};
use crate::model::session::Session;
use crate::model::time::Time;
use crate::model::warning::Given;
use crate::query::{LimitRow, LimitsRequest, Request};
use crate::render::styled::{DIM, Line, PLAIN, agent_style};
use crate::render::{gauges, live, words};

/// How soon to look again while a change is kept back.
const NEXT_LOOK: Duration = Duration::from_millis(150);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scope: ps::Scope,
    /// Run this shell command when a session starts waiting or finishes, or a context or a limit passes 90%; $AGENTS_EVENT says which, $AGENTS_OUTCOME
    /// how the turn ended, and $AGENTS_TITLE, $AGENTS_PROJECT and others describe the session
    #[arg(long, value_name = "COMMAND")]
    notify: Option<String>,
}

pub fn run(Args { scope, notify }: Args, context: &mut Context) -> Result<()> {
    let mut request = scope.request(Vec::new());
    request.filter.machines.extend(context.global.remote.clone());
    let mut watcher = context.host()?.watcher();
    let (mut transitions, mut warned, mut is_first) = (Transitions::default(), Given::default(), true);
    let (mut alarms, quotas) = (Alarms::default(), LimitsRequest { agents: request.filter.agents.clone() });
    loop {
        let (running, limits, seen) = context.read(&request.needs(&context.env), |history| {
            // What may fail comes first, since the rest must not be done twice.
            let (running, limits) = (request.answer(history)?, quotas.answer(history)?);
            Ok((running.clone(), limits, transitions.see(running, Clock::SYSTEM.now(), |it| history.last_word(it))))
        })?;
        if is_first && running.is_empty() && !context.json && context.global.remote.is_none() && !context.global.remotes
        {
            say("No agent is running yet.");
        }
        // What is full already when the watch begins has not passed the mark under it.
        for facts in nearly_full(&mut alarms, &running, &limits, context.env.now()).into_iter().filter(|_| !is_first) {
            facts.iter().filter(|(name, _)| *name == "detail").for_each(|(_, detail)| say(detail));
            notify.iter().for_each(|command| crate::live::notify::run(command, facts.clone(), say_warning));
        }
        is_first = false;
        shown::note(
            &context.env,
            seen.iter().filter(|it| it.session.machine.is_none()).filter_map(|it| it.session.live.as_ref()),
        );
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
        (Line::from(words::place(session)).cut(40), 12),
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

/// The facts of each context and limit that has just passed the mark.
fn nearly_full(
    alarms: &mut Alarms,
    running: &[Session],
    limits: &[LimitRow],
    now: Time,
) -> Vec<Vec<(&'static str, String)>> {
    let mut events = Vec::new();
    for (session, percent) in running.iter().map(|it| (it, it.context.and_then(|context| context.percent()))) {
        if alarms.rings(session.id.clone(), percent) {
            let detail = format!(
                "The context of {} is {} full: {}",
                session.agent_name,
                live::fact(session, "context"),
                words::title(session)
            );
            let facts =
                live::FACTS.into_iter().filter(|name| *name != "detail").map(|name| (name, live::fact(session, name)));
            events.push(facts.chain([("event", "context".to_owned()), ("detail", detail)]).collect());
        }
    }
    for LimitRow { agent, limit } in limits {
        if alarms.rings(format!("{agent} {}", gauges::window(limit)), limit.used_percent) {
            let (reading, reset) = (gauges::reading(limit).unwrap_or_default(), gauges::reset(limit, now));
            let detail = format!(
                "{agent} has used {reading}{}",
                reset.map(|it| format!(", which resets {it}")).unwrap_or_default()
            );
            let name =
                running.iter().find(|it| it.agent == *agent).map_or(agent, |session| &session.agent_name).clone();
            let facts = [
                ("agent", agent.clone()),
                ("agent_name", name),
                ("title", detail.clone()),
                ("detail", detail),
                ("limit", reading),
            ];
            events.push(facts.into_iter().chain([("event", "limit".to_owned())]).collect());
        }
    }
    events
}
