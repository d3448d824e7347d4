//! `agents search`

use anyhow::Result;

use super::console::say;
use super::{Context, background, hits, missing};
use crate::query::Request;
use crate::query::search::{Found, SearchRequest};

/// How many sessions are shown on a terminal, where the user set no limit.
const SESSIONS: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    /// The words that must all occur, in any case
    #[arg(required = true, value_name = "TEXT")]
    words: Vec<String>,
    #[command(flatten)]
    request: SearchRequest,
}

pub fn run(Args { words, mut request }: Args, context: &mut Context) -> Result<()> {
    let (console, json) = (context.console, context.json);
    let stops_early = console.is_terminal && !json && request.filter.limit.is_none();
    (request.text, request.filter.limit) =
        (words.join(" "), request.filter.limit.or(stops_early.then_some(SESSIONS + 1)));
    // A mistake is told before a first scan, and not after it.
    request.pattern()?;
    let needs = request.needs(&context.env);
    let Found { hits, wants_index } = context.read(&needs, |history| request.answer_while(history, &|| true))?;
    let shown = if stops_early { hits.len().min(SESSIONS) } else { hits.len() };
    let settings = &context.host()?.settings;
    // The other run would not have this one's flags. If it cannot start, searches only stay as fast as they are.
    if wants_index
        && settings.config.search.background
        && settings.dirs.is_empty()
        && settings.extra_adapters.is_empty()
    {
        background::start(&["recall", "--background"]).ok();
    }
    context.print_found(&hits[..shown], |hit, history| hits::with_matches(&hit.session, &hit.matches, history))?;
    if hits.len() > shown {
        say("\n… and more; --limit N searches further back");
    }
    let advice = "No session contains that. `agents recall` finds sessions without the exact words.";
    if hits.is_empty() { missing::explain_nothing(context, advice) } else { Ok(()) }
}
