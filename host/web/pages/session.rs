//! A transcript, a stretch at a time. The script loads the neighbouring stretches as the reader nears them.

use std::ops::Range;

use anyhow::Result;
use maud::{Markup, html};

use super::controls::controls;
use super::layout::{Kind, Page};
use crate::model::session::Session;
use crate::model::text::counted;
use crate::model::transcript::Transcript;
use crate::query::{History, Request, ShowRequest};
use crate::render::words;
use crate::web::parameters::Parameters;
use crate::web::parts;
use crate::web::transcript::{Medium, Renderer};

/// How many turns are sent at once: a few screens, and quick to highlight and lay out.
const STRETCH: usize = 60;

/// How many turns come before the one that the reader asked for.
const LEAD_IN: usize = 15;

pub fn page(history: &History, id: &str, parameters: &Parameters) -> Result<Page> {
    let chosen = parameters.number("turn")?;
    let transcript = ShowRequest { id: id.to_owned() }.answer(history)?;
    let (files, Transcript { session, turns }) = (transcript.changed_files(), transcript);
    let (resume, relatives) = (history.resume_line(&session), history.relatives(&session)?);
    let usual = match chosen {
        Some(number) => number.min(turns.len()).saturating_sub(LEAD_IN + 1),
        None if session.live.is_some() || parameters.flag("end")? => turns.len().saturating_sub(STRETCH),
        None => 0,
    };
    let shown = stretch(parameters, usual, turns.len())?;
    let renderer = Renderer::new(&session, Medium::Viewer, history.env);
    let earlier = shown.start.saturating_sub(STRETCH);
    let content = html! {
        (renderer.heading(resume.as_deref(), &relatives, &files))
        div #earlier .more {
            @if shown.start > 0 {
                a.button rel="prev" href={ "?offset=" (earlier) "&limit=" (shown.start - earlier) } { (counted(shown.start, "earlier turn")) }
            }
        }
        div #turns data-session=(session.id) data-live[session.live.is_some()] {
            @for place in shown.clone() { (renderer.turn(&turns[place], &turns[..place], chosen == Some(place + 1))) }
        }
        div #later .more {
            @if shown.end < turns.len() {
                a.button rel="next" href={ "?offset=" (shown.end) } { (counted(turns.len() - shown.end, "later turn")) }
            }
        }
        (ending(&session, turns.len(), history))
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

fn ending(session: &Session, total: usize, history: &History) -> Markup {
    html! {
        div #ending {
            @if session.live.is_some() {
                div.card.(crate::render::live::state_word(session)) {
                    div.facts { (parts::status(session)) @if let Some(detail) = &session.detail { span { (detail) } } }
                    (parts::activity(session))
                }
                (controls(session, history).unwrap_or_default())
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
