//! Slash commands that stand for longer prompts.

use std::collections::BTreeMap;

use agents_sdk::Result;
use agents_sdk::composer::{Composer, Context, Prompt, PromptAction, Settings, UpdateAction};
use serde::Deserialize;
use serde_json::{Value, json};

/// Where a template takes what was typed after its name.
const INPUT: &str = "{input}";

/// By name, without the slash.
struct Templates(BTreeMap<String, Template>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Template {
    prompt: String,
    description: Option<String>,
    /// The prompt goes to the second agent, whose reply ends the turn.
    #[serde(default)]
    second_agent: bool,
}

impl Template {
    fn fill(&self, input: &str) -> String {
        match self.prompt.contains(INPUT) || input.is_empty() {
            true => self.prompt.replace(INPUT, input),
            false => format!("{}\n\n{input}", self.prompt),
        }
    }
}

impl Composer for Templates {
    fn start(settings: Settings) -> Result<Self> {
        let templates: BTreeMap<String, Template> = settings.parse()?;
        match templates.keys().find(|name| name.is_empty() || name.starts_with('/') || name.contains(' ')) {
            Some(name) => Err(format!("`{name}` cannot name a template; write one word, without the slash").into()),
            None if templates.is_empty() => Err("there are no templates; add a table with a `prompt` for each".into()),
            None => Ok(Self(templates)),
        }
    }

    fn on_user_prompt(&mut self, context: &mut Context, prompt: Prompt) -> Result<PromptAction> {
        let command = prompt.text().and_then(|text| text.trim().strip_prefix('/')).unwrap_or_default();
        let (name, input) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
        let Some(template) = self.0.get(name) else { return Ok(PromptAction::Pass) };
        let text = template.fill(input.trim_start());
        if !template.second_agent {
            return Ok(PromptAction::Rewrite(prompt.with_text(&text)));
        }
        // Failing would hand the prompt to the first agent, which it was not meant for.
        Ok(PromptAction::Answer(context.ask(&text).unwrap_or_else(|error| format!("/{name} failed: {error}"))))
    }

    /// Editors complete, and some accept, only the commands that the agent lists.
    fn on_agent_update(&mut self, _: &Context, mut update: Value) -> Result<UpdateAction> {
        let Some(Value::Array(commands)) = update.get_mut("availableCommands") else { return Ok(UpdateAction::Pass) };
        commands.retain(|command| command["name"].as_str().is_none_or(|name| !self.0.contains_key(name)));
        commands.extend(self.0.iter().map(|(name, template)| {
            let description = template.description.as_deref().or(template.prompt.lines().next()).unwrap_or_default();
            json!({"name": name, "description": description, "input": {"hint": "input"}})
        }));
        Ok(UpdateAction::Rewrite(update))
    }
}

agents_sdk::export_composer!(Templates);

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(text: &str) -> Option<String> {
        let settings = json!({"fix": {"prompt": "Fix {input}, with a test."}, "tidy": {"prompt": "Tidy up."}});
        let prompt = Prompt(Vec::new()).with_text(text);
        match Templates::start(settings.into()).unwrap().on_user_prompt(&mut Context::default(), prompt).unwrap() {
            PromptAction::Rewrite(prompt) => prompt.text().map(str::to_owned),
            _ => None,
        }
    }

    #[test]
    fn input_goes_in_its_place_or_at_the_end() {
        assert_eq!(expand("/fix\nthe {input} bug").unwrap(), "Fix the {input} bug, with a test.");
        assert_eq!(expand("/tidy cart.py").unwrap(), "Tidy up.\n\ncart.py");
        assert_eq!(expand(" /tidy ").unwrap(), "Tidy up.");
    }

    #[test]
    fn other_prompts_pass() {
        assert_eq!(["/fixture", "fix it", "say /fix", "/", ""].map(expand), [const { None }; 5]);
    }
}
