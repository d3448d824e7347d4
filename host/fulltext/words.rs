//! Cutting text into words, the same way for what is indexed and for what is asked.
//!
//! `search` relies on one property: wherever a text occurs in another, in any case, each of its [`pieces`] occurs in the
//! other's words.

use std::ops::Range;

use unicode_normalization::char::decompose_canonical;

/// A longer run of letters is indexed as overlapping words of this many characters.
const LONGEST: usize = 64;

/// How many characters those share, and so the longest piece that is sure to lie in one.
const OVERLAP: usize = 24;

/// A longer run is encoded data, whose capitals start no words.
const LONGEST_NAME: usize = 48;

pub struct Word<'a> {
    /// In lower case, and without accents.
    pub text: &'a str,
    /// Where it was written.
    pub range: Range<usize>,
    /// It joins words that are also given one by one: those of an identifier, or two neighbours in a path.
    pub is_compound: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Class {
    Letter,
    /// Of a script that puts no spaces between words, and is therefore indexed by pairs of characters.
    Unspaced,
    Other,
}

/// Hands over each word of `text`. `joins_paths` adds those of neighbours such as `cart.py`.
pub fn each_word(text: &str, joins_paths: bool, mut each: impl FnMut(Word)) {
    let (mut folded, mut name, mut previous) = (String::new(), 0..0, 0..0);
    let mut give = |range: Range<usize>, is_compound: bool| {
        folded.clear();
        fold_into(&mut folded, &text[range.clone()]);
        if !folded.is_empty() && (!is_compound || folded.len() <= 2 * LONGEST) {
            each(Word { text: &folded, range, is_compound });
        }
    };
    let mut runs = runs(text).peekable();
    while let Some((run, class)) = runs.next() {
        let written = &text[run.clone()];
        if class == Class::Unspaced {
            windows(written, 2, 1).for_each(|pair| give(run.start + pair.start..run.start + pair.end, false));
            continue;
        } else if written.len() > LONGEST {
            let parts = windows(written, LONGEST, LONGEST - OVERLAP);
            parts.for_each(|part| give(run.start + part.start..run.start + part.end, false));
            continue;
        }
        let mut start = run.start;
        for end in humps(written.as_bytes()) {
            give(start..run.start + end, false);
            start = run.start + end;
        }
        give(start..run.end, false);
        if start > run.start {
            give(run.clone(), true);
        }
        // A name is the runs that underscores join.
        name = if name.is_empty() { run.clone() } else { name.start..run.end };
        let is_joined = |(next, class): &(Range<usize>, Class)| {
            *class == Class::Letter && next.len() <= LONGEST && text[run.end..next.start].bytes().all(|it| it == b'_')
        };
        if !runs.peek().is_some_and(is_joined) {
            if name != run {
                give(name.clone(), true);
            }
            let gap = &text[previous.end..name.start];
            if joins_paths && !previous.is_empty() && matches!(gap, "." | "/" | "\\" | "-" | "::") {
                give(previous.start..name.end, true);
            }
            previous = std::mem::take(&mut name);
        }
    }
}

/// What the vocabulary must have for a text to contain `part`. A newline in a piece stands for the edge of a word.
pub fn pieces(part: &str) -> Vec<String> {
    let mut pieces = Vec::new();
    for (run, class) in runs(part) {
        let mut folded = String::new();
        fold_into(&mut folded, &part[run.clone()]);
        if class == Class::Unspaced {
            pieces.extend(windows(&folded, 2, 1).map(|pair| folded[pair].to_owned()));
        } else if !folded.is_empty() {
            let kept: String = folded.chars().take(OVERLAP).collect();
            let edge = |is_one| if is_one { "\n" } else { "" };
            pieces.push(format!("{}{kept}{}", edge(run.start > 0), edge(run.end < part.len() && kept == folded)));
        }
    }
    pieces
}

pub fn is_unspaced(word: &str) -> bool {
    word.starts_with(|c| class(c) == Class::Unspaced)
}

fn runs(text: &str) -> impl Iterator<Item = (Range<usize>, Class)> {
    let mut at = 0;
    let step = move |at: usize| match *text.as_bytes().get(at)? {
        byte if byte.is_ascii() => Some((if byte.is_ascii_alphanumeric() { Class::Letter } else { Class::Other }, 1)),
        _ => text[at..].chars().next().map(|c| (class(c), c.len_utf8())),
    };
    std::iter::from_fn(move || {
        loop {
            let (start, (class, _)) = (at, step(at)?);
            while let Some((_, length)) = step(at).filter(|(next, _)| *next == class) {
                at += length;
            }
            if class != Class::Other {
                return Some((start..at, class));
            }
        }
    })
}

