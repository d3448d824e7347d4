//! What surrounds every page.

use axum::response::Html;
use maud::{DOCTYPE, Markup, html};

use crate::model::text::counted;

/// The rest are left to `agents doctor`.
const WARNINGS_SHOWN: usize = 20;

const TABS: [(Kind, &str, &str); 4] = [
    (Kind::Live, "/", "Live"),
    (Kind::Projects, "/projects", "Projects"),
    (Kind::Sessions, "/sessions", "Sessions"),
    (Kind::Usage, "/usage", "Usage"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Live,
    Projects,
    Sessions,
    Transcript,
    Search,
    Blame,
    /// It has nothing around it, since that is not redacted.
    Presentation,
    Usage,
    Failure,
}

pub struct Page {
    kind: Kind,
    title: String,
    content: Markup,
}

impl Page {
    pub fn new(kind: Kind, title: &str, content: Markup) -> Self {
        Self { kind, title: title.to_owned(), content }
    }

    pub fn render(self, warnings: &[String]) -> Html<String> {
        let renews = matches!(self.kind, Kind::Live | Kind::Projects | Kind::Sessions);
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) " · agents" }
                    link rel="icon" href="/assets/icon.svg";
                    link rel="stylesheet" href="/assets/style.css";
                    script src="/assets/theme.js" {}
                    script type="module" src="/assets/main.js" {}
                }
                body {
                    @if self.kind == Kind::Presentation {
                        main #main .presentation { (self.content) }
                    } @else {
                        a.skip href="#main" { "Skip to the content" }
                        (self.bar())
                        main #main .transcript[self.kind == Kind::Transcript] data-renews[renews] {
                            (self.content)
                            (warning_list(warnings))
                        }
                        (self.keys())
                    }
                }
            }
        };
        Html(page.into_string())
    }

    fn bar(&self) -> Markup {
        html! {
            header.bar {
                a.brand href="/" aria-label="agents" { img src="/assets/icon.svg" alt=""; span { "agents" } }
                nav aria-label="Pages" {
                    @for (kind, address, name) in TABS {
                        a href=(address) aria-current=[(kind == self.kind).then_some("page")] {
                            (name)
                            @if kind == Kind::Live { span #waiting title="Sessions that wait for you" role="status" {} }
                        }
                    }
                }
                @if self.kind != Kind::Search {
                    form action="/recall" role="search" {
                        input #query type="search" name="q" placeholder="Search" aria-label="Search all sessions" autocomplete="off";
                        button hidden { "Search" }
                        button #other hidden formaction="/search" { "Exact words" }
                        div #suggestions { div #results {} }
                    }
                }
                button #theme type="button" title="Switch between light and dark" aria-label="Switch between light and dark" {}
            }
            p #said role="alert" hidden {}
            p #offline role="status" hidden { "Not up to date: " code { "agents serve" } " has stopped. If you started it again, open its new address." }
        }
    }

    fn keys(&self) -> Markup {
        html! {
            footer.keys {
                span { kbd { "/" } " search" }
                span { kbd { "⇧" } kbd { "Enter" } " exact words" }
                span { kbd { "j" } kbd { "k" } " move" }
                @if self.kind == Kind::Transcript {
                    span { kbd { "n" } kbd { "p" } " prompts" }
                    span { kbd { "e" } " unfold" }
                    span { kbd { "c" } " copy the resume command" }
                    span { kbd { "h" } " copy a handoff" }
                    span { kbd { "s" } " present" }
                }
                span { kbd { "t" } " theme" }
            }
        }
    }
}

fn warning_list(warnings: &[String]) -> Markup {
    html! {
        @if !warnings.is_empty() {
            details #warnings .fold {
                summary { span.name { (counted(warnings.len(), "warning")) } }
                ul.inside {
                    @for warning in warnings.iter().take(WARNINGS_SHOWN) { li { (warning) } }
                    @if warnings.len() > WARNINGS_SHOWN { li { code { "agents doctor -v" } " lists them all." } }
                }
            }
        }
    }
}
