//! `agents usage`

use anyhow::Result;

use super::console::say_note;
use super::{Context, missing};
use crate::query::usage::{By, Report, UsageRequest, UsageRow, leading};
use crate::query::{History, prices};
use crate::render::styled::{BLUE, BOLD, DIM, Line, PLAIN};
use crate::render::table::{Column, Table};
use crate::render::{gauges, words};

/// The length of the longest bar.
const BAR: usize = 12;

pub fn run(request: UsageRequest, context: &mut Context) -> Result<()> {
    let (report, console) = (context.ask(&request)?, context.console);
    let UsageRequest { by, filter } = request;
    if context.json {
        console.json(&report.rows)?;
    } else if !report.rows.is_empty() {
        let count = report.rows.len();
        let shown = filter.limit.unwrap_or(console.rows_that_fit()).min(count);
        let rows =
            if by.is_period() { report.rows[count - shown..].to_vec() } else { leading(report.rows.clone(), shown).0 };
        console.table(context.describe(|history| table(by, &rows, &report.total, history))?)?;
        missing::say_how_many_more(count, shown);
        console.lines(
            report
                .rows
                .iter()
                .filter_map(|row| gauges::active_block(row, &context.env))
                .map(|text| Line::new(BOLD, text)),
        )?;
        say_what_is_unpriced(&report);
    }
    if report.rows.is_empty() {
        missing::explain_nothing(context, "No usage matches.")?;
    }
    report.notes.iter().for_each(|note| say_note(note));
    Ok(())
}

fn table(by: By, rows: &[UsageRow], total: &UsageRow, history: &History) -> Table {
    let heading = match by {
        By::Day => "DAY",
        By::Week => "WEEK OF",
        By::Month => "MONTH",
        By::Block => "BLOCK FROM",
        By::Project => "PROJECT",
        By::Model => "MODEL",
        By::Agent => "AGENT",
        By::Session => "SESSION",
    };
    let mut table = Table::new([
        Column::text(heading).cut_to(22),
        Column::number("INPUT"),
        Column::number("OUTPUT"),
        Column::number("CACHE R"),
        Column::number("CACHE W"),
        Column::number("COST"),
        Column::text("").optional(),
    ]);
    // The bars show cost, or tokens where nothing has a price.
    let size =
        |row: &UsageRow| if total.cost_usd.is_some() { row.cost_usd.unwrap_or(0.0) } else { row.usage.total() as f64 };
    let largest = rows.iter().map(size).fold(f64::MIN_POSITIVE, f64::max);
    let mut add = |label: Line, row: &UsageRow, style, bar: String| {
        let counts = words::counts(&row.usage).map(|count| Line::new(style, count));
        let cost = words::cost(row);
        // Keeps the figures in line with those that end in `+`.
        let more = if cost.ends_with('+') || total.unpriced_models.is_empty() { "" } else { " " };
        table.row([&[label], &counts[..], &[Line::new(style, cost + more), Line::new(BLUE, bar)]].concat());
    };
    for row in rows {
        add(label(by, &row.key, history), row, PLAIN, bar(size(row) / largest));
    }
    let is_partial = rows.iter().map(|row| row.usage.total()).fold(0, u64::saturating_add) < total.usage.total();
    add(Line::new(BOLD, if is_partial { "Total of all" } else { "Total" }), total, BOLD, String::new());
    table
}

fn label(by: By, key: &str, history: &History) -> Line {
    match (by, history.indexed(key)) {
        (By::Project, _) => history.env.abbreviate(key).into(),
        (By::Block, _) if let Ok(start) = key.parse::<jiff::Timestamp>() => {
            words::moment(start.into(), &history.env.zone()).into()
        }
        (By::Session, Some(session)) => {
            Line::new(DIM, history.short_id(&session) + " ").add(PLAIN, words::title(&session)).cut(70)
        }
        _ => key.into(),
    }
}

fn bar(share: f64) -> String {
    let eighths = (share * (BAR * 8) as f64).ceil() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

fn say_what_is_unpriced(report: &Report) {
    let models: Vec<_> = report.total.unpriced_models.iter().map(String::as_str).collect();
    if !models.is_empty() {
        let (models, date) = (models.join(", "), prices::date());
        say_note(&format!(
            "the cost leaves out what the price list of {date} lacks: {models}. Take a newer list with \
             `agents prices import`, or add prices under [prices] in config.toml"
        ));
    }
}
