//! One rollout file, of any generation.

use std::io::BufReader;

use agents_sdk::jsonl::{self, Line, Sieve};
use agents_sdk::{Recorder, Relation, Result, Source, document, files, time};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::copied::Copied;
use crate::dialogue::{Channel, Dialogue};
use crate::file_name::FileName;
use crate::records::{Kind, Meta, Payload, PayloadKind, Record, json_in, text_of};
use crate::tools::Tools;
use crate::usage::Meter;
use crate::zstd::Frames;
use crate::{fields, routine};

/// The files that a fork's history may point into.
type Ancestors<'a> = &'a [(FileName<'a>, &'a Source)];

pub fn read(source: &Source, name: FileName, ancestors: Ancestors, out: &mut Recorder) -> Result<()> {
    Rollout { source, name, ancestors, base_end: None, tools: Tools::default() }.read(out)
}

struct Rollout<'a> {
    source: &'a Source,
    name: FileName<'a>,
    ancestors: Ancestors<'a>,
    /// Where a fork's history ends, if the file is being read as that.
    base_end: Option<u64>,
    tools: Tools,
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    has_meta: bool,
    has_parent: bool,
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
            if matches!(state.copied, Copied::Nothing) && state.meter.has_records && self.base_end.is_none() {
                let mut record = Record::default();
                if routine::read(line, &mut record).is_some() && !has_texts(&record, state, out) {
                    return self.record(state, &record, line, out);
                }
            }
            let fields = if out.wanted().is_some() { &fields::TRANSCRIPT } else { &fields::SCAN };
            self.record(state, &Record::parse(&mut sieve, line, fields)?, line, out)
        };
        if source.path.ends_with(".zst") {
            let compressed = BufReader::with_capacity(64 << 10, files::Reader::new(&source.path));
            jsonl::read_stream(Frames::new(compressed), out, each)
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
            Kind::Unknown if state.has_meta => return line.unknown(),
            Kind::Unknown => return self.bare_line(state, line, out),
            Kind::SessionMeta => return self.meta(state, &Meta::parse(line)?, record, out),
            _ => {}
        }
        let is_copy = state.copied.covers(self.name.thread, record.ordinal, &payload.turn_id, time);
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
            Kind::EventMsg => self.event(state, payload, out),
            Kind::ResponseItem => self.response_item(state, payload, stands_alone, out),
            _ => {}
        }
        Ok(())
    }

    fn meta(&mut self, state: &mut State, meta: &Meta, record: &Record, out: &mut Recorder) -> Result<()> {
        let is_other = meta.id != self.name.thread;
        if is_other && (state.has_meta || record.ordinal.is_some_and(|ordinal| ordinal > 0)) {
            copied_meta(state, meta, out);
            return Ok(());
        }
        if !std::mem::replace(&mut state.has_meta, true) {
            own_meta(state, meta, out);
            self.show_base(&meta.history_base, out)?;
        }
        out.inherited(self.base_end.is_some());
        out.at(time::parse(&record.timestamp));
        if !self.name.segment.is_empty() && self.base_end.is_none() {
            out.notice("Rewound to an earlier prompt");
        }
        Ok(())
    }

    /// In a transcript, shows the history that a fork points to instead of copying it.
    fn show_base(&self, base: &Value, out: &mut Recorder) -> Result<()> {
        let (Some(id), Some(end)) = (base["thread_id"].as_str(), base["end_ordinal_exclusive"].as_u64()) else {
            return Ok(());
        };
        let Some(&(name, source)) = self.ancestors.iter().find(|(name, _)| name.file_id() == id) else {
            if self.name.segment.is_empty() {
                out.notice("The history that this session was forked from is no longer on disk");
            }
            return Ok(());
        };
        // Leaving the base out ends a chain that points at itself.
        let ancestors: Vec<_> = self.ancestors.iter().copied().filter(|(name, _)| name.file_id() != id).collect();
        let base_end = Some(end.min(self.base_end.unwrap_or(end)));
        Rollout { source, name, ancestors: &ancestors, base_end, tools: Tools::default() }.read(out)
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
            PayloadKind::TokenCount => event.info.iter().for_each(|totals| meter.count(totals, out)),
            PayloadKind::TaskComplete => show_error(event.output.value()["message"].as_str(), out),
            PayloadKind::Error => show_error(event.message.given(), out),
            PayloadKind::TurnAborted => {
                out.cancel_pending_tool_calls();
                out.notice("Interrupted");
            }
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

    /// A line from mid-2025, when there were no envelopes: a header, a response item or a `record_type` marker.
    fn bare_line(&mut self, state: &mut State, line: Line, out: &mut Recorder) -> Result<()> {
        let fields: Value = line.parse()?;
        if fields["type"].is_null() && fields["id"].is_string() && fields["timestamp"].is_string() {
            bare_header(&fields, out);
        } else if PayloadKind::deserialize(&fields["type"]).is_ok_and(|kind| kind != PayloadKind::Other) {
            self.bare_item(state, &line.parse()?, out);
        } else if fields["record_type"].is_null() {
            return line.unknown();
        }
        Ok(())
    }

    fn bare_item(&mut self, state: &mut State, item: &Payload, out: &mut Recorder) {
        if let Some(context) = text_of(&item.content).strip_prefix("<environment_context>") {
            let between = |start, end| Some(context.split_once(start)?.1.split_once(end)?.0);
            out.cwd(between("<cwd>", "</cwd>").or(between("Current working directory: ", "\n")).unwrap_or_default());
        }
        self.response_item(state, item, true, out);
    }

    /// The first releases wrote one `{session, items}` document.
    fn document(&mut self, out: &mut Recorder) -> Result<()> {
        let Some(document) = document::read_source::<Value>(self.source, out)? else { return Ok(()) };
        let items = document["items"].as_array().ok_or("not understood (it has no list of `items`)")?;
        bare_header(&document["session"], out);
        let mut state = State::default();
        for item in items.iter().map(Value::to_string) {
            match serde_json::from_str(&item) {
                Ok(payload) => self.bare_item(&mut state, &payload, out),
                Err(_) => out.damaged("an item is not understood", &item),
            }
        }
        Ok(())
    }
}

