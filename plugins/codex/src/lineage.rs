//! Whose fork or sub-agent a thread is. Its header says; where that is lost, later records may.

use agents_sdk::{Recorder, Relation};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::dialogue::NEW_TASK;
use crate::records::Meta;

/// A fork and a sub-agent can start alike, so a parent is reported only once it is known which this is.
#[derive(Default, Serialize, Deserialize)]
pub struct Lineage {
    parent: Option<String>,
    is_subagent: Option<bool>,
    /// Another sub-agent gave it its task, so the top of its tree is not its parent.
    is_nested: bool,
    /// The header is lost, and a record that can make up for it may yet come.
    pub is_in_doubt: bool,
}

impl Lineage {
    pub fn of_header(meta: &Meta) -> Self {
        let top = meta.session_id.as_ref().filter(|&top| meta.is_subagent() && *top != meta.id);
        let parent = named_parent(meta).or(top.cloned());
        Self { parent, is_subagent: Some(meta.is_subagent()), ..Self::default() }
    }

    /// From what is left of the header of `thread`, in which a field that is missing proves nothing.
    pub fn of_remains(meta: &Meta, thread: &str) -> Self {
        let is_subagent = match &meta.session_id {
            _ if meta.is_subagent() => Some(true),
            Some(top) => Some(top != thread),
            None => meta.source.is_string().then_some(false),
        };
        Self { is_subagent, is_in_doubt: true, parent: named_parent(meta), ..Self::default() }
    }

    pub fn is_subagent(&self) -> bool {
        self.is_subagent == Some(true)
    }

    /// Notes an ancestor's header. The first is the parent's.
    pub fn copied_from(&mut self, ancestor: &str) {
        self.parent.get_or_insert_with(|| ancestor.to_owned());
    }

    /// Learns from the payload of one of the thread's own messages from another agent, or usage records.
    pub fn learn(&mut self, payload: &Value, thread: &str) {
        if let Some(author) = payload["author"].as_str() {
            if payload["content"][0]["text"].as_str().is_some_and(|text| text.starts_with(NEW_TASK)) {
                (self.is_subagent, self.is_nested) = (Some(true), self.is_nested || author != "/root");
            }
        } else if let Some(top) = payload["session_id"].as_str() {
            self.is_in_doubt = false;
            self.is_subagent.get_or_insert(top != thread);
            if top != thread && !self.is_nested {
                self.copied_from(top);
            }
        }
    }

    pub fn tell(&self, out: &mut Recorder) {
        if self.is_subagent() {
            out.subagent();
        }
        if let (Some(parent), Some(is_subagent)) = (&self.parent, self.is_subagent) {
            out.parent(parent, if is_subagent { Relation::Subagent } else { Relation::Fork });
        }
    }
}

fn named_parent(meta: &Meta) -> Option<String> {
    meta.spawner().or(meta.forked_from_id.as_deref()).map(str::to_owned)
}
