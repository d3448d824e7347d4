//! `agents projects`

use anyhow::Result;

use super::filters::Filters;
use super::{Context, missing};
use crate::model::time::Time;
use crate::render::styled::{DIM, Line};
use crate::render::table::{Column, Table};
use crate::render::{live, words};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    filters: Filters,
}

pub fn run(args: Args, context: &mut Context) -> Result<()> {
    let filter = args.filters.resolve(&context.env);
    let projects = context.host()?.projects(&filter)?;
    if context.json {
        context.console.json(&projects)?;
    }
    if projects.is_empty() {
        return missing::explain_nothing(context, "No projects match.");
    } else if context.json {
        return Ok(());
    }
    let mut table = Table::new([
        Column::text("PROJECT").cut_to(30),
        Column::text("STATE"),
        Column::number("AGE"),
        Column::number("SESSIONS"),
        Column::number("TOKENS").optional(),
        Column::text("AGENTS").cut_to(16),
    ]);
    let (now, shown) = (Time::now(), filter.limit.unwrap_or(context.console.rows_that_fit()).min(projects.len()));
    for project in &projects[..shown] {
        table.row([
            project.path.as_ref().map_or(project.name.clone(), |path| context.env.abbreviate(path)).into(),
            live::state_cell(project.state),
            project.updated_at.map(|time| words::age(time, now)).unwrap_or_default().into(),
            project.sessions.to_string().into(),
            words::tokens(&project.usage).into(),
            Line::new(DIM, project.agents.iter().cloned().collect::<Vec<_>>().join(" ")),
        ]);
    }
    context.console.table(table)?;
    missing::say_how_many_more(projects.len(), shown);
    Ok(())
}
