//! `agents usage`

use std::path::PathBuf;

use anyhow::Result;

use super::console::say_note;
use super::{Context, missing};
use crate::query::usage::{By, Report, UsageRequest, UsageRow, latest, leading};
use crate::query::{History, prices};
use crate::render::styled::{BLUE, BOLD, DIM, Line, PLAIN};
use crate::render::table::{Column, Table};
use crate::render::{gauges, words};

/// The length of the longest bar.
const BAR: usize = 12;

#[derive(clap::Args)]
pub struct Args {
    /// Keep only what is in or below this folder
    #[arg(conflicts_with = "project")]
    path: Option<PathBuf>,
    #[command(flatten)]
    request: UsageRequest,
}

pub fn run(Args { path, mut request }: Args, context: &mut Context) -> Result<()> {
    request.filter.project = request.filter.project.or(path);
    let (report, console) = (context.ask(&request)?, context.console);
    let (by, filter) = (request.keys(), &request.filter);
    if context.json {
        console.json(&report.rows)?;
    } else if !report.rows.is_empty() {
        let count = report.rows.len();
        let shown = filter.limit.unwrap_or(console.rows_that_fit()).min(count);
        let all = report.rows.clone();
        let rows = if by[0].is_period() { latest(all, by, shown) } else { leading(all, shown).0 };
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

fn table(by: &[By], rows: &[UsageRow], total: &UsageRow, history: &History) -> Table {
    let has_subagents = rows.iter().any(|row| row.whole_cost() != row.cost_usd);
    let keys = by.iter().map(|&by| Column::text(heading(by)).cut_to(22));
    let figures = ["INPUT", "OUTPUT", "CACHE R", "CACHE W", "COST", "WITH SUB-AGENTS"].map(Column::number);
    let mut table = Table::new(Vec::from_iter(keys.chain(figures).chain([Column::text("").optional()])));
    // The bars show cost, or tokens where nothing has a price.
    let size = |row: &UsageRow| {
        if total.cost_usd.is_some() { row.whole_cost().unwrap_or(0.0) } else { row.usage.total() as f64 }
    };
    let largest = rows.iter().map(size).fold(f64::MIN_POSITIVE, f64::max);
    let mut add = |mut labels: Vec<Line>, row: &UsageRow, style, bar: String| {
        labels.resize(by.len(), Line::default());
        let counts = words::counts(&row.usage).map(|count| Line::new(style, count));
        let (cost, whole) = (words::cost(row), row.total_cost_usd.filter(|_| has_subagents).map(words::dollars));
        // Keeps the figures in line with those that end in `+`.
        let more = if cost.ends_with('+') || total.unpriced_models.is_empty() { "" } else { " " };
        let costs = [Line::new(style, cost + more), whole.unwrap_or_default().into(), Line::new(BLUE, bar)];
        table.row([&labels, &counts[..], &costs].concat());
    };
    for row in rows {
        let keys = [&row.key].into_iter().chain(row.keys.iter().skip(1));
        add(
            by.iter().zip(keys).map(|(&by, key)| label(by, key, history)).collect(),
            row,
            PLAIN,
            bar(size(row) / largest),
        );
    }
    let is_partial = rows.iter().map(|row| row.usage.total()).fold(0, u64::saturating_add) < total.usage.total();
    add(vec![Line::new(BOLD, if is_partial { "Total of all" } else { "Total" })], total, BOLD, String::new());
    table
}

fn heading(by: By) -> &'static str {
    match by {
        By::Day => "DAY",
        By::Week => "WEEK OF",
        By::Month => "MONTH",
        By::Block => "BLOCK FROM",
        By::Project => "PROJECT",
        By::Model => "MODEL",
        By::Agent => "AGENT",
        By::Machine => "MACHINE",
        By::Session => "SESSION",
    }
}

fn label(by: By, key: &str, history: &History) -> Line {
    match (by, (by == By::Session).then(|| history.indexed(key)).flatten()) {
        (By::Project, _) => history.env.abbreviate(key).into(),
        (By::Block, _) if let Ok(start) = key.parse::<jiff::Timestamp>() => {
            words::moment(start.into(), &history.env.zone()).into()
        }
        (By::Session, Some(session)) => {
            Line::new(DIM, history.short_id(&session) + if session.is_subagent() { " sub-agent: " } else { " " })
                .add(PLAIN, words::title(&session))
                .cut(70)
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
