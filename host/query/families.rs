//! Sessions together with their sub-agents, for questions in which what a sub-agent did counts for its parent.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use anyhow::Result;

use super::History;
use super::filter::Criteria;
use crate::index::Row;

pub struct Family {
    /// A sub-agent whose parent is gone stands for itself.
    pub head: Row,
    /// Oldest first.
    pub subagents: Vec<Row>,
}

impl Family {
    pub fn members(&self) -> impl Iterator<Item = &Row> {
        [&self.head].into_iter().chain(&self.subagents)
    }
}

impl History<'_> {
    /// The full ids of the sessions that a sub-agent works for, nearest first.
    pub(super) fn employers(&self, row: &Row) -> Result<Vec<String>> {
        let (mut ids, mut is_subagent) = (Vec::new(), row.is_subagent());
        let mut ancestors = self.index.ancestors(row);
        while is_subagent && let Some(ancestor) = ancestors.next().transpose()? {
            is_subagent = ancestor.is_subagent();
            ids.push(ancestor.full_id());
        }
        Ok(ids)
    }

    /// Hands over the families whose heads fit, newest first. With `only`, just those sessions and their heads.
    pub(super) fn each_family(
        &self,
        criteria: &Criteria,
        only: Option<Vec<Row>>,
        mut each: impl FnMut(Family) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let is_whole = only.is_none();
        let mut rows = only.map_or_else(|| self.index.subagents(criteria.selection.agents), Ok)?;
        rows.sort_by(|a, b| (a.started_at, &a.session_id).cmp(&(b.started_at, &b.session_id)));
        let (mut families, mut adopted) = (HashMap::<String, Family>::new(), HashSet::new());
        for row in rows {
            let head = self.index.head(&row)?.filter(|_| row.is_subagent());
            let subagent = head.is_some().then(|| row.clone());
            let head = head.unwrap_or(row);
            adopted.extend(subagent.as_ref().map(Row::full_id));
            let family = families.entry(head.full_id()).or_insert(Family { head, subagents: Vec::new() });
            family.subagents.extend(subagent);
        }
        let fits = |head: &Row| criteria.has_row(head, &mut self.projects());
        if is_whole {
            return self.index.each_row(&criteria.selection, |head| {
                let id = head.full_id();
                if adopted.contains(&id) || !fits(&head) {
                    return Ok(ControlFlow::Continue(()));
                }
                each(families.remove(&id).unwrap_or(Family { head, subagents: Vec::new() }))
            });
        }
        let mut families = Vec::from_iter(families.into_values().filter(|it| criteria.selection.has(&it.head)));
        families.sort_by_cached_key(|family| family.head.place());
        for family in families.into_iter().filter(|family| fits(&family.head)) {
            if each(family)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}
