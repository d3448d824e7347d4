//! A transcript as HTML, the same for the viewer and for an exported file.
//!
//! Text from a session reaches the page only through maud, which escapes it, or through [`markdown`].

pub mod diff;
mod heading;
mod highlight;
mod markdown;
mod tool;

use jiff::tz::TimeZone;
use maud::{Markup, html};

pub use highlight::warm_up;

use super::{address, parts};
use crate::config::Environment;
use crate::model::session::Session;
use crate::model::text::{first_chars, one_line};
use crate::model::transcript::{Block, Image, Role, Turn};

/// The kinds of image that are only pixels. An SVG is a document.
const IMAGE_TYPES: [&str; 5] = ["image/png", "image/jpeg", "image/gif", "image/webp", "image/avif"];

/// How much of a folded text stands on its fold.
const PREVIEW_CHARS: usize = 160;

#[derive(Clone, Copy, PartialEq)]
pub enum Medium {
    Viewer,
    /// There is no script, and no other page to link to.
    File,
}

pub struct Renderer<'a> {
    session: &'a Session,
    medium: Medium,
    env: &'a Environment,
    zone: TimeZone,
}

impl<'a> Renderer<'a> {
    pub fn new(session: &'a Session, medium: Medium, env: &'a Environment) -> Self {
        Self { session, medium, env, zone: env.zone() }
    }

    /// One turn, which follows `earlier`. The turn that the reader came for is `chosen`, and has nothing folded.
    pub fn turn(&self, turn: &Turn, earlier: &[Turn], chosen: bool) -> Markup {
        let previous = earlier.iter().rfind(|turn| turn.role != Role::Injected);
        let continues = previous.is_some_and(|previous| {
            (previous.role, turn.role) == (Role::Agent, Role::Agent)
                && (&previous.model, previous.inherited) == (&turn.model, turn.inherited)
        });
        let is_headed = !continues && !matches!(turn.role, Role::Injected | Role::Notice);
        html! {
            article.turn.(class(turn.role)).chosen[chosen] id={ "turn-" (turn.number) } data-number=(turn.number) tabindex="-1" {
                div.content {
                    @if is_headed { (self.speaker(turn)) }
                    @for block in &turn.blocks { (self.block(block, turn.role, chosen)) }
                }
                (self.margin(turn, earlier))
            }
        }
    }

    /// Some blocks of a turn by themselves, with nothing folded.
    pub fn slide(&self, turn: &Turn, blocks: &[Block]) -> Markup {
        html! {
            article.turn.(class(turn.role)) {
                div.content { (self.speaker(turn)) @for block in blocks { (self.block(block, turn.role, true)) } }
            }
        }
    }

    fn speaker(&self, turn: &Turn) -> Markup {
        let name = turn.role.label(&self.session.agent_name);
        html! {
            h2.speaker {
                @if turn.role == Role::Agent { (parts::agent(&self.session.agent, name)) } @else { (name) }
                @if let Some(model) = &turn.model { span.model { (model) } }
                @if turn.inherited { span.badge title="History from the parent session" { "inherited" } }
            }
        }
    }

    fn margin(&self, turn: &Turn, earlier: &[Turn]) -> Markup {
        let day = |turn: &Turn| turn.time.map(|time| time.local(&self.zone).date());
        let new_day = day(turn).filter(|&today| earlier.iter().rev().find_map(day).is_some_and(|last| last != today));
        let address = match self.medium {
            Medium::Viewer => format!("?turn={0}#turn-{0}", turn.number),
            Medium::File => format!("#turn-{}", turn.number),
        };
        html! {
            footer.margin {
                a href=(address) tabindex="-1" title="Link to this turn" { "#" (turn.number) }
                @if let Some(day) = new_day { strong { (day.strftime("%-d %b")) } }
                @if let Some(time) = turn.time { (parts::clock(time, self.env)) }
                @if let Some(usage) = &turn.usage { (parts::tokens(usage)) }
            }
        }
    }

    fn block(&self, block: &Block, role: Role, is_open: bool) -> Markup {
        match (block, role) {
            (Block::Text { text }, Role::Injected) => fold("Injected", text, html! { pre { (text) } }, is_open),
            (Block::Text { text }, Role::Damaged) => html! { pre { (text) } },
            (Block::Text { text }, Role::Notice) if text.trim().contains('\n') => {
                fold("Notice", text, markdown::render(text), is_open)
            }
            (Block::Text { text }, Role::Notice) => html! { p.remark { (text) } },
            (Block::Text { text }, Role::User) => html! { div.typed { (text) } },
            (Block::Text { text }, _) => markdown::render(text),
            (Block::Thinking { text }, _) => fold("Thinking", text, markdown::render(text), is_open),
            (Block::Image(picture), _) => image(picture),
            (Block::ToolCall(call), _) => self.tool_call(call, is_open),
        }
    }

    /// A link to another session; in a file, its id.
    fn link(&self, id: &str, text: &str) -> Markup {
        match self.medium {
            Medium::Viewer => html! { a href=(address::session(id)) { (text) } },
            Medium::File => html! { code { (id) } },
        }
    }
}

fn class(role: Role) -> &'static str {
    match role {
        Role::User => "by-user",
        Role::Task => "by-task",
        Role::Agent => "by-agent",
        Role::Injected => "injected",
        Role::Notice => "notice",
        Role::Damaged => "damaged",
    }
}

fn fold(label: &str, text: &str, content: Markup, is_open: bool) -> Markup {
    let start: String = text.trim_start().chars().take(2 * PREVIEW_CHARS).collect();
    html! {
        details.fold.aside open[is_open] {
            summary { span.name { (label) } span.gist { (first_chars(one_line(&start), PREVIEW_CHARS)) } }
            div.inside { (content) }
        }
    }
}

fn image(Image { media_type, data, .. }: &Image) -> Markup {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=\n".contains(&byte);
    html! {
        @if IMAGE_TYPES.contains(&media_type.as_str()) && !data.is_empty() && data.bytes().all(is_base64) {
            img.picture src={ "data:" (media_type) ";base64," (data) } alt="An image from the session" tabindex="0";
        } @else {
            p.remark { "An image that cannot be shown here (" (media_type) ")" }
        }
    }
}
