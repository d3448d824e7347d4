//! Cutting a transcript into stretches, which are what the index finds: a prompt, or a run of the agent's turns.

use std::hash::BuildHasher;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3DefaultBuilder, xxh3_64};

use super::words::each_word;
use super::{StretchId, pack};
use crate::model::edit::Edit;
use crate::model::passage::{Kind, Passage, passages};
use crate::model::project;
use crate::model::time::Time;
use crate::model::transcript::{Role, Turn};
use crate::redact;

/// The weight of a word in a prompt, a reply or a title. In thinking and tool input it is 1, and in tool output nothing.
pub const SAID: u8 = 3;

/// One digit in base 36 holds a word's weight in a stretch, and more would hardly change its rank.
const HEAVIEST: u8 = 35;

/// A run ends with the turn that brings it to this many bytes, of which tool output counts an eighth.
const ROOM: usize = 6000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Part {
    Title,
    /// A person's.
    Prompt,
    /// Another agent's.
    Task,
    Run,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heading {
    pub part: Part,
    /// The number and the time of its first turn.
    pub turn: usize,
    pub time: Option<Time>,
    pub is_inherited: bool,
    /// The weights of its words, added up.
    pub weight: u32,
    /// How many bytes of tool output it has.
    pub output: u32,
    /// A hash of its text, which a fork's copy shares.
    pub print: u64,
    /// A hash of all that is stored of it.
    hash: u64,
}

pub struct Stretch {
    pub part: Part,
    pub turn: usize,
    pub time: Option<Time>,
    is_inherited: bool,
    /// As `recall` may see them.
    passages: Vec<Passage>,
    /// Those of the turns in which that hides anything, as they are.
    unscreened: Vec<Passage>,
    edits: Vec<Edit>,
}

/// A stretch as it is stored.
pub struct Content {
    pub(super) place: usize,
    pub(super) words: String,
    pub(super) passages: Vec<u8>,
    /// With their places among its edits, and the names of their files.
    pub(super) edits: Vec<(u32, String, Vec<u8>)>,
}

impl Stretch {
    pub fn title(title: Option<&str>) -> Self {
        let passages = title.map(|text| Passage { turn: 0, kind: Kind::Prompt, text: redact::text(text).into_owned() });
        let passages = Vec::from_iter(passages);
        Self {
            part: Part::Title,
            turn: 0,
            time: None,
            is_inherited: false,
            passages,
            unscreened: Vec::new(),
            edits: Vec::new(),
        }
    }

    /// From a prompt on, the stretches do not depend on what came before it.
    pub fn cut(turns: Vec<Turn>, earlier: usize) -> Vec<Self> {
        let (mut stretches, mut filled) = (Vec::<Self>::new(), 0);
        for mut turn in turns {
            let Turn { number, time, inherited: is_inherited, .. } = turn;
            let part = match turn.role {
                Role::User => Part::Prompt,
                Role::Task => Part::Task,
                _ => Part::Run,
            };
            let edits = Vec::from_iter(turn.diffs().map(|diff| Edit { turn: number, time, diff: diff.clone() }));
            let whole = turn.clone();
            let unscreened = passages(redact::screen(&mut turn).then_some(whole));
            let passages = passages([turn]);
            let bytes = |it: &Passage| it.text.len() / if it.kind == Kind::ToolOutput { 8 } else { 1 };
            let (size, is_full) =
                (passages.iter().map(bytes).sum::<usize>(), earlier + stretches.len() >= StretchId::PLACES);
            let goes_on = |last: &Self| (last.part, part, last.is_inherited) == (Part::Run, Part::Run, is_inherited);
            match stretches.last_mut() {
                _ if part == Part::Run && passages.is_empty() && unscreened.is_empty() => {}
                Some(last) if is_full || goes_on(last) && filled < ROOM => {
                    last.passages.extend(passages);
                    last.unscreened.extend(unscreened);
                    last.edits.extend(edits);
                    filled += size;
                }
                _ => {
                    stretches.push(Self { part, turn: number, time, is_inherited, passages, unscreened, edits });
                    filled = size;
                }
            }
        }
        stretches
    }

    pub fn print(&self) -> u64 {
        Xxh3DefaultBuilder.hash_one(Vec::from_iter(self.passages.iter().map(|passage| &passage.text)))
    }

    /// Gives its turns the numbers that they have if the first is `turn`, where this one's is `known`.
    pub fn renumber(&mut self, known: usize, turn: usize) {
        let numbers = self
            .passages
            .iter_mut()
            .chain(&mut self.unscreened)
            .map(|it| &mut it.turn)
            .chain(self.edits.iter_mut().map(|it| &mut it.turn));
        numbers.chain([&mut self.turn]).for_each(|number| *number = *number + turn - known);
    }

    fn content(mut self, place: usize, heading: &mut Heading) -> Content {
        // By hash, since most words are met once and would each cost an allocation.
        let (mut found, mut texts, mut known) = (Vec::new(), String::new(), FxHashMap::default());
        known.reserve(self.passages.iter().map(|it| it.text.len()).sum::<usize>().min(1 << 16) / 8);
        for Passage { kind, text, .. } in &self.passages {
            let weight = match kind {
                Kind::Prompt | Kind::Reply => SAID,
                Kind::Thinking | Kind::ToolInput | Kind::Title => 1,
                Kind::ToolOutput => 0,
            };
            heading.output = heading.output.saturating_add(if weight == 0 { text.len() as u32 } else { 0 });
            each_word(text, weight > 0, |word| {
                let place = *known.entry(xxh3_64(word.text.as_bytes())).or_insert_with(|| {
                    found.push((texts.len()..texts.len() + word.text.len(), 0));
                    texts.push_str(word.text);
                    found.len() - 1
                });
                found[place].1 = HEAVIEST.min(found[place].1 + weight);
                heading.weight += if word.is_compound { 0 } else { u32::from(weight) };
            });
        }
        let mut words = String::with_capacity(texts.len() + 3 * found.len());
        for (range, weight) in found {
            words.push_str(&texts[range]);
            words.extend(
                char::from_digit(weight.into(), 36).filter(|_| weight > 0).into_iter().flat_map(|it| ['#', it]),
            );
            words.push(' ');
        }
        for passage in &self.unscreened {
            each_word(&passage.text, false, |word| {
                if known.insert(xxh3_64(word.text.as_bytes()), 0).is_none() {
                    words.extend([word.text, "#0 "]);
                }
            });
        }
        // `blame` gives a prompt as it was typed, and `recall` redacts what it reads.
        if self.part != Part::Run && !self.unscreened.is_empty() && self.unscreened.len() == self.passages.len() {
            self.passages = self.unscreened;
        }
        self.passages.retain(|passage| passage.kind != Kind::ToolOutput);
        let mut edits = Vec::new();
        for (place, edit) in (0..).zip(&self.edits) {
            let mut names = Vec::from_iter(edit.diff.from.iter().chain([&edit.diff.path]).map(|path| file_key(path)));
            names.dedup();
            edits.extend(names.into_iter().map(|name| (place, name, pack(edit))));
        }
        Content { place, words, passages: pack(&self.passages), edits }
    }
}

/// The headings of stretches, given with their places, and the content of those that differ from what is `known`.
pub fn prepare(stretches: impl Iterator<Item = (usize, Stretch)>, known: &[Heading]) -> (Vec<Heading>, Vec<Content>) {
    let (mut headings, mut changed) = (Vec::new(), Vec::new());
    for (place, stretch) in stretches {
        let Stretch { part, turn, time, is_inherited, .. } = stretch;
        let hash = Xxh3DefaultBuilder.hash_one((
            part,
            turn,
            time,
            is_inherited,
            &stretch.passages,
            &stretch.unscreened,
            &stretch.edits,
        ));
        headings.push(known.get(place).filter(|known| known.hash == hash).cloned().unwrap_or_else(|| {
            let mut heading =
                Heading { part, turn, time, is_inherited, weight: 0, output: 0, print: stretch.print(), hash };
            changed.push(stretch.content(place, &mut heading));
            heading
        }));
    }
    (headings, changed)
}

/// What edits are looked up by. Some systems ignore case.
pub(super) fn file_key(path: &str) -> String {
    project::name(path).to_lowercase()
}
