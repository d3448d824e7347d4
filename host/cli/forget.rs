//! `agents forget`

use anyhow::{Context as _, Result};
use serde_json::json;

use super::console::{ask, say, say_note};
use super::{Context, archive};
use crate::archive::Archive;
use crate::archiving;
use crate::fulltext::Place;
use crate::index::Index;
use crate::model::text::counted;
use crate::query::{Forgettable, Needs};
use crate::render::words;

#[derive(clap::Args)]
pub struct Args {
    /// The session: `agent::session_id`, any unique start of the session id, its title, or `last`
    id: String,
    /// Do not ask
    #[arg(long)]
    yes: bool,
}

pub fn run(args: Args, context: &mut Context) -> Result<()> {
    let archive = Archive::of(&context.env);
    archive.check_format()?;
    let Forgettable { id, agent, session, names, mut files, forks } =
        context.read(&Needs::session(&args.id), |history| history.forgettable(&args.id))?;
    let is_from_server = context.remote.take().is_some();
    if is_from_server {
        // Only this machine knows whether its agent still has it.
        context.close_host();
        files = context.read(&Needs::session(&id), |history| {
            Ok(history.forgettable(&id).map(|it| it.files).unwrap_or_default())
        })?;
    }
    let title = session.as_ref().map(|session| format!(" ({})", words::title(session))).unwrap_or_default();
    let helpers =
        if names.len() > 1 { format!(" and its {}", counted(names.len() - 1, "sub-agent")) } else { String::new() };
    if !args.yes {
        say(&format!("{id}{title}{helpers} will never be listed, searched or archived again. This cannot be undone."));
    }
    ask("Forget it?", args.yes)?;

    let has_shared = archiving::forget(&archive, &archive::lock(&archive)?, &agent, &names)?;
    for copies in Archive::of_remotes(&context.env)? {
        archiving::forget_copies(&archive, &copies, &agent)?;
    }
    let servers = context.settings()?.config.remotes.0.values().any(|remote| remote.agreed);
    // Deleted rows stay in a database's free pages and in its log, so all of it goes.
    context.close_host();
    let cache = context.env.cache_dir();
    let failure = || format!("cannot empty {}, which may still have its text", cache.display());
    Index::remove_all(&cache).with_context(failure)?;
    Place::of(&cache).remove_all().with_context(failure)?;

    if context.json {
        context.console.json(&json!({ "id": id, "sessions": names.len(), "agent_files": files }))?;
    } else {
        context.console.lines([format!("Forgot {id}{helpers}.").into()])?;
    }
    let paths: String = files.iter().map(|path| format!("\n  {}", context.env.abbreviate(path))).collect();
    say_note(&match files.is_empty() {
        true => "`agents` never deletes an agent's own files, but it found none of this session".to_owned(),
        false => format!("the agent's own files are left as they are, and still have it:{paths}"),
    });
    match session.and_then(|session| session.machine).filter(|_| !is_from_server) {
        Some(machine) => say_note(&format!("{machine} still has it, until you forget it there too")),
        None if servers => say_note("it leaves your team's server at the next `agents sync`"),
        None => {}
    }
    if !forks.is_empty() {
        say_note(&format!("its forks stay, and may repeat some of it: {}", forks.join(", ")));
    }
    if has_shared {
        say_note("the other sessions of its file stay in the archive, but can no longer be restored");
    }
    Ok(())
}
