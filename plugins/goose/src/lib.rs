//! Goose: one database, with a ledger of requests beside the messages.

use agents_sdk::changes::{self, Reading};
use agents_sdk::document::Loose;
use agents_sdk::live::{LiveSession, Observation, Profile};
use agents_sdk::sqlite::Table;
use agents_sdk::{Adapter, Call, Recorder, Relation, Result, Source, Timestamp, Tokens, ToolStatus, time};
use serde_json::Value;

/// Not `extension_data`, which may hold keys.
const SESSION: &str = "name description user_set_name working_dir session_type parent_session_id model_config_json archived_at \
    created_at updated_at accumulated_input_tokens accumulated_output_tokens accumulated_cache_read_tokens accumulated_cache_write_tokens";
const MESSAGE: &str = "role content_json created_timestamp metadata_json";
const LEDGER: &str =
    "created_timestamp model input_tokens output_tokens cache_read_tokens cache_write_tokens cost cost_source";

const CHANGES: &str = "(SELECT count(*) || ' ' || max(rowid) FROM messages WHERE session_id = s.id)";
const RUNNING: &str = "SELECT id, working_dir AS cwd, unixepoch(created_at) * 1000 AS started, unixepoch(updated_at) * 1000 AS updated \
    FROM sessions WHERE session_type <> 'sub_agent'";

const PROFILE: Profile = Profile::ELSEWHERE.helpers(&[
    "-V",
    "completion",
    "configure",
    "doctor",
    "help",
    "info",
    "mcp",
    "recipe",
    "schedule",
    "term",
    "update",
]);

struct Goose;

impl Adapter for Goose {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        let open = |name, columns| Table::open(&source.path, name, columns);
        let tables = [open("sessions", SESSION)?, open("messages", MESSAGE)?, open("usage_ledger", LEDGER)?];
        changes::read(out, || tables[0].revisions(CHANGES), |id, out| read_session(id, &tables, out))
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        Ok(PROFILE.among::<Self>(observation, |agents| observation.queried("sessions/sessions.db", RUNNING, agents)))
    }
}

agents_sdk::export!(Goose);

fn read_session(id: &str, [sessions, messages, ledger]: &[Table; 3], out: &mut Recorder) -> Result<Reading> {
    let session = sessions.row(id)?;
    out.session(id);
    out.restart();
    begin(&session, out);
    let reading = messages.rows_of(id, out, record_message)?;
    out.forked_at(None);
    out.inherited(false);
    if out.wanted().is_none() {
        let mut has_ledger = false;
        ledger.rows_of(id, out, |row, out| {
            has_ledger = true;
            out.at(seconds(&row["created_timestamp"]));
            let call = call(row, |kind| format!("{kind}_tokens")).cost_usd(row["cost"].as_f64());
            let call = row["model"].given().iter().fold(call, |call, model| call.model(model));
            out.call(if row["cost_source"] == "carried_forward" { call.total() } else { call });
            Ok(())
        })?;
        if !has_ledger {
            out.call(call(&session, |kind| format!("accumulated_{kind}_tokens")).total());
        }
    }
    Ok(reading)
}

fn begin(session: &Value, out: &mut Recorder) {
    let created = session["created_at"].text().replace(' ', "T");
    let created = time::parse(&created).or_else(|| time::parse(&format!("{created}Z")));
    out.at(created);
    // A fork's copies keep their times, and nothing else marks them.
    out.forked_at(created.map(|time| time - time % 1000));
    out.cwd(session["working_dir"].text());
    out.model(session["model_config_json"].unpacked::<Value>().unwrap_or_default()["model_name"].text());
    match session["name"].given().or(session["description"].given()) {
        Some(title) if session["user_set_name"] == 1 => out.user_title(title),
        Some("Delegated task" | "CLI Session" | "New Chat") | None => {}
        Some(title) => out.agent_title(title),
    }
    if session["session_type"] == "sub_agent" {
        out.subagent();
        session["parent_session_id"].given().iter().for_each(|id| out.parent(id, Relation::Subagent));
    }
    if !session["archived_at"].is_null() {
        out.badge("archived");
    }
}

fn record_message(row: &Value, out: &mut Recorder) -> Result<()> {
    let (blocks, facts): (Value, Value) =
        (row["content_json"].unpacked()?, row["metadata_json"].unpacked().unwrap_or_default());
    let (text, is_reply) = (blocks.joined(), row["role"] == "assistant");
    out.at(seconds(&row["created_timestamp"]));
    if facts["userVisible"] == false {
        out.injected(&text);
        return Ok(());
    } else if is_reply {
        out.model(facts["inference"]["requestedModel"].text());
        out.reply(None);
    } else if !text.is_empty() {
        let task = text.strip_prefix("Subagent ID: ").and_then(|rest| Some(rest.split_once("\n\n")?.1));
        out.prompt_or_task(None, task.unwrap_or(&text));
    }
    for block in blocks.items() {
        match (block["type"].text(), &block["toolCall"]["value"]) {
            ("text", _) if is_reply => out.text(block["text"].text()),
            ("thinking", _) => out.thinking(block["thinking"].text()),
            ("image", _) => out.image(block["mimeType"].text(), block["data"].text()),
            ("toolRequest", call) => {
                let name = call["name"].text().trim_start_matches("developer__");
                out.tool_call_in(None, block["id"].text(), name, &call["arguments"]);
            }
            ("toolResponse", _) => record_result(block["id"].text(), &block["toolResult"], out),
            ("systemNotification", _) => out.notice(block["msg"].text()),
            _ => {}
        }
    }
    if is_reply && out.wanted().is_some() {
        out.call(call(&facts["usage"], |kind| format!("{}Tokens", kind.replace("_r", "R").replace("_w", "W"))));
        if !text.is_empty() && blocks.items().iter().all(|block| block["type"] != "toolRequest") {
            out.turn_ended();
        }
    }
    Ok(())
}

fn record_result(id: &str, result: &Value, out: &mut Recorder) {
    let value = &result["value"];
    let status =
        if result["status"] == "error" || value["isError"] == true { ToolStatus::Failed } else { ToolStatus::Done };
    // Older versions have the list of content as the value.
    let output = [value["content"].joined(), value.joined(), result["error"].joined()].concat();
    if let Some(call) = out.tool_result(id, status, &output) {
        call.set_exit_code(value["structuredContent"]["exit_code"].code());
        value["_meta"]["subagent_session_id"].given().iter().for_each(|id| call.set_subagent(id));
    }
}

fn call(counts: &Value, name: impl Fn(&str) -> String) -> Call {
    let [sent, output, read, written] =
        ["input", "output", "cache_read", "cache_write"].map(|kind| counts[name(kind)].as_u64());
    Call::new(Tokens::from_total_input(Tokens::new(sent, output, read, written)))
}

fn seconds(value: &Value) -> Option<Timestamp> {
    value.as_i64()?.checked_mul(1000)
}
