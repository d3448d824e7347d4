//! Masking secrets in what goes to a model or to other people. It is a net, and no guarantee.

mod assigned;
mod echoes;
mod private_keys;
mod shapes;
mod structures;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::{Deref, Range};

pub use echoes::{QUOTATION, SERVER, screen};

pub const MASK: &str = "[REDACTED]";

/// Something that holds text from a session.
pub trait Redact {
    /// Says whether anything was masked.
    fn redact(&mut self) -> bool;
}

/// What has been through the redactor. Whatever lets text out of the user's sight takes only this.
pub struct Redacted<T>(T);

impl<T: Redact> Redacted<T> {
    pub fn new(mut value: T) -> Self {
        value.redact();
        Self(value)
    }
}

impl<T> Deref for Redacted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// Compiles the patterns, which otherwise the first use does.
pub fn warm_up() {
    secrets("");
}

/// Do this before any excerpt is cut, since half a key may fit no rule.
pub fn text(text: &str) -> Cow<'_, str> {
    let (secrets, mut masked, mut done) = (secrets(text), String::new(), 0);
    if secrets.is_empty() {
        return text.into();
    }
    for secret in secrets {
        masked.extend([&text[done..secret.start], MASK]);
        done = secret.end;
    }
    (masked + &text[done..]).into()
}

/// In order, and apart.
fn secrets(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::from_iter(shapes::find(text).chain(assigned::find(text)).chain(private_keys::find(text)));
    found.sort_by_key(|secret| secret.start);
    found.dedup_by(|later, kept| {
        let overlaps = later.start <= kept.end;
        kept.end = kept.end.max(if overlaps { later.end } else { 0 });
        overlaps
    });
    found
}

/// Whether a text was cut here, as titles and summaries are before they reach the host.
fn is_cut(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with('…') || rest.starts_with("...")
}

impl Redact for String {
    fn redact(&mut self) -> bool {
        let Cow::Owned(masked) = text(self) else { return false };
        std::mem::replace(self, masked) != *self
    }
}

impl<T: Redact> Redact for Option<T> {
    fn redact(&mut self) -> bool {
        self.as_mut().is_some_and(T::redact)
    }
}

impl<T: Redact> Redact for Vec<T> {
    fn redact(&mut self) -> bool {
        self.iter_mut().map(T::redact).filter(|&has_changed| has_changed).count() > 0
    }
}
