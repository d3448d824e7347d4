//! What stands above a transcript: its facts, its relatives, the files that it changed, and how to resume it.

use maud::{Markup, html};

use super::{Medium, Renderer};
use crate::model::project;
use crate::model::session::Session;
use crate::model::text::counted;
use crate::render::words;
use crate::web::{address, parts};

/// More relatives or files than this are folded.
const RELATIVES_SHOWN: usize = 4;

impl Renderer<'_> {
    /// `others` are sessions among which to find this one's children, and the titles of its other relatives.
    pub fn heading(&self, resume: Option<&str>, others: &[Session], files: &[(String, usize)]) -> Markup {
        let session = self.session;
        html! {
            header #heading {
                @if self.medium == Medium::Viewer {
                    nav.trail aria-label="Breadcrumbs" {
                        a href="/projects" { "Projects" }
                        a href=(address::project(session.project.as_deref())) {
                            (project::label(session.project.as_deref()))
                        }
                    }
                }
                h1 title=(words::title(session)) { (words::title(session)) }
                p.facts {
                    (parts::agent(&session.agent, &session.agent_name))
                    @if let Some(model) = &session.model { span { (model) } }
                    (parts::machine(session))
                    @if let Some(cwd) = &session.cwd { span { (self.env.abbreviate(cwd)) } }
                    @if let Some(branch) = &session.git_branch { span { "on " (branch) } }
                    (parts::status(session))
                    (parts::badges(session))
                }
                p.facts {
                    @if let Some(time) = session.started_at { span { (words::moment(time, &self.zone)) } }
                    span { (counted(session.prompts as usize, "prompt")) }
                    span { (counted(session.tool_calls as usize, "tool call")) }
                    (parts::tokens(&session.usage))
                    @if let Some(cost) = words::both_costs(&session.cost) { span.cost { (cost) } }
                    (parts::context(session))
                }
                (self.relatives(others))
                (self.files(files))
                @if self.medium == Medium::Viewer {
                    p.actions {
                        button #handoff type="button" title="A brief for another agent, with secrets masked" { "Copy handoff" }
                        a #present .button href={ (address::session(&session.id)) "/present" } title="Step by step, with secrets masked" { "Present" }
                    }
                }
                @if let Some(command) = resume {
                    div.command {
                        code #resume { (command) }
                        @if self.medium == Medium::Viewer {
                            button #copy type="button" aria-label="Copy the resume command" { "Copy" }
                        }
                    }
                }
            }
        }
    }

    /// In the viewer, each leads to its blame.
    fn files(&self, files: &[(String, usize)]) -> Markup {
        html! {
            @if !files.is_empty() {
                details #files .fold.aside open[files.len() <= RELATIVES_SHOWN] {
                    summary { (counted(files.len(), "file")) " changed" }
                    dl.relatives {
                        @for (path, edits) in files {
                            @let below = self.session.cwd.as_ref().and_then(|cwd| project::below(path, cwd));
                            @let shown = below.map_or_else(|| self.env.abbreviate(path), str::to_owned);
                            dt { (counted(*edits, "edit")) }
                            dd {
                                @match self.medium {
                                    Medium::Viewer => a href=(address::blame(path)) title="Who changed this file" { (shown) },
                                    Medium::File => (shown),
                                }
                            }
                        }
                    }
                }
            }
        }
    }

    fn relatives(&self, others: &[Session]) -> Markup {
        let session = self.session;
        let parent = session.parent_id.iter().map(|id| (if session.is_subagent() { "parent" } else { "fork of" }, id));
        let links = session.links.iter().map(|link| (link.kind.as_str(), &link.id));
        let children = (others.iter().filter(|other| other.parent_id.as_ref() == Some(&session.id)))
            .filter_map(|child| Some((words::relation(child.relation?), &child.id)));
        let relatives: Vec<_> = parent.chain(links).chain(children).collect();
        let list = |relatives: &[(&str, &String)]| {
            html! {
                dl.relatives {
                    @for &(kind, id) in relatives {
                        dt { (kind) }
                        @match others.iter().find(|other| other.id == *id) {
                            Some(other) => dd { (self.link(id, words::title(other))) },
                            None => dd { code { (id) } ", which is no longer there" },
                        }
                    }
                }
            }
        };
        let (shown, folded) = relatives.split_at(relatives.len().min(RELATIVES_SHOWN));
        html! {
            @if !shown.is_empty() { (list(shown)) }
            @if !folded.is_empty() {
                details.fold.aside { summary { (counted(folded.len(), "more related session")) } (list(folded)) }
            }
        }
    }
}
