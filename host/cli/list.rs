//! `agents list`

use std::path::PathBuf;

use anyhow::Result;

use super::{Context, missing};
use crate::model::session::Session;
use crate::query::{History, ListRequest, Order};
use crate::render::styled::{DIM, Line, PLAIN, agent_style};
use crate::render::table::{Column, Table};
use crate::render::{live, words};

#[derive(clap::Args, Default)]
pub struct Args {
    /// Keep only the sessions in or below this folder
    #[arg(conflicts_with = "project")]
    path: Option<PathBuf>,
    #[command(flatten)]
    request: ListRequest,
}

pub fn run(Args { path, mut request }: Args, context: &mut Context) -> Result<()> {
    request.filter.project = request.filter.project.or(path);
    let (sessions, console) = (context.ask(&request)?, context.console);
    if context.json {
        console.json(&sessions)?;
    } else if !sessions.is_empty() {
        let shown = request.filter.limit.unwrap_or(console.rows_that_fit()).min(sessions.len());
        console.table(context.describe(|history| table(&sessions[..shown], request.sort, history))?)?;
        missing::say_how_many_more(sessions.len(), shown);
    }
    if sessions.is_empty() { missing::explain_nothing(context, "No sessions match.") } else { Ok(()) }
}

fn table(sessions: &[Session], order: Order, history: &History) -> Table {
    let mut table = Table::new([
        Column::text("ID"),
        Column::text("MACHINE"),
        Column::text("AGENT"),
        Column::text("STATE"),
        Column::number("AGE"),
        Column::text("PROJECT").cut_to(12),
        Column::text("TITLE").cut_to(36),
        if order == Order::Cost { Column::number("COST") } else { Column::number("COST").optional() },
        Column::number("PROMPTS").optional(),
        Column::number("TOKENS").optional(),
        Column::text("MODEL").optional(),
    ]);
    let now = history.env.now();
    for session in sessions {
        let labels = words::bracketed_labels(session);
        table.row([
            Line::new(DIM, history.short_id(session)),
            session.machine.clone().unwrap_or_default().into(),
            Line::new(agent_style(&session.agent), &session.agent),
            if live::has_failed(session) || session.unseen {
                live::state(session)
            } else {
                live::state_cell(session.state)
            },
            session.updated_at.map(|time| words::age(time, now)).unwrap_or_default().into(),
            Line::from(words::project_name(session)).cut(24),
            Line::new(if session.title.is_some() { PLAIN } else { DIM }, words::title(session))
                .cut(80)
                .add(DIM, labels),
            words::whole_cost(&session.cost).unwrap_or_default().into(),
            session.prompts.to_string().into(),
            words::tokens(&session.usage).into(),
            Line::new(DIM, session.model.clone().unwrap_or_default()),
        ]);
    }
    table
}
