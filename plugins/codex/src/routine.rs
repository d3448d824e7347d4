//! A short cut: of most records a scan needs a few labels, and of a usage record also the counts.

use agents_sdk::jsonl::{Labels, Line};
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use crate::fields;
use crate::records::{Kind, PayloadKind, Record};
use crate::usage::Usage;

#[rustfmt::skip]
static LABELS: Labels<11, 4> = Labels::new(
    &[
        "timestamp", "type", "payload.type", "payload.item.type", "payload.cwd", "payload.model", "payload.role",
        "payload.call_id", "payload.name", "payload.namespace", "payload.response_id",
    ],
    fields::BILL,
);

/// Fills in an empty `record`, without its texts, unless the line needs a closer look.
///
/// It is for a file that has usage records, once any copied history is past.
pub fn read<'a>(line: Line<'a>, record: &mut Record<'a>) -> Option<()> {
    let (labels, counts) = LABELS.of(line)?;
    let [time, kind, payload_kind, item, cwd, model, role, call_id, name, namespace, response_id] = labels;
    let payload = &mut record.payload;
    record.kind = Kind::deserialize(StrDeserializer::<Error>::new(kind)).ok()?;
    payload.kind = PayloadKind::deserialize(StrDeserializer::<Error>::new(payload_kind)).ok()?;
    match (record.kind, payload.kind) {
        (Kind::Unknown, _) | (Kind::ResponseItem, PayloadKind::AgentMessage) => return None,
        (Kind::EventMsg, PayloadKind::UserMessage | PayloadKind::ThreadNameUpdated) => return None,
        (Kind::EventMsg, PayloadKind::ThreadSettingsApplied) => return None,
        (Kind::EventMsg, _) if matches!(item, "UserMessage" | "McpToolCall") => return None,
        (Kind::TurnContext, _) => (payload.cwd, payload.model) = (cwd.into(), model.into()),
        (Kind::TokenUsageRecord, _) if counts == [None; 4] => return None,
        (Kind::TokenUsageRecord, _) => {
            payload.usage = Some(Usage::of_counts(counts));
            (payload.response_id, payload.model) = (response_id.into(), model.into());
        }
        (Kind::ResponseItem, _) => {
            (payload.role, payload.call_id) = (role.into(), call_id.into());
            (payload.name, payload.namespace) = (name.into(), namespace.into());
        }
        _ => {}
    }
    record.timestamp = time.into();
    Some(())
}
