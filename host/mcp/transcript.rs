//! Some turns of a transcript, as plain text.

use std::borrow::Cow;

use anyhow::{Result, ensure};

use super::page::{Page, ROOM, weight};
use crate::model::text::{abridged, counted};
use crate::model::transcript::{Block, Role, ToolCall, Transcript, Turn, View};
use crate::redact::Redacted;

/// How many characters are kept of what was said, and of a tool's input or output, where several turns are asked for.
const SAID: usize = 2500;
const TOOL: usize = 700;

/// And of a whole turn, so that any one fits a page even in four-byte characters.
const TURN: usize = 3800;

/// `first` is a turn's number. One turn alone is given in full, from its character `offset` on.
pub fn page(
    transcript: &Redacted<Transcript>,
    heading: String,
    first: usize,
    limit: Option<usize>,
    offset: usize,
) -> Result<Page> {
    let total = transcript.turns.len();
    ensure!(first <= total.max(1), "the session has {}; send a `turn` from 1 to {total}", counted(total, "turn"));
    let (turns, limit) = (&transcript.turns[(first - 1).min(total)..], limit.unwrap_or(usize::MAX));
    let onwards = |next: Option<&Turn>| match next {
        Some(turn) => format!("The session has {total} turns; for the next, call again with turn={}.", turn.number),
        None => format!("That is the end of its {}.", counted(total, "turn")),
    };
    if let ([turn, rest @ ..], 1) = (turns, limit) {
        let (whole, mut used) = (describe(turn, true), weight(&heading) + ROOM / 8);
        let fits = |c: &char| {
            used += weight(c.encode_utf8(&mut [0; 4]));
            used <= ROOM
        };
        let part: String = whole.chars().skip(offset).take_while(fits).collect();
        let end = offset + part.chars().count();
        let advice = match whole.chars().nth(end) {
            Some(_) => format!("The turn goes on: call again with turn={first}, limit=1, offset={end}."),
            None => onwards(rest.first()),
        };
        return Ok(Page::new([heading, format!("{}\n", part.trim_end_matches('\n'))], |_| advice));
    }
    let turns = Vec::from_iter(turns.iter().filter(|turn| turn.role != Role::Injected));
    let items = turns.iter().take(limit).map(|turn| format!("\n{}\n", abridged(&describe(turn, false), TURN)));
    let in_full = "To read what is abridged at […], ask for that turn with limit=1.";
    Ok(Page::new([heading].into_iter().chain(items), |shown| {
        format!("{} {in_full}", onwards(turns.get(shown - 1).copied()))
    }))
}

fn describe(turn: &Turn, is_whole: bool) -> String {
    let cut = |text, limit| if is_whole { Cow::Borrowed(text) } else { abridged(text, limit) };
    let mut lines =
        vec![format!("[turn {}, {}]", turn.number, turn.role.label("agent").replace("You", "user").to_lowercase())];
    for block in &turn.blocks {
        match block {
            Block::Text { text } => lines.push(cut(text, SAID).into_owned()),
            Block::Thinking { text } => lines.extend(is_whole.then(|| format!("(thinking) {text}"))),
            Block::Image(_) => lines.push("(an image)".to_owned()),
            Block::ToolCall(call) => {
                let input = input(call);
                let input = if is_whole { input.as_str().into() } else { abridged(&input, TOOL) };
                lines.push(format!("({} call, {}) {input}", call.name, call.status.name()));
                let output = call.output.as_deref().filter(|output| !output.trim().is_empty());
                lines.extend(output.map(|output| format!("(output) {}", cut(output, TOOL))));
            }
        }
    }
    lines.join("\n")
}

fn input(call: &ToolCall) -> String {
    let shown = match &call.view {
        View::Diff { files } => {
            files.iter().map(|file| format!("{}\n{}", file.heading(), file.patch.trim_end())).collect()
        }
        View::Subagent { task, id: Some(id) } => vec![id.clone(), task.clone()],
        view => view.texts().into_iter().map(str::to_owned).collect(),
    };
    let others = call.other_arguments().into_iter().map(|(name, value)| format!("{name}: {value}"));
    Vec::from_iter(shown.into_iter().chain(others)).join("\n")
}
