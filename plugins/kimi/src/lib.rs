//! Kimi Code: a folder for each session, with its facts in `state.json` and a JSONL file for each of its agents.

use agents_sdk::document::{self, Loose};
use agents_sdk::live::{LiveSession, Observation, Profile, Step};
use agents_sdk::time::Time;
use agents_sdk::{Adapter, Call, Recorder, Relation, Result, Source, Tokens, ToolStatus, files, jsonl};
use serde_json::Value;

const MAIN: &str = "main";

const PROFILE: Profile = Profile::ELSEWHERE.helpers(&["-V", "export", "fork", "login", "migrate", "upgrade"]);

struct Kimi;

impl Adapter for Kimi {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        let (agent, folder) = (files::name(source.folder()), files::folder(files::folder(source.folder())));
        let session = files::name(folder);
        out.session(&session_id(session, agent));
        match files::optional(document::read(&format!("{folder}/state.json"))) {
            Ok(state) => record_state(session, agent, &state.flatten().unwrap_or_default(), out),
            Err(error) => {
                out.warn(&format!("its state.json cannot be read ({error}), so it has no title"));
                record_state(session, agent, &Value::Null, out);
            }
        }
        jsonl::read(source, out, |_: &mut (), line, out| {
            let record: Value = line.parse()?;
            if record["type"].is_null() {
                return line.unknown();
            }
            record_line(session, &record, out);
            Ok(())
        })
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        let find = |agents: &[_]| observation.matching::<Self>("sessions/*/*/agents/main/wire.jsonl", agents);
        Ok(PROFILE.among::<Self>(observation, find))
    }
}

agents_sdk::export!(Kimi);

/// The names of sub-agents repeat in every session.
fn session_id(session: &str, agent: &str) -> String {
    if agent == MAIN { session.to_owned() } else { format!("{agent}-{session}") }
}

fn record_state(session: &str, agent: &str, state: &Value, out: &mut Recorder) {
    out.cwd(state["cwd"].text());
    if agent != MAIN {
        let parent = state["agents"][agent]["parentAgentId"].given().unwrap_or(MAIN);
        return out.parent(&session_id(session, parent), Relation::Subagent);
    }
    state["forkedFrom"].given().iter().for_each(|id| out.parent(id, Relation::Fork));
    match state["title"].given() {
        Some(title) if state["isCustomTitle"] == true => out.user_title(title),
        Some(title) if !title.starts_with("Fork: ") && title != "New Session" => out.agent_title(title),
        _ => {}
    }
    if state["archived"] == true {
        out.badge("archived");
    }
}

fn record_line(session: &str, record: &Value, out: &mut Recorder) {
    if record["type"] == "forked" {
        out.inherited_so_far();
        out.step(Step::at_rest());
    }
    out.at(Time::of(&record["time"]));
    match record["type"].text() {
        "profile.bind" => out.cwd(record["environmentDisclosure"]["cwd"].text()),
        "turn.prompt" | "turn.steer" => match (record["origin"]["kind"].text(), record["input"].joined()) {
            ("user" | "", text) => out.prompt_or_task(record["promptId"].given(), &text),
            (_, text) if record["origin"]["name"] == "subagent" => out.task(None, &text),
            (_, text) => out.injected(&text),
        },
        "context.append_message" if record["message"]["origin"]["kind"] == "injection" => {
            out.injected(&record["message"]["content"].joined())
        }
        "context.append_loop_event" => record_event(&record["event"], out),
        // Other records have only the model's alias.
        "llm.request" => out.model(record["model"].text()),
        // Three other records repeat these counts.
        "usage.record" => {
            let names = ["inputOther", "output", "inputCacheRead", "inputCacheCreation"];
            let [input, output, read, written] = names.map(|name| record["usage"][name].as_u64());
            out.call(Call::new(Tokens::new(input, output, read, written)));
        }
        "subagent.spawned" => {
            if let Some(call) = out.find_tool_call(record["parentToolCallId"].text()) {
                call.set_subagent(&session_id(session, record["subagentId"].text()));
            }
        }
        "turn.ended" => match record["reason"].text() {
            "completed" => out.turn_ended(),
            "cancelled" => out.interrupted(),
            reason => out.failed(record["error"]["message"].given().unwrap_or(reason)),
        },
        "context.apply_compaction" => out.compacted(record["summary"].text()),
        "context.undo" => out.notice("Went back to an earlier point"),
        _ => {}
    }
}

fn record_event(event: &Value, out: &mut Recorder) {
    let (id, part, result) = (event["toolCallId"].text(), &event["part"], &event["result"]);
    match event["type"].text() {
        "step.begin" => out.reply(None),
        "content.part" if part["type"] == "think" => out.thinking(part["think"].text()),
        "content.part" => out.text(part["text"].text()),
        "tool.call" => _ = out.tool_call_in(event["stepUuid"].given(), id, event["name"].text(), &event["args"]),
        "tool.result" => {
            let status = if result["isError"] == true { ToolStatus::Failed } else { ToolStatus::Done };
            if let Some(call) = out.tool_result(id, status, &result["output"].joined()) {
                call.set_exit_code_after("Command failed with exit code: ");
            }
        }
        _ => {}
    }
}
