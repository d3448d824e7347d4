//! Small pieces of markup that every page and the exported file share.

use jiff::tz::TimeZone;
use maud::{Markup, html};

use crate::config::Environment;
use crate::model::gauges::NEARLY_FULL;
use crate::model::live::State;
use crate::model::session::{Cost, Session};
use crate::model::time::Time;
use crate::model::tokens::Usage;
use crate::render::{gauges, live, words};

/// A colour that follows from an agent's id, so that every adapter has one.
pub fn agent_colour(id: &str) -> String {
    // Eighteen hues, of which neighbours differ in lightness too.
    let step = id.bytes().map(usize::from).sum::<usize>() * 11 % 18;
    format!("oklch({}% 0.13 {})", if step.is_multiple_of(2) { 70 } else { 60 }, step * 20)
}

pub fn agent(id: &str, name: &str) -> Markup {
    // A colour in a `style` attribute would need a looser content security policy.
    html! {
        span.agent data-agent=(id) {
            svg viewBox="0 0 8 8" aria-hidden="true" { rect width="8" height="8" rx="2.5" fill=(agent_colour(id)) {} }
            (name)
        }
    }
}

/// Nothing for a session that is not running.
pub fn state(state: State) -> Markup {
    html! { @if state != State::Idle { span.state.(state.name()) { (state.name()) } } }
}

/// A session's state, or that its last turn failed.
pub fn status(session: &Session) -> Markup {
    html! { @if live::has_failed(session) { span.state.failed { "failed" } } @else { (state(session.state)) }
    @if session.unseen { span.badge.unseen title="It has finished since you last looked at it" { "new" } } }
}

/// Nothing for this one.
pub fn machine(session: &Session) -> Markup {
    html! { @if let Some(machine) = &session.machine { span.badge.machine title="The machine that it ran on" { (machine) } } }
}

/// With its sub-agents, and both figures under the pointer.
pub fn cost(cost: &Cost) -> Markup {
    html! { @if let Some(whole) = words::whole_cost(cost) { span.cost title=[words::both_costs(cost)] { (whole) } } }
}

pub fn badges(session: &Session) -> Markup {
    html! { @for label in words::labels(session) { span.badge { (label) } } }
}

/// A time as `text`, and in full under the pointer.
pub fn time(time: Time, text: &str, zone: &TimeZone) -> Markup {
    html! { time datetime=(time) title=(words::moment(time, zone)) { (text) } }
}

pub fn clock(at: Time, env: &Environment) -> Markup {
    time(at, &at.local(&env.zone()).strftime("%H:%M").to_string(), &env.zone())
}

pub fn age(at: Time, env: &Environment) -> Markup {
    time(at, &format!("{} ago", words::age(at, env.now())), &env.zone())
}

/// All tokens, and each kind under the pointer.
pub fn tokens(usage: &Usage) -> Markup {
    let Usage { input, output, cache_read, cache_write, .. } = usage;
    html! {
        @if usage.total() > 0 {
            span.tokens title={ (input) " input, " (output) " output, " (cache_read) " cache read, " (cache_write) " cache write" } {
                (words::tokens(usage)) " tokens"
            }
        }
    }
}

/// How full its context window is.
pub fn context(session: &Session) -> Markup {
    html! {
        @if let Some(context) = session.context {
            span.context.full[context.percent() >= Some(NEARLY_FULL)] title={ "Its last call sent " (context.used) " tokens" } {
                "context " (gauges::context(context))
            }
        }
    }
}

/// What a running session is doing, or asking.
pub fn activity(session: &Session) -> Markup {
    let Some(live) = &session.live else { return html! {} };
    html! {
        div.activity {
            @if let Some(text) = session.working_on.as_ref().or(live.activity.as_ref()) { code { (text) } }
            @if let Some(question) = &live.question { p.question { (question) } }
            @if !live.choices.is_empty() { ol.choices { @for choice in &live.choices { li { (choice) } } } }
            @if let Some(error) = &live.error { p.error { (error) } }
            @if live::interruption(session).is_some() { p.outcome { "The last turn was interrupted." } }
        }
    }
}
