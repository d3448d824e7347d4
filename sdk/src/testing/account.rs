//! What the host does with a scan's fragments, as far as a native test needs it.

use std::collections::{BTreeMap, HashSet};

use super::Session;
use crate::bindings::exports::agents::adapter::scanner::{Fragment, Merge};
use crate::recorder::ALIAS_PART;
use crate::{Adapter, Recorder, Relation, Source, Tokens};

/// What a host would hold of one source.
#[derive(Default)]
pub struct Account {
    pub fragments: Vec<Fragment>,
    pub warnings: Vec<String>,
    pub state: Option<Vec<u8>>,
}

impl Account {
    pub fn scan<A: Adapter>(&mut self, source: &Source) {
        self.try_scan::<A>(source).unwrap_or_else(|error| panic!("{}: {error}", source.path));
    }

    fn try_scan<A: Adapter>(&mut self, source: &Source) -> crate::Result<()> {
        loop {
            let mut recorder = Recorder::for_scan(self.state.clone());
            A::read(source, &mut recorder)?;
            let result = recorder.into_scan_result();
            if self.state.is_none() {
                self.fragments.clear();
            }
            self.fragments.extend(result.fragments);
            (self.warnings, self.state) = (result.warnings, result.state);
            if !result.more {
                return Ok(());
            }
        }
    }
}

pub fn sessions(fragments: Vec<Fragment>) -> Vec<Session> {
    let mut by_session = BTreeMap::<String, Vec<Fragment>>::new();
    for fragment in fragments.into_iter().filter(|fragment| fragment.part != ALIAS_PART) {
        by_session.entry(fragment.session_id.clone()).or_default().push(fragment);
    }
    by_session.into_values().filter_map(sum).collect()
}

fn sum(fragments: Vec<Fragment>) -> Option<Session> {
    if fragments.last()?.merge == Merge::Remove {
        return None;
    }
    let last_start = |merges: &[Merge]| fragments.iter().rposition(|fragment| merges.contains(&fragment.merge));
    let told = &fragments[last_start(&[Merge::Replace, Merge::Remove]).unwrap_or(0)..];
    let counted = &fragments[last_start(&[Merge::Replace, Merge::Remove, Merge::Recount]).unwrap_or(0)..];
    let last = |fact: fn(&Fragment) -> &Option<String>| told.iter().rev().find_map(|fragment| fact(fragment).clone());
    let prompts = || counted.iter().flat_map(|fragment| &fragment.prompts);
    let task = counted.iter().find_map(|fragment| fragment.task.clone());
    let first_prompt = prompts().map(|prompt| prompt.text.clone()).find(|text| !text.is_empty()).or(task);
    let attribute = |name: &str| {
        told.iter().flat_map(|f| &f.attributes).rfind(|(known, _)| known == name).map(|(_, value)| value.clone())
    };
    let parent = told.iter().rev().find_map(|f| f.parent.clone()).map(|parent| (parent.session_id, parent.relation));
    let mut badges = HashSet::new();
    Some(Session {
        session_id: told[0].session_id.clone(),
        title: last(|f| &f.user_title)
            .filter(|title| !title.is_empty())
            .or(last(|f| &f.agent_title))
            .or(first_prompt.clone()),
        first_prompt,
        cwd: attribute("moved-to").or_else(|| told.iter().find_map(|fragment| fragment.cwd.clone())),
        git_branch: last(|f| &f.git_branch),
        model: last(|f| &f.model),
        started_at: counted.iter().filter_map(|fragment| fragment.started_at).min(),
        updated_at: counted.iter().filter_map(|fragment| fragment.updated_at).max(),
        is_subagent: matches!(parent, Some((_, Relation::Subagent))) || attribute("relation").is_some(),
        parent,
        badges: counted.iter().flat_map(|f| f.badges.clone()).filter(|badge| badges.insert(badge.clone())).collect(),
        link_keys: told.iter().flat_map(|f| f.link_keys.clone()).map(|link| (link.key, link.role)).collect(),
        prompts: distinct(prompts().map(|prompt| &prompt.key)),
        tool_calls: distinct(counted.iter().flat_map(|fragment| &fragment.tool_calls)),
        usage: usage(counted),
    })
}

fn distinct<'a>(keys: impl Iterator<Item = &'a Option<String>>) -> usize {
    let mut seen = HashSet::new();
    keys.filter(|key| key.is_none() || seen.insert(*key)).count()
}

fn usage(fragments: &[Fragment]) -> Tokens {
    let mut calls: Vec<_> = fragments.iter().flat_map(|fragment| &fragment.calls).collect();
    calls.sort_by_key(|call| call.tokens.output);
    let (mut seen, mut total) = (HashSet::new(), Tokens::default());
    for call in calls.into_iter().rev().filter(|call| call.key.is_none() || seen.insert(&call.key)) {
        total += call.tokens;
    }
    total
}
