//! Tokens and cost: over time, and by agent, model, project and session.

use anyhow::Result;
use jiff::civil::Date;
use maud::{Markup, html};

use super::chart::{Chart, Measure, Series};
use super::layout::{Kind, Page};
use super::listing;
use crate::model::time::Time;
use crate::query::usage::{By, Report, UNKNOWN, UsageRequest, UsageRow, leading};
use crate::query::{Filter, History, Request, prices};
use crate::render::words;
use crate::web::parameters::Parameters;
use crate::web::{address, parts};

/// The other rows of a table are folded.
const ROWS_SHOWN: usize = 8;

/// How many of the most costly sessions are listed.
const SESSIONS: usize = 25;

pub fn page(history: &History, parameters: &Parameters) -> Result<Page> {
    let filter: Filter = parameters.request()?;
    let agents = UsageRequest::by(By::Agent, filter.clone()).answer(history)?;
    let measure = match parameters.text("measure") {
        _ if agents.total.cost_usd.is_none() => Measure::Tokens,
        Some("tokens") => Measure::Tokens,
        _ => Measure::Cost,
    };
    let content = html! {
        h1 { "Usage" }
        @if let Some(path) = filter.project.as_ref().map(|path| path.to_string_lossy()) {
            p.lead.facts {
                span { "In " (history.env.abbreviate(&*path)) }
                a href={ "/sessions" (parameters.filters(&[("sort", "cost")])) } { "Its sessions" }
                a href={ "/usage" (parameters.filters(&[("project", ""), ("exact", "")])) } { "All projects" }
            }
        }
        div.toolbar {
            (listing::spans(parameters))
            (listing::choices(parameters, "measure", [("", html! { "Cost" }), ("tokens", html! { "Tokens" })]))
        }
        @if agents.rows.is_empty() {
            p.empty { "Nothing was used in this time." }
        } @else {
            (totals(&agents.total))
            (Chart::new(&series(history, &agents, &filter)?, measure, &span(history, &filter)).render())
            (table(history, parameters, By::Agent, "Agents", &agents, measure))
            @for (by, heading, limit) in [(By::Machine, "Machines", None), (By::Model, "Models", None), (By::Project, "Projects", None), (By::Session, "Costliest sessions", Some(SESSIONS))] {
                @let report = UsageRequest::by(by, Filter { limit, ..filter.clone() }).answer(history)?;
                @if by != By::Machine || report.rows.len() > 1 { (table(history, parameters, by, heading, &report, measure)) }
            }
            (notes(&agents))
        }
    };
    Ok(Page::new(Kind::Usage, "Usage", content))
}

/// The first and last day that were asked for, as far as they have come. None without a start.
fn span(history: &History, filter: &Filter) -> Vec<Date> {
    let (env, now) = (history.env, history.env.now());
    let Some(since) = filter.since.map(|since| since.start(env)) else { return Vec::new() };
    let last = filter.until.and_then(|until| Time::from_millis(until.end(env).millis() - 1)).unwrap_or(now);
    [since, last].map(|time| time.min(now).local(&env.zone()).date()).into()
}

fn series(history: &History, agents: &Report, filter: &Filter) -> Result<Vec<Series>> {
    let of_agent = |UsageRow { key: id, .. }: &UsageRow| {
        let filter = Filter { agents: vec![id.clone()], ..filter.clone() };
        let days = UsageRequest::by(By::Day, filter).answer(history)?.rows;
        Ok(Series { agent: id.clone(), name: history.agent_name(id), days })
    };
    agents.rows.iter().map(of_agent).collect()
}

fn totals(total: &UsageRow) -> Markup {
    html! {
        dl.totals {
            div { dt { "Cost" } dd { (words::cost(total)) } }
            @for (name, count) in counts(total) { div { dt { (name) } dd { (count) } } }
        }
    }
}

fn table(
    history: &History,
    parameters: &Parameters,
    by: By,
    heading: &str,
    report: &Report,
    measure: Measure,
) -> Markup {
    let largest = report.rows.iter().map(|row| measure.of(row)).fold(f64::MIN_POSITIVE, f64::max);
    let mut rows: Vec<_> = report.rows.iter().collect();
    rows.sort_by(|a, b| measure.of(b).total_cmp(&measure.of(a)));
    let line = |row: &UsageRow| {
        html! {
            tr {
                th scope="row" { (label(history, parameters, by, &row.key)) }
                td.share { meter value=(format!("{:.3}", measure.of(row) / largest)) aria-label="Beside the largest" {} }
                @for (_, count) in counts(row) { td.minor { (count) } }
                td {
                    @match row.total_cost_usd.filter(|&whole| Some(whole) != row.cost_usd) {
                        _ if measure == Measure::Tokens => (words::tokens(&row.usage)),
                        Some(whole) => { (words::dollars(whole)) small title="Without its sub-agents" { (words::cost(row)) " alone" } },
                        None => (words::cost(row)),
                    }
                }
            }
        }
    };
    let count = if rows.len() > ROWS_SHOWN + 2 { ROWS_SHOWN } else { rows.len() };
    let (shown, folded) = match measure {
        Measure::Cost => leading(rows, count),
        Measure::Tokens => (rows[..count].to_vec(), rows[count..].to_vec()),
    };
    html! {
        table.usage {
            thead {
                tr {
                    th { (heading) }
                    td.share {}
                    @for (name, _) in counts(&report.total) { th.minor { (name) } }
                    th { (measure.name()) }
                }
            }
            tbody { @for row in shown { (line(row)) } }
        }
        @if !folded.is_empty() {
            details.fold.aside { summary { (folded.len()) " more" } table.usage { @for row in folded { (line(row)) } } }
        }
    }
}

fn label(history: &History, parameters: &Parameters, by: By, key: &str) -> Markup {
    html! {
        @match by {
            By::Agent => (listing::agent(history, key)),
            By::Project if key != UNKNOWN => a href={ "/usage" (parameters.filters(&[("project", key), ("exact", "true")])) } { (history.env.abbreviate(key)) },
            By::Machine => a href={ "/usage" (parameters.filters(&[("machine", key)])) } { (key) },
            By::Session => @match history.indexed(key) {
                Some(session) => a href=(address::session(key)) { (parts::agent(&session.agent, "")) @if session.is_subagent() { "sub-agent: " } (words::title(&session)) },
                None => (key),
            },
            _ => (key),
        }
    }
}

fn counts(UsageRow { usage, .. }: &UsageRow) -> [(&'static str, String); 4] {
    let [input, output, cache_read, cache_write] = words::counts(usage);
    [("Input", input), ("Output", output), ("Cache read", cache_read), ("Cache write", cache_write)]
}

fn notes(report: &Report) -> Markup {
    let unpriced: Vec<_> = report.total.unpriced_models.iter().map(String::as_str).collect();
    html! {
        p.note { "Cost is what an agent recorded, or else the list price of " (prices::date()) ", or the one that you gave." }
        @if !unpriced.is_empty() {
            p.note { "It leaves out " (unpriced.join(", ")) "; run " code { "agents prices import" } ", or add prices under " code { "[prices]" } " in config.toml." }
        }
        @for note in &report.notes { p.note { (note) "." } }
    }
}
