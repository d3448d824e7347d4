//! One rollout file, of any generation.

mod bare;
mod header;

use agents_sdk::jsonl::{self, Line, Sieve};
use agents_sdk::{Recorder, Result, Source, files, time};
use serde::{Deserialize, Serialize};

use crate::copied::Copied;
use crate::dialogue::{Channel, Dialogue};
use crate::file_name::FileName;
use crate::lineage::Lineage;
use crate::records::{Kind, Payload, PayloadKind, Record, error_text};
use crate::tools::Tools;
use crate::usage::Meter;
use crate::{fields, limits, routine, zstd};

pub fn read(source: &Source, name: FileName, base_end: Option<u64>, out: &mut Recorder) -> Result<()> {
    Rollout { source, name, base_end, tools: Tools::default() }.read(out)
}

struct Rollout<'a> {
    source: &'a Source,
    name: FileName<'a>,
    /// Where a fork's history ends, if the file is being read as that.
    base_end: Option<u64>,
    tools: Tools,
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    has_begun: bool,
    lineage: Lineage,
    copied: Copied,
    dialogue: Dialogue,
    meter: Meter,
}

impl Rollout<'_> {
    fn read(mut self, out: &mut Recorder) -> Result<()> {
        let source = self.source;
        if files::name(source.folder()) == "archived_sessions" {
            out.badge("archived");
        }
        if source.path.ends_with(".json") {
            return self.document(out);
        }
        let mut sieve = Sieve::default();
        let each = |state: &mut State, line: Line, out: &mut Recorder| {
            let is_settled = matches!(state.copied, Copied::Nothing) && !state.lineage.is_in_doubt;
            if is_settled && state.meter.has_records && self.base_end.is_none() {
                let mut record = Record::default();
                if routine::read(line, &mut record, state.meter.has_window).is_some() && !has_texts(&record, state, out)
                {
                    return self.record(state, &record, line, out);
                }
            }
            let fields = if out.wanted().is_some() { &fields::TRANSCRIPT } else { &fields::SCAN };
            self.record(state, &Record::parse(&mut sieve, line, fields)?, line, out)
        };
        if zstd::is_compressed(source) {
            jsonl::read_stream(zstd::open(source), out, each)
        } else {
            jsonl::read(source, out, each)
        }
    }

    fn record(&mut self, state: &mut State, record: &Record, line: Line, out: &mut Recorder) -> Result<()> {
        let (payload, time) = (&record.payload, time::parse(&record.timestamp));
        if self.base_end.zip(record.ordinal).is_some_and(|(end, ordinal)| ordinal >= end) {
            return Ok(());
        }
        match record.kind {
            Kind::Unknown if state.has_begun => return line.unknown(),
            Kind::Unknown => return self.bare_line(state, line, out),
            Kind::SessionMeta => return self.header(state, record, line, out),
            _ if state.has_begun => {}
            _ => self.begin_without_header(state, &self.remains().unwrap_or_default(), record, out),
        }
        let is_copy = state.copied.covers(self.name.thread, record.ordinal, &payload.turn_id, time);
        if state.lineage.is_in_doubt && !is_copy {
            self.settle_doubt(state, record, line, out)?;
        }
        // A marked copy holds only the model's view.
        let stands_alone = matches!(state.copied, Copied::BelowOrdinal(_));
        out.inherited(is_copy || self.base_end.is_some());
        out.at(time);
        match record.kind {
            Kind::TurnContext => {
                out.cwd(&payload.cwd);
                out.model(&payload.model);
            }
            Kind::TokenUsageRecord => state.meter.record(payload, out),
            Kind::Compacted => out.notice("Conversation compacted"),
            Kind::EventMsg if payload.kind == PayloadKind::TokenCount => {
                payload.info.iter().for_each(|totals| state.meter.count(totals, out));
                limits::record(&payload.rate_limits.value(), time, out);
            }
            Kind::EventMsg => self.event(state, payload, out),
            Kind::ResponseItem => self.response_item(state, payload, stands_alone, out),
            _ => {}
        }
        Ok(())
    }

    fn event(&mut self, state: &mut State, event: &Payload, out: &mut Recorder) {
        let State { dialogue, meter, .. } = state;
        if let Some(item) = &event.item {
            dialogue.item(item, out);
            self.tools.item(item, out);
        }
        match event.kind {
            PayloadKind::TaskStarted => dialogue.open_prompt = None,
            PayloadKind::UserMessage => dialogue.prompt(Channel::Event, &event.message, out),
            PayloadKind::AgentMessage => dialogue.reply(Channel::Event, &event.message, out),
            PayloadKind::AgentReasoning => dialogue.thought(Channel::Event, &event.message, out),
            PayloadKind::ThreadSettingsApplied => {
                meter.set_tier(event.thread_settings.value()["service_tier"].as_str())
            }
            PayloadKind::TaskComplete => show_error(event.output.value()["message"].as_str(), out),
            PayloadKind::Error => show_error(event.message.given(), out),
            PayloadKind::TurnAborted => out.interrupted(),
            PayloadKind::ThreadRolledBack => out.notice("Rewound to an earlier prompt"),
            PayloadKind::ThreadNameUpdated => out.agent_title(&event.message),
            _ => {}
        }
    }

    fn response_item(&mut self, state: &mut State, item: &Payload, stands_alone: bool, out: &mut Recorder) {
        let is_from_model = match item.kind {
            PayloadKind::Message => &*item.role == "assistant",
            PayloadKind::AgentMessage | PayloadKind::Other => false,
            _ => true,
        };
        if is_from_model {
            (state.dialogue.open_prompt, state.meter.repeats_base) = (None, false);
        }
        match item.kind {
            PayloadKind::Message => state.dialogue.message(item, stands_alone, out),
            PayloadKind::Reasoning => state.dialogue.reasoning(item, stands_alone, out),
            PayloadKind::AgentMessage => Dialogue::agent_message(&item.content, out),
            PayloadKind::ToolOutput => self.tools.output(item, out),
            _ => self.tools.call(item, out),
        }
    }
}

/// Whether a transcript is being read that may show texts of this record.
fn has_texts(record: &Record, state: &State, out: &mut Recorder) -> bool {
    out.wanted().is_some()
        && match (record.kind, record.payload.kind) {
            (Kind::TokenUsageRecord, _) | (Kind::EventMsg, PayloadKind::TokenCount) => false,
            (Kind::ResponseItem, PayloadKind::Reasoning) => !state.dialogue.has_items,
            (Kind::ResponseItem, PayloadKind::ToolOutput) => Tools::needs_output(&record.payload, out),
            _ => true,
        }
}

fn show_error(message: Option<&str>, out: &mut Recorder) {
    if let Some(message) = message {
        out.notice(&format!("Error: {}", error_text(message)));
    }
}
