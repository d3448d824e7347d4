//! Telling the user what a report does not show: the rows that it left out, or why it is empty.

use anyhow::Result;

use super::Context;
use super::console::say;
use crate::archive::Archive;
use crate::query::Needs;
use crate::render::words;

/// Says how many rows a table left out.
pub fn say_how_many_more(total: usize, shown: usize) {
    if total > shown {
        say(&format!("… and {} more; --limit {total} shows them all", total - shown));
    }
}

/// Says why a report is empty: `no_match`, or if there is no data at all, where it was looked for.
pub fn explain_nothing(context: &mut Context, no_match: &str) -> Result<()> {
    let has_data = context.read(&Needs::default(), |history| {
        let mut found = history.catalog.adapters.iter().map(|adapter| history.has_data(adapter));
        found.find(|it| !matches!(it, Ok(false))).unwrap_or(Ok(false))
    })?;
    let has_remotes = !context.host()?.settings.config.remotes.0.is_empty();
    if has_data || has_remotes || Archive::of(&context.env).is_started() {
        if !context.json {
            say(no_match);
        }
        return Ok(());
    }
    let (env, adapters) = (context.env.clone(), context.host()?.catalog.adapters.clone());
    say("No agent's data was found. Looked in:\n");
    let column = adapters.iter().map(|adapter| adapter.manifest.name.len()).max().unwrap_or(0);
    for adapter in adapters {
        say(&format!("  {:column$}  {}", adapter.manifest.name, words::places(&adapter, &env).join(", ")));
    }
    say("\nFor data elsewhere, pass --dir AGENT=PATH; `agents doctor` says more.");
    say("To try the sample sessions, run this in a checkout of agents:\n\n  make demo");
    Ok(())
}
