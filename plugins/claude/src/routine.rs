//! A scan's short cut: of most records it needs a few labels, and of a reply also what it cost.

use agents_sdk::jsonl::{Labels, Line};
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use crate::billing::{CacheCreation, ServerTools, Usage};
use crate::records::{Block, Kind, Record};

#[rustfmt::skip]
static LABELS: Labels<17, 9> = Labels::new(
    &[
        "type", "uuid", "timestamp", "gitBranch", "slug", "forkedFrom.sessionId", "requestSessionId", "attachment.type",
        "requestId", "message.id", "message.model", "message.content.type", "message.content.id", "message.content.name",
        "message.usage.speed", "message.usage.inference_geo", "message.usage.iterations.type",
    ],
    &[
        "message.usage.input_tokens", "message.usage.output_tokens", "message.usage.cache_read_input_tokens",
        "message.usage.cache_creation_input_tokens", "message.usage.cache_creation.ephemeral_1h_input_tokens",
        "message.usage.server_tool_use.web_search_requests",
        // Any of these calls for a closer look.
        "costUSD", "message.pausedResponses.usage.input_tokens", "message.pausedResponses.usage.output_tokens",
    ],
);

/// Fills in an empty `record` of a session whose id and folder are known, unless the line needs a closer look.
pub fn read<'a>(line: Line<'a>, record: &mut Record<'a>) -> Option<()> {
    let (labels, [input, output, cache_read, cache_write, long, searches, rare @ ..]) = LABELS.of(line)?;
    let [kind, uuid, time, branch, slug, origin, payer, attachment, of_reply @ ..] = labels;
    let [request, id, model, block, tool_id, tool, speed, region, iteration] = of_reply;
    record.kind = match Kind::deserialize(StrDeserializer::<Error>::new(kind)).ok()? {
        Kind::User if block == "tool_result" => Kind::ToolResult,
        Kind::Attachment if attachment != "queued_command" => Kind::Attachment,
        Kind::Assistant if tool != "Skill" && matches!((rare, iteration), ([None, None, None], "" | "message")) => {
            record.message.usage = Some(Usage {
                input_tokens: input,
                output_tokens: output,
                cache_read_input_tokens: cache_read,
                cache_creation_input_tokens: cache_write,
                cache_creation: Some(CacheCreation { ephemeral_1h_input_tokens: long }),
                server_tool_use: Some(ServerTools { web_search_requests: searches }),
                speed: speed.into(),
                inference_geo: region.into(),
                ..Usage::default()
            });
            (record.request_id, record.message.id, record.message.model) = (request.into(), id.into(), model.into());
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
    (record.uuid, record.request_session_id) = (uuid.into(), payer.into());
    if !origin.is_empty() {
        record.forked_from.get_or_insert_default().session_id = origin.into();
    }
    Some(())
}
