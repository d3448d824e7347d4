//! One account of a source, from which come both the fragments of a scan and the turns of a transcript.

mod attachments;
mod billing;
mod context;
mod damage;
mod events;
mod facts;
mod gauges;
mod messages;
mod pictures;
mod replay;
mod state;
mod tools;
mod turns;

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use crate::bindings::exports::agents::adapter::scanner::{Fragment, Merge, ScanResult};
use crate::{Block, Image, Role, Timestamp, Turn};
use billing::Estimate;
pub use gauges::Limit;
pub(crate) use replay::Excerpt;
use replay::Replay;
use turns::Turns;

/// The part in which a title is given to an alias, which is no session of this source.
pub(crate) const ALIAS_PART: &str = "title of an alias";

/// What events are attributed to. It is saved with the adapter's state.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Context {
    session_id: String,
    part: String,
    rank: u32,
    is_supplement: bool,
    is_subagent: bool,
    is_inherited: bool,
    /// What is dated before this is inherited, until something is not.
    forked_at: Option<Timestamp>,
    /// The ids of the tool calls that were requested and have not started, newest first.
    requested: VecDeque<String>,
    time: Option<Timestamp>,
    model: Option<String>,
    /// The key of the latest streamed call, and when it began.
    streamed: (String, Option<Timestamp>),
}

/// Takes an adapter's account of a source.
///
/// Name the [session](Self::session) first; then report what happened, in order. During a scan only the counts are
/// kept, and for a transcript only the turns of the session that was asked for.
#[derive(Default)]
pub struct Recorder {
    context: Context,
    saved: Option<Vec<u8>>,
    state: Option<Vec<u8>>,
    followed: Vec<String>,
    more: bool,
    has_content: bool,
    fragments: Vec<Fragment>,
    /// Whether the last fragment belongs to the context.
    is_open: bool,
    warnings: Vec<String>,
    estimates: Vec<Estimate>,
    /// Set while a running session is looked at.
    replay: Option<Replay>,
    /// The session whose transcript is wanted, and its turns.
    transcript: Option<(String, Turns)>,
    /// The host has the turns of this file up to this offset.
    tail: Option<(String, u64)>,
    /// For a transcript, the images that records name by an id.
    assets: BTreeMap<String, Image>,
    /// For a transcript, the key of the reply that each author is writing.
    replies: BTreeMap<String, String>,
}

impl Recorder {
    pub(crate) fn for_scan(saved: Option<Vec<u8>>) -> Self {
        Self { saved, ..Self::default() }
    }

    pub(crate) fn for_transcript(session_id: &str) -> Self {
        let mut recorder = Self { transcript: Some((session_id.to_owned(), Turns::default())), ..Self::default() };
        recorder.session(session_id);
        recorder
    }

    pub(crate) fn take_hints(&mut self, request: &crate::TranscriptRequest) {
        let hint = |wanted| request.attributes.iter().find(|(name, _)| name == wanted).map(|(_, value)| value);
        if let Some((_, turns)) = &mut self.transcript {
            turns.pictures = hint("images-from").and_then(|first| first.parse().ok()).map(pictures::Pictures::from);
        }
        let tail = hint("tail").and_then(|it| it.split_once(' '));
        self.tail = tail.and_then(|(offset, path)| Some((path.to_owned(), offset.parse().ok()?)));
    }

    /// The offset of the line from which on this file is wanted, if not all of it is.
    pub(crate) fn tail_of(&self, path: &str) -> Option<u64> {
        self.tail.as_ref().filter(|(wanted, _)| wanted == path).map(|&(_, offset)| offset)
    }

    pub(crate) fn into_scan_result(mut self) -> ScanResult {
        // A later scan may find a better account.
        if !self.estimates.is_empty() {
            self.keep_estimates();
            self.start_afresh_next_time();
        }
        self.fragments.retain(|fragment| !fragment.session_id.is_empty());
        let Self { fragments, warnings, state, more, followed, .. } = self;
        let attributes = followed.into_iter().map(|path| ("follows".to_owned(), path)).collect();
        ScanResult { fragments, warnings, state, more, attributes }
    }

