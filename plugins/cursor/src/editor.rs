//! The editor's sessions. Its store has gigabytes, so only the rows of those that changed are read.

use std::cell::LazyCell;

use agents_sdk::changes::{self, Reading};
use agents_sdk::document::Loose;
use agents_sdk::time::Time;
use agents_sdk::{Call, Recorder, Relation, Result, Source, Tokens, ToolStatus, keyvalue};
use serde_json::Value;

use crate::workspaces::Workspaces;

const TABLE: &str = "cursorDiskKV";
const SESSION: &str = "composerData:";

/// What a message is taken to weigh, so that a step of the scan ends in good time.
const MESSAGE_BYTES: i64 = 32 << 10;

pub fn read(source: &Source, out: &mut Recorder) -> Result<()> {
    let workspaces = LazyCell::new(|| Workspaces::of(source));
    let read_session = |id: &str, out: &mut Recorder| {
        let session: Value = keyvalue::get(&source.path, TABLE, &format!("{SESSION}{id}"))?.unwrap_or_default();
        out.session(id);
        // The editor also writes a transcript, which has less.
        out.part("", 1);
        out.restart();
        // Edits leave messages that this list no longer names. Early versions have the messages in it.
        let headers = session["fullConversationHeadersOnly"].items();
        let list = if headers.is_empty() { session["conversation"].items() } else { headers };
        let mut reading = Reading { bytes: list.len() as i64 * MESSAGE_BYTES, damage: None };
        if !list.is_empty() {
            begin(&session, out);
            workspaces.folder(id, &session).iter().for_each(|folder| out.cwd(folder));
        }
        for header in list {
            let key = format!("bubbleId:{id}:{}", header["bubbleId"].text());
            if let Some(message) = reading.sound(&key, keyvalue::get::<Value>(&source.path, TABLE, &key), out) {
                record_message(message.as_ref().unwrap_or(header), out);
            }
        }
        out.at(Time::of(&session["lastUpdatedAt"]).get().filter(|_| !list.is_empty()));
        Ok(reading)
    };
    changes::read(out, || keyvalue::revisions(&source.path, TABLE, SESSION), read_session)
}

fn begin(session: &Value, out: &mut Recorder) {
    out.at(Time::of(&session["createdAt"]));
    out.badge("editor");
    session["name"].given().iter().for_each(|title| out.agent_title(title));
    out.model(session["modelConfig"]["modelName"].given().filter(|&name| name != "default").unwrap_or_default());
    session["subagentInfo"]["parentComposerId"].given().iter().for_each(|id| out.parent(id, Relation::Subagent));
}

fn record_message(message: &Value, out: &mut Recorder) {
    let (key, tool) = (message["bubbleId"].given(), &message["toolFormerData"]);
    out.at(Time::of(&message["createdAt"]));
    if message["type"] == 1 {
        return message["text"].given().iter().for_each(|text| out.prompt_or_task(key, text));
    }
    out.thinking(message["thinking"]["text"].text());
    out.text(message["text"].text());
    if let Some(name) = tool["name"].given() {
        let input = tool["rawArgs"].unpacked().or_else(|_| tool["params"].unpacked()).unwrap_or_default();
        if let Some(call) = out.tool_call(key, name.trim_end_matches("_v2"), &input) {
            call.output = tool["result"].given().map(str::to_owned);
            call.status = match tool["status"].text() {
                "completed" => ToolStatus::Done,
                "error" => ToolStatus::Failed,
                "cancelled" => ToolStatus::Cancelled,
                _ => ToolStatus::Pending,
            };
        }
    }
    // Only a turn's last message has counts, and those leave the cache out.
    let [input, output] = ["inputTokens", "outputTokens"].map(|name| message["tokenCount"][name].as_u64());
    out.call(Call::new(Tokens::new(input, output, None, None)).shared_key(key).approximate().total());
}
