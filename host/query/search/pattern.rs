//! What is searched for.

use regex::{Regex, RegexBuilder};

use super::matches::merged;
use super::narrow::Terms;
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

/// How a text is taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    Words,
    /// Words, where those between double quotes are a phrase.
    Quotes,
    /// The words in order, with any space between them.
    Phrase,
    Regex,
}

#[derive(Clone, Debug)]
pub(super) struct Term {
    pub regex: Regex,
    /// Every match has one of these; none if that cannot be said.
    pub starts: Option<Vec<String>>,
}

impl Pattern {
    pub fn new(text: &str, syntax: Syntax) -> Result<Self, QueryError> {
        let (is_regex, mut words) = (syntax == Syntax::Regex, syntax.terms(text));
        words.dedup();
        if text.trim().is_empty() {
            return Err(QueryError::Usage("there is nothing to search for".to_owned()));
        } else if words.len() > WORD_LIMIT || text.len() > LENGTH_LIMIT {
            return Err(QueryError::Usage(format!(
                "a search may have at most {WORD_LIMIT} words and {LENGTH_LIMIT} bytes"
            )));
        }
        let term = |word: &str| {
            let source = if is_regex { word.to_owned() } else { phrase(word) };
            let regex = RegexBuilder::new(&source).case_insensitive(true).multi_line(true).build();
            let regex = regex.map_err(|error| QueryError::Usage(explain(&error)))?;
            let longest = word.split_whitespace().max_by_key(|word| word.len()).map(|word| vec![word.to_owned()]);
            Ok(Term { regex, starts: if is_regex { starts(word) } else { longest } })
        };
        Ok(Self {
            terms: words.into_iter().map(term).collect::<Result<_, _>>()?,
            kinds: Vec::new(),
            is_screened: false,
        })
    }

    /// Each term as a regular expression.
    pub fn expressions(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().map(|term| term.regex.as_str())
    }

    /// The terms that a title has, one bit each, if titles are searched.
    pub(super) fn terms_in_title(&self, title: &str) -> Terms {
        let is_searched = self.kinds.is_empty() || self.kinds.contains(&Kind::Title);
        self.terms
            .iter()
            .enumerate()
            .filter(|(_, term)| is_searched && term.regex.is_match(title))
            .map(|(bit, _)| 1 << bit)
            .sum()
    }

    /// The byte ranges of `text` that match, in order and apart.
    pub fn ranges(&self, text: &str) -> Vec<(usize, usize)> {
        let found = self.terms.iter().flat_map(|term| term.regex.find_iter(text)).filter(|found| !found.is_empty());
        merged(found.map(|found| (found.start(), found.end())).collect())
    }
}

impl Syntax {
    pub fn terms(self, text: &str) -> Vec<&str> {
        let parts = Vec::from_iter(text.split(['"', '“', '”']));
        // A quote that is not closed, or has nothing in it, is a character like any other.
        let has_phrases = parts.len() % 2 == 1 && parts.iter().skip(1).step_by(2).all(|part| !part.trim().is_empty());
        match self {
            Self::Regex => vec![text],
            Self::Phrase => vec![text.trim()],
            Self::Quotes if has_phrases => {
                let syntaxes = [Self::Words, Self::Phrase].into_iter().cycle();
                parts.into_iter().zip(syntaxes).flat_map(|(part, syntax)| syntax.terms(part)).collect()
            }
            Self::Words | Self::Quotes => text.split_whitespace().collect(),
        }
    }
}

/// The regular expression for some words in order.
pub fn phrase(words: &str) -> String {
    Vec::from_iter(words.split_whitespace().map(regex::escape)).join(r"\s+")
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
