//! What `scan` returns, as the model's types.

use rustc_hash::FxHashMap;

use super::exports::scanner;
use super::gauges::gauges;
use super::{fact, is_session_id, path, printable};
use crate::model::fragment::{Activity, Call, Calls, Change, Fragment, LIST_LIMIT, Merge, Tariff, key};
use crate::model::session::Relation;
use crate::model::text::first_chars;
use crate::model::time::Time;

/// How much of a prompt is kept, in characters.
const PROMPT_LIMIT: usize = 1000;

/// The longest badge, link role or model name, in characters.
const LABEL_LIMIT: usize = 100;

/// How many tiers of one call are kept. A real one has a speed and a region at most.
const TIER_LIMIT: usize = 4;

/// What attributes say of one call.
#[derive(Default)]
struct Terms {
    tiers: Vec<String>,
    searches: u16,
    largest_request: Option<u32>,
}

/// None if the session's id cannot be used.
pub fn change(fragment: scanner::Fragment) -> Option<Change> {
    if !is_session_id(&fragment.session_id) {
        return None;
    }
    let attribute = |name: &str| fragment.attributes.iter().find(|(it, _)| it == name).map(|(_, value)| value.clone());
    let mut gauges = gauges(&fragment.attributes, fragment.updated_at.and_then(Time::from_millis).unwrap_or_default());
    let activity = Activity {
        task: fragment.task.map(prompt),
        started_at: fragment.started_at.and_then(Time::from_millis),
        updated_at: fragment.updated_at.and_then(Time::from_millis),
        badges: fragment.badges.into_iter().filter_map(label).take(LIST_LIMIT).collect(),
        prompts: fragment.prompts.into_iter().map(|each| (key(each.key.as_deref()), prompt(each.text))).collect(),
        tool_calls: fragment.tool_calls.iter().map(|each| key(each.as_deref())).collect(),
        calls: calls(fragment.calls, &fragment.attributes),
    };
    if fragment.primary {
        gauges.used = gauges.used.or_else(|| last_request(&activity.calls, fragment.model.as_ref()));
    }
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
            moved_to: path(attribute("moved-to")),
            alias: attribute("alias").filter(|alias| is_session_id(alias)),
            is_subagent: attribute("relation").is_some_and(|relation| relation == "subagent"),
            git_branch: fact(fragment.git_branch),
            model: fragment.model.and_then(label),
            parent: parent.map(|parent| match parent.relation {
                scanner::Relation::Fork => (parent.session_id, Relation::Fork),
                scanner::Relation::Subagent => (parent.session_id, Relation::Subagent),
            }),
            link_keys: link_keys.take(LIST_LIMIT).collect(),
            gauges,
            activity,
        },
        session_id: fragment.session_id,
    })
}

/// How many tokens the last single request sent. One to another model, such as an advisor, counts only failing any other.
fn last_request(calls: &Calls, model: Option<&String>) -> Option<u64> {
    let sent = |call: &Call| Some(call.largest_request.map_or(call.tokens.sent(), u64::from)).filter(|&sent| sent > 0);
    let own = calls.list.iter().filter(|call| calls.tariffs[usize::from(call.tariff)].model.as_ref() == model);
    own.rev().find_map(sent).or_else(|| calls.list.iter().rev().find_map(sent))
}

/// Roughly how much memory a change takes.
pub fn weight(change: &Change) -> usize {
    let Fragment { user_title, agent_title, cwd, moved_to, alias, git_branch, link_keys, activity, .. } =
        &change.fragment;
    let tariffs = activity.calls.tariffs.iter().flat_map(|tariff| tariff.model.iter().chain(&tariff.tiers));
    let facts = [user_title, agent_title, cwd, moved_to, alias, git_branch, &activity.task];
    let facts = facts.into_iter().flatten().chain(tariffs);
    let labels = activity.badges.iter().chain(link_keys.iter().flat_map(|(key, role)| [key, role]));
    let texts = facts
        .chain(labels)
        .chain([&change.session_id, &change.part])
        .chain(activity.prompts.iter().map(|(_, text)| text));
    let lists = size_of_val(&*activity.tool_calls) + size_of_val(&*activity.calls.list);
    size_of::<Change>() + lists + texts.map(|text| size_of::<String>() + text.len()).sum::<usize>()
}

fn calls(given: Vec<scanner::Call>, attributes: &[(String, String)]) -> Calls {
    let mut calls = Calls { tariffs: Vec::new(), list: Vec::with_capacity(given.len()) };
    let (mut terms, mut last) = (terms(attributes), None::<(Tariff, u16)>);
    for (place, call) in given.into_iter().enumerate() {
        let Terms { tiers, searches, largest_request } = terms.remove(&place).unwrap_or_default();
        let raw = Tariff { model: call.model, tiers };
        let tariff = match &last {
            Some((known, index)) if *known == raw => *index,
            _ => {
                let index =
                    calls.index_of(Tariff { model: raw.model.clone().and_then(label), tiers: raw.tiers.clone() });
                last.insert((raw, index)).1
            }
        };
        calls.list.push(Call {
            key: key(call.key.as_deref()),
            time: call.time.and_then(Time::from_millis),
            tariff,
            tokens: call.tokens.into(),
            largest_request,
            searches,
            cost_usd: call.cost_usd.filter(|cost| (0.0..1e9).contains(cost)),
            approximate: call.approximate,
        });
    }
    calls
}

/// What the attributes `call.N.NAME` say, by N.
fn terms(attributes: &[(String, String)]) -> FxHashMap<usize, Terms> {
    let mut all = FxHashMap::<usize, Terms>::default();
    for (name, value) in attributes {
        let named = name.strip_prefix("call.").and_then(|rest| rest.split_once('.'));
        let Some((Ok(place), name)) = named.map(|(place, name)| (place.parse(), name)) else { continue };
        let terms = all.entry(place).or_default();
        match (name, value.parse::<u64>()) {
            ("tier", _) if terms.tiers.len() < TIER_LIMIT => terms.tiers.extend(label(value.clone())),
            ("searches", Ok(count)) => terms.searches = count.try_into().unwrap_or(u16::MAX),
            ("largest-request", Ok(sent)) => terms.largest_request = Some(sent.try_into().unwrap_or(u32::MAX)),
            _ => {}
        }
    }
    all
}

fn prompt(text: String) -> String {
    printable(first_chars(text, PROMPT_LIMIT))
}

fn label(text: String) -> Option<String> {
    fact(first_chars(text, LABEL_LIMIT))
}
