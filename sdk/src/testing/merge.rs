//! Adding fragments up to sessions as the host does. `fixtures/merge-cases.json` holds the two to the same answers.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};

use super::Session;
use crate::bindings::exports::agents::adapter::scanner::{Call, Fragment, Merge};
use crate::recorder::ALIAS_PART;
use crate::{Relation, Tokens};

/// What one source, at this path, has said, in order.
pub type Told<'a> = (&'a str, &'a [Fragment]);

/// The sessions, in order of id, each with whether any source shows that it exists.
pub fn sessions(sources: &[Told]) -> Vec<(Session, bool)> {
    let mut best = BTreeMap::<&str, BTreeMap<&str, (Fragment, &str)>>::new();
    for &(path, fragments) in sources {
        let mut parts = BTreeMap::<_, Option<Fragment>>::new();
        for later in fragments.iter().filter(|fragment| fragment.part != ALIAS_PART) {
            apply(parts.entry((later.session_id.as_str(), later.part.as_str())).or_default(), later.clone());
        }
        for ((id, part), fragment) in parts {
            let Some(piece) = fragment.map(|fragment| (fragment, path)) else { continue };
            let known = best.entry(id).or_default();
            if known.get(part).is_none_or(|known| precedence(&piece) > precedence(known)) {
                known.insert(part, piece);
            }
        }
    }
    best.into_values().filter_map(|parts| add_up(parts.into_values().map(|(it, _)| it).collect())).collect()
}

fn precedence<'a>((fragment, path): &(Fragment, &'a str)) -> impl Ord + use<'a> {
    (fragment.primary, fragment.rank, fragment.updated_at, distinct_calls(&fragment.calls).len(), *path)
}

fn apply(known: &mut Option<Fragment>, later: Fragment) {
    match (later.merge, known.as_mut()) {
        (Merge::Remove, _) => *known = None,
        (Merge::Replace, _) | (_, None) => *known = Some(later),
        (Merge::Update, Some(known)) => extend(known, later),
        (Merge::Recount, Some(known)) => {
            (known.prompts, known.tool_calls, known.calls, known.badges) = Default::default();
            (known.task, known.started_at, known.updated_at) = (None, None, None);
            extend(known, later);
        }
    }
}

fn extend(known: &mut Fragment, later: Fragment) {
    (known.rank, known.primary) = (later.rank, known.primary || later.primary);
    known.user_title = later.user_title.or(known.user_title.take());
    known.agent_title = later.agent_title.or(known.agent_title.take());
    known.git_branch = later.git_branch.or(known.git_branch.take());
    known.model = later.model.or(known.model.take());
    known.parent = later.parent.or(known.parent.take());
    known.cwd = known.cwd.take().or(later.cwd);
    known.task = known.task.take().or(later.task);
    known.started_at = known.started_at.into_iter().chain(later.started_at).min();
    known.updated_at = known.updated_at.max(later.updated_at);
    known.link_keys.extend(later.link_keys);
    known.badges.extend(later.badges);
    known.prompts.extend(later.prompts);
    known.tool_calls.extend(later.tool_calls);
    known.calls.extend(later.calls);
    known.attributes.extend(later.attributes);
}

fn add_up(mut parts: Vec<Fragment>) -> Option<(Session, bool)> {
    parts.sort_by_key(|part| (!part.primary, part.started_at));
    let whole = parts.into_iter().reduce(|mut whole, mut part| {
        if !part.primary && whole.model.is_some() {
            part.model = None;
        }
        if whole.parent.as_ref().is_some_and(|parent| parent.relation == Relation::Subagent) {
            part.parent = None;
        }
        extend(&mut whole, part);
        whole
    })?;
    let prompts = distinct(&whole.prompts, |prompt| &prompt.key, |_, _| true);
    let mut texts = prompts.iter().map(|prompt| &prompt.text).chain(&whole.task);
    let first_prompt = texts.find(|text| !text.trim().is_empty()).cloned();
    let attribute = |name: &str| whole.attributes.iter().rfind(|(known, _)| known == name).map(|(_, it)| it.clone());
    let parent = whole.parent.map(|parent| (parent.session_id, parent.relation));
    let (mut badges, mut usage) = (HashSet::new(), Tokens::default());
    distinct_calls(&whole.calls).iter().for_each(|call| usage += call.tokens);
    let session = Session {
        title: whole.user_title.filter(|title| !title.is_empty()).or(whole.agent_title).or(first_prompt.clone()),
        first_prompt,
        cwd: attribute("moved-to").or(whole.cwd),
        is_subagent: matches!(parent, Some((_, Relation::Subagent))) || attribute("relation").is_some(),
        parent,
        badges: whole.badges.into_iter().filter(|badge| badges.insert(badge.clone())).collect(),
        link_keys: whole.link_keys.into_iter().map(|link| (link.key, link.role)).collect(),
        prompts: prompts.len(),
        tool_calls: distinct(&whole.tool_calls, |key| key, |_, _| false).len(),
        usage,
        session_id: whole.session_id,
        git_branch: whole.git_branch,
        model: whole.model,
        started_at: whole.started_at,
        updated_at: whole.updated_at,
    };
    Some((session, whole.primary))
}

fn distinct_calls(calls: &[Call]) -> Vec<&Call> {
    distinct(calls, |call| &call.key, |known, later| later.tokens.output >= known.tokens.output)
}

/// One item for each key, in the place of the first.
fn distinct<T>(items: &[T], key: fn(&T) -> &Option<String>, replaces: fn(&T, &T) -> bool) -> Vec<&T> {
    let (mut kept, mut places) = (Vec::new(), BTreeMap::new());
    for item in items {
        let place = key(item).as_ref().map_or(kept.len(), |key| *places.entry(key).or_insert(kept.len()));
        match kept.get_mut(place) {
            None => kept.push(item),
            Some(known) if replaces(known, item) => *known = item,
            Some(_) => {}
        }
    }
    kept
}
