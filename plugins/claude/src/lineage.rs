//! Where a session came from, which of its records are copies, and which plan it belongs to.

use agents_sdk::{Recorder, Relation};
use serde::{Deserialize, Serialize};

use crate::records::{Kind, Record};

#[derive(Default, Serialize, Deserialize)]
pub struct Lineage {
    /// `--fork-session` marks only replies, so what follows the last is a copy too, until someone speaks.
    is_after_copied_reply: bool,
    /// The other session whose id the replies so far carry.
    continued: Option<String>,
    /// The ids that records carry have no more to tell.
    pub is_placed: bool,
    /// The name of the plan file, which a plan and its implementation share.
    slug: String,
    /// Known from the first prompt on.
    is_implementation: Option<bool>,
}

impl Lineage {
    /// Tells `out` whether a record of the session `id` is its own.
    pub fn place(&mut self, id: &str, record: &Record, out: &mut Recorder) {
        self.follow_ids(id, record, out);
        let branched_from = record.forked_from.as_ref().and_then(|origin| origin.session_id.given());
        let paid_by = record.request_session_id.given().filter(|&payer| payer != id);
        if let Some(parent) = branched_from.or(paid_by) {
            out.parent(parent, Relation::Fork);
            self.is_after_copied_reply = branched_from.is_none();
            if self.is_after_copied_reply {
                out.inherited_so_far();
            }
            return out.inherited(true);
        }
        self.is_after_copied_reply &= record.kind != Kind::Assistant;
        out.inherited(self.is_after_copied_reply);
        if let Some(slug) = record.slug.given().filter(|&slug| slug != self.slug) {
            self.slug = slug.to_owned();
            self.link(out);
        }
    }

    /// Notes that the user did something, which ends any copied history that is not marked.
    pub fn user_acted(&mut self, out: &mut Recorder) {
        if std::mem::take(&mut self.is_after_copied_reply) {
            out.inherited(false);
        }
    }

    /// Notes a message in the user's name; the first prompt says whether the session implements a plan.
    pub fn user_said(&mut self, text: &str, is_prompt: bool, out: &mut Recorder) {
        let is_implementation = text.starts_with("Implement the following plan");
        if self.is_implementation.is_none() && (is_prompt || is_implementation) {
            self.is_implementation = Some(is_implementation);
            self.link(out);
        }
    }

    /// A file that opens with another session's conversation continues it. One that was only renamed does not.
    fn follow_ids(&mut self, id: &str, record: &Record, out: &mut Recorder) {
        match record.session_id.given().filter(|_| !self.is_placed) {
            Some(carried) if carried == id => {
                self.is_placed = true;
                if let Some(parent) = self.continued.take() {
                    out.parent(&parent, Relation::Fork);
                    out.inherited_so_far();
                }
            }
            Some(carried) if record.kind == Kind::Assistant => self.continued = Some(carried.to_owned()),
            _ => {}
        }
    }

    fn link(&self, out: &mut Recorder) {
        if !self.slug.is_empty() {
            out.link_key(&self.slug, if self.is_implementation == Some(true) { "implementation" } else { "plan" });
        }
    }
}
