//! `agents restore`

use anyhow::Result;

use super::Context;
use super::console::{say, say_note};
use crate::archiving::Restored;
use crate::model::text::counted;
use crate::query::Needs;

#[derive(clap::Args)]
pub struct Args {
    /// The session: `agent::session_id`, any unique start of the session id, its title, or `last`
    id: String,
}

pub fn run(Args { id }: Args, context: &mut Context) -> Result<()> {
    let (id, restored) = restore(&id, context)?;
    if context.json {
        context.console.json(&restored)?;
    } else if restored.files.is_empty() {
        say("Its agent still has all its files, so nothing was written.");
    } else {
        context.console.lines(restored.files.iter().map(|path| context.env.abbreviate(path).into()))?;
        say(&format!(
            "Restored {}. To go on with it: agents resume {}",
            counted(restored.files.len(), "file"),
            shlex::try_quote(&id)?
        ));
    }
    restored.note.iter().filter(|_| !restored.files.is_empty()).for_each(|note| say_note(note));
    Ok(())
}

/// Gives the full id too, which for a sub-agent is its parent's.
pub fn restore(id: &str, context: &mut Context) -> Result<(String, Restored)> {
    context.read(&Needs::session(id), |history| history.restore(id))
}
