//! `agents projects`

use anyhow::Result;

use super::{Context, missing};
use crate::query::ProjectsRequest;
use crate::render::styled::{DIM, Line};
use crate::render::table::{Column, Table};
use crate::render::{live, words};

pub fn run(request: ProjectsRequest, context: &mut Context) -> Result<()> {
    let projects = context.ask(&request)?;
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
    let (now, shown) =
        (context.env.now(), request.filter.limit.unwrap_or(context.console.rows_that_fit()).min(projects.len()));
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
