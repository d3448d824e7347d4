//! Tables that fit the terminal.

use super::styled::{DIM, Line, PLAIN};

const GAP: usize = 2;

#[derive(Clone, Copy)]
pub struct Column {
    heading: &'static str,
    is_number: bool,
    /// How narrow it may become; none if it is never cut.
    narrowest: Option<usize>,
    /// Whether it is left out, from the right, before the others become too narrow.
    is_optional: bool,
}

impl Column {
    pub fn text(heading: &'static str) -> Self {
        Self { heading, is_number: false, narrowest: None, is_optional: false }
    }

    pub fn number(heading: &'static str) -> Self {
        Self { is_number: true, ..Self::text(heading) }
    }

    pub fn cut_to(self, narrowest: usize) -> Self {
        Self { narrowest: Some(narrowest), ..self }
    }

    pub fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }
}

pub struct Table {
    columns: Vec<Column>,
    rows: Vec<Vec<Line>>,
}

impl Table {
    pub fn new(columns: impl Into<Vec<Column>>) -> Self {
        Self { columns: columns.into(), rows: Vec::new() }
    }

    pub fn row(&mut self, cells: impl Into<Vec<Line>>) {
        self.rows.push(cells.into());
    }

    /// The heading and the rows. A column whose cells are all empty is left out.
    pub fn lines(self, width: usize) -> Vec<Line> {
        let widths = self.widths(width);
        let heading = self.columns.iter().map(|column| Line::new(DIM, column.heading)).collect();
        let lay_out = |cells: Vec<Line>| {
            let (mut line, mut padding) = (Line::default(), 0);
            for ((cell, column), &width) in
                cells.into_iter().zip(&self.columns).zip(&widths).filter(|(_, width)| **width > 0)
            {
                let cell = cell.cut(width);
                let spare = width - cell.width();
                padding += if column.is_number { spare } else { 0 };
                if cell.width() > 0 {
                    line = line.add(PLAIN, " ".repeat(std::mem::take(&mut padding)));
                    line.0.extend(cell.0);
                }
                padding += GAP + if column.is_number { 0 } else { spare };
            }
            line.cut(width)
        };
        std::iter::once(heading).chain(self.rows).map(lay_out).collect()
    }

    fn widths(&self, available: usize) -> Vec<usize> {
        let natural = |(index, column): (usize, &Column)| match self.rows.iter().map(|row| row[index].width()).max() {
            None | Some(0) => 0,
            Some(widest) => widest.max(column.heading.len()),
        };
        let mut widths: Vec<_> = self.columns.iter().enumerate().map(natural).collect();
        let total = |widths: &[usize]| {
            widths.iter().filter(|&&width| width > 0).map(|width| width + GAP).sum::<usize>().saturating_sub(GAP)
        };
        let narrowest = |widths: &[usize]| -> Vec<usize> {
            widths
                .iter()
                .zip(&self.columns)
                .map(|(&width, column)| column.narrowest.map_or(width, |least| least.min(width)))
                .collect()
        };
        for index in (0..widths.len()).rev().filter(|&index| self.columns[index].is_optional) {
            if total(&narrowest(&widths)) > available {
                widths[index] = 0;
            }
        }
        // Takes from whichever column is widest for its needs, so that they shrink in proportion.
        while total(&widths) > available {
            let slack = |&index: &usize| {
                Some(widths[index] * 100 / self.columns[index].narrowest?.max(1)).filter(|_| widths[index] > 4)
            };
            let Some(index) = (0..widths.len()).filter(|index| slack(index).is_some()).max_by_key(slack) else { break };
            widths[index] -= 1;
        }
        widths
    }
}
