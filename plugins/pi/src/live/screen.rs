//! What pi's screen tells that its arguments would, if it did not erase them.

use agents_sdk::live::{self, KnownSession};

use super::COMMANDS;
use crate::Entry;

/// How many of a session's last prompts and replies are looked for, and how many letters of the end of each.
const TEXTS: usize = 4;
const LETTERS: usize = 40;

/// From a session's first reply on, the status bar starts with its tokens instead.
pub fn is_new(screen: &str) -> bool {
    screen.contains("New session started")
        && screen.trim_end().lines().next_back().is_some_and(|bar| bar.starts_with("0.0%/"))
}

/// Whether the status bar counts the tokens of earlier replies.
pub fn has_history(screen: &str) -> bool {
    screen.lines().rfind(|line| is_status_bar(line)).is_some_and(|bar| bar.starts_with(['↑', '↓']))
}

/// Whether it shows a sub-command: the menu of `pi config`, or the line on which one was typed.
pub fn is_command(screen: &str) -> bool {
    let is_menu = |line: &str| line.contains(" Resources") && line.contains("space toggle");
    let last = screen.lines().rfind(|line| is_status_bar(line) || is_menu(line) || typed(line).is_some());
    last.is_some_and(|line| is_menu(line) || typed(line).is_some_and(|word| COMMANDS.contains(&word)))
}

/// The first argument on a line that runs `pi` at a shell's prompt.
fn typed(line: &str) -> Option<&str> {
    let (prompt, arguments) = line.rsplit_once(" pi").filter(|(_, rest)| rest.is_empty() || rest.starts_with(' '))?;
    let is_shell = prompt.trim_end().ends_with(['$', '%', '#', '>', '❯', '➜', ';', '&']);
    is_shell.then(|| arguments.split_whitespace().next().unwrap_or_default())
}

/// It has the share of the context that is used, as in `3.4%/128k`.
fn is_status_bar(line: &str) -> bool {
    let is_window = |size: &str| size.starts_with(|c: char| c.is_ascii_digit()) && size.ends_with(['k', 'M']);
    line.split(' ')
        .filter_map(|word| word.split_once('/'))
        .any(|(used, size)| used.ends_with(['%', '?']) && is_window(size))
}

/// The session whose conversation ends as the screen's does, and whether no other fits as well.
pub fn shown<'s>(screen: &str, sessions: &'s [KnownSession]) -> Option<(&'s KnownSession, bool)> {
    let screen = letters(screen);
    let fits: Vec<_> = sessions.iter().filter_map(|session| Some((fit(&screen, session)?, session))).collect();
    let (best, session) = fits.iter().max_by_key(|(fit, session)| (fit, session.updated_at))?;
    Some((session, fits.iter().filter(|(fit, _)| fit == best).count() == 1))
}

/// Where each of a session's last texts ends on the screen, last first, as far as they are there in order.
///
/// An earlier run's conversation may still stand above, so the lowest is the best.
fn fit(screen: &str, session: &KnownSession) -> Option<Vec<usize>> {
    let messages = live::records_back(&session.sources.last()?.path).filter_map(|entry: Entry| entry.message);
    let said = messages.filter(|message| matches!(message.role.as_str(), "user" | "assistant"));
    let texts = said.map(|message| letters(&message.content.text())).filter(|text| !text.is_empty());
    let (mut above, mut found) = (screen, Vec::new());
    for text in texts.take(TEXTS) {
        let start = text.char_indices().nth_back(LETTERS - 1).map(|(start, _)| start);
        let end = &text[start.unwrap_or(0)..];
        let Some(place) = above.rfind(end) else { break };
        found.push((place + end.len(), start.is_some()));
        above = &above[..place];
    }
    // One short text, such as `Done`, could be on any screen.
    let is_telling = found.first().is_some_and(|(_, is_long)| *is_long || found.len() > 1);
    is_telling.then(|| found.into_iter().map(|(end, _)| end).collect())
}

/// What is left of a text however its Markdown is drawn and its lines are wrapped.
fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}
