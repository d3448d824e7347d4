//! Usage over time, as bars stacked by agent.

use jiff::civil::Date;
use jiff::{Span, ToSpan};
use maud::{Markup, html};

use crate::query::usage::UsageRow;
use crate::render::words;
use crate::web::parts;

/// So that a day or two do not become bars as wide as the page.
const FEWEST_DAYS: i32 = 7;

#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Cost,
    Tokens,
}

/// How high, of 100, the mark is that a bar of cost gets for tokens that have no price.
const UNPRICED_HEIGHT: f64 = 6.0;

pub struct Series {
    pub agent: String,
    pub name: String,
    pub days: Vec<UsageRow>,
}

pub struct Chart<'a> {
    series: &'a [Series],
    measure: Measure,
    period: Period,
    bars: Vec<Bar>,
}

struct Bar {
    start: Date,
    /// One for each series.
    amounts: Vec<f64>,
    /// The tokens that the amounts leave out.
    unpriced: u64,
}

/// What one bar stands for.
struct Period {
    name: &'static str,
    length: Span,
    start_of: fn(Date) -> Date,
    format: &'static str,
}

impl Measure {
    pub fn of(self, row: &UsageRow) -> f64 {
        match self {
            Self::Cost => row.whole_cost().unwrap_or(0.0),
            Self::Tokens => row.usage.total() as f64,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Cost => "Cost",
            Self::Tokens => "Tokens",
        }
    }

    fn words(self, amount: f64) -> String {
        match self {
            Self::Cost => words::dollars(amount),
            Self::Tokens => words::count(amount as u64),
        }
    }
}

impl Period {
    /// The shortest that leaves the bars wide enough to point at.
    fn for_days(days: i32) -> Self {
        let monday = |day: Date| day.saturating_sub(day.weekday().to_monday_zero_offset().days());
        match days {
            ..=120 => Self { name: "day", length: 1.day(), start_of: |day| day, format: "%-d %b" },
            121..=730 => Self { name: "week", length: 1.week(), start_of: monday, format: "%-d %b %Y" },
            731..=3650 => Self { name: "month", length: 1.month(), start_of: Date::first_of_month, format: "%b %Y" },
            _ => Self { name: "year", length: 1.year(), start_of: Date::first_of_year, format: "%Y" },
        }
    }
}

impl<'a> Chart<'a> {
    /// It covers the days that have usage, and those of `span`.
    pub fn new(series: &'a [Series], measure: Measure, span: &[Date]) -> Self {
        let days = series.iter().enumerate().flat_map(|(place, series)| {
            series.days.iter().filter_map(move |row| Some((row.key.parse::<Date>().ok()?, place, row)))
        });
        let covered = days.clone().map(|(day, ..)| day).chain(span.iter().copied());
        let last = covered.clone().max().unwrap_or_default();
        let first = covered.fold(last.saturating_sub((FEWEST_DAYS - 1).days()), Date::min);
        let period = Period::for_days((last - first).get_days());
        let starts = (period.start_of)(first).series(period.length).take_while(|&start| start <= last);
        let mut bars: Vec<_> =
            starts.map(|start| Bar { start, amounts: vec![0.0; series.len()], unpriced: 0 }).collect();
        for (day, place, row) in days {
            let after = bars.partition_point(|bar| bar.start <= day);
            let bar = &mut bars[after - 1];
            bar.amounts[place] += measure.of(row);
            bar.unpriced = bar.unpriced.saturating_add(if measure == Measure::Cost { row.unpriced_tokens } else { 0 });
        }
        Self { series, measure, period, bars }
    }

    pub fn render(&self) -> Markup {
        let top = round_up(self.bars.iter().map(|bar| bar.amounts.iter().sum()).fold(0.0, f64::max));
        let (count, title) = (self.bars.len(), format!("{} by {}", self.measure.name(), self.period.name));
        html! {
            figure.chart {
                figcaption.facts {
                    strong { (title) }
                    @for series in self.series { (parts::agent(&series.agent, &series.name)) }
                    @if self.bars.iter().any(|bar| bar.unpriced > 0) {
                        span.agent { svg viewBox="0 0 8 8" aria-hidden="true" { rect.unpriced x=".5" y=".5" width="7" height="7" {} } "No price" }
                    }
                }
                div.amounts { @for share in [1.0, 0.5, 0.0] { span { (self.measure.words(top * share)) } } }
                svg.plot viewBox={ "0 0 " (count) " 100" } preserveAspectRatio="none" role="img" aria-label=(title) {
                    @for y in [0, 50, 100] { line x1="0" x2=(count) y1=(y) y2=(y) {} }
                    @for (place, bar) in self.bars.iter().enumerate() { (self.bar(bar, place, top)) }
                }
                div.dates { @for place in [0, count / 2, count - 1] { span { (self.bars[place].start.strftime(self.period.format)) } } }
            }
        }
    }

