//! What `scan` returns, as the model's types.

use super::exports::scanner;
use super::{fact, is_session_id, path, printable};
use crate::model::fragment::{Activity, Call, Calls, Change, Fragment, LIST_LIMIT, Merge, key};
use crate::model::session::Relation;
use crate::model::text::first_chars;
use crate::model::time::Time;

/// How much of a prompt is kept, in characters.
const PROMPT_LIMIT: usize = 1000;

/// The longest badge, link role or model name, in characters.
const LABEL_LIMIT: usize = 100;

/// None if the session's id cannot be used.
pub fn change(fragment: scanner::Fragment) -> Option<Change> {
    if !is_session_id(&fragment.session_id) {
        return None;
    }
    let activity = Activity {
        task: fragment.task.map(prompt),
        started_at: fragment.started_at.and_then(Time::from_millis),
        updated_at: fragment.updated_at.and_then(Time::from_millis),
        badges: fragment.badges.into_iter().filter_map(label).take(LIST_LIMIT).collect(),
        prompts: fragment.prompts.into_iter().map(|each| (key(each.key.as_deref()), prompt(each.text))).collect(),
        tool_calls: fragment.tool_calls.iter().map(|each| key(each.as_deref())).collect(),
        calls: calls(fragment.calls),
    };
    let parent =
        fragment.parent.filter(|parent| is_session_id(&parent.session_id) && parent.session_id != fragment.session_id);
    let link_keys = fragment.link_keys.into_iter().filter_map(|link| Some((fact(link.key)?, label(link.role)?)));
    Some(Change {
        part: first_chars(fragment.part, 1000),
        merge: match fragment.merge {
            scanner::Merge::Update => Merge::Update,
            scanner::Merge::Recount => Merge::Recount,
            scanner::Merge::Replace => Merge::Replace,
            scanner::Merge::Remove => Merge::Remove,
        },
        fragment: Fragment {
            rank: fragment.rank,
            primary: fragment.primary,
            user_title: fragment.user_title.map(|title| fact(title).unwrap_or_default()),
            agent_title: fact(fragment.agent_title),
            cwd: path(fragment.cwd),
            git_branch: fact(fragment.git_branch),
            model: fragment.model.and_then(label),
            parent: parent.map(|parent| match parent.relation {
                scanner::Relation::Fork => (parent.session_id, Relation::Fork),
                scanner::Relation::Subagent => (parent.session_id, Relation::Subagent),
            }),
            link_keys: link_keys.take(LIST_LIMIT).collect(),
            activity,
        },
        session_id: fragment.session_id,
    })
}

/// Roughly how much memory a change takes.
pub fn weight(change: &Change) -> usize {
    let Fragment { user_title, agent_title, cwd, git_branch, link_keys, activity, .. } = &change.fragment;
    let facts =
        [user_title, agent_title, cwd, git_branch, &activity.task].into_iter().chain(&activity.calls.models).flatten();
    let labels = activity.badges.iter().chain(link_keys.iter().flat_map(|(key, role)| [key, role]));
    let texts = facts
        .chain(labels)
        .chain([&change.session_id, &change.part])
        .chain(activity.prompts.iter().map(|(_, text)| text));
    let lists = size_of_val(&*activity.tool_calls) + size_of_val(&*activity.calls.list);
    size_of::<Change>() + lists + texts.map(|text| size_of::<String>() + text.len()).sum::<usize>()
}

fn calls(given: Vec<scanner::Call>) -> Calls {
    let mut calls = Calls { models: Vec::new(), list: Vec::with_capacity(given.len()) };
    let mut last: Option<(Option<String>, u32)> = None;
    for call in given {
        let model = match &last {
            Some((name, index)) if *name == call.model => *index,
            _ => last.insert((call.model.clone(), calls.model(call.model.and_then(label).as_deref()))).1,
        };
        calls.list.push(Call {
            key: key(call.key.as_deref()),
            time: call.time.and_then(Time::from_millis),
            model,
            tokens: call.tokens.into(),
            cost_usd: call.cost_usd.filter(|cost| (0.0..1e9).contains(cost)),
            approximate: call.approximate,
        });
    }
    calls
}

fn prompt(text: String) -> String {
    printable(first_chars(text, PROMPT_LIMIT))
}

fn label(text: String) -> Option<String> {
    fact(first_chars(text, LABEL_LIMIT))
}
