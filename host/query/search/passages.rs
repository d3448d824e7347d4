//! The searchable text of a transcript, and the matches in it.

use serde::{Deserialize, Serialize};

use super::narrow::Terms;
use super::pattern::Pattern;
use crate::model::text::one_line;
use crate::model::transcript::{Block, Role, ToolCall, Turn};

/// How many characters an excerpt has before its match, and how many after the match's start.
const CONTEXT: (usize, usize) = (40, 160);

/// How many matches of one session are given.
pub const MATCH_LIMIT: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Prompt,
    Reply,
    Thinking,
    ToolInput,
    ToolOutput,
}

/// One block's text, or one side of a tool call.
#[derive(Debug, Serialize, Deserialize)]
pub struct Passage {
    turn: usize,
    kind: Kind,
    text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Match {
    /// The session whose transcript has it: the one that was found, or a sub-agent of that.
    pub id: String,
    /// The `number` of the turn.
    pub turn: usize,
    pub kind: Kind,
    /// One line around the first match in the passage.
    pub excerpt: String,
    /// The byte ranges of `excerpt` that match.
    pub ranges: Vec<(usize, usize)>,
}

impl Kind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Prompt => "prompt",
            Self::Reply => "reply",
            Self::Thinking => "thinking",
            Self::ToolInput => "tool",
            Self::ToolOutput => "output",
        }
    }
}

/// What people and models wrote, and what tools took and gave: not injected text, notices or JSON keys.
pub fn passages(turns: Vec<Turn>) -> Vec<Passage> {
    let mut passages = Vec::new();
    for Turn { number: turn, role, blocks, .. } in turns {
        let mut add = |kind, text| passages.push(Passage { turn, kind, text });
        for block in blocks {
            match (role, block) {
                (Role::Injected | Role::Damaged, _) | (Role::Notice, Block::Text { .. }) | (_, Block::Image(_)) => {}
                (Role::User | Role::Task, Block::Text { text }) => add(Kind::Prompt, text),
                (_, Block::Text { text }) => add(Kind::Reply, text),
                (_, Block::Thinking { text }) => add(Kind::Thinking, text),
                (_, Block::ToolCall(call)) => {
                    add(Kind::ToolInput, input_text(&call));
                    add(Kind::ToolOutput, call.output.unwrap_or_default());
                }
            }
        }
    }
    passages
}

fn input_text(call: &ToolCall) -> String {
    let arguments = call.other_arguments();
    // `true` is as little what anyone said as the keys are.
    let is_text = |value: &&str| !matches!(*value, "true" | "false");
    let values = arguments.iter().map(|(_, value)| &**value).filter(is_text);
    call.view.texts().into_iter().chain(values).collect::<Vec<_>>().join("\n")
}

/// The matches in a session that has every term, with those passages first that have the most terms.
pub fn matches(pattern: &Pattern, id: &str, passages: &[Passage]) -> Vec<Match> {
    let (mut found, mut all): (Vec<(u32, &Passage, usize)>, Terms) = (Vec::new(), 0);
    for passage in passages {
        let (mut terms, mut first): (Terms, _) = (0, usize::MAX);
        for (bit, term) in pattern.terms.iter().enumerate() {
            if let Some(hit) = term.regex.find_iter(&passage.text).find(|hit| !hit.is_empty()) {
                (terms, first) = (terms | 1 << bit, first.min(hit.start()));
            }
        }
        all |= terms;
        found.extend((terms != 0).then_some((terms.count_ones(), passage, first)));
    }
    if all.count_ones() as usize != pattern.terms.len() {
        return Vec::new();
    }
    found.sort_by_key(|&(terms, ..)| std::cmp::Reverse(terms));
    let describe = |&(_, passage, at): &(u32, &Passage, usize)| {
        let excerpt = excerpt(&passage.text, at);
        Match { id: id.to_owned(), turn: passage.turn, kind: passage.kind, ranges: pattern.ranges(&excerpt), excerpt }
    };
    found.iter().take(MATCH_LIMIT).map(describe).collect()
}

fn excerpt(text: &str, at: usize) -> String {
    let start = text[..at].char_indices().nth_back(CONTEXT.0).map_or(0, |(start, _)| start);
    // From the start of a word, if one is near.
    let start = text[start..at].find(char::is_whitespace).filter(|_| start > 0).map_or(start, |gap| start + gap);
    let end = text[at..].char_indices().nth(CONTEXT.1).map_or(text.len(), |(length, _)| at + length);
    let dots = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", dots(start > 0), one_line(&text[start..end]), dots(end < text.len()))
}
