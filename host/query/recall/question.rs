//! A question as terms, each with the words of the vocabulary that stand for it. No character of it is syntax.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::period;
use crate::config::Environment;
use crate::fulltext::TextIndex;
use crate::fulltext::english::{is_stop_word, root, stem, stems};
use crate::fulltext::words::{each_word, is_unspaced};
use crate::model::time::Time;
use crate::query::QueryError;

/// Room for a pasted stack trace.
const LENGTH_LIMIT: usize = 16 << 10;

/// What a word counts for that is only like the one asked for, as `config` is like `configuration`.
const ALIKE: f32 = 0.35;

/// How many letters two words must start with alike, where one is the start of the other.
const ALIKE_LETTERS: usize = 5;

/// How many such words a term takes, shortest first; and how many where it has no form of its own or is unfinished.
const ALIKE_LIMIT: (usize, usize) = (8, 60);

pub struct Question {
    pub terms: Vec<Term>,
    /// The terms that follow each other, and whether they do so within quotes.
    pub neighbours: Vec<(usize, usize, bool)>,
    /// The days that it names.
    pub period: Option<Range<Time>>,
    /// Each form's term, and what it counts for.
    pub meanings: FxHashMap<String, (usize, f32)>,
}

pub struct Term {
    word: String,
    stems: Vec<String>,
    /// Any word that starts with it will do.
    is_open: bool,
    pub is_compound: bool,
    pub forms: Vec<(String, f32)>,
}

pub fn check(question: &str) -> Result<(), QueryError> {
    match question.trim().len() {
        0 => Err(QueryError::Usage("there is no question".to_owned())),
        1..=LENGTH_LIMIT => Ok(()),
        _ => Err(QueryError::Usage(format!("a question may have at most {LENGTH_LIMIT} bytes"))),
    }
}

impl Question {
    pub fn new(question: &str, is_being_typed: bool, text: &TextIndex, env: &Environment) -> Result<Self> {
        let mut words = Vec::new();
        each_word(question, true, |word| words.push((word.text.to_owned(), word.range, word.is_compound)));
        if words.iter().any(|(word, ..)| !is_stop_word(word)) {
            words.retain(|(word, ..)| !is_stop_word(word));
        }
        let quotes = Vec::from_iter(question.match_indices(['"', '`', '“', '”', '「', '」']).map(|(at, _)| at));
        let (mut terms, mut neighbours, mut previous) = (Vec::<Term>::new(), Vec::new(), None);
        for (word, range, is_compound) in words {
            let (stems, is_open) = (stems(&word), is_being_typed && range.end == question.len());
            let place = terms.iter().position(|term| term.stems == stems).unwrap_or(terms.len());
            if place == terms.len() {
                terms.push(Term { word, stems, is_open, is_compound, forms: Vec::new() });
            }
            let quote = quotes.partition_point(|&at| at < range.start);
            if !is_compound && let Some((before, its_quote)) = previous.replace((place, quote)) {
                neighbours.extend((before != place).then_some((before, place, quote == its_quote && quote % 2 == 1)));
            }
        }
        neighbours.sort_unstable();
        neighbours.dedup();
        find_forms(&mut terms, text)?;
        let mut meanings = FxHashMap::<String, (usize, f32)>::default();
        for (place, (form, share)) in
            terms.iter().enumerate().flat_map(|(at, it)| it.forms.iter().map(move |form| (at, form)))
        {
            let meaning = meanings.entry(form.clone()).or_insert((place, *share));
            *meaning = if *share > meaning.1 { (place, *share) } else { *meaning };
        }
        Ok(Self { terms, neighbours, period: period::named_in(question, env), meanings })
    }
}

impl Term {
    /// Pairs of characters overlap, so each says less than a word.
    pub fn weight(&self) -> f32 {
        if is_unspaced(&self.word) { 0.6 } else { 1.0 }
    }

    /// What every word that can stand for it starts with.
    fn starts(&self) -> impl Iterator<Item = &str> {
        let roots = self.stems.iter().map(|stem| root(stem)).chain([self.word.as_str()]);
        roots.map(|start| start.char_indices().nth(ALIKE_LETTERS).map_or(start, |(end, _)| &start[..end]))
    }

    fn consider(&mut self, word: &str) {
        let may_be_form = self.stems.iter().any(|stem| word.starts_with(root(stem)) && word.len() <= stem.len() + 8);
        let is_longer = word.starts_with(&self.word)
            || self.stems.iter().any(|it| it.len() >= ALIKE_LETTERS && word.starts_with(it));
        if word == self.word || may_be_form && self.stems.contains(&stem(word)) {
            self.forms.push((word.to_owned(), 1.0));
        } else if is_longer || word.len() >= ALIKE_LETTERS && !self.is_compound && self.word.starts_with(word) {
            self.forms.push((word.to_owned(), ALIKE));
        }
    }

    fn choose(&mut self) {
        self.forms.sort_by(|a, b| b.1.total_cmp(&a.1).then((a.0.len(), &a.0).cmp(&(b.0.len(), &b.0))));
        let own = self.forms.partition_point(|&(_, share)| share == 1.0);
        let is_start = self.is_open || is_unspaced(&self.word) || own == 0 && self.word.len() >= 3;
        let is_long = self.word.len() >= ALIKE_LETTERS && !self.is_compound;
        self.forms.truncate(own + if is_start { ALIKE_LIMIT.1 } else { usize::from(is_long) * ALIKE_LIMIT.0 });
        if is_start && own == 0 {
            self.forms.iter_mut().for_each(|(_, share)| *share = 2.0 * ALIKE);
        }
    }
}

/// One pass over the vocabulary serves all terms.
fn find_forms(terms: &mut [Term], text: &TextIndex) -> Result<()> {
    let mut by_start = HashMap::<String, Vec<usize>>::new();
    for (place, term) in terms.iter().enumerate() {
        term.starts().for_each(|start| by_start.entry(start.to_owned()).or_default().push(place));
    }
    // A lone character of a script without spaces may also be the second of a pair.
    let is_lone = |term: &Term| is_unspaced(&term.word) && term.word.chars().count() == 1;
    let lone = Vec::from_iter((0..terms.len()).filter(|&place| is_lone(&terms[place])));
    let starts =
        by_start.keys().map(|start| format!("\n{start}")).chain(lone.iter().map(|&at| format!("{}\n", terms[at].word)));
    let finder = aho_corasick::AhoCorasick::new(starts)?;
    let mut places = Vec::new();
    text.scan_vocabulary(|mut rest| {
        while let Some(found) = finder.find(rest) {
            let start = memchr::memrchr(b'\n', &rest.as_bytes()[..found.end() - 1]).map_or(0, |edge| edge + 1);
            let word = rest[start..].lines().next().unwrap_or_default();
            let ends = word.char_indices().map(|(at, c)| at + c.len_utf8()).take(ALIKE_LETTERS);
            places.extend(ends.filter_map(|end| by_start.get(&word[..end])).flatten().copied());
            places.sort_unstable();
            places.dedup();
            places.drain(..).for_each(|place: usize| terms[place].consider(word));
            for &place in &lone {
                let Term { word: own, forms, .. } = &mut terms[place];
                forms.extend((word.ends_with(&*own) && !word.starts_with(&*own)).then(|| (word.to_owned(), ALIKE)));
            }
            rest = &rest[start + word.len()..];
        }
    })?;
    terms.iter_mut().for_each(Term::choose);
    Ok(())
}
