//! `agents next`

use anyhow::Result;

use super::console::say;
use super::{Context, resume};
use crate::model::live::State;
use crate::model::session::{Session, full_id};
use crate::query::{Request, ResumeTarget, RunningRequest};

pub fn run(context: &mut Context) -> Result<()> {
    let request = RunningRequest::default();
    let found = context.read(&request.needs(&context.env), |history| {
        let needy = request.answer(history)?.into_iter().filter(|it| it.state == State::Waiting || it.unseen);
        // One that is in no pane cannot be gone to, and must not stand in the way of the others.
        let Some(session) = needy.min_by_key(|it| it.live.as_ref().is_none_or(|live| live.pane.is_none())) else {
            return Ok(None);
        };
        Ok(Some((history.resume_target(&instance(&session)), session)))
    })?;
    if context.json {
        context.console.json(&found.as_ref().map(|(_, session)| session))?;
    }
    context.report_warnings();
    match found.map(|(target, _)| target).transpose()? {
        Some(ResumeTarget::Pane(pane)) if context.json => pane.select().and_then(|()| pane.switch()).map(drop),
        Some(target) if !context.json => resume::go(target, context),
        None if !context.json => {
            say("No agent is waiting, and none has finished unseen.");
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Two processes can have one session, and each its own pane.
fn instance(session: &Session) -> String {
    session.live.as_ref().map_or(session.id.clone(), |live| full_id(&session.agent, &live.instance_id))
}
