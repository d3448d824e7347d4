//! The contract's exports, in terms of a [`Composer`]. Only `export_composer!` should name this.

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;

use serde_json::{Value, from_str};

use super::{Composer, Context, Prompt, PromptAction, Settings, ToolAction, ToolInvocation, UpdateAction};
use bindings::exports::agents::composer::hooks;

#[allow(missing_docs)]
#[path = "../generated/composer.rs"]
#[rustfmt::skip]
pub mod bindings;

thread_local! {
    static STARTED: RefCell<Option<Box<dyn Any>>> = const { RefCell::new(None) };
}

pub struct Guest<C>(PhantomData<C>);

impl<C: Composer> hooks::Guest for Guest<C> {
    fn start(settings: String, _: hooks::Attributes) -> Result<(), String> {
        let start = || C::start(Settings(from_str(&settings)?));
        STARTED.set(Some(Box::new(start().map_err(|error| error.to_string())?)));
        Ok(())
    }

    fn on_user_prompt(context: hooks::Context, prompt: String) -> Result<hooks::PromptAction, String> {
        call(context, Some(hooks::PromptAction::Ask), |composer: &mut C, context| {
            Ok(match composer.on_user_prompt(context, Prompt(from_str(&prompt)?))? {
                PromptAction::Pass => hooks::PromptAction::Pass,
                PromptAction::Rewrite(Prompt(blocks)) => hooks::PromptAction::Rewrite(Value::from(blocks).to_string()),
                PromptAction::Answer(text) => hooks::PromptAction::Answer(text),
            })
        })
    }

    fn on_agent_update(context: hooks::Context, update: String) -> Result<hooks::UpdateAction, String> {
        call(context, None, |composer: &mut C, context| {
            Ok(match composer.on_agent_update(context, from_str(&update)?)? {
                UpdateAction::Pass => hooks::UpdateAction::Pass,
                UpdateAction::Rewrite(update) => hooks::UpdateAction::Rewrite(update.to_string()),
            })
        })
    }

    fn on_tool_invocation(context: hooks::Context, tool_call: String) -> Result<hooks::ToolAction, String> {
        call(context, Some(hooks::ToolAction::Ask), |composer: &mut C, context| {
            Ok(match composer.on_tool_invocation(context, ToolInvocation(from_str(&tool_call)?))? {
                ToolAction::Pass => hooks::ToolAction::Pass,
                ToolAction::Allow => hooks::ToolAction::Allow,
                ToolAction::Refuse(reason) => hooks::ToolAction::Refuse(reason),
            })
        })
    }
}

/// Runs a hook. If it asked something that has no reply yet, that is its action, whatever it returned.
fn call<C: Composer, A>(
    hooks::Context { agent, session_id, cwd, replies, .. }: hooks::Context,
    ask: Option<fn(hooks::Ask) -> A>,
    hook: impl FnOnce(&mut C, &mut Context) -> crate::Result<A>,
) -> Result<A, String> {
    let mut context = Context { agent, session_id, cwd, replies: replies.into(), unanswered: None };
    let action = STARTED.with_borrow_mut(|started| {
        hook(started.as_mut().and_then(|composer| composer.downcast_mut()).ok_or("not started")?, &mut context)
    });
    match ask.zip(context.unanswered) {
        Some((ask, prompt)) => Ok(ask(hooks::Ask { prompt, attributes: Vec::new() })),
        None => action.map_err(|error| error.to_string()),
    }
}
