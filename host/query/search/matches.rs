//! The matches in the text of a transcript.

use serde::{Deserialize, Serialize};

use super::narrow::Terms;
use super::pattern::Pattern;
use crate::model::passage::{Kind, Passage};
use crate::model::text::one_line;

/// How many characters an excerpt has before its match, and how many after the match's start.
const CONTEXT: (usize, usize) = (40, 160);

/// How many matches of one session are given.
pub const MATCH_LIMIT: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

/// The matches in a session that has every term, with those passages first that have the most terms.
pub fn matches(pattern: &Pattern, id: &str, passages: &[Passage]) -> Vec<Match> {
    let (mut found, mut all): (Vec<(u32, &Passage, usize)>, Terms) = (Vec::new(), 0);
    for passage in passages.iter().filter(|passage| pattern.kinds.is_empty() || pattern.kinds.contains(&passage.kind)) {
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

/// One line of `text` around the offset `at`.
pub fn excerpt(text: &str, at: usize) -> String {
    let start = text[..at].char_indices().nth_back(CONTEXT.0).map_or(0, |(start, _)| start);
    // From the start of a word, if one is near.
    let start = text[start..at].find(char::is_whitespace).filter(|_| start > 0).map_or(start, |gap| start + gap);
    let end = text[at..].char_indices().nth(CONTEXT.1).map_or(text.len(), |(length, _)| at + length);
    let dots = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", dots(start > 0), one_line(&text[start..end]), dots(end < text.len()))
}

/// Byte ranges in order and apart.
pub fn merged(mut ranges: Vec<(usize, usize)>) -> Vec<(usize, usize)> {
    ranges.sort_unstable();
    ranges.dedup_by(|later, kept| {
        let overlaps = later.0 <= kept.1;
        if overlaps {
            kept.1 = kept.1.max(later.1);
        }
        overlaps
    });
    ranges
}
