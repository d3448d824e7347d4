//! Which part of the selected transcript is in view.

use super::document::{Document, Reading};

#[derive(Default)]
pub struct Preview {
    /// What `document` answers.
    pub reading: Option<Reading>,
    pub document: Document,
    pub error: Option<String>,
    /// The first line in view; none to stay at the end as it grows.
    top: Option<usize>,
    /// The hit or the prompt that was last jumped to.
    pub mark: Option<usize>,
    /// The size that it was last drawn in, which is zero if it was not.
    pub width: usize,
    pub height: usize,
}

impl Preview {
    pub fn show(&mut self, reading: Reading, document: Result<Document, String>) {
        self.error = document.as_ref().err().cloned();
        let older = std::mem::replace(&mut self.document, document.unwrap_or_default());
        let is_same = self.reading.as_ref().is_some_and(|shown| shown.id == reading.id && shown.query == reading.query);
        self.reading = Some(reading);
        if is_same {
            let moved = |line: Option<usize>| line.map(|line| self.document.same_place(&older, line));
            (self.top, self.mark) = (moved(self.top), moved(self.mark));
        } else {
            (self.top, self.mark) = (None, None);
            self.document.best_hit.into_iter().for_each(|line| self.go_to(line));
        }
    }

    pub fn top(&self) -> usize {
        self.top.unwrap_or(usize::MAX).min(self.last_top())
    }

    pub fn scroll(&mut self, lines: isize) {
        self.top = Some(self.top().saturating_add_signed(lines)).filter(|&top| top < self.last_top());
    }

    /// Goes to the next or the previous hit, or where there are none, prompt.
    pub fn jump(&mut self, forwards: bool) {
        let stops = if self.document.hits.is_empty() { &self.document.prompts } else { &self.document.hits };
        let in_view = self.top()..self.top() + self.height;
        let from = self.mark.filter(|mark| in_view.contains(mark)).unwrap_or(in_view.start);
        let stop = match forwards {
            true => stops.iter().find(|&&stop| stop > from).or(stops.first()),
            false => stops.iter().rfind(|&&stop| stop < from).or(stops.last()),
        };
        stop.copied().into_iter().for_each(|line| self.go_to(line));
    }

    fn go_to(&mut self, line: usize) {
        let above = if self.document.hits.is_empty() { 0 } else { self.height / 3 };
        (self.top, self.mark) = (Some(line.saturating_sub(above)), Some(line));
    }

    fn last_top(&self) -> usize {
        self.document.lines.len().saturating_sub(self.height)
    }
}
