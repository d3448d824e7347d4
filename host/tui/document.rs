//! A transcript laid out for the preview, so that drawing it costs only the lines in view.

use jiff::tz::TimeZone;

use super::query::Query;
use crate::model::transcript::{Role, Transcript, Turn};
use crate::render::styled::Line;
use crate::render::text::Layout;

/// The blank line and the heading that a turn starts with.
const HEADING_LINES: usize = 2;

/// Which transcript the preview wants, and how.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub id: String,
    pub query: Query,
    pub width: usize,
    pub folds: bool,
}

#[derive(Default)]
pub struct Document {
    pub lines: Vec<Line>,
    /// The first line of each turn.
    pub turns: Vec<usize>,
    pub prompts: Vec<usize>,
    /// The lines that hold a word of the query.
    pub hits: Vec<usize>,
    /// The first of those that hold the most words.
    pub best_hit: Option<usize>,
    /// Those that the session changed, and how often.
    pub files: Vec<(String, usize)>,
}

impl Document {
    /// None if it `is_unwanted` before it is done.
    pub fn new(
        transcript @ Transcript { session, turns }: &Transcript,
        reading: &Reading,
        zone: &TimeZone,
        is_unwanted: impl Fn() -> bool,
    ) -> Option<Self> {
        let layout = |width, folds| Layout { width, folds, injected: false, zone: zone.clone() };
        let (usual, unfolded) = (layout(Some(reading.width), reading.folds), layout(Some(reading.width), false));
        let (whole, query) = (layout(None, false), &reading.query);
        let (mut document, mut best_score) = (Self { files: transcript.changed_files(), ..Self::default() }, 0);
        for turn in turns.iter().filter(|turn| turn.role != Role::Injected) {
            if is_unwanted() {
                return None;
            }
            let start = document.lines.len();
            let has_hit = !query.is_empty() && scores(&whole.turn(session, turn), query).next().is_some();
            let lines = if has_hit { &unfolded } else { &usual }.turn(session, turn);
            if has_hit {
                // A word that is longer than a line is in none, and its turn stands for it.
                let found: Vec<_> = scores(&lines, query).collect();
                for (line, score) in if found.is_empty() { vec![(HEADING_LINES, 1)] } else { found } {
                    document.hits.push(start + line);
                    if score > best_score {
                        (best_score, document.best_hit) = (score, Some(start + line));
                    }
                }
            }
            document.add(turn, lines);
        }
        Some(document)
    }

    fn add(&mut self, turn: &Turn, lines: Vec<Line>) {
        self.turns.push(self.lines.len());
        if matches!(turn.role, Role::User | Role::Task) {
            self.prompts.push(self.lines.len() + 1);
        }
        self.lines.extend(lines);
    }

    /// The line that is to this document what `line` was to `older`, which had another width or fewer turns.
    pub fn same_place(&self, older: &Self, line: usize) -> usize {
        let turn = older.turns.partition_point(|&start| start <= line).saturating_sub(1);
        let start = |turn: usize| self.turns.get(turn).copied().unwrap_or(self.lines.len());
        let within = line - older.turns.get(turn).unwrap_or(&0);
        (start(turn) + within).min(start(turn + 1).saturating_sub(1))
    }
}

/// The lines of a turn that hold words of the query, and how many.
fn scores<'a>(lines: &'a [Line], query: &'a Query) -> impl Iterator<Item = (usize, usize)> + 'a {
    let scores = lines.iter().map(|line| query.score(&line.paint(false)));
    scores.enumerate().skip(HEADING_LINES).filter(|&(_, score)| score > 0)
}
