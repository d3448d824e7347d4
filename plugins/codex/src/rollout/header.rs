//! What a rollout's headers say: its own, what is left of that, and those of the ancestors that it has copied.

use agents_sdk::jsonl::{self, Line, Sieve};
use agents_sdk::{Recorder, Result, time};
use serde_json::Value;

use super::{Rollout, State};
use crate::copied::Copied;
use crate::lineage::Lineage;
use crate::records::{Header, Kind, Meta, PayloadKind, Record};
use crate::{fields, zstd};

impl Rollout<'_> {
    pub(super) fn header(&self, state: &mut State, record: &Record, line: Line, out: &mut Recorder) -> Result<()> {
        let meta = Sieve::default().parse::<Header>(line, &fields::META)?.payload;
        if meta.id != self.name.thread {
            // A file that opens with another thread's header has lost its own, or has only been renamed.
            if !state.has_begun {
                let remains = self.remains().or(record.ordinal.filter(|&at| at > 0).map(|_| Header::default()));
                if let Some(remains) = remains {
                    self.begin_without_header(state, &remains, record, out);
                }
            }
            if state.has_begun {
                state.ancestor(&meta, out);
                return Ok(());
            }
        }
        if !std::mem::replace(&mut state.has_begun, true) || state.lineage.is_in_doubt {
            state.begin(&meta, Lineage::of_header(&meta), out);
            if meta.forked_from_id.is_some() && meta.history_base.is_null() {
                state.copied.start();
            }
        }
        self.date_header(&record.timestamp, out);
        Ok(())
    }

    pub(super) fn remains(&self) -> Option<Header> {
        if zstd::is_compressed(self.source) { None } else { jsonl::torn_header(self.source) }
    }

    /// `first` is the first record that is whole.
    pub(super) fn begin_without_header(&self, state: &mut State, remains: &Header, first: &Record, out: &mut Recorder) {
        let meta = &remains.payload;
        state.has_begun = true;
        state.begin(meta, Lineage::of_remains(meta, self.name.thread), out);
        // Ordinals came with items, and a fork's carry on from those of its base.
        state.dialogue.has_items |= first.ordinal.is_some();
        state.meter.repeats_base |= first.ordinal > Some(1);
        self.name.thread.clone_into(&mut state.meter.origin);
        self.date_header(&remains.timestamp, out);
    }

    /// Makes up for a lost header with one of the thread's own records.
    pub(super) fn settle_doubt(
        &self,
        state: &mut State,
        record: &Record,
        line: Line,
        out: &mut Recorder,
    ) -> Result<()> {
        if matches!(
            (record.kind, record.payload.kind),
            (Kind::TokenUsageRecord, _) | (Kind::ResponseItem, PayloadKind::AgentMessage)
        ) {
            state.lineage.learn(&line.parse::<Value>()?["payload"], self.name.thread);
            state.tell_lineage(out);
        }
        Ok(())
    }

    fn date_header(&self, timestamp: &str, out: &mut Recorder) {
        out.inherited(self.base_end.is_some());
        out.at(time::parse(timestamp));
        if !self.name.segment.is_empty() && self.base_end.is_none() {
            out.notice("Rewound to an earlier prompt");
        }
    }
}

impl State {
    fn begin(&mut self, meta: &Meta, lineage: Lineage, out: &mut Recorder) {
        out.cwd(meta.cwd.as_deref().unwrap_or_default());
        out.git_branch(meta.git["branch"].as_str().unwrap_or_default());
        self.lineage = lineage;
        self.tell_lineage(out);
        self.dialogue.has_items = meta.history_mode.as_deref() == Some("paginated");
        self.meter.repeats_base = !meta.history_base.is_null();
        self.meter.origin.clone_from(&meta.id);
        self.copied = meta.subagent_history_start_ordinal.map_or(Copied::Nothing, Copied::BelowOrdinal);
    }

    /// The header of an ancestor opens its copied history.
    fn ancestor(&mut self, meta: &Meta, out: &mut Recorder) {
        out.cwd(meta.cwd.as_deref().unwrap_or_default());
        self.meter.origin.clone_from(&meta.id);
        self.lineage.copied_from(&meta.id);
        self.tell_lineage(out);
        self.copied.start();
    }

    fn tell_lineage(&mut self, out: &mut Recorder) {
        self.dialogue.is_subagent = self.lineage.is_subagent();
        self.lineage.tell(out);
    }
}
