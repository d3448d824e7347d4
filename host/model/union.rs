//! Joining two copies of a session, so that nothing is lost that either has.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use super::fragment::{Activity, Call, Fragment};
use super::transcript::{Block, Role, ToolStatus, Turn};

/// The turns of both copies, and how those compare.
pub struct Turns {
    pub turns: Vec<Turn>,
    /// The earlier copy has something that the later lacks.
    pub has_lost: bool,
    /// The later has something that the earlier lacks.
    pub has_gained: bool,
    /// They have a turn in common.
    pub are_related: bool,
}

/// The later turns, with each earlier one that they lack in its old place. Of two forms of a turn, the fuller is taken.
pub fn turns(earlier: Vec<Turn>, later: Vec<Turn>) -> Turns {
    let mut unpaired = HashMap::<_, VecDeque<usize>>::new();
    for (place, turn) in later.iter().enumerate().filter(|(_, turn)| turn.role != Role::Damaged) {
        unpaired.entry((turn.role, turn.time)).or_default().push_back(place);
    }
    let mut union = Turns { turns: Vec::new(), has_lost: false, has_gained: false, are_related: false };
    // Each later turn, after the earlier ones that go before it.
    let mut slots: Vec<_> = later.into_iter().map(|turn| (Vec::new(), turn)).collect();
    let (mut next, mut last) = (0, Vec::new());
    for turn in earlier.into_iter().filter(|turn| turn.role != Role::Damaged) {
        let places = unpaired.entry((turn.role, turn.time)).or_default();
        let fuller = places.iter().position(|&place| covers(&slots[place].1, &turn));
        let found = fuller.or_else(|| places.iter().position(|&place| covers(&turn, &slots[place].1)));
        union.has_lost |= fuller.is_none();
        match found.and_then(|found| places.remove(found)) {
            Some(place) => {
                union.has_gained |= !covers(&turn, &slots[place].1);
                (union.are_related, next) = (true, place + 1);
                if fuller.is_none() {
                    slots[place].1 = turn;
                }
            }
            None => slots.get_mut(next).map_or(&mut last, |(before, _)| before).push(turn),
        }
    }
    union.has_gained |= unpaired.values().any(|places| !places.is_empty());
    let all = slots.into_iter().flat_map(|(before, turn)| before.into_iter().chain([turn])).chain(last);
    union.turns = all.zip(1..).map(|(turn, number)| Turn { number, ..turn }).collect();
    union
}

/// Whether `full` says all that `part` does. A reply grows as it is written, and a tool call gains its result.
fn covers(full: &Turn, part: &Turn) -> bool {
    // An agent may put a stand-in for a long result. Only a time shows that it is the same call, and not one made again.
    let has_result = |all: &str, some: &str| all.starts_with(some) || full.time.is_some() && all.len() > some.len();
    let covers = |pair: (&Block, &Block)| match pair {
        (Block::Text { text: full }, Block::Text { text: part })
        | (Block::Thinking { text: full }, Block::Thinking { text: part }) => full.starts_with(part.trim_end()),
        (Block::ToolCall(full), Block::ToolCall(part)) => {
            let result = part.output.as_deref().filter(|_| part.status != ToolStatus::Pending);
            let is_unwritten = part.input.is_null() || part.input.as_object().is_some_and(|it| it.is_empty());
            full.name == part.name
                && (is_unwritten || full.input == part.input)
                && has_result(full.output.as_deref().unwrap_or_default(), result.unwrap_or_default())
                && full.images.starts_with(&part.images)
        }
        (full, part) => full == part,
    };
    full.blocks.len() >= part.blocks.len() && full.blocks.iter().zip(&part.blocks).all(covers)
}

/// The later facts, and the earlier ones that it no longer has, as when a title lay in a file that is gone.
pub fn facts(earlier: Fragment, mut later: Fragment) -> Fragment {
    later.user_title = later.user_title.or(earlier.user_title);
    later.agent_title = later.agent_title.or(earlier.agent_title);
    later.cwd = later.cwd.or(earlier.cwd);
    later.git_branch = later.git_branch.or(earlier.git_branch);
    later.model = later.model.or(earlier.model);
    later.parent = later.parent.or(earlier.parent);
    later.is_subagent |= earlier.is_subagent;
    later.link_keys = merged(earlier.link_keys, later.link_keys, |(key, _)| key.clone(), |_, later| later);
    later
}