/// Whether a transcript is being read that may show texts of this record.
fn has_texts(record: &Record, state: &State, out: &mut Recorder) -> bool {
    out.wanted().is_some()
        && match (record.kind, record.payload.kind) {
            (Kind::TokenUsageRecord, _) | (Kind::EventMsg, PayloadKind::TokenCount) => false,
            (Kind::ResponseItem, PayloadKind::Reasoning) => !state.dialogue.has_items,
            (Kind::ResponseItem, PayloadKind::ToolOutput) => Tools::awaiting(&record.payload, out).is_some(),
            _ => true,
        }
}

fn own_meta(state: &mut State, meta: &Meta, out: &mut Recorder) {
    out.cwd(meta.cwd.as_deref().unwrap_or_default());
    out.git_branch(meta.git["branch"].as_str().unwrap_or_default());
    let subagent = &meta.source["subagent"];
    let spawned_by = meta.parent_thread_id.as_deref().or(subagent["thread_spawn"]["parent_thread_id"].as_str());
    state.dialogue.is_subagent = spawned_by.is_some() || !subagent.is_null();
    state.dialogue.has_items = meta.history_mode.as_deref() == Some("paginated");
    if let Some(parent) = spawned_by.or(meta.forked_from_id.as_deref()) {
        state.has_parent = true;
        out.parent(parent, if state.dialogue.is_subagent { Relation::Subagent } else { Relation::Fork });
    }
    let has_base = !meta.history_base.is_null();
    state.meter.repeats_base = has_base;
    state.meter.origin.clone_from(&meta.id);
    state.copied = match meta.subagent_history_start_ordinal {
        Some(start) => Copied::BelowOrdinal(start),
        None if meta.forked_from_id.is_some() && !has_base => Copied::UNMARKED,
        None => Copied::Nothing,
    };
}

/// The header of an ancestor, which opens its copied history.
fn copied_meta(state: &mut State, meta: &Meta, out: &mut Recorder) {
    out.cwd(meta.cwd.as_deref().unwrap_or_default());
    state.meter.origin.clone_from(&meta.id);
    if !std::mem::replace(&mut state.has_parent, true) {
        out.parent(&meta.id, if state.dialogue.is_subagent { Relation::Subagent } else { Relation::Fork });
    }
    if matches!(state.copied, Copied::Nothing) {
        state.copied = Copied::UNMARKED;
    }
}

fn bare_header(header: &Value, out: &mut Recorder) {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    out.at(time::parse(&text(&header["timestamp"])));
    out.cwd(&text(&header["cwd"]));
    out.model(&text(&header["model"]));
    out.git_branch(&text(&header["git"]["branch"]));
}

/// Shows an error, which may be the whole body of the provider's response.
fn show_error(message: Option<&str>, out: &mut Recorder) {
    if let Some(message) = message {
        let body = json_in(message).unwrap_or_default();
        out.notice(&format!("Error: {}", body["error"]["message"].as_str().unwrap_or(message)));
    }
}
