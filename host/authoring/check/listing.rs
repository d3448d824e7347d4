//! The data as it is: it gives sessions, their transcripts agree with them, and how fast.

use std::ops::ControlFlow;
use std::slice;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use super::{Outcome, Subject};
use crate::adapters::{Failure, Instance};
use crate::index::{Index, Row, Selection};
use crate::model::text::counted;
use crate::model::transcript::{Block, Role, Turn};
use crate::model::warning::Warning;
use crate::refresh::{Holdings, Refresher, Silent};

/// How many sessions, the newest first, have their transcripts read.
const TRANSCRIPTS: usize = 200;

pub fn sessions(subject: &Subject) -> Outcome {
    let id = subject.adapter.id();
    if subject.sources.is_empty() {
        let globs = subject.adapter.manifest.roots.iter().flat_map(|root| &root.sources).map(|source| &*source.glob);
        let globs = globs.collect::<Vec<_>>().join(", ");
        let is_named = subject.settings.dirs.contains_key(id);
        ensure!(!is_named, "nothing in the data folder matches {globs}; name the root itself, or mend the glob");
        return Ok(None);
    }
    let mut instance = Instance::new(subject.adapter.clone());
    for source in &subject.sources {
        match instance.scan(source, None).outcome {
            Ok(_) | Err(Failure::Unfinished | Failure::Passing(_)) => {}
            Err(failure) => bail!("{}: {failure}; read it, or leave it out of the globs", source.path),
        }
    }
    let (index, warnings) = indexed(subject)?;
    let warned = warnings.first().map_or(String::new(), |first| {
        let path = first.path.as_ref().map(|path| subject.settings.env.abbreviate(path)).unwrap_or_default();
        format!(", with {} ({path}: {})", counted(warnings.len(), "warning"), first.message)
    });
    let (sessions, sources) = (index.session_count(id)?, counted(subject.sources.len(), "source"));
    ensure!(sessions > 0, "{sources} gave no session{warned}; name the session, then report its folder or a prompt");
    Ok(Some(format!("{} in {sources}{warned}", counted(sessions, "session"))))
}

pub fn transcripts(subject: &Subject) -> Outcome {
    let (index, _) = indexed(subject)?;
    let mut rows = Vec::new();
    index.each_row(&Selection { subagents: true, ..Selection::default() }, |row| {
        rows.push(row);
        anyhow::Ok(if rows.len() < TRANSCRIPTS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    let mut instance = Instance::new(subject.adapter.clone());
    for row in &rows {
        compare(&index, row, &mut instance).with_context(|| format!("session `{}`", row.session_id))?;
    }
    Ok((!rows.is_empty()).then(|| format!("prompts and tool calls agree in {}", counted(rows.len(), "session"))))
}

pub fn speed(subject: &Subject) -> Outcome {
    let (mut instance, start) = (Instance::new(subject.adapter.clone()), Instant::now());
    let bytes: u64 = subject.sources.iter().map(|source| instance.scan(source, None).source.stamp.size).sum();
    let (time, megabytes) = (start.elapsed(), bytes as f64 / 1e6);
    Ok((!subject.sources.is_empty()).then(|| match megabytes < 1.0 {
        true => format!("{bytes} bytes in {time:.1?}; a rate needs a megabyte of data"),
        false => format!("{:.0} MB/s on one thread ({megabytes:.1} MB in {time:.1?})", megabytes / time.as_secs_f64()),
    }))
}

fn indexed(subject: &Subject) -> Result<(Index, Vec<Warning>)> {
    let (mut index, adapters) = (Index::in_memory(), slice::from_ref(&subject.adapter));
    let holdings = Holdings::default();
    index.select(holdings.scopes(adapters))?;
    let warnings =
        Refresher { index: &index, holdings: &holdings, progress: &Silent }.adapters(adapters, &subject.projects())?;
    Ok((index, warnings))
}

fn compare(index: &Index, row: &Row, instance: &mut Instance) -> Result<()> {
    let (sources, ancestors) = index.lineage(row)?;
    let turns = instance.transcript(&sources, &ancestors)?;
    let own = |role| turns.iter().filter(move |turn: &&Turn| turn.role == role && !turn.inherited);
    let tool_calls = own(Role::Agent)
        .flat_map(|turn| &turn.blocks)
        .filter(|block| matches!(block, Block::ToolCall(call) if !call.is_step));
    let session = index.session(row)?;
    let counts =
        [("prompt", own(Role::User).count(), session.prompts), ("tool call", tool_calls.count(), session.tool_calls)];
    for (what, shown, summed) in counts {
        // A fork that does not mark what it copied shows more than the index lets it count.
        let agrees = shown as u64 == summed || (shown as u64 > summed && session.parent_id.is_some());
        ensure!(
            agrees,
            "the transcript has {}, but the scan counted {summed}; report the same in both, and mark inherited turns",
            counted(shown, what)
        );
    }
    Ok(())
}
