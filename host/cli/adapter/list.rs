//! `agents adapter list`

use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use crate::adapters::{Adapter, BUILT_IN, Rejected};
use crate::cli::Context;
use crate::model::project;
use crate::model::text::one_line;
use crate::query::{History, Needs};
use crate::render::styled::{BOLD, DIM, GREEN, Line, RED, YELLOW, paragraph};
use crate::render::table::{Column, Table};

#[derive(Default, Serialize)]
pub struct Entry {
    pub id: Option<String>,
    pub name: Option<String>,
    version: Option<String>,
    pub origin: String,
    pub found: bool,
    pub enabled: bool,
    trusted: bool,
    grants: Vec<String>,
    /// What it asks for that needs trust, and why.
    pub refused: Vec<String>,
    pub error: Option<String>,
}

pub fn run(context: &mut Context) -> Result<()> {
    let entries = context.read(&Needs::default(), entries)?;
    if context.json {
        return Ok(context.console.json(&entries)?);
    }
    let mut table = Table::new([
        Column::text("ID"),
        Column::text("NAME").cut_to(12),
        Column::text("VERSION").optional(),
        Column::text("ORIGIN").cut_to(12),
        Column::text("STATUS"),
    ]);
    entries.iter().for_each(|entry| table.row(cells(entry)));
    let (console, env) = (context.console, &context.env);
    let mut rows = table.lines(console.width).into_iter();
    let mut lines = Vec::from_iter(rows.next());
    // Grants are what a user has to judge an adapter by, so they get lines of their own and are never cut.
    // A built-in whose agent is not installed has nothing to read.
    for (row, entry) in rows.zip(&entries) {
        lines.push(row);
        let grants: Vec<_> = entry.grants.iter().map(|grant| env.abbreviate(grant)).collect();
        if !grants.is_empty() && (entry.found || entry.origin != BUILT_IN) {
            lines.extend(paragraph(Line::new(DIM, "  may read "), DIM, &grants.join(", "), console.width));
        }
    }
    Ok(console.lines(lines)?)
}

fn cells(entry: &Entry) -> [Line; 5] {
    let status = match entry {
        Entry { error: Some(_), .. } => Line::new(RED, "error"),
        Entry { enabled: false, .. } => Line::new(DIM, "disabled"),
        Entry { refused, .. } if !refused.is_empty() => Line::new(YELLOW, "needs trust"),
        Entry { found: true, .. } => Line::new(GREEN, "found"),
        Entry { found: false, .. } => Line::new(DIM, "no data"),
    };
    let [id, name, version] = [&entry.id, &entry.name, &entry.version].map(|text| text.as_deref().unwrap_or("?"));
    [Line::new(BOLD, id), name.into(), version.into(), one_line(project::name(&entry.origin)).into(), status]
}

/// Every adapter, loaded or not.
pub fn entries(history: &History) -> Result<Vec<Entry>> {
    let catalog = history.catalog;
    let rejected: Vec<_> = catalog.rejected.iter().map(of_rejected).collect();
    let adapters = catalog.adapters.iter().map(|adapter| (adapter.clone(), true));
    let adapters: Vec<_> = adapters.chain(catalog.disabled.iter().map(|adapter| (adapter.clone(), false))).collect();
    let loaded =
        adapters.into_iter().map(|(adapter, enabled)| Ok(of_adapter(&adapter, enabled, history.has_data(&adapter)?)));
    loaded.chain(rejected.into_iter().map(Ok)).collect()
}

fn of_adapter(adapter: &Arc<Adapter>, enabled: bool, found: bool) -> Entry {
    // Only loading tells whether a stranger's component fits, but one with no data is never compiled.
    let is_worth_loading = enabled && found && adapter.path.is_some();
    Entry {
        id: Some(adapter.manifest.id.clone()),
        name: Some(adapter.manifest.name.clone()),
        version: Some(adapter.manifest.version.clone()),
        origin: adapter.origin(),
        found,
        enabled,
        trusted: adapter.is_trusted,
        grants: adapter.grants.describe(),
        refused: adapter.grants.refused.iter().map(|(request, reason)| format!("{request} ({reason})")).collect(),
        error: if is_worth_loading {
            adapter.load().err().map(|failure| failure.to_string())
        } else {
            adapter.known_error()
        },
    }
}

fn of_rejected(file: &Rejected) -> Entry {
    let manifest = file.manifest.as_ref();
    Entry {
        id: manifest.map(|manifest| manifest.id.clone()),
        name: manifest.map(|manifest| manifest.name.clone()),
        version: manifest.map(|manifest| manifest.version.clone()),
        origin: file.path.display().to_string(),
        error: Some(file.error.clone()),
        ..Entry::default()
    }
}
