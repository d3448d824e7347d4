//! A transcript as Markdown. What was said keeps its own formatting, but no markup or image in it stays active.

use jiff::tz::TimeZone;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::words;
use crate::model::session::Session;
use crate::model::text::printable;
use crate::model::transcript::{Block, Role, TodoStatus, ToolCall, ToolStatus, Turn, View};

pub fn heading(session: &Session, zone: &TimeZone) -> String {
    let facts = words::facts(session, zone)
        .into_iter()
        .map(|(label, value)| format!("- {}: {}\n", literal(&label), literal(&value)));
    format!("# {}\n\n{}", literal(words::title(session)), facts.collect::<String>())
}

/// One turn, after a blank line. Injected text is left out unless `injected`.
pub fn turn(session: &Session, turn: &Turn, injected: bool) -> String {
    if turn.role == Role::Injected && !injected {
        return String::new();
    }
    let inherited = if turn.inherited { " (inherited)" } else { "" };
    let mut parts = vec![format!("\n## {}. {}{inherited}", turn.number, literal(turn.role.label(&session.agent_name)))];
    parts.extend(turn.blocks.iter().flat_map(|block| paragraphs(turn.role, block)));
    parts.join("\n\n") + "\n"
}

/// One block, after a blank line and without the heading of its turn.
pub fn block(role: Role, block: &Block) -> String {
    format!("\n{}\n", paragraphs(role, block).join("\n\n"))
}

fn paragraphs(role: Role, block: &Block) -> Vec<String> {
    match block {
        Block::Text { text } if matches!(role, Role::Injected | Role::Damaged) => vec![fenced("", text)],
        Block::Text { text } if role == Role::User && !is_plain(text) => vec![fenced("text", text)],
        Block::Text { text } => vec![prose(text)],
        Block::Thinking { text } => vec![quoted(text)],
        Block::Image(image) => vec![format!("*Image, {}*", literal(&image.media_type))],
        Block::ToolCall(call) => tool_call(call),
    }
}

fn tool_call(call: &ToolCall) -> Vec<String> {
    let status = if call.status == ToolStatus::Done { String::new() } else { format!(" ({})", call.status.name()) };
    let mut parts = vec![format!("**{}** {}{status}", literal(&call.name), literal(&call.summary))];
    match &call.view {
        View::Shell { command, .. } => parts.push(fenced("sh", command)),
        View::Diff { files } => {
            parts.extend(files.iter().map(|file| fenced("diff", &format!("{}\n{}", file.heading(), file.patch))))
        }
        View::Todo { items } => {
            let item = |todo: &crate::model::transcript::Todo| {
                format!("- [{}] {}", if todo.status == TodoStatus::Done { 'x' } else { ' ' }, literal(&todo.text))
            };
            parts.push(items.iter().map(item).collect::<Vec<_>>().join("\n"));
        }
        view => {
            parts.extend(view.texts().into_iter().filter(|text| *text != call.summary).map(|text| fenced("", text)))
        }
    }
    let arguments: String = call.other_arguments().iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
    let details = [Some(arguments.trim_start_matches(": ")), call.output.as_deref()];
    parts.extend(details.into_iter().flatten().filter(|text| !text.trim().is_empty()).map(|text| fenced("", text)));
    parts
}

/// Whether Markdown would show a text just as it was typed.
fn is_plain(text: &str) -> bool {
    let shown = Parser::new(text).map(|event| match event {
        Event::Text(text) => text,
        Event::End(_) => "\n\n".into(),
        _ => "".into(),
    });
    shown.fold(String::new(), |all, text| all + &text).trim_end() == text.trim_end()
}

/// Markdown as it is, unless it could act on the page or spill into the next turn; then it is shown as code.
fn prose(text: &str) -> String {
    let is_unsafe = |(event, span): (Event, std::ops::Range<usize>)| match event {
        Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }) => true,
        Event::Text(text) => printable(&text) != *text,
        Event::Start(Tag::Link { dest_url, .. }) => dest_url.contains(':') && !dest_url.starts_with("http"),
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
            let code = text[span].trim_end();
            !(code.contains('\n') && (code.ends_with("```") || code.ends_with("~~~")))
        }
        _ => false,
    };
    if Parser::new(text).into_offset_iter().any(is_unsafe) {
        fenced("markdown", text)
    } else {
        text.trim_end().to_owned()
    }
}

fn quoted(text: &str) -> String {
    prose(text).lines().map(|line| format!("> {line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// One line that reads as it is written.
fn literal(text: &str) -> String {
    let escape = |c: char| ["\\`*_[]<>&".contains(c).then_some('\\'), Some(if c == '\n' { ' ' } else { c })];
    text.chars().flat_map(escape).flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn active_or_unclosed_markdown_becomes_code() {
        assert_eq!(prose("A **list**:\n```py\nx\n```\n"), "A **list**:\n```py\nx\n```");
        for text in
            ["<script>x</script>", "![a](https://example.com/a.png)", "[a](javascript:x)", "```py\nopen", "&#27;"]
        {
            assert!(prose(text).lines().next().unwrap().ends_with("```markdown"), "{text}");
        }
    }
}
