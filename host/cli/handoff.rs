//! `agents handoff`

use anyhow::Result;
use serde_json::json;

use super::{Context, resume};
use crate::query::{Needs, ResumeTarget};
use crate::render::brief::brief;

#[derive(clap::Args)]
pub struct Args {
    /// The session: `agent::session_id`, any unique start of the session id, its title, or `last`
    id: String,
    /// Start this agent in the session's folder, with the brief as its first prompt
    #[arg(long, value_name = "AGENT")]
    to: Option<String>,
    /// Print the command that --to would run, and start nothing; --json implies it
    #[arg(long)]
    print: bool,
}

pub fn run(Args { id, to, print }: Args, context: &mut Context) -> Result<()> {
    let (brief, start) = context.read(&Needs::session(&id), |history| {
        let handoff = history.handoff(&id)?;
        let brief = brief(&handoff, &history.env.zone());
        let start = to.as_ref().map(|agent| history.start_command(agent, &handoff.transcript.session, &brief));
        Ok((brief, start.transpose()?))
    })?;
    let text = match start {
        _ if context.json => {
            let command = start.as_ref().map(|it| Vec::from_iter([&it.program].into_iter().chain(&it.arguments)));
            let (cwd, line) = start.as_ref().map(|it| (&it.cwd, &it.line)).unzip();
            return Ok(context.console.json(&json!({"brief": brief, "command": command, "cwd": cwd, "line": line}))?);
        }
        Some(start) if !print => {
            start.check_program(&context.env)?;
            context.report_warnings();
            return resume::go(ResumeTarget::Other(start), context);
        }
        Some(start) => start.line,
        None => brief,
    };
    Ok(context.console.lines(text.lines().map(Into::into))?)
}
