//! Taking out of a fork what it has copied.

use rustc_hash::{FxHashMap, FxHashSet};

use super::fragment::{Activity, Call, Key};

/// What the sessions hold that others have copied from.
///
/// In a chain of forks each one is an original of all that follow, so it is read once and kept here.
#[derive(Default)]
pub struct Originals {
    numbers: FxHashMap<String, u32>,
    holders: FxHashMap<Item, Vec<u32>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Item {
    Call(u64),
    Prompt([u8; 8]),
    ToolCall([u8; 8]),
}

impl Originals {
    pub fn has(&self, session: &str) -> bool {
        self.numbers.contains_key(session)
    }

    pub fn add(&mut self, session: &str, activity: &Activity) {
        let number = self.numbers.len() as u32;
        self.numbers.insert(session.to_owned(), number);
        let items = (activity.calls.list.iter().filter_map(call))
            .chain(activity.prompts.iter().filter_map(prompt))
            .chain(activity.tool_calls.iter().filter_map(tool_call));
        items.for_each(|item| self.holders.entry(item).or_default().push(number));
    }

    /// Drops from `copy` all that any of `owners` holds.
    pub fn drop_from(&self, copy: &mut Activity, owners: &[String]) {
        let owners: FxHashSet<_> = owners.iter().filter_map(|owner| self.numbers.get(owner)).collect();
        let is_own = |item: Option<Item>| {
            let holders = item.and_then(|item| self.holders.get(&item));
            !holders.is_some_and(|holders| holders.iter().any(|holder| owners.contains(holder)))
        };
        copy.calls.list.retain(|it| is_own(call(it)));
        copy.prompts.retain(|it| is_own(prompt(it)));
        copy.tool_calls.retain(|it| is_own(tool_call(it)));
    }
}

fn call(call: &Call) -> Option<Item> {
    call.identity().map(Item::Call)
}

fn prompt((key, _): &(Key, String)) -> Option<Item> {
    key.map(Item::Prompt)
}

fn tool_call(key: &Key) -> Option<Item> {
    key.map(Item::ToolCall)
}
