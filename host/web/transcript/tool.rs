//! A tool call: one line that unfolds into the view that its adapter chose.

use maud::{Markup, html};

use super::{Renderer, diff, highlight, image, markdown};
use crate::model::transcript::{Todo, TodoStatus, ToolCall, ToolStatus, View};

impl Renderer<'_> {
    pub(super) fn tool_call(&self, call: &ToolCall, is_open: bool) -> Markup {
        let arguments = call.other_arguments();
        let name = if let View::Mcp { tool, .. } = &call.view { tool } else { &call.name };
        html! {
            details.fold.tool.(call.status.name()) open[is_open] {
                summary {
                    span.name title=(call.name) { (name) }
                    span.gist { @if call.summary != *name { (call.summary) } }
                    (self.tag(&call.view))
                    @if call.status != ToolStatus::Done { span.status { (call.status.name()) } }
                }
                div.inside {
                    (view(call))
                    @if !arguments.is_empty() {
                        dl.arguments { @for (key, value) in arguments { dt { (key) } dd { (value) } } }
                    }
                    (output(call))
                    @for picture in &call.images { (image(picture)) }
                }
            }
        }
    }

    /// What is worth knowing without unfolding.
    fn tag(&self, view: &View) -> Markup {
        html! {
            @match view {
                View::Shell { exit_code: Some(code), .. } if *code != 0 => span.tag { "exit " (code) },
                View::Diff { files } => (diff::tally(files.iter().map(|file| file.patch.as_str()))),
                View::Subagent { id: Some(id), .. } => span.tag { (self.link(id, "open sub-agent")) },
                View::Mcp { server, .. } => span.badge { (server) },
                View::Skill { .. } => span.badge { "skill" },
                _ => {},
            }
        }
    }
}

fn view(call: &ToolCall) -> Markup {
    let subject = |text: &str| html! { @if text != call.summary { p.subject { (text) } } };
    html! {
        @match &call.view {
            View::Shell { command, .. } => pre.shell { (highlight::code(command, "sh")) },
            View::Diff { files } => @for file in files { (subject(&file.heading())) (diff::patch(&file.patch)) },
            View::Read { path } => (subject(path)),
            View::Search { pattern, path } => p.subject {
                mark { (pattern) }
                @if let Some(path) = path { " in " (path) }
            },
            View::Todo { items } => ul.todos { @for item in items { (todo(item)) } },
            View::Web { target } => p.subject {
                @if markdown::is_web_address(target) { a href=(target) rel="noreferrer" { (target) } } @else { (target) }
            },
            View::Subagent { task, .. } => (markdown::render(task)),
            View::Mcp { server, tool } => p.subject { (server) " › " (tool) },
            View::Skill { name } => (subject(name)),
            View::Other => {},
        }
    }
}

fn todo(item: &Todo) -> Markup {
    let (status, sign) = match item.status {
        TodoStatus::Pending => ("pending", "○"),
        TodoStatus::Active => ("active", "●"),
        TodoStatus::Done => ("done", "✓"),
        TodoStatus::Cancelled => ("cancelled", "×"),
    };
    html! { li data-status=(status) { span role="img" aria-label=(status) { (sign) } (item.text) } }
}

fn output(call: &ToolCall) -> Markup {
    let Some(text) = call.output.as_deref().filter(|text| !text.trim().is_empty()) else { return html! {} };
    match (&call.view, call.status) {
        (View::Subagent { .. }, ToolStatus::Done) => markdown::render(text),
        _ => html! { pre.output { (text.trim_end()) } },
    }
}
