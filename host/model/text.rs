//! Making untrusted text safe to show.

use std::borrow::Cow;

/// Text without terminal escapes, or any control character but newline and tab.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !has_control(text) {
        return Cow::Borrowed(text);
    }
    // Stripped piece by piece, so that an escape left open swallows at most the rest of its line, and tabs survive.
    let mut plain = String::with_capacity(text.len());
    for piece in text.split_inclusive(['\n', '\t']) {
        let body = piece.strip_suffix(['\n', '\t']).unwrap_or(piece);
        let stripped =
            if body.contains('\x1b') { strip_ansi_escapes::strip_str(body).into() } else { Cow::Borrowed(body) };
        plain.extend(stripped.chars().filter(|&c| !is_control(c)));
        plain.push_str(&piece[body.len()..]);
    }
    Cow::Owned(plain)
}

/// [`printable`] text on one line, with single spaces.
pub fn one_line(text: &str) -> String {
    printable(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The first `limit` characters.
pub fn first_chars(mut text: String, limit: usize) -> String {
    if let Some((end, _)) = (text.len() > limit).then(|| text.char_indices().nth(limit)).flatten() {
        text.truncate(end);
    }
    text
}

/// Text in which each control character but newline and tab is a picture of itself, such as ␛, and so acts on nothing.
pub fn pictured(text: &str) -> String {
    let picture = |c: char| match c {
        '\r' => '\n',
        '\0'..='\x1f' if is_control(c) => char::from_u32(0x2400 + u32::from(c)).unwrap_or(c),
        _ if is_control(c) => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.replace("\r\n", "\n").chars().map(picture).collect()
}

/// At most `limit` characters: the start and the end, around a mark where the middle was.
pub fn abridged(text: &str, limit: usize) -> Cow<'_, str> {
    const MARK: &str = " […] ";
    let text = text.trim();
    if text.chars().nth(limit).is_none() {
        return text.into();
    }
    let kept = limit.saturating_sub(MARK.chars().count());
    let (head, tail) = (text.char_indices().nth(kept / 2), text.char_indices().nth_back((kept - kept / 2).max(1) - 1));
    format!("{}{MARK}{}", &text[..head.map_or(0, |(at, _)| at)], &text[tail.map_or(0, |(at, _)| at)..]).into()
}

/// A count with its noun, which takes an `s` unless there is one.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A TOML error on one line, with its line number.
pub fn toml_error(text: &str, error: &toml::de::Error) -> String {
    let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    format!("line {}: {}", before.matches('\n').count() + 1, one_line(error.message()))
}

fn has_control(text: &str) -> bool {
    const BLOCK: usize = 32;
    // Only these bytes start such a character. Without branches, a block of them is tested at once.
    let is_suspect =
        |byte: u8| (byte < b' ') & (byte != b'\n') & (byte != b'\t') | (byte == 0x7f) | (byte == 0xc2) | (byte == 0xe2);
    let has_one = |start: usize, bytes: &[u8]| {
        (start..).zip(bytes).any(|(at, &byte)| is_suspect(byte) && text[at..].starts_with(is_control))
    };
    let (blocks, rest) = text.as_bytes().as_chunks::<BLOCK>();
    for (place, block) in blocks.iter().enumerate() {
        let mut suspects = 0;
        for &byte in block {
            suspects |= u8::from(is_suspect(byte));
        }
        if suspects != 0 && has_one(place * BLOCK, block) {
            return true;
        }
    }
    has_one(blocks.len() * BLOCK, rest)
}

/// Controls, and the marks that reorder text and so can disguise it.
fn is_control(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_controls_go_and_text_stays() {
        assert_eq!(printable("\x1b[31mred\x1b[0m\tcafé\r\n\u{9b}2J\u{202e}→"), "red\tcafé\n2J→");
        assert_eq!(printable("a\x1b]52;c;never closed\nnext"), "a\nnext");
    }

    #[test]
    fn every_control_is_found_wherever_it_stands() {
        for (c, before) in ('\0'..='\u{2100}').flat_map(|c| [0, 30, 31, 32].map(|before| (c, before))) {
            assert_eq!(has_control(&format!("{}{c}é", "a".repeat(before))), is_control(c), "{c:?} after {before}");
        }
    }
}
