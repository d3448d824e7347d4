//! What one source says about one session, and how a later scan adds to it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::gauges::Gauges;
use super::session::Relation;
use super::time::Time;
use super::tokens::{Tokens, Usage};

/// The hash of an adapter's key. At 64 bits, a million keys collide with a chance of one in 37 million.
pub type Key = Option<[u8; 8]>;

pub fn key(text: Option<&str>) -> Key {
    text.map(|text| xxhash_rust::xxh3::xxh3_64(text.as_bytes()).to_le_bytes())
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fragment {
    pub rank: u32,
    pub primary: bool,
    /// Empty once the user has cleared it.
    pub user_title: Option<String>,
    pub agent_title: Option<String>,
    pub cwd: Option<String>,
    /// Where the agent has moved the session, which then counts as its folder.
    pub moved_to: Option<String>,
    /// Another id, whose fragments may have the session's title.
    pub alias: Option<String>,
    pub git_branch: Option<String>,
    pub model: Option<String>,
    pub parent: Option<(String, Relation)>,
    /// It is a sub-agent, whether or not its parent is known.
    pub is_subagent: bool,
    /// Keys and their roles.
    pub link_keys: Vec<(String, String)>,
    pub gauges: Gauges,
    pub activity: Activity,
}

/// The part of a fragment that is dropped when it turns out to have been inherited.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    pub task: Option<String>,
    pub started_at: Option<Time>,
    pub updated_at: Option<Time>,
    pub badges: Vec<String>,
    pub prompts: Vec<(Key, String)>,
    pub tool_calls: Vec<Key>,
    pub calls: Calls,
}

/// Billed requests, with each tariff stored once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calls {
    pub tariffs: Vec<Tariff>,
    pub list: Vec<Call>,
}

/// What decides the rates of a call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tariff {
    pub model: Option<String>,
    /// Each multiplies the model's rates, as `fast` does.
    pub tiers: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub key: Key,
    pub time: Option<Time>,
    /// An index into [`Calls::tariffs`].
    pub tariff: u16,
    pub tokens: Tokens,
    /// Where the tokens are those of several requests: how many the largest sent, or zero if that is unknown.
    pub largest_request: Option<u32>,
    /// Web searches that the provider bills for.
    pub searches: u16,
    pub cost_usd: Option<f64>,
    pub approximate: bool,
}

/// How a fragment meets what its source said before; see the contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    Update,
    Recount,
    Replace,
    Remove,
}

/// A fragment as a scan returns it.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub session_id: String,
    pub part: String,
    pub merge: Merge,
    pub fragment: Fragment,
}

/// How many badges, link keys and tariffs a session keeps. A real one has a handful.
pub const LIST_LIMIT: usize = 256;

/// A scan's changes by session and part, each in order.
pub fn by_part(changes: Vec<Change>) -> BTreeMap<(String, String), Vec<(Merge, Fragment)>> {
    let mut parts = BTreeMap::<_, Vec<_>>::new();
    for Change { session_id, part, merge, fragment } in changes {
        parts.entry((session_id, part)).or_default().push((merge, fragment));
    }
    parts
}

impl Fragment {
    /// What a source says of a part after these changes, where it said `known` before.
    pub fn after(mut known: Option<Self>, changes: Vec<(Merge, Self)>) -> Option<Self> {
        changes.into_iter().for_each(|(merge, later)| Self::apply(&mut known, merge, later));
        known.iter_mut().for_each(|fragment| fragment.activity.fold_repeats());
        known
    }

    /// Where the session is listed and resumed.
    pub fn folder(&self) -> Option<&String> {
        self.moved_to.as_ref().or(self.cwd.as_ref())
    }

    fn apply(known: &mut Option<Self>, merge: Merge, later: Self) {
        match (merge, known.as_mut()) {
            (Merge::Remove, _) => *known = None,
            (Merge::Replace, _) | (_, None) => *known = Some(later),
            (Merge::Update, Some(known)) => known.extend(later),
            (Merge::Recount, Some(known)) => {
                known.activity = Activity::default();
                known.extend(later);
            }
        }
    }

