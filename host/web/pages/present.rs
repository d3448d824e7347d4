//! A transcript for showing to others: redacted, and one turn or tool call at a time.

use anyhow::Result;
use maud::html;

use super::layout::{Kind, Page};
use crate::model::transcript::{Block, Role, Turn};
use crate::query::{History, Request, ShowRequest};
use crate::redact::Redacted;
use crate::render::words;
use crate::web::address;
use crate::web::parameters::Parameters;
use crate::web::transcript::{Medium, Renderer};

/// How many steps on either side of the first are sent with it. The script fetches others as they are reached.
const REACH: usize = 25;

pub fn page(history: &History, id: &str, parameters: &Parameters) -> Result<Page> {
    let transcript = Redacted::new(ShowRequest { id: id.to_owned() }.answer(history)?);
    let steps = Vec::from_iter(transcript.turns.iter().flat_map(|turn| steps(turn).map(move |blocks| (turn, blocks))));
    let at_turn = parameters.number("turn")?.map(|number| 1 + steps.partition_point(|(turn, _)| turn.number < number));
    let current = parameters.number("step")?.or(at_turn).unwrap_or(1).clamp(1, steps.len().max(1));
    // As in a file, nothing links to a page that is not redacted.
    let (renderer, title) =
        (Renderer::new(&transcript.session, Medium::File, history.env), words::title(&transcript.session));
    let content = html! {
        div #steps data-count=(steps.len()) {
            @for (number, (turn, blocks)) in (1..).zip(&steps).skip(current.saturating_sub(REACH + 1)).take(2 * REACH + 1) {
                section.step id={ "step-" (number) } data-turn=(turn.number) hidden[number != current] { (renderer.slide(turn, blocks)) }
            }
            @if steps.is_empty() { p.empty { "Nothing was said in this session." } }
        }
        nav #stepper aria-label="Steps" {
            span.title { span.text { (title) } }
            a #back .button href={ "?step=" (current - 1) } aria-label="Previous step" { "←" }
            output #position { (current.min(steps.len())) " / " (steps.len()) }
            a #onward .button href={ "?step=" (current + 1) } aria-label="Next step" { "→" }
            button #fullscreen type="button" title="f" { "Full screen" }
            a #leave .button href=(address::session(&transcript.session.id)) title="q; the transcript is not redacted" { "Leave" }
        }
    };
    Ok(Page::new(Kind::Presentation, title, content))
}

/// Each tool call is a step, and so is all that is said between two.
fn steps(turn: &Turn) -> impl Iterator<Item = &[Block]> {
    let is_call = |block: &Block| matches!(block, Block::ToolCall(_));
    let steps = turn.blocks.chunk_by(move |a, b| !is_call(a) && !is_call(b));
    steps.filter(|_| !matches!(turn.role, Role::Injected | Role::Damaged))
}
