//! `agents adapter check`

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};

use crate::adapters::{Catalog, Component};
use crate::authoring::check::{self, Finding, Status};
use crate::cli::{Context, Exit};
use crate::render::styled::{GREEN, Line, PLAIN, RED, YELLOW, paragraph};

#[derive(clap::Args)]
pub struct Args {
    /// The adapter's .wasm file, or the id of a loaded adapter. It is trusted for this run
    file: PathBuf,
    /// The data root to check it on, instead of its agent's own
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
}

pub fn run(Args { file, data }: Args, context: &mut Context) -> Result<()> {
    let settings = context.settings()?;
    let data = data.map(|data| context.env.expand(data));
    if let Some(data) = &data {
        ensure!(data.is_dir(), "{} is no folder", data.display());
    }
    let catalog = Catalog::load(&settings);
    let component = match file.to_str().and_then(|id| catalog.get(id)).filter(|_| !file.is_file()) {
        Some(adapter) => Ok(adapter.component.clone()),
        None => Component::read(&file).with_context(|| file.display().to_string()),
    };
    let findings = check::run(component, data.as_deref(), &settings);
    if context.json {
        context.console.json(&findings)?;
    } else {
        context.console.lines(findings.iter().flat_map(|finding| lines(finding, context.console.width)))?;
    }
    match findings.iter().any(|finding| finding.status == Status::Failed) {
        true => Err(Exit(1).into()),
        false => Ok(()),
    }
}

fn lines(finding: &Finding, width: usize) -> Vec<Line> {
    let (style, status) = match finding.status {
        Status::Passed => (GREEN, "passed"),
        Status::Failed => (RED.bold(), "FAILED"),
        Status::Skipped => (YELLOW, "skipped"),
    };
    paragraph(
        Line::new(style, format!("{status:8}")).add(PLAIN, format!("{:13}", finding.check)),
        PLAIN,
        &finding.detail,
        width,
    )
}
