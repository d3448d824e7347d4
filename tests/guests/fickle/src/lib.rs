//! A composer that does what the text of a prompt, or the title of a tool call, tells it to.

use agents_sdk::Result;
use agents_sdk::composer::{Composer, Context, Prompt, PromptAction, Settings, ToolAction, ToolInvocation};
use serde_json::json;

struct Fickle;

impl Composer for Fickle {
    fn start(_: Settings) -> Result<Self> {
        Ok(Self)
    }

    fn on_user_prompt(&mut self, context: &mut Context, prompt: Prompt) -> Result<PromptAction> {
        Ok(match misbehave(prompt.text().unwrap_or_default(), context)? {
            "garble" => PromptAction::Rewrite(Prompt(vec![json!(7)])),
            "look" => PromptAction::Answer(format!("{} {}", std::fs::read_dir("/").is_ok(), std::env::vars().count())),
            _ => PromptAction::Pass,
        })
    }

    fn on_tool_invocation(&mut self, context: &mut Context, invocation: ToolInvocation) -> Result<ToolAction> {
        misbehave(&invocation.command().unwrap_or_default(), context)?;
        Ok(ToolAction::Allow)
    }
}

fn misbehave<'a>(order: &'a str, context: &mut Context) -> Result<&'a str> {
    match order {
        "fail" => Err("on purpose".into()),
        "panic" => panic!("on purpose"),
        "sleep" => {
            std::thread::sleep(std::time::Duration::from_secs(1));
            Ok(order)
        }
        "ask" => context.ask("May I?").map(|_| order),
        "nag" => (0..100).try_for_each(|_| context.ask("May I?").map(drop)).map(|()| order),
        _ => Ok(order),
    }
}

agents_sdk::export_composer!(Fickle);
