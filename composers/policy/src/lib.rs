//! Refuses, or allows, the commands that an agent asks to run, by pattern.

use agents_sdk::Result;
use agents_sdk::composer::{Composer, Context, Settings, ToolAction, ToolInvocation};
use regex_lite::Regex;
use serde::Deserialize;

/// With one of these, a line that starts as an allowed command can run another or write a file.
const SHELL_SYNTAX: [char; 11] = [';', '&', '|', '<', '>', '$', '`', '(', ')', '\n', '\r'];

struct Policy {
    refuse: Vec<Regex>,
    allow: Vec<Regex>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Patterns {
    /// Found anywhere in the command.
    refuse: Vec<String>,
    /// Matched against the whole command.
    allow: Vec<String>,
}

impl Composer for Policy {
    fn start(settings: Settings) -> Result<Self> {
        let Patterns { refuse, allow } = settings.parse()?;
        if refuse.is_empty() && allow.is_empty() {
            return Err("there are no patterns; list regular expressions under `refuse` or `allow`".into());
        }
        let whole = |pattern: &String| compile(pattern).and_then(|_| compile(&format!("^(?:{pattern})$")));
        Ok(Self {
            refuse: refuse.iter().map(|pattern| compile(pattern)).collect::<Result<_>>()?,
            allow: allow.iter().map(whole).collect::<Result<_>>()?,
        })
    }

    fn on_tool_invocation(&mut self, _: &mut Context, invocation: ToolInvocation) -> Result<ToolAction> {
        let Some(command) = invocation.command() else { return Ok(ToolAction::Pass) };
        if let Some(pattern) = self.refuse.iter().find(|pattern| pattern.is_match(&command)) {
            return Ok(ToolAction::Refuse(format!("`{command}` matches `{pattern}`")));
        }
        // Any tool may have an input called `command`.
        let is_plain = invocation.0["kind"] == "execute" && !command.contains(SHELL_SYNTAX);
        let is_allowed = is_plain && self.allow.iter().any(|pattern| pattern.is_match(&command));
        Ok(if is_allowed { ToolAction::Allow } else { ToolAction::Pass })
    }
}

fn compile(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|error| format!("`{pattern}` is no regular expression: {error}").into())
}

agents_sdk::export_composer!(Policy);

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn judge(tool_call: Value) -> ToolAction {
        let mut policy = Policy::start(json!({"refuse": [r"\brm\s"], "allow": ["git status|ls .*"]}).into()).unwrap();
        policy.on_tool_invocation(&mut Context::default(), ToolInvocation(tool_call)).unwrap()
    }

    fn run(command: impl Into<Value>) -> ToolAction {
        judge(json!({"kind": "execute", "title": "shell", "rawInput": {"command": command.into()}}))
    }

    #[test]
    fn a_command_is_refused_however_the_agent_gives_it() {
        let by_title = judge(json!({"kind": "execute", "title": "rm -r a"}));
        for action in [run("cd a && rm -r b"), run(["sh", "-c", "rm b"]), run("ls rm x"), by_title] {
            assert!(matches!(action, ToolAction::Refuse(_)), "{action:?}");
        }
        assert_eq!(judge(json!({"kind": "edit", "title": "rm notes.txt"})), ToolAction::Pass);
    }

    #[test]
    fn only_a_whole_plain_command_is_allowed() {
        assert_eq!([run("git status"), run("ls src")], [ToolAction::Allow, ToolAction::Allow]);
        for command in ["git status --porcelain", "sudo ls x", "ls x; make", "ls $(make)", "ls a > b", "ls a\nmake"] {
            assert_eq!(run(command), ToolAction::Pass, "{command}");
        }
        assert_eq!(judge(json!({"kind": "other", "rawInput": {"command": "git status"}})), ToolAction::Pass);
    }
}
