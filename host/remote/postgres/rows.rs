//! A session as rows of the server's tables, in JSON.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use crate::archive::Name;
use crate::fulltext::english::{is_stop_word, stems};
use crate::fulltext::words::each_word;
use crate::model::passage::{Passage, passages};
use crate::model::record::write_turn;
use crate::model::session::Session;
use crate::model::time::Time;
use crate::model::tokens::Usage;
use crate::model::transcript::Turn;
use crate::redact::Redact;
use crate::remote::landmarks::{self, Landmarks};
use crate::remote::marks;

/// A longer passage is stored in pieces, whose words fit a `tsvector`. They overlap by the longest text of a search.
const PIECE: (usize, usize) = (64 << 10, 4 << 10);

/// How many words' lexemes are remembered.
const LEXICON: usize = 100_000;

/// One of this machine's sessions, as it is sent.
pub struct Outgoing {
    pub session: Session,
    /// Its own, and not its first prompt.
    pub title: Option<String>,
    /// The session that a person talked to.
    pub head_id: String,
    pub repository: Option<String>,
    pub mark: u64,
    pub turns: Vec<Turn>,
    pub calls: Vec<Priced>,
}

pub struct Priced {
    pub identity: Option<u64>,
    pub time: Time,
    pub model: Option<String>,
    pub usage: Usage,
    /// Or else the name of what has no price.
    pub cost: Result<f64, String>,
}

impl Redact for Outgoing {
    fn redact(&mut self) -> bool {
        self.session.redact() | self.title.redact() | self.repository.redact() | self.turns.redact()
    }
}

/// What a word is found under, in all its forms.
pub fn lexeme(word: &str) -> String {
    stems(word).swap_remove(0)
}

/// The rows of one session. None has the machine yet.
pub(super) struct Rows<'a> {
    pub outgoing: &'a Outgoing,
    /// How many of its turns, and of its calls, the server has.
    pub kept: [usize; 2],
    landmarks: [Landmarks; 2],
}

impl<'a> Rows<'a> {
    pub fn new(outgoing: &'a Outgoing, theirs: &[Landmarks; 2]) -> Self {
        let turns = Vec::from_iter(outgoing.turns.iter().map(|turn| xxh3_64(line(turn).as_bytes())));
        let calls = Vec::from_iter(outgoing.calls.iter().map(|it| xxh3_64(call(it).to_string().as_bytes())));
        let kept = [landmarks::shared(&turns, &theirs[0]), landmarks::shared(&calls, &theirs[1])];
        Self { outgoing, kept, landmarks: [landmarks::of(&turns), landmarks::of(&calls)] }
    }

    /// `shown_id` is the id that it has for the team.
    pub fn session(&self, shown_id: &str, is_shared: bool) -> Value {
        let Outgoing { session: it, head_id, repository, mark, turns, calls, .. } = self.outgoing;
        let facts = json!({
            "id": it.id, "agent": it.agent, "agent_name": it.agent_name, "session_id": shown_id, "title": it.title,
            "first_prompt": it.first_prompt, "cwd": it.cwd, "project": it.project, "repository": repository,
            "git_branch": it.git_branch, "model": it.model, "started_at": it.started_at.map(moment),
            "updated_at": moment(it.updated_at.unwrap_or_default()), "parent_id": it.parent_id, "relation": it.relation,
            "head_id": head_id, "links": it.links, "badges": it.badges, "context": it.context,
        });
        let state = json!({
            "prompts": it.prompts, "tool_calls": it.tool_calls, "calls": calls.len(), "turns": turns.len(),
            "is_gone": false, "is_shared": is_shared, "entry": Name::of(it.session_id.as_deref().unwrap_or_default()),
            "bucket": marks::bucket(&it.id), "mark": mark, "landmarks": json!(self.landmarks).to_string(),
        });
        joined([facts, state, counts(&it.usage), json!(it.cost)])
    }

    pub fn calls(&self) -> impl Iterator<Item = Value> {
        let Outgoing { session, calls, .. } = self.outgoing;
        let row =
            |(number, it)| joined([json!({"session": session.id, "number": number, "agent": session.agent}), call(it)]);
        (1..).zip(calls).skip(self.kept[1]).map(row)
    }