/// The same, with each prompt, tool call and billed call of both, once.
pub fn whole(mut earlier: Fragment, mut later: Fragment) -> Fragment {
    let (old, new) = (std::mem::take(&mut earlier.activity), std::mem::take(&mut later.activity));
    let mut calls = old.calls;
    if new.calls.usage().output >= calls.usage().output {
        // Estimates of a reply's length, which an agent's totals replace.
        calls.list.retain(|call| !call.approximate || call.tokens.sent() > 0);
    }
    let tariffs: Vec<_> = new.calls.tariffs.into_iter().map(|tariff| calls.index_of(tariff)).collect();
    let list = new.calls.list.iter().map(|&call| Call { tariff: tariffs[usize::from(call.tariff)], ..call });
    // A running total has no key, and its time moves on.
    let time = |call: &Call| call.time.filter(|_| call.key.is_none() && call.largest_request.is_none());
    let larger = |old: Call, new: Call| if new.tokens.output >= old.tokens.output { new } else { old };
    calls.list = merged(calls.list, list.collect(), |call| (call.key, time(call)), larger);
    let prompt = |(key, text): &(Option<_>, String)| key.ok_or_else(|| text.clone());
    let activity = Activity {
        task: old.task.or(new.task),
        started_at: old.started_at.into_iter().chain(new.started_at).min(),
        updated_at: old.updated_at.max(new.updated_at),
        badges: merged(old.badges, new.badges, String::clone, |_, new| new),
        prompts: merged(old.prompts, new.prompts, prompt, |_, new| new),
        tool_calls: merged(old.tool_calls, new.tool_calls, |key| *key, |_, new| new),
        calls,
    };
    Fragment { activity, ..facts(earlier, later) }
}

/// `earlier`, and then what `later` adds. The nth item of a key in one is the nth of that key in the other.
fn merged<T: Clone, K: Eq + Hash>(
    mut earlier: Vec<T>,
    later: Vec<T>,
    key: impl Fn(&T) -> K,
    choose: impl Fn(T, T) -> T,
) -> Vec<T> {
    let mut places = HashMap::<K, VecDeque<usize>>::new();
    earlier.iter().enumerate().for_each(|(place, item)| places.entry(key(item)).or_default().push_back(place));
    for item in later {
        match places.get_mut(&key(&item)).and_then(VecDeque::pop_front) {
            Some(place) => earlier[place] = choose(earlier[place].clone(), item),
            None => earlier.push(item),
        }
    }
    earlier
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::time::Time;
    use crate::model::tokens::Tokens;

    /// Each word is a turn, and `?` a damaged one. Gives the words, then `-` if any is lost and `+` if any is gained.
    fn joined(earlier: &str, later: &str) -> String {
        let turn = |word: &str| Turn {
            number: 0,
            role: if word == "?" { Role::Damaged } else { Role::Agent },
            time: None,
            model: None,
            usage: None,
            inherited: false,
            blocks: vec![Block::Text { text: word.to_owned() }],
        };
        let [earlier, later] = [earlier, later].map(|words| words.split_whitespace().map(turn).collect());
        let union = turns(earlier, later);
        let words = union.turns.iter().filter_map(|turn| match &turn.blocks[0] {
            Block::Text { text } => Some(text.as_str()),
            _ => None,
        });
        let signs = [union.has_lost.then_some("-"), union.has_gained.then_some("+")].into_iter().flatten();
        words.chain(signs).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn no_turn_of_either_copy_is_lost_or_doubled() {
        assert_eq!(joined("a b", "a b"), "a b");
        assert_eq!(joined("a b", "a bee c"), "a bee c +");
        assert_eq!(joined("a bee c", "a b"), "a bee c -");
        assert_eq!(joined("a b c", "a ? c"), "a b ? c -");
        assert_eq!(joined("a b c", "a x y"), "a b c x y - +");
        assert_eq!(joined("a b c x y", "a x y z"), "a b c x y z - +");
        assert_eq!(joined("a a a", "a"), "a a a -");
    }

    #[test]
    fn calls_count_once_and_a_running_total_keeps_its_highest() {
        let with = |calls: &[(Option<u8>, i64, u64)]| {
            let mut whole = Fragment::default();
            whole.activity.calls.index_of(Default::default());
            whole.activity.calls.list.extend(calls.iter().map(|&(key, time, output)| Call {
                key: key.map(|key| [key; 8]),
                time: Time::from_millis(time),
                tokens: Tokens { output, ..Tokens::default() },
                largest_request: (output >= 100).then_some(0),
                ..Call::default()
            }));
            whole
        };
        let earlier = with(&[(Some(1), 1, 1), (Some(2), 2, 2), (None, 3, 3), (None, 4, 100)]);
        let later = with(&[(Some(1), 1, 5), (None, 3, 3), (None, 6, 6), (None, 7, 200)]);
        let outputs: Vec<_> = whole(earlier, later).activity.calls.list.iter().map(|it| it.tokens.output).collect();
        assert_eq!(outputs, [5, 2, 3, 200, 6]);
    }
}
