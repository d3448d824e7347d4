//! `agents recall`

use std::ffi::OsString;

use anyhow::Result;

use super::progress::Bar;
use super::{Context, background, hits, missing};
use crate::fulltext::Place;
use crate::query::recall::{self, RecallRequest, Recalled};
use crate::query::{History, Needs, Request};
use crate::refresh::Silent;

#[derive(clap::Args)]
pub struct Args {
    /// What you remember of it, in your own words
    #[arg(required_unless_present = "background", value_name = "QUESTION", allow_negative_numbers = true)]
    words: Vec<String>,
    /// A search has started this run, which only fills the text index
    #[arg(long, hide = true)]
    background: bool,
    #[command(flatten)]
    request: RecallRequest,
}

pub fn run(Args { words, background, mut request }: Args, context: &mut Context) -> Result<()> {
    if background {
        return fill_index(context);
    }
    request.question = words.join(" ");
    // A mistake is told before a first scan, and not after it.
    recall::check(&request.question)?;
    let bar = Bar::of_sessions("Indexing");
    let found = context.read(&request.needs(&context.env), |history| request.answer_with(history, &bar))?;
    context.print_found(&found, |Recalled { session, matches, .. }, history: &History| {
        hits::with_matches(session, &matches[..matches.len().min(hits::MATCHES)], history)
    })?;
    let advice = "No session has any of those words. `agents search` finds punctuation, and parts of words.";
    if found.is_empty() { missing::explain_nothing(context, advice) } else { Ok(()) }
}

/// Keeps a question such as `--force fails` or `->` from being taken for a flag, by putting a space before it.
pub fn shield(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut is_question = false;
    let shield = |(place, argument): (usize, OsString)| {
        let text = argument.to_str().unwrap_or_default();
        let name = text.split('=').next().unwrap_or_default();
        let is_no_flag = name.starts_with('-') && !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        is_question |= place <= 2 && text == "recall";
        if is_question && is_no_flag { format!(" {text}").into() } else { argument }
    };
    arguments.enumerate().map(shield).collect()
}

fn fill_index(context: &mut Context) -> Result<()> {
    background::give_way();
    context.gives_notices = false;
    // Another is at it already, or the cache cannot be written.
    if Place::of(&context.env.cache_dir()).keep(|_, _| false)?.is_none() {
        return Ok(());
    }
    context.read(&Needs::history(), |history| history.index_text(&[], &Silent))
}