    fn bar(&self, bar: &Bar, place: usize, top: f64) -> Markup {
        let parts = || self.series.iter().zip(&bar.amounts).filter(|&(_, &amount)| amount > 0.0);
        let stacked = parts().scan(100.0, |y, (series, amount)| {
            let height = amount / top * 100.0;
            *y -= height;
            Some((series, *y, height))
        });
        let total = parts().fold(0.0, |sum, (_, amount)| sum + amount);
        html! {
            g {
                title {
                    (bar.start.strftime(self.period.format)) ": " (self.measure.words(total))
                    @for (series, &amount) in parts() { "\n" (series.name) " " (self.measure.words(amount)) }
                    @if bar.unpriced > 0 { "\n" (words::count(bar.unpriced)) " tokens with no price" }
                }
                rect.slot x=(place) width="1" height="100" {}
                @for (series, y, height) in stacked {
                    rect x={ (place) ".12" } width=".76" y=(format!("{y:.2}")) height=(format!("{height:.2}")) fill=(parts::agent_colour(&series.agent)) {}
                }
                @if bar.unpriced > 0 {
                    @let y = (100.0 - total / top * 100.0 - UNPRICED_HEIGHT).max(0.0);
                    rect.unpriced x={ (place) ".12" } width=".76" y=(format!("{y:.2}")) height=(UNPRICED_HEIGHT) {}
                }
            }
        }
    }
}

/// A round amount that is at least this one, and whose half is round too.
fn round_up(amount: f64) -> f64 {
    let unit = 10f64.powf(amount.max(0.01).log10().floor());
    [2.0, 3.0, 4.0, 6.0, 8.0].into_iter().map(|step| step * unit).find(|&top| top >= amount).unwrap_or(10.0 * unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bars(days: &[(&str, f64)], span: &[Date]) -> Vec<(String, f64)> {
        let row =
            |&(day, cost): &(&str, f64)| UsageRow { key: day.into(), cost_usd: Some(cost), ..UsageRow::default() };
        let series = [Series { agent: "a".into(), name: "A".into(), days: days.iter().map(row).collect() }];
        Chart::new(&series, Measure::Cost, span)
            .bars
            .iter()
            .map(|bar| (bar.start.to_string(), bar.amounts[0]))
            .collect()
    }

    #[test]
    fn a_day_with_no_price_is_marked_in_a_chart_of_cost() {
        let day = UsageRow { key: "2026-12-25".into(), unpriced_tokens: 2000, ..UsageRow::default() };
        let series = [Series { agent: "a".into(), name: "A".into(), days: vec![day] }];
        let [cost, tokens] =
            [Measure::Cost, Measure::Tokens].map(|it| Chart::new(&series, it, &[]).render().into_string());
        assert!(cost.contains("2.0k tokens with no price") && cost.contains(r#"class="unpriced" x="6.12""#), "{cost}");
        assert!(!tokens.contains("price"));
    }

    #[test]
    fn a_span_that_was_asked_for_is_shown_whole_and_no_more() {
        let days = bars(&[("2026-12-25", 2.0)], &[jiff::civil::date(2026, 12, 22), jiff::civil::date(2026, 12, 29)]);
        assert_eq!((days.len(), &*days[0].0, days[3].1, &*days[7].0), (8, "2026-12-22", 2.0, "2026-12-29"));
    }

    #[test]
    fn quiet_days_keep_their_place_and_long_spans_are_gathered() {
        let days = bars(&[("2026-12-01", 1.0), ("2026-12-25", 2.0)], &[]);
        assert_eq!((days.len(), &days[1], &days[24]), (25, &("2026-12-02".into(), 0.0), &("2026-12-25".into(), 2.0)));
        let weeks = bars(&[("2026-06-03", 1.0), ("2026-12-21", 2.0), ("2026-12-25", 3.0)], &[]);
        assert_eq!((&weeks[0], &weeks[29]), (&("2026-06-01".into(), 1.0), &("2026-12-21".into(), 5.0)));
    }
}
