//! The shapes of a session's records.

use std::borrow::Cow;

use agents_sdk::document::Lazy;
use agents_sdk::jsonl::{self, Fields, Line, Sieve, Text};
use agents_sdk::{Error, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::billing::Usage;

pub type Content<'a> = jsonl::Content<'a, Block<'a>>;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(field_identifier, rename_all = "kebab-case")]
pub enum Kind {
    User,
    /// A `user` record of which a scan has seen only that it holds a tool's result.
    #[serde(skip)]
    ToolResult,
    Assistant,
    System,
    Attachment,
    Progress,
    CustomTitle,
    AiTitle,
    Summary,
    QueueOperation,
    Relocated,
    #[serde(alias = "last-prompt", alias = "mode", alias = "permission-mode", alias = "agent-name")]
    #[serde(alias = "tools-used", alias = "call-started", alias = "declined-call")]
    #[serde(alias = "cost-state", alias = "file-history-snapshot", alias = "file-history-delta", alias = "atis-latch")]
    #[serde(alias = "api-request", alias = "api-request-route", alias = "api-request-shape")]
    #[serde(alias = "api-request-blob")]
    Bookkeeping,
    #[default]
    #[serde(other)]
    Unknown,
}

/// The fields of every kind of record, so that a line is parsed once.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Record<'a> {
    #[serde(rename = "type")]
    pub kind: Kind,
    pub uuid: Text<'a>,
    pub parent_uuid: Text<'a>,
    pub timestamp: Text<'a>,
    pub session_id: Text<'a>,
    pub cwd: Text<'a>,
    pub git_branch: Text<'a>,
    pub slug: Text<'a>,
    pub is_sidechain: Option<bool>,
    pub forked_from: Option<Origin<'a>>,
    /// The session that paid for a reply.
    pub request_session_id: Text<'a>,
    pub request_id: Text<'a>,
    pub message: Message<'a>,
    #[serde(rename = "costUSD")]
    pub cost_usd: Option<f64>,
    pub prompt_source: Text<'a>,
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    pub tool_use_result: Option<Box<Value>>,
    pub tool_denial_kind: Text<'a>,
    pub attachment: Option<Box<Attachment<'a>>>,
    /// What a `system` record says, or what is queued.
    pub content: Lazy,
    pub operation: Text<'a>,
    pub reason: Text<'a>,
    pub relocated_cwd: Text<'a>,
    #[serde(rename = "parentToolUseID")]
    pub parent_tool_use_id: Text<'a>,
    /// What a `progress` record reports.
    pub data: Option<Box<Value>>,
    pub custom_title: Text<'a>,
    pub ai_title: Text<'a>,
    pub summary: Lazy,
    pub leaf_uuid: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Origin<'a> {
    pub session_id: Text<'a>,
    pub kind: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Message<'a> {
    pub id: Text<'a>,
    pub model: Text<'a>,
    pub content: Content<'a>,
    pub usage: Option<Usage<'a>>,
    #[serde(rename = "pausedResponses")]
    pub paused_responses: Option<Vec<ModelCall<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    #[serde(alias = "thinking", alias = "tool_name")]
    pub text: Text<'a>,
    #[serde(alias = "tool_use_id")]
    pub id: Text<'a>,
    pub name: Text<'a>,
    pub input: Lazy,
    pub content: Content<'a>,
    pub is_error: Option<bool>,
    pub source: Option<Box<Value>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Attachment<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub command_mode: Text<'a>,
    pub prompt: Content<'a>,
    pub origin: Option<Origin<'a>>,
    pub is_meta: Option<bool>,
    /// The request of a `model_call`.
    pub sent: Option<ModelCall<'a>>,
    /// Its response.
    pub came: Option<ModelCall<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct ModelCall<'a> {
    pub model: Text<'a>,
    pub request_id: Text<'a>,
    pub usage: Option<Usage<'a>>,
}

impl<'a> Record<'a> {
    /// A record of a kind that is not read may give these names to other shapes, so only its kind is kept.
    #[inline(never)]
    pub fn parse(sieve: &'a mut Sieve, line: Line<'a>, fields: &Fields) -> Result<Self> {
        #[derive(Deserialize)]
        struct Tagged {
            #[serde(default, rename = "type")]
            kind: Kind,
        }

        let parsed = match sieve.parse::<Self>(line, fields) {
            Ok(record) if record.needs_all_fields() => line.parse(),
            parsed => parsed,
        };
        parsed.or_else(|error: Error| match line.parse::<Tagged>()?.kind {
            kind @ (Kind::Bookkeeping | Kind::Unknown | Kind::Progress) => Ok(Self { kind, ..Self::default() }),
            _ => Err(error),
        })
    }

    /// Whether it may be a prompt, or calls a skill.
    fn needs_all_fields(&self) -> bool {
        let blocks = &self.message.content.blocks;
        match self.kind {
            Kind::User => blocks.is_empty() || blocks.iter().any(|block| &*block.kind != "tool_result"),
            Kind::QueueOperation => true,
            Kind::Assistant => blocks.iter().any(|block| &*block.name == "Skill"),
            _ => self.attachment.as_ref().is_some_and(|attachment| &*attachment.kind == "queued_command"),
        }
    }
}

impl Block<'_> {
    /// The media type and the data of an image.
    pub fn image(&self) -> Option<(&str, &str)> {
        let source = self.source.as_ref().filter(|_| &*self.kind == "image")?;
        source["media_type"].as_str().zip(source["data"].as_str())
    }
}

pub fn text_of<'a>(content: &'a Content) -> Cow<'a, str> {
    content.joined(|block| block.text.given())
}
