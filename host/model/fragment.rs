//! What one source says about one session, and how a later scan adds to it.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::session::Relation;
use super::time::Time;
use super::tokens::Tokens;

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
    pub git_branch: Option<String>,
    pub model: Option<String>,
    pub parent: Option<(String, Relation)>,
    /// Keys and their roles.
    pub link_keys: Vec<(String, String)>,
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

/// Billed requests, with each model's name stored once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calls {
    pub models: Vec<Option<String>>,
    pub list: Vec<Call>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub key: Key,
    pub time: Option<Time>,
    /// An index into [`Calls::models`].
    pub model: u32,
    pub tokens: Tokens,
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

/// How many badges, link keys and models a session keeps. A real one has a handful.
pub const LIST_LIMIT: usize = 256;

impl Fragment {
    /// Applies a later fragment of the same source. Call [`Activity::fold_repeats`] after the last.
    pub fn apply(known: &mut Option<Self>, merge: Merge, later: Self) {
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
        let models: Vec<_> = later.calls.models.iter().map(|model| self.calls.model(model.as_deref())).collect();
        self.calls
            .list
            .extend(later.calls.list.iter().map(|&call| Call { model: models[call.model as usize], ..call }));
    }

    /// Leaves one entry for each key, in the place of the first.
    pub fn fold_repeats(&mut self) {
        fold(&mut self.prompts, |(key, _)| *key, |_, _| true);
        fold(&mut self.tool_calls, |key| *key, |_, _| false);
        fold(&mut self.calls.list, |call| call.key, |known, later| later.tokens.output >= known.tokens.output);
    }
}

impl Calls {
    /// The index of a model, which is added if it is new.
    pub fn model(&mut self, name: Option<&str>) -> u32 {
        let name = name.filter(|_| self.models.len() < LIST_LIMIT);
        let known = self.models.iter().position(|known| known.as_deref() == name);
        known.unwrap_or_else(|| {
            self.models.push(name.map(str::to_owned));
            self.models.len() - 1
        }) as u32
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
