//! What is typed at the prompt, and where it occurs in a text.

use std::cmp::Reverse;
use std::ops::Range;

use regex::{Regex, RegexBuilder};

use crate::model::text::{first_chars, one_line, printable};
use crate::query::search::{Syntax, phrase};

/// Far above what people search for, and below what a mistaken paste holds.
const LENGTH_LIMIT: usize = 500;

#[derive(Clone, Debug, Default)]
pub struct Query {
    text: String,
    /// In lower case.
    words: Vec<String>,
    any_word: Option<Regex>,
}

impl Query {
    pub fn new(text: &str) -> Self {
        let text = first_chars(printable(&text.replace(['\r', '\n', '\t'], " ")).into_owned(), LENGTH_LIMIT);
        let terms = Syntax::Quotes.terms(&text);
        let mut patterns = Vec::from_iter(terms.iter().copied().map(phrase));
        patterns.sort_by_key(|pattern| Reverse(pattern.len()));
        let any_word = RegexBuilder::new(&patterns.join("|")).case_insensitive(true).build().ok();
        let words = terms.into_iter().map(|term| one_line(term).to_lowercase()).collect();
        Self { words, any_word: any_word.filter(|_| !patterns.is_empty()), text }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// Whether all its words are in a text that is in lower case.
    pub fn is_in(&self, lower_case: &str) -> bool {
        self.words.iter().all(|word| lower_case.contains(word))
    }

    /// How many of its words are in `text`.
    pub fn score(&self, text: &str) -> usize {
        if self.places(text).next().is_none() {
            return 0;
        }
        let text = text.to_lowercase();
        self.words.iter().filter(|word| text.contains(*word)).count().max(1)
    }

    /// Where any of its words is in `text`.
    pub fn places<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.any_word.iter().flat_map(move |pattern| pattern.find_iter(text)).map(|found| found.range())
    }
}

impl PartialEq for Query {
    fn eq(&self, other: &Self) -> bool {
        self.words == other.words
    }
}
