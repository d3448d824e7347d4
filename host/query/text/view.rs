//! The sessions that a question to the text index is about, and which of them are forks of which.

use std::collections::HashMap;
use std::ops::ControlFlow;

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::fulltext::{Heading, TextIndex};
use crate::index::Row;
use crate::model::warning::Warning;
use crate::query::History;
use crate::query::filter::Criteria;

pub struct View {
    /// Newest first, each followed by its sub-agents.
    pub members: Vec<Member>,
    by_number: FxHashMap<i64, usize>,
}

pub struct Member {
    pub row: Row,
    /// The member that it is listed under.
    pub head: usize,
    /// In the text index, if that has it.
    pub number: Option<i64>,
    /// The same for all that descend from one session, and so may hold copies of the same turns.
    pub kin: usize,
    /// How many ancestors it has.
    depth: usize,
    has_parent_in_view: bool,
}

impl View {
    pub fn new(history: &History, text: &TextIndex, criteria: &Criteria) -> Result<Self> {
        let mut filed = HashMap::new();
        for scope in history.index.scopes() {
            let Some((shelf, _)) = text.shelf::<()>(&scope.shelf)? else { continue };
            let sessions = text.filed(shelf)?.into_iter().map(|it| (it.session_id, (it.number, it.problem)));
            filed.insert(scope.agent.as_str(), HashMap::<_, _>::from_iter(sessions));
        }
        let mut members = Vec::new();
        history.each_family(criteria, None, |family| {
            let head = members.len();
            for row in [family.head].into_iter().chain(family.subagents) {
                let (number, problem) = filed.get_mut(row.agent()).and_then(|it| it.remove(&row.session_id)).unzip();
                if let Some(problem) = problem.flatten() {
                    history.warn(Warning::of_agent(row.agent(), format!("{}: {problem}", row.full_id())));
                }
                members.push(Member { row, head, number, kin: members.len(), depth: 0, has_parent_in_view: false });
            }
            Ok(ControlFlow::Continue(()))
        })?;
        relate(&mut members);
        let by_number =
            members.iter().enumerate().filter_map(|(place, member)| Some((member.number?, place))).collect();
        Ok(Self { members, by_number })
    }

    /// The place among the members of the session with this number.
    pub fn find(&self, number: i64) -> Option<usize> {
        self.by_number.get(&number).copied()
    }
}

impl Member {
    /// Of kin that hold the same thing, it is that of the least by this.
    pub fn precedence(&self) -> impl Ord + use<> {
        (self.depth, self.row.started_at, self.row.updated_at)
    }

    /// Whether a stretch is said to be from its parent, which is there to answer for it.
    pub fn has_inherited(&self, heading: &Heading) -> bool {
        heading.is_inherited && self.has_parent_in_view
    }
}

/// Forks of a session that is out of view are kin too.
fn relate(members: &mut [Member]) {
    let places: HashMap<_, _> =
        members.iter().enumerate().map(|(at, it)| ((it.row.agent(), &it.row.session_id), at)).collect();
    let parent_id = |at: usize| Some((members[at].row.agent(), members[at].row.summary.parent.as_ref()?));
    let parents: Vec<_> = (0..members.len()).map(|at| places.get(&parent_id(at)?).copied()).collect();
    let (mut orphans, mut found) = (HashMap::new(), Vec::new());
    for at in 0..members.len() {
        // A ring ends the walk only by its length.
        let chain = std::iter::successors(Some(at), |&at| parents[at]).take(members.len());
        let (depth, root) = chain.enumerate().last().unwrap_or((0, at));
        found.push((depth, parent_id(root).map_or(root, |id| *orphans.entry(id).or_insert(root))));
    }
    for ((member, (depth, kin)), parent) in members.iter_mut().zip(found).zip(parents) {
        (member.depth, member.kin, member.has_parent_in_view) = (depth, kin, parent.is_some());
    }
}