    pub(crate) fn into_turns(mut self) -> Vec<Turn> {
        self.keep_estimates();
        self.transcript.map(|(_, turns)| turns.finish()).unwrap_or_default()
    }

    /// Whether there has been any prompt, tool call or call.
    pub(crate) fn has_content(&self) -> bool {
        self.has_content
    }

    fn fragment(&mut self) -> &mut Fragment {
        if !self.is_open {
            self.fragments.push(self.empty_fragment(Merge::Update));
            self.is_open = true;
        }
        self.fragments.last_mut().expect("a fragment is open")
    }

    fn primary(&mut self) -> &mut Fragment {
        let is_primary = !self.context.is_supplement;
        let fragment = self.fragment();
        fragment.primary |= is_primary;
        fragment
    }

    /// The fragment in which an event counts, unless it counts nowhere.
    fn counted(&mut self) -> Option<&mut Fragment> {
        self.has_content = true;
        let counts = !self.context.is_inherited && self.transcript.is_none();
        Some(self.primary()).filter(|_| counts)
    }

    fn empty_fragment(&self, merge: Merge) -> Fragment {
        Fragment {
            session_id: self.context.session_id.clone(),
            part: self.context.part.clone(),
            rank: self.context.rank,
            merge,
            primary: false,
            user_title: None,
            agent_title: None,
            task: None,
            cwd: None,
            git_branch: None,
            model: None,
            started_at: None,
            updated_at: None,
            parent: None,
            link_keys: Vec::new(),
            badges: Vec::new(),
            prompts: Vec::new(),
            tool_calls: Vec::new(),
            calls: Vec::new(),
            attributes: Vec::new(),
        }
    }

    fn turns(&mut self) -> Option<&mut Turns> {
        let (wanted, turns) = self.transcript.as_mut()?;
        (*wanted == self.context.session_id).then_some(turns)
    }

    fn open(&mut self, role: Role, key: Option<&str>) -> Option<&mut Turns> {
        self.turns()?;
        let Context { time, is_inherited, .. } = self.context;
        let model = self.context.model.clone().filter(|_| role == Role::Agent);
        let turn =
            Turn { role, time, model, tokens: None, inherited: is_inherited, blocks: vec![], attributes: vec![] };
        let turns = self.turns()?;
        turns.open(key, turn);
        Some(turns)
    }

    fn agent_turn(&mut self) -> Option<&mut Turns> {
        let is_inherited = self.context.is_inherited;
        if self.turns()?.is_in_reply(is_inherited) { self.turns() } else { self.open(Role::Agent, None) }
    }

    fn say(&mut self, role: Role, key: Option<&str>, text: &str) {
        if let Some(turns) = self.open(role, key) {
            turns.drop_words();
            if !text.is_empty() {
                turns.push(Block::Text(text.to_owned()));
            }
        }
    }
}

fn set(slot: &mut Option<String>, value: &str) {
    if !holds(slot, value) {
        *slot = Some(value.to_owned());
    }
}

fn holds(slot: &Option<String>, value: &str) -> bool {
    slot.as_deref().is_some_and(|held| is_same(held, value))
}

/// Compares a word at a time, where the `memcmp` of WebAssembly takes each byte in turn.
fn is_same(a: &str, b: &str) -> bool {
    let (a, b, agree) = (a.as_bytes(), b.as_bytes(), |(&a, &b)| u64::from_ne_bytes(a) == u64::from_ne_bytes(b));
    // Ids differ at their ends.
    let Some(ends) = a.last_chunk().zip(b.last_chunk()) else { return a == b };
    a.len() == b.len() && agree(ends) && a.as_chunks().0.iter().zip(b.as_chunks().0).all(agree)
}
