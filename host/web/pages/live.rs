//! Who is waiting, who is working, and what went on last.

use anyhow::Result;
use maud::{Markup, html};

use super::controls::controls;
use super::layout::{Kind, Page};
use super::listing;
use crate::config::Environment;
use crate::model::gauges::NEARLY_FULL;
use crate::model::live::State;
use crate::model::session::Session;
use crate::query::{Filter, History, LimitRow, LimitsRequest, ListRequest, Request, RunningRequest};
use crate::render::{gauges, live, words};
use crate::web::parameters::Parameters;
use crate::web::{address, parts};

const RECENT: usize = 8;

pub fn page(history: &History, _: &Parameters) -> Result<Page> {
    let running = RunningRequest::default().answer(history)?;
    let filter = Filter { limit: Some(RECENT), ..Filter::default() };
    let recent = ListRequest { states: vec![State::Idle], filter, ..ListRequest::default() }.answer(history)?;
    let content = html! {
        h1 {
            @match running.iter().filter(|session| session.state == State::Waiting).count() {
                0 if running.is_empty() => "No agent is running",
                0 if running.iter().any(live::has_failed) => "A turn has failed",
                0 if running.iter().any(|session| session.unseen) => "A session has finished",
                0 => "Nobody is waiting for you",
                1 => "One session needs you",
                count => { (count) " sessions need you" },
            }
        }
        p.lead { "This page keeps itself up to date." }
        @if let Some(notice) = history.expiry_notice()? {
            p #expiring .notice {
                @for (place, part) in notice.split('`').enumerate() {
                    @if place % 2 == 1 { code { (part) } } @else { (part) }
                }
                "."
            }
        }
        @for (machine, cause) in history.settings.board.read().into_iter().filter_map(|(name, news)| Some((name, news.err()?))) {
            p.notice role="status" { "What runs on " (machine) " is not known: " (cause) "." }
        }
        div.cards {
            @for session in &running {
                div.running { (card(session, history.env)) (controls(session, history).unwrap_or_default()) }
            }
        }
        (limits(history)?)
        @if !recent.is_empty() {
            h2.section { "Recent" a href="/sessions" { "All sessions →" } }
            div.rows { @for session in &recent { (listing::row(session, true, parts::age, history.env)) } }
        } @else if running.is_empty() {
            (listing::nothing_found(history))
        }
    };
    Ok(Page::new(Kind::Live, "Live", content))
}

fn card(session: &Session, env: &Environment) -> Markup {
    let Some(live) = &session.live else { return html! {} };
    html! {
        a.card.(live::state_word(session)) href=(address::session(&session.id)) {
            div.title {
                span.text { (words::title(session)) }
                (parts::status(session))
            }
            div.facts {
                (parts::agent(&session.agent, &session.agent_name))
                (parts::machine(session))
                @if session.project.is_some() { span { (words::project_name(session)) } }
                @if let Some(branch) = &session.git_branch { span { "on " (branch) } }
                @if let Some(detail) = &session.detail { span { (detail) } }
                @if let Some(since) = live.since { (parts::time(since, &format!("for {}", words::age(since, env.now())), &env.zone())) }
                (parts::context(session))
                span.minor { @if let Some(pane) = &live.pane { "pane " (pane) } @else { "pid " (live.pid) } }
                @if live.guess { span.badge title="The evidence also fits another state or session" { "a guess" } }
            }
            (parts::activity(session))
        }
    }
}

fn limits(history: &History) -> Result<Markup> {
    let (rows, now) = (LimitsRequest::default().answer(history)?, history.env.now());
    Ok(html! {
        @if !rows.is_empty() {
            h2.section { "Limits" }
            div #limits .rows {
                @for LimitRow { agent, limit } in &rows {
                    div.row {
                        span.title { (listing::agent(history, agent)) (gauges::window(limit)) }
                        span.context.full[limit.used_percent >= Some(NEARLY_FULL)] { (limit.used_percent.map_or("unknown".to_owned(), gauges::percent)) }
                        meter max="100" high=(NEARLY_FULL) optimum="0" value=(limit.used_percent.unwrap_or(0.0)) {}
                        span.facts {
                            @if let Some(reset) = gauges::reset(limit, now) { span { "resets " (reset) } }
                            span { "seen " (parts::age(limit.seen_at, history.env)) }
                        }
                    }
                }
            }
        }
    })
}
