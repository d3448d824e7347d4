//! What is searched for.

use regex::{Regex, RegexBuilder};

use super::matches::merged;
use crate::model::passage::Kind;
use crate::query::QueryError;

/// Far more than anyone types; each word costs a pass over the text.
const WORD_LIMIT: usize = 64;
const LENGTH_LIMIT: usize = 4096;

/// Words that must all occur in a session, or one regular expression. Case is ignored.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub(super) terms: Vec<Term>,
    /// Where they must occur; anywhere, if empty.
    pub(super) kinds: Vec<Kind>,
    /// They must occur in the turns as a model may see them.
    pub(super) is_screened: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Term {
    pub regex: Regex,
    /// Every match starts with one of these; none if that cannot be said.
    pub starts: Option<Vec<String>>,
}

impl Pattern {
    pub fn new(text: &str, is_regex: bool) -> Result<Self, QueryError> {
        let mut words: Vec<_> = if is_regex { vec![text] } else { text.split_whitespace().collect() };
        words.dedup();
        if text.trim().is_empty() {
            return Err(QueryError::Usage("there is nothing to search for".to_owned()));
        } else if words.len() > WORD_LIMIT || text.len() > LENGTH_LIMIT {
            return Err(QueryError::Usage(format!(
                "a search may have at most {WORD_LIMIT} words and {LENGTH_LIMIT} bytes"
            )));
        }
        let term = |word: &str| {
            let source = if is_regex { word.to_owned() } else { regex::escape(word) };
            let regex = RegexBuilder::new(&source).case_insensitive(true).multi_line(true).build();
            let regex = regex.map_err(|error| QueryError::Usage(explain(&error)))?;
            Ok(Term { regex, starts: if is_regex { starts(word) } else { Some(vec![word.to_owned()]) } })
        };
        Ok(Self {
            terms: words.into_iter().map(term).collect::<Result<_, _>>()?,
            kinds: Vec::new(),
            is_screened: false,
        })
    }

    /// The byte ranges of `text` that match, in order and apart.
    pub fn ranges(&self, text: &str) -> Vec<(usize, usize)> {
        let found = self.terms.iter().flat_map(|term| term.regex.find_iter(text)).filter(|found| !found.is_empty());
        merged(found.map(|found| (found.start(), found.end())).collect())
    }
}

/// The crate's message draws the expression over several lines, and ends with the cause.
fn explain(error: &regex::Error) -> String {
    let message = error.to_string();
    format!("the regular expression is wrong: {}", message.rsplit("\nerror: ").next().unwrap_or_default())
}

fn starts(regex: &str) -> Option<Vec<String>> {
    let literals =
        regex_syntax::hir::literal::Extractor::new().limit_total(16).extract(&regex_syntax::parse(regex).ok()?);
    let text = |literal: &regex_syntax::hir::literal::Literal| {
        Some(literal.as_bytes().utf8_chunks().next()?.valid().to_owned())
    };
    literals.literals()?.iter().map(text).collect()
}