/// Ranges of `length` characters, one every `stride`, of which the last ends with the text. Accents take no room.
fn windows(text: &str, length: usize, stride: usize) -> impl Iterator<Item = Range<usize>> + use<> {
    let starts: Vec<_> = text.char_indices().filter(|&(_, c)| !is_accent(c)).map(|(at, _)| at).collect();
    let (count, end) = (starts.len().saturating_sub(length).div_ceil(stride) + 1, text.len());
    let at = move |place: usize| starts.get(place).copied().unwrap_or(end);
    (0..count).map(move |window| at(window * stride)..at(window * stride + length))
}

/// Where the later words of a name such as `parseHTTPHeader` start.
fn humps(name: &[u8]) -> impl Iterator<Item = usize> {
    let numbers = || name.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).filter(|it| it[0].is_ascii_digit());
    let is_name = name[1..].iter().any(u8::is_ascii_uppercase) && name.len() <= LONGEST_NAME && numbers().count() < 2;
    (1..if is_name { name.len() } else { 0 }).filter(move |&at| {
        // The `s` of `URLs` starts nothing.
        let starts_word = || name[at + 1..].iter().take(2).filter(|it| it.is_ascii_lowercase()).count() == 2;
        name[at].is_ascii_uppercase() && (name[at - 1].is_ascii_lowercase() || starts_word())
    })
}

fn class(c: char) -> Class {
    match c {
        _ if is_accent(c) => Class::Letter,
        _ if !c.is_alphanumeric() => Class::Other,
        // Thai and Lao; kana and Han; Hangul; more Han; half-width kana; and yet more Han.
        '\u{e00}'..='\u{eff}'
        | '\u{3005}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ff9f}'
        | '\u{20000}'..='\u{3ffff}' => Class::Unspaced,
        _ => Class::Letter,
    }
}

/// U+0345 is not one, since it is also a small iota.
fn is_accent(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{344}' | '\u{346}'..='\u{36f}')
}

/// Leaves out whatever is no letter.
fn fold_into(folded: &mut String, text: &str) {
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        folded.push_str(text);
        folded.make_ascii_lowercase();
    } else {
        folded.extend(text.chars().filter(|&c| class(c) != Class::Other && !is_accent(c)).map(fold));
    }
}

/// One character for all that a search takes to be the same, and for those with accents.
fn fold(c: char) -> char {
    fn only(mut chars: impl ExactSizeIterator<Item = char>) -> Option<char> {
        (chars.len() == 1).then(|| chars.next()).flatten()
    }
    let mut base = None;
    match c {
        // Latin, Greek and Cyrillic. In other scripts a mark makes another letter.
        '\u{c0}'..='\u{52f}' | '\u{1e00}'..='\u{212b}' => decompose_canonical(c, |part| base = base.or(Some(part))),
        // Two ligatures of `st`.
        '\u{fb05}' => base = Some('\u{fb06}'),
        _ => {}
    }
    let base = base.filter(|base| base.is_alphanumeric()).unwrap_or(c);
    let upper = only(base.to_uppercase()).unwrap_or(base);
    only(upper.to_lowercase()).unwrap_or(upper)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

    use super::*;

    fn words(text: &str) -> String {
        let mut words = Vec::new();
        each_word(text, true, |word| words.push(format!("{}{}", word.text, if word.is_compound { "*" } else { "" })));
        words.join(" ")
    }

    #[test]
    fn identifiers_and_paths_are_split_and_kept_whole() {
        assert_eq!(words("parseHTTPHeader(URLs)"), "parse http header parsehttpheader* urls");
        assert_eq!(words("__max_retries = 3"), "max retries maxretries* 3");
        assert_eq!(words("src/cart_total.py"), "src cart total carttotal* srccarttotal* py carttotalpy*");
        assert_eq!(words("Café re\u{301}sume\u{301} 二重請求 猫"), "cafe resume 二重 重請 請求 猫");
    }

    #[test]
    fn characters_that_a_search_takes_for_one_are_one() {
        for c in '\0'..='\u{1ffff}' {
            let mut cases = ClassUnicode::new([ClassUnicodeRange::new(c, c)]);
            cases.case_fold_simple();
            for case in cases.iter().flat_map(|range| range.start()..=range.end()) {
                assert_eq!((class(case), fold(case)), (class(c), fold(c)), "{c:?} and {case:?}");
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_pieces_of_any_part_of_a_text_are_in_its_words(
            text in "([a-cA-C0-1é\u{301}Σς]{1,90}|[日本語か]{1,4}|[ _./-]{1,2}){1,6}",
            start: Index,
            length: Index,
        ) {
            let mut vocabulary = "\n".to_owned();
            each_word(&text, false, |word| vocabulary.extend([word.text, "\n"]));
            let rest: Vec<_> = text.chars().skip(start.index(text.chars().count())).collect();
            let part: String = rest[..=length.index(rest.len())].iter().collect();
            for piece in pieces(&part.to_uppercase()) {
                prop_assert!(vocabulary.contains(&piece), "{piece:?} is not in {vocabulary:?}");
            }
        }
    }
}
