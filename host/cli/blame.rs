//! `agents blame`

use anyhow::Result;

use super::progress::Bar;
use super::{Context, hits, missing};
use crate::model::patch::{self, Kind};
use crate::model::text::one_line;
use crate::model::transcript::FileChange;
use crate::query::blame::{Blame, BlameRequest, Blamed};
use crate::query::{History, Request};
use crate::render::styled::{DIM, GREEN, Line, PLAIN, RED};
use crate::render::{text, words};

#[derive(clap::Args)]
pub struct Args {
    /// The file; with a line, only the edit that wrote the text now on it is given
    #[arg(value_name = "FILE[:LINE]")]
    place: String,
    /// Show what each edit changed
    #[arg(short, long)]
    patch: bool,
    #[command(flatten)]
    request: BlameRequest,
}

pub fn run(Args { place, patch, request }: Args, context: &mut Context) -> Result<()> {
    let (request, bar) = (request.at(&place, &context.env), Bar::of_sessions("Indexing"));
    let blame: Blame = context.read(&request.needs(&context.env), |history| request.answer_with(history, &bar))?;
    context.print_found(&blame.sessions, |blamed, history| describe(blamed, patch, history))?;
    if !blame.sessions.is_empty() {
        return Ok(());
    }
    let mut message = words::no_blame(&request, &blame, &context.env);
    if !blame.was_changed && !blame.namesakes.is_empty() {
        message += " These files of the same name were changed:";
        message.extend(
            blame.namesakes.iter().take(words::NAMESAKES).map(|path| format!("\n  {}", context.env.abbreviate(path))),
        );
    }
    missing::explain_nothing(context, &message)
}

fn describe(Blamed { session, edits }: &Blamed, shows_patch: bool, history: &History) -> Vec<Line> {
    let (mut lines, zone) = (hits::heading(session, history), history.env.zone());
    for edit in edits {
        let count = |kind| patch::count(&edit.patch, kind);
        let change = match edit.change {
            FileChange::Add => " new",
            FileChange::Delete => " deleted",
            FileChange::Rename => " renamed",
            FileChange::Edit => "",
        };
        let line = hits::place(session, &edit.id, edit.turn, history)
            .add(DIM, edit.time.map(|time| words::moment(time, &zone) + "  ").unwrap_or_default())
            .add(GREEN, format!("+{}", count(Kind::Added)))
            .add(RED, format!(" −{}", count(Kind::Removed)))
            .add(DIM, format!("{change}  "));
        lines.push(line.add(PLAIN, one_line(edit.prompt.as_deref().unwrap_or_default())));
        let changes = patch::lines(&edit.patch).filter(|_| shows_patch);
        lines.extend(
            changes
                .map(|(kind, line)| Line::new(text::patch_style(kind), format!("    {}", line.replace('\t', "    ")))),
        );
    }
    lines
}
