//! A transcript, a stretch at a time. The script loads the neighbouring stretches as the reader nears them.

use std::ops::Range;

use anyhow::Result;
use maud::{Markup, html};

use super::controls::controls;
use super::layout::{Kind, Page};
use crate::live::seen;
use crate::model::session::Session;
use crate::model::text::counted;
use crate::model::transcript::Role;
use crate::query::{History, Request, RunningRequest};
use crate::render::words;
use crate::web::parameters::Parameters;
use crate::web::transcript::{Medium, Renderer};
use crate::web::{address, parts};

/// How many turns are sent at once: a few screens, and quick to highlight and lay out.
const STRETCH: usize = 60;

/// How many turns come before the one that the reader asked for.
const LEAD_IN: usize = 15;

pub fn page(history: &History, id: &str, parameters: &Parameters) -> Result<Page> {
    let chosen = parameters.number("turn")?;
    let (session, pages) = history.pages(id)?;
    let (turns, files) = (&pages.turns, &pages.files);
    seen::note(history.env, &session);
    let prompts = turns.iter().filter(|turn| turn.role == Role::User).map(|turn| turn.number.to_string());
    let (resume, relatives) = (history.resume_line(&session), history.relatives(&session)?);
    // The script keeps `at` on the turn that is being read.
    let usual = match parameters.number("at")?.or(chosen) {
        Some(number) => number.min(turns.len()).saturating_sub(LEAD_IN + 1),
        None if session.live.is_some() || parameters.flag("end")? => turns.len().saturating_sub(STRETCH),
        None => 0,
    };
    let shown = stretch(parameters, usual, turns.len())?;
    let renderer = Renderer::new(&session, Medium::Viewer, history.env);
    // The script names the process that it has been following, which after `/clear` has another session.
    let has_process = |other: &Session| {
        other.live.as_ref().is_some_and(|live| Some(&*live.instance_id) == parameters.text("instance"))
    };
    let successor = RunningRequest::default()
        .answer(history)?
        .into_iter()
        .find(|other| has_process(other) && session.live.is_none());
    let earlier = shown.start.saturating_sub(STRETCH);
    let content = html! {
        (renderer.heading(resume.as_deref(), &relatives, files))
        div #earlier .more {
            @if shown.start > 0 {
                a.button rel="prev" href={ "?offset=" (earlier) "&limit=" (shown.start - earlier) } { (counted(shown.start, "earlier turn")) }
            }
        }
        div #turns data-session=(session.id) data-live[session.live.is_some()] data-instance=[session.live.as_ref().map(|live| &live.instance_id)] data-prompts=(Vec::from_iter(prompts).join(" ")) {
            @for place in shown.clone() { (renderer.turn(&turns[place], &turns[..place], chosen == Some(place + 1))) }
        }
        div #later .more {
            @if shown.end < turns.len() {
                a.button rel="next" href={ "?offset=" (shown.end) } { (counted(turns.len() - shown.end, "later turn")) }
            }
        }
        (ending(&session, turns.len(), successor.as_ref(), history))
    };
    Ok(Page::new(Kind::Transcript, words::title(&session), content))
}

/// The positions to show. An offset past the end, as after a rewind, gives the last turns.
fn stretch(parameters: &Parameters, usual: usize, total: usize) -> Result<Range<usize>> {
    let length = parameters.number("limit")?.unwrap_or(STRETCH);
    let start = match parameters.number("offset")?.unwrap_or(usual) {
        start if start < total => start,
        _ => total.saturating_sub(length),
    };
    Ok(start..start.saturating_add(length).min(total))
}

fn ending(session: &Session, total: usize, successor: Option<&Session>, history: &History) -> Markup {
    html! {
        div #ending {
            @if session.live.is_some() {
                div.card.(crate::render::live::state_word(session)) {
                    div.facts { (parts::status(session)) @if let Some(detail) = &session.detail { span { (detail) } } }
                    (parts::activity(session))
                }
                (controls(session, history).unwrap_or_default())
            } @else if let Some(next) = successor {
                p.notice { "Its agent has gone on to another session: " a #successor href=(address::session(&next.id)) { (words::title(next)) } }
            } @else if total == 0 {
                p.empty { "Nothing was said in this session." }
            }
        }
        nav #jumps aria-label="Transcript" {
            button #unfold type="button" aria-pressed="false" { "Unfold" }
            @if total > STRETCH { a.button href={ "?offset=0&limit=" (total) } title="Load every turn, to find or print" { "Whole" } }
            a.button href="?offset=0" title="Go to the start" aria-label="Go to the start" { "↑" }
            a.button href="?end=true#ending" title="Go to the end, and follow it" aria-label="Go to the end, and follow it" { "↓" }
        }
    }
}
