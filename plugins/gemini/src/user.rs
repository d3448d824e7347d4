//! Telling what a person typed from all else that is stored as a `user` message.

use crate::records::Part;

/// How the texts begin that the CLI sends by itself.
const INJECTED: &[&str] = &["<session_context>", "[System: ", "System: Please continue.", "System: Potential loop"];

/// After this come the files that `@` named.
const REFERENCES: &str = "--- Content from referenced ";

pub enum Said<'a> {
    Prompt(&'a str),
    Injected,
    /// The summary that replaces the history.
    Snapshot,
    Shell {
        command: &'a str,
        output: &'a str,
    },
}

pub fn classify(text: &str) -> Said<'_> {
    let start = text.trim_start();
    let has_snapshot = text.contains("<state_snapshot>") && text.contains("</state_snapshot>");
    if start.starts_with("<state_snapshot>") || has_snapshot {
        return Said::Snapshot;
    }
    if let Some((command, output)) = shell(text) {
        return Said::Shell { command, output };
    }
    match typed(text) {
        "" if !text.is_empty() => Said::Injected,
        _ if INJECTED.iter().any(|opening| start.starts_with(opening)) => Said::Injected,
        prompt => Said::Prompt(prompt),
    }
}

pub fn is_tool_output(parts: &[Part]) -> bool {
    parts.iter().any(|part| part.function_response.is_some())
}

/// A command that was run with `!`, and its output.
fn shell(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix("I ran the following shell command:\n```sh\n")?;
    let (command, output) = rest.split_once("\n```\n\nThis produced the following result:\n```\n")?;
    Some((command, output.strip_suffix("\n```").unwrap_or(output)))
}

/// The text without what hooks put before it, and what they and `@` put after it.
fn typed(mut text: &str) -> &str {
    while let Some(context) = text.trim_start().strip_prefix("<hook_context>") {
        text = context.split_once("</hook_context>").map_or("", |(_, rest)| rest.trim_start());
    }
    let hook = text.find("<hook_context>").filter(|_| text.ends_with("</hook_context>"));
    text[..hook.into_iter().chain(text.find(REFERENCES)).min().unwrap_or(text.len())].trim_end()
}