    /// Adds what came later, from the same source or from another part of the session.
    pub fn extend(&mut self, later: Self) {
        self.rank = later.rank;
        self.primary |= later.primary;
        self.user_title = later.user_title.or(self.user_title.take());
        self.agent_title = later.agent_title.or(self.agent_title.take());
        self.cwd = self.cwd.take().or(later.cwd);
        self.moved_to = later.moved_to.or(self.moved_to.take());
        self.alias = later.alias.or(self.alias.take());
        self.is_subagent |= later.is_subagent;
        self.git_branch = later.git_branch.or(self.git_branch.take());
        self.model = later.model.or(self.model.take());
        self.parent = later.parent.or(self.parent.take());
        for (key, role) in later.link_keys {
            match self.link_keys.iter_mut().find(|(known, _)| *known == key) {
                Some(known) => known.1 = role,
                None => self.link_keys.push((key, role)),
            }
        }
        self.link_keys.truncate(LIST_LIMIT);
        self.gauges.extend(later.gauges);
        self.activity.extend(later.activity);
    }
}

impl Activity {
    fn extend(&mut self, later: Self) {
        self.task = self.task.take().or(later.task);
        self.started_at = self.started_at.into_iter().chain(later.started_at).min();
        self.updated_at = self.updated_at.max(later.updated_at);
        for badge in later.badges {
            if !self.badges.contains(&badge) && self.badges.len() < LIST_LIMIT {
                self.badges.push(badge);
            }
        }
        self.prompts.extend(later.prompts);
        self.tool_calls.extend(later.tool_calls);
        let tariffs: Vec<_> = later.calls.tariffs.into_iter().map(|tariff| self.calls.index_of(tariff)).collect();
        let calls = later.calls.list.iter().map(|&call| Call { tariff: tariffs[usize::from(call.tariff)], ..call });
        self.calls.list.extend(calls);
    }

    /// Leaves one entry for each key, in the place of the first.
    pub fn fold_repeats(&mut self) {
        fold(&mut self.prompts, |(key, _)| *key, |_, _| true);
        fold(&mut self.tool_calls, |key| *key, |_, _| false);
        fold(&mut self.calls.list, |call| call.key, |known, later| later.tokens.output >= known.tokens.output);
    }
}

impl Calls {
    pub fn usage(&self) -> Usage {
        let mut usage = Usage::default();
        self.list.iter().for_each(|call| usage += Usage::new(call.tokens, call.approximate));
        usage
    }

    /// The index of a tariff, which is added if it is new. Past the limit, it is that of an unknown model.
    pub fn index_of(&mut self, tariff: Tariff) -> u16 {
        let is_kept = self.tariffs.len() < LIST_LIMIT || self.tariffs.contains(&tariff);
        let tariff = if is_kept { tariff } else { Tariff::default() };
        self.tariffs.iter().position(|known| *known == tariff).unwrap_or_else(|| {
            self.tariffs.push(tariff);
            self.tariffs.len() - 1
        }) as u16
    }
}

impl Call {
    /// What a copy of this call in another session shares with it. Ids alone can repeat, as a proxy's counter does.
    pub fn identity(&self) -> Option<u64> {
        let sent = self.tokens.input ^ self.tokens.cache_read.rotate_left(32);
        self.key.map(|key| u64::from_le_bytes(key) ^ sent)
    }
}

fn fold<T>(items: &mut Vec<T>, key: impl Fn(&T) -> Key, replaces: impl Fn(&T, &T) -> bool) {
    let mut places = FxHashMap::with_capacity_and_hasher(items.len(), Default::default());
    let mut kept = 0;
    for index in 0..items.len() {
        let place = key(&items[index]).map_or(kept, |key| *places.entry(u64::from_le_bytes(key)).or_insert(kept));
        if place == kept || replaces(&items[place], &items[index]) {
            items.swap(place, index);
        }
        kept += usize::from(place == kept);
    }
    items.truncate(kept);
}