    pub fn turns(&self) -> impl Iterator<Item = Value> {
        let Outgoing { session, turns, .. } = self.outgoing;
        turns[self.kept[0]..]
            .iter()
            .map(|turn| json!({"session": session.id, "number": turn.number, "json": line(turn)}))
    }

    /// Its title is the passage of turn zero. What it has inherited has no words, so that `recall` finds the original.
    pub fn passages(&self, lexicon: &mut HashMap<String, String>) -> impl Iterator<Item = Value> {
        let Outgoing { session, title, turns, .. } = self.outgoing;
        let title = Vec::from_iter(title.clone().map(|text| Passage { turn: 0, ..Passage::title(text) }));
        let of_turns = turns[self.kept[0]..].iter().map(|turn| (turn.inherited, passages([turn.clone()])));
        [(true, title)].into_iter().chain(of_turns).flat_map(move |(is_silent, passages)| {
            let mut rows = Vec::new();
            for (place, Passage { turn, kind, text }) in passages.into_iter().enumerate() {
                for (piece, text) in pieces(&text).map(|range| &text[range]).enumerate() {
                    let words = if is_silent { String::new() } else { words(text, lexicon) };
                    rows.push(json!({"session": session.id, "turn": turn, "place": place, "piece": piece, "kind": kind, "text": text, "words": words}));
                }
            }
            rows
        })
    }
}

/// To the millisecond.
fn moment(time: Time) -> String {
    time.timestamp().to_string()
}

fn line(turn: &Turn) -> String {
    let mut line = Vec::new();
    write_turn(turn.clone(), &mut line);
    line.pop();
    String::from_utf8(line).expect("JSON is text")
}

fn call(Priced { identity, time, model, usage, cost }: &Priced) -> Value {
    let (identity, (cost_usd, unpriced)) = (identity.map(u64::cast_signed), (cost.as_ref().ok(), cost.as_ref().err()));
    joined([
        json!({"identity": identity, "time": moment(*time), "model": model, "cost_usd": cost_usd, "unpriced": unpriced}),
        counts(usage),
    ])
}

fn counts(usage: &Usage) -> Value {
    let [input, output, cache_read, cache_write] = [usage.input, usage.output, usage.cache_read, usage.cache_write]
        .map(|count| i64::try_from(count).unwrap_or(i64::MAX));
    json!({"input": input, "output": output, "cache_read": cache_read, "cache_write": cache_write, "approximate": usage.approximate})
}

fn joined<const N: usize>(objects: [Value; N]) -> Value {
    let members = |object| if let Value::Object(members) = object { Some(members) } else { None };
    objects.into_iter().filter_map(members).flatten().collect()
}

/// Whole lines, where those are short.
fn pieces(text: &str) -> impl Iterator<Item = Range<usize>> {
    let edge = |at: usize| {
        let near = text.as_bytes().get(at.saturating_sub(PIECE.1)..at);
        near.and_then(|near| memchr::memrchr(b'\n', near).map(|found| at - near.len() + found + 1))
            .unwrap_or(text.floor_char_boundary(at))
    };
    let piece = move |start: usize| start..edge(start + PIECE.0);
    let first = (!text.is_empty()).then(|| piece(0));
    std::iter::successors(first, move |last| (last.end < text.len()).then(|| piece(edge(last.end - PIECE.1))))
}

fn words(text: &str, lexicon: &mut HashMap<String, String>) -> String {
    let mut found = BTreeSet::new();
    if lexicon.len() > LEXICON {
        lexicon.clear();
    }
    each_word(text, false, |word| {
        if !lexicon.contains_key(word.text) {
            lexicon
                .insert(word.text.to_owned(), if is_stop_word(word.text) { String::new() } else { lexeme(word.text) });
        }
        if !found.contains(&lexicon[word.text]) {
            found.insert(lexicon[word.text].clone());
        }
    });
    Vec::from_iter(found).join(" ")
}
