//! `agents doctor`

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::Context;
use super::adapter::list::{Entry, entries};
use crate::adapters::BUILT_IN;
use crate::archive::Archive;
use crate::archiving;
use crate::config::{Config, Environment};
use crate::fulltext::Place;
use crate::model::text::{counted, one_line};
use crate::model::warning::Warning;
use crate::query::{History, Needs};
use crate::render::styled::{BOLD, DIM, GREEN, Line, PLAIN, RED, YELLOW, paragraph};
use crate::render::words;

#[derive(Serialize)]
struct Report {
    version: &'static str,
    config: PathBuf,
    adapters_dir: PathBuf,
    /// None where the cache cannot be written.
    index: Option<PathBuf>,
    /// None until text has been asked for.
    text_index: Option<PathBuf>,
    /// None until there is one.
    archive: Option<Kept>,
    /// Until then, how many sessions their agents will delete within a week.
    expiring: usize,
    #[serde(skip)]
    notice: Option<String>,
    adapters: Vec<Finding>,
    warnings: Vec<Warning>,
}

#[derive(Serialize)]
struct Kept {
    path: PathBuf,
    sessions: usize,
    bytes: u64,
}

#[derive(Serialize)]
struct Finding {
    #[serde(flatten)]
    entry: Entry,
    roots: Vec<PathBuf>,
    sources: usize,
    sessions: usize,
    note: Option<String>,
    #[serde(skip)]
    places: Vec<String>,
    /// The agent's own variable for moving its data.
    #[serde(skip)]
    variable: Option<String>,
}

pub fn run(context: &mut Context) -> Result<()> {
    let (env, needs) = (context.env.clone(), Needs::history());
    let (index, adapters, expiring, notice) = context.read(&needs, |history| {
        let findings = entries(history)?.into_iter().map(|entry| finding(entry, history));
        let index = history.index_path().map(Into::into);
        Ok((index, findings.collect::<Result<_>>()?, history.expiring()?, history.expiry_notice()?))
    })?;
    // What keeps it from being read is among the warnings.
    let archive = Some(Archive::of(&env)).filter(Archive::is_started).map(|archive| {
        let archiving::Report { sessions, bytes, .. } = archiving::Report::of(&archive).unwrap_or_default();
        Kept { path: archive.path, sessions, bytes }
    });
    let report = Report {
        version: env!("CARGO_PKG_VERSION"),
        config: Config::path(&env),
        adapters_dir: env.adapters_dir(),
        index,
        text_index: Some(Place::of(&env.cache_dir()).path().to_owned()).filter(|path| path.exists()),
        archive,
        expiring,
        notice,
        adapters,
        warnings: context.take_warnings(),
    };
    Ok(if context.json {
        context.console.json(&report)
    } else {
        context.console.lines(lines(&report, &env, context.console.width))
    }?)
}

fn finding(entry: Entry, history: &History) -> Result<Finding> {
    let adapter = entry.id.as_ref().and_then(|id| history.catalog.get(id)).filter(|it| it.origin() == entry.origin);
    let (sources, sessions) = adapter.map_or(Ok((0, 0)), |adapter| history.counts(adapter.id()))?;
    Ok(Finding {
        roots: adapter.iter().flat_map(|adapter| &adapter.grants.roots).map(|root| root.path.clone()).collect(),
        sources,
        sessions,
        note: adapter.and_then(|adapter| adapter.manifest.note.as_deref()).map(one_line),
        places: adapter.map(|adapter| words::places(adapter, history.env)).unwrap_or_default(),
        variable: adapter.and_then(|adapter| adapter.manifest.roots.first()?.env.as_deref()).map(one_line),
        entry,
    })
}

fn lines(report: &Report, env: &Environment, width: usize) -> Vec<Line> {
    let fact = |label: &str, value: String| Line::new(DIM, format!("{label:10}")).add(PLAIN, value);
    let optional = |path: &PathBuf| env.abbreviate(path) + if path.exists() { "" } else { " (none)" };
    let mut lines = vec![
        Line::new(BOLD, format!("agents {}", report.version)),
        fact("config", optional(&report.config)),
        fact("adapters", optional(&report.adapters_dir)),
        fact(
            "index",
            report.index.as_ref().map_or("in memory: the cache cannot be written".into(), |path| env.abbreviate(path)),
        ),
        fact(
            "text",
            report
                .text_index
                .as_ref()
                .map_or("not indexed yet; `agents recall` does that".into(), |it| env.abbreviate(it)),
        ),
        match (&report.archive, &report.notice) {
            (Some(Kept { path, sessions, bytes }), _) => fact(
                "archive",
                format!("{} ({}, {})", env.abbreviate(path), counted(*sessions, "session"), words::bytes(*bytes)),
            ),
            (None, Some(notice)) => fact("archive", "none. ".into()).add(YELLOW, notice),
            (None, None) => fact("archive", "none; `agents archive` starts one".into()),
        },
        Line::default(),
    ];
    let mut detail = |heading: Option<Line>, style, text: &str| {
        lines.extend(heading);
        lines.extend(paragraph("    ".into(), style, text, width.min(100)));
    };
    for finding in &report.adapters {
        let entry = &finding.entry;
        let (heading, story) = verdict(finding, env);
        detail(Some(heading), PLAIN, &story);
        for refusal in &entry.refused {
            detail(None, YELLOW, &format!("Needs trust: {}", env.abbreviate(refusal)));
        }
        for warning in report.warnings.iter().filter(|warning| warning.agent.is_some() && warning.agent == entry.id) {
            detail(None, YELLOW, &words::warning(&Warning { agent: None, ..warning.clone() }, env));
        }
        finding.note.iter().for_each(|note| detail(None, DIM, note));
    }
    let is_told = |warning: &Warning| {
        report.adapters.iter().any(|finding| warning.path.as_ref().is_some_and(|path| *path == finding.entry.origin))
    };
    for warning in report.warnings.iter().filter(|warning| warning.agent.is_none() && !is_told(warning)) {
        detail(Some(Line::new(YELLOW, "! Warning")), PLAIN, &words::warning(warning, env));
    }
    lines
}

fn verdict(finding: &Finding, env: &Environment) -> (Line, String) {
    let (entry, places) = (&finding.entry, finding.places.join(", "));
    let (mark, story) = match &entry.error {
        Some(error) => (Line::new(RED, "✗ "), format!("Not loaded: {error}")),
        None if !entry.enabled => (Line::new(DIM, "- "), "Disabled in config.toml".to_owned()),
        None if finding.sources > 0 => {
            let (sessions, sources) = (counted(finding.sessions, "session"), counted(finding.sources, "file"));
            (Line::new(GREEN, "✓ "), format!("{sessions} from {sources}, in {places}"))
        }
        None if entry.found => (Line::new(DIM, "- "), format!("No session files in {places}")),
        None => {
            let variable = finding.variable.as_ref().map(|name| format!("set {name} or ")).unwrap_or_default();
            let id = entry.id.as_deref().unwrap_or_default();
            (
                Line::new(DIM, "- "),
                format!("Nothing in {places}. If its data is elsewhere, {variable}pass --dir {id}=PATH"),
            )
        }
    };
    let origin = (entry.origin != BUILT_IN).then(|| env.abbreviate(&entry.origin));
    let about = entry.id.iter().cloned().chain(origin).collect::<Vec<_>>().join(", ");
    (mark.add(BOLD, entry.name.as_deref().unwrap_or("Unknown adapter")).add(DIM, format!(" ({about})")), story)
}
