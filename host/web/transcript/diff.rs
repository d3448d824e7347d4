//! Changes to files.

use maud::{Markup, html};

use crate::model::patch::{Kind, count, lines};

pub fn patch(patch: &str) -> Markup {
    html! {
        pre.diff {
            @for (kind, line) in lines(patch) {
                @match kind {
                    Kind::Added => ins { (line) },
                    Kind::Removed => del { (line) },
                    Kind::Kept => span { (line) },
                    Kind::Heading => span.hunk { (line) },
                }
            }
        }
    }
}

/// How many lines were added and removed.
pub fn tally<'a>(patches: impl Iterator<Item = &'a str> + Clone) -> Markup {
    let total = |kind| patches.clone().map(|patch| count(patch, kind)).sum::<usize>();
    html! { span.tag { ins { "+" (total(Kind::Added)) } " " del { "−" (total(Kind::Removed)) } } }
}
