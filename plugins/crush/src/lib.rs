//! Crush: a database in each project, which has costs and no counts of tokens.

use agents_sdk::changes::{self, Reading};
use agents_sdk::document::{self, Loose};
use agents_sdk::live::{LiveSession, Observation, Profile};
use agents_sdk::sqlite::{self, Table};
use agents_sdk::{Adapter, Call, Recorder, Relation, Result, Source, Timestamp, Tokens, ToolStatus, files};
use serde_json::Value;

const SESSION: &str = "parent_session_id title message_count prompt_tokens cost created_at updated_at";
const MESSAGE: &str = "id role parts model created_at finished_at is_summary_message";

const CHANGES: &str = "(SELECT concat_ws(' ', rowid, updated_at, length(parts)) FROM messages WHERE session_id = s.id ORDER BY rowid DESC LIMIT 1)";
const RUNNING: &str = "SELECT id, ?1 AS cwd, created_at * 1000 AS started, updated_at * 1000 AS updated FROM sessions \
    WHERE parent_session_id IS NULL";

const PROFILE: Profile = Profile::ELSEWHERE.helpers(&[
    "-v",
    "completion",
    "dirs",
    "help",
    "login",
    "logs",
    "models",
    "projects",
    "stats",
    "update-providers",
]);

struct Crush;

impl Adapter for Crush {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        // The host finds the databases by this list, and leaves it to us to tell of its damage.
        if source.name() == "projects.json" {
            return document::read::<Value>(&source.path).map(drop);
        }
        let tables = [Table::open(&source.path, "sessions", SESSION)?, Table::open(&source.path, "messages", MESSAGE)?];
        changes::read(out, || tables[0].revisions(CHANGES), |id, out| read_session(id, source, &tables, out))
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        Ok(PROFILE.among::<Self>(observation, |agents| observation.queried("crush.db", RUNNING, agents)))
    }
}

agents_sdk::export!(Crush);

fn read_session(id: &str, source: &Source, [sessions, messages]: &[Table; 2], out: &mut Recorder) -> Result<Reading> {
    let session = sessions.row(id)?;
    out.session(id);
    out.restart();
    out.at(seconds(&session["created_at"]));
    // The database does not name its project, so only its usual place tells.
    if files::name(source.folder()) == ".crush" {
        out.cwd(files::folder(source.folder()));
    }
    session["parent_session_id"].given().iter().for_each(|id| out.parent(id, Relation::Subagent));
    match session["title"].text() {
        "" | "New Session" | "New Agent Session" | "Untitled Session" => {}
        title => out.agent_title(title),
    }
    let reading = messages.rows_of(id, out, record_message)?;
    // Its cost includes its sub-agents', which have their own. The difference is in billionths, to be a whole number.
    let sql = "SELECT CAST(round((cost - (SELECT total(cost) FROM sessions WHERE parent_session_id = ?1)) * 1e9) AS INTEGER) \
        FROM sessions WHERE id = ?1";
    let own = sqlite::query(&source.path, sql, &[id.into()])?.first().and_then(|row| row.integer(0));
    let cost = own.filter(|&cost| cost > 0).map(|cost| cost as f64 / 1e9);
    out.call(Call::new(Tokens::default()).cost_usd(cost).approximate().total());
    session["prompt_tokens"].as_u64().into_iter().for_each(|tokens| out.context_used(tokens));
    Ok(reading)
}

fn record_message(row: &Value, out: &mut Recorder) -> Result<()> {
    let (key, parts) = (row["id"].given(), row["parts"].unpacked::<Vec<Value>>()?);
    let texts = parts.iter().filter(|part| part["type"] == "text").map(|part| part["data"]["text"].text());
    out.at(seconds(&row["created_at"]));
    match row["role"].text() {
        _ if row["is_summary_message"] == 1 => {
            out.compacted(&String::from_iter(texts));
            out.turn_ended();
        }
        "user" => out.prompt_or_task(key, &Vec::from_iter(texts).join("\n")),
        "assistant" => {
            out.model(row["model"].text());
            out.reply(key);
            parts.iter().for_each(|part| record_part(key, part["type"].text(), &part["data"], out));
        }
        "tool" => {
            parts.iter().filter(|part| part["type"] == "tool_result").for_each(|part| record_result(&part["data"], out))
        }
        role => return Err(format!("unknown role `{role}`").into()),
    }
    Ok(())
}

fn record_part(key: Option<&str>, kind: &str, data: &Value, out: &mut Recorder) {
    match kind {
        "text" => out.text(data["text"].text()),
        "reasoning" => out.thinking(data["thinking"].text()),
        "tool_call" => {
            let (id, input) = (data["id"].text(), data["input"].unpacked().unwrap_or(data["input"].clone()));
            if let Some(call) = out.tool_call_in(key, id, data["name"].text(), &input) {
                call.set_subagent(&format!("{}$${id}", key.unwrap_or_default()));
            }
        }
        "finish" => {
            out.at(seconds(&data["time"]));
            match data["reason"].text() {
                "tool_use" => {}
                "canceled" | "permission_denied" => out.interrupted(),
                "error" => out.failed(data["details"].given().unwrap_or(data["message"].text())),
                _ => out.turn_ended(),
            }
        }
        _ => {}
    }
}

fn record_result(data: &Value, out: &mut Recorder) {
    let content = data["content"].text();
    let output =
        content.strip_suffix("</cwd>").and_then(|rest| rest.rsplit_once("<cwd>")).map_or(content, |it| it.0.trim());
    let status = if data["is_error"] == true { ToolStatus::Failed } else { ToolStatus::Done };
    if let Some(call) = out.tool_result(data["tool_call_id"].text(), status, output) {
        call.set_exit_code_after("Exit code ");
    }
}

fn seconds(value: &Value) -> Option<Timestamp> {
    value.as_i64().filter(|&seconds| seconds > 0)?.checked_mul(1000)
}
