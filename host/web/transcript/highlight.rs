//! Code in a few colours, which the style sheet picks for each theme.

use std::sync::LazyLock;

use maud::{Markup, html};
use syntect::easy::ScopeRegionIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};
use syntect::util::LinesWithEndings;

/// Longer code stays plain, since grammars are slow and a page must not wait for them.
const SIZE_LIMIT: usize = 32 << 10;

/// Code with a longer line is minified or data, on which a grammar's patterns can take quadratic time.
const LINE_LIMIT: usize = 1000;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(SyntaxSet::load_defaults_newlines);

/// Scopes and their classes. The first that fits counts.
static CLASSES: LazyLock<Vec<(Scope, &str)>> = LazyLock::new(|| {
    let classes = [
        ("comment", "comment"),
        ("string", "string"),
        ("constant", "constant"),
        ("keyword.operator", "operator"),
        ("keyword", "keyword"),
        ("storage", "keyword"),
        ("entity.name", "entity"),
        ("variable.function", "entity"),
        ("support", "entity"),
        ("markup.inserted", "string"),
        ("markup.deleted", "deleted"),
    ];
    classes.into_iter().map(|(scope, class)| (Scope::new(scope).expect("it is a short scope"), class)).collect()
});

/// Compiles the grammar that nearly every transcript needs, so that the first reader does not wait for it.
pub fn warm_up() {
    code("cd \"$HOME\" && ls -l | grep 'x' > y", "sh");
}

/// `language` is a name or a file extension.
pub fn code(text: &str, language: &str) -> Markup {
    match pieces(text, language) {
        None => html! { code { (text) } },
        Some(pieces) => html! {
            code {
                @for (class, piece) in pieces {
                    @if let Some(class) = class { span.(class) { (piece) } } @else { (piece) }
                }
            }
        },
    }
}

/// The text in runs of one class.
fn pieces(text: &str, language: &str) -> Option<Vec<(Option<&'static str>, String)>> {
    if language.is_empty() || text.len() > SIZE_LIMIT || text.lines().any(|line| line.len() > LINE_LIMIT) {
        return None;
    }
    let mut parser = ParseState::new(SYNTAXES.find_syntax_by_token(nearest_known(language))?);
    let (mut stack, mut pieces) = (ScopeStack::new(), Vec::<(_, String)>::new());
    for line in LinesWithEndings::from(text) {
        for (piece, change) in ScopeRegionIterator::new(&parser.parse_line(line, &SYNTAXES).ok()?, line) {
            stack.apply(change).ok()?;
            let class = stack.as_slice().iter().rev().find_map(|&scope| class(scope));
            match pieces.last_mut() {
                Some((last, run)) if *last == class => run.push_str(piece),
                _ if piece.is_empty() => {}
                _ => pieces.push((class, piece.to_owned())),
            }
        }
    }
    Some(pieces)
}

fn class(scope: Scope) -> Option<&'static str> {
    CLASSES.iter().find(|(prefix, _)| prefix.is_prefix_of(scope)).map(|&(_, class)| class)
}

/// For the common names that syntect has no grammar under.
fn nearest_known(language: &str) -> &str {
    match language {
        "ts" | "tsx" | "typescript" | "jsx" | "mjs" | "cjs" => "js",
        "shell" | "console" => "sh",
        "jsonc" | "jsonl" => "json",
        "kotlin" | "kt" => "scala",
        "csharp" => "cs",
        "golang" => "go",
        "scss" => "css",
        "vue" | "svelte" => "html",
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_coloured_and_stays_text() {
        assert_eq!(
            code("return \"<b>\" # &\n", "python").into_string(),
            "<code><span class=\"keyword\">return</span> <span class=\"string\">&quot;&lt;b&gt;&quot;</span> \
             <span class=\"comment\"># &amp;\n</span></code>"
        );
        assert_eq!(code("<b>", "unheard-of").into_string(), "<code>&lt;b&gt;</code>");
    }
}
