//! A short cut: of most records a scan needs a few labels, and of a usage record also the counts.

use agents_sdk::jsonl::{Labels, Line};
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use crate::fields;
use crate::records::{Kind, PayloadKind, Record};
use crate::usage::Usage;

#[rustfmt::skip]
const COUNTS: &[&str; 6] = &[
    fields::BILL[0], fields::BILL[1], fields::BILL[2], fields::BILL[3],
    "payload.rate_limits.primary.window_minutes", "payload.rate_limits.secondary.window_minutes",
];

#[rustfmt::skip]
static LABELS: Labels<11, 6> = Labels::new(
    &[
        "timestamp", "type", "payload.type", "payload.item.type", "payload.cwd", "payload.model", "payload.role",
        "payload.call_id", "payload.name", "payload.namespace", "payload.response_id",
    ],
    COUNTS,
);

/// Fills in an empty `record`, without its texts, unless the line needs a closer look.
///
/// It is for a file that has usage records, once any copied history is past.
pub fn read<'a>(line: Line<'a>, record: &mut Record<'a>, has_window: bool) -> Option<()> {
    let (labels, [counts @ .., primary, secondary]) = LABELS.of(line)?;
    let [time, kind, payload_kind, item, cwd, model, role, call_id, name, namespace, response_id] = labels;
    let payload = &mut record.payload;
    record.kind = Kind::deserialize(StrDeserializer::<Error>::new(kind)).ok()?;
    payload.kind = PayloadKind::deserialize(StrDeserializer::<Error>::new(payload_kind)).ok()?;
    match (record.kind, payload.kind) {
        (Kind::Unknown, _) | (Kind::ResponseItem, PayloadKind::AgentMessage) => return None,
        (Kind::EventMsg, PayloadKind::UserMessage | PayloadKind::ThreadNameUpdated) => return None,
        (Kind::EventMsg, PayloadKind::TokenCount) if !has_window || primary.or(secondary).is_some() => return None,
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
