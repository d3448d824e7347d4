//! Changes to files.

use maud::{Markup, html};

use crate::model::transcript::FileDiff;
use crate::render::diff::{Kind, lines};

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
pub fn tally(files: &[FileDiff]) -> Markup {
    let count = |wanted| files.iter().flat_map(|file| lines(&file.patch)).filter(|(kind, _)| *kind == wanted).count();
    html! { span.tag { ins { "+" (count(Kind::Added)) } " " del { "−" (count(Kind::Removed)) } } }
}
