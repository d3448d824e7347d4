//! A scan's short cut: of most records it needs a few labels, and of a reply also what it cost.

use agents_sdk::jsonl::{Labels, Line};
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use crate::fields;
use crate::records::{Block, Kind, Record, Usage};

#[rustfmt::skip]
static LABELS: Labels<12, 6> = Labels::new(
    &[
        "type", "timestamp", "gitBranch", "slug", "forkedFrom.sessionId", "requestSessionId", "attachment.type",
        "message.id", "message.model", "message.content.type", "message.content.id", "message.content.name",
    ],
    fields::BILL,
);

/// Fills in an empty `record` of a session whose id and folder are known, unless the line needs a closer look.
pub fn read<'a>(line: Line<'a>, record: &mut Record<'a>) -> Option<()> {
    let (labels, [cost_usd, counts @ ..]) = LABELS.of(line)?;
    let [kind, time, branch, slug, origin, payer, attachment, id, model, block, tool_id, tool] = labels;
    record.kind = match Kind::deserialize(StrDeserializer::<Error>::new(kind)).ok()? {
        // A tool's result says no more than an attachment does: when and where the session was.
        Kind::User if block == "tool_result" => Kind::Attachment,
        Kind::Attachment if attachment != "queued_command" => Kind::Attachment,
        Kind::Assistant if !id.is_empty() && tool != "Skill" && cost_usd.is_none() => {
            record.message.usage = Some(Usage::of_counts(counts));
            (record.message.id, record.message.model) = (id.into(), model.into());
            if block == "tool_use" {
                let (kind, id, name) = (block.into(), tool_id.into(), tool.into());
                record.message.content.blocks = vec![Block { kind, id, name, ..Block::default() }];
            }
            Kind::Assistant
        }
        kind @ (Kind::System | Kind::Progress | Kind::Bookkeeping) => kind,
        _ => return None,
    };
    (record.timestamp, record.git_branch, record.slug) = (time.into(), branch.into(), slug.into());
    record.request_session_id = payer.into();
    if !origin.is_empty() {
        record.forked_from.get_or_insert_default().session_id = origin.into();
    }
    Some(())
}
