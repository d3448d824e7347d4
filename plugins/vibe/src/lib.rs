//! Mistral Vibe: a folder for each session, with a snapshot in chunks and a journal of what has happened since.

mod store;

use agents_sdk::document::Loose;
use agents_sdk::live::{LiveSession, Observation, Profile, Step};
use agents_sdk::time::Time;
use agents_sdk::{Adapter, Call, Recorder, Relation, Result, Source, SubagentView, Tokens, ToolStatus, View, files};
use serde_json::Value;

use store::Stored;

const PROFILE: Profile = Profile::ELSEWHERE.helpers(&["-v", "--setup"]).working(&["to interrupt"]);

struct Vibe;

impl Adapter for Vibe {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        out.session(files::name(source.folder()));
        let Some(stored) = Stored::read(source, out)? else { return Ok(()) };
        let (session, identity) = (&stored.snapshot["session"], &stored.runtime["identity"]);
        out.cwd(stored.runtime["session_metadata"]["cwd"].text());
        out.git_branch(stored.meta["git_branch"].text());
        out.model(stored.meta["config"]["model_name"].text());
        match (identity["kind"].text(), identity["parent_session_id"].given()) {
            ("subagent", Some(parent)) => out.parent(parent, Relation::Subagent),
            ("fork", Some(parent)) => out.parent(parent, Relation::Fork),
            _ => {}
        }
        out.title(session["title"].text(), session["titleSource"] == "manual");
        out.at(Time::of(&session["createdAt"]));
        stored.entries.iter().for_each(|entry| record_entry(entry, out));
        out.inherited(false);
        out.at(Time::of(&session["updatedAt"]));
        record_totals(session, stored.entries.iter().any(|entry| entry["detail"]["kind"] == "subagent"), out);
        match stored.snapshot["latestTurn"]["status"].text() {
            "in_progress" => out.step(Step::Progress),
            "completed" => out.turn_ended(),
            "interrupted" | "cancelled" => out.interrupted(),
            "failed" => out.failed(stored.snapshot["latestTurn"]["error"]["message"].text()),
            _ => out.step(Step::at_rest()),
        }
        Ok(())
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        let find = |agents: &[_]| observation.matching::<Self>("logs/session/unified/*/CURRENT", agents);
        Ok(PROFILE.among::<Self>(observation, find))
    }
}

agents_sdk::export!(Vibe);

/// Entries have no counts, so the total belongs to no turn. It can miss the request that started a sub-agent.
fn record_totals(session: &Value, has_subagent: bool, out: &mut Recorder) {
    let [sent, output, read] =
        ["inputTokens", "outputTokens", "cachedInputTokens"].map(|it| session["tokenUsage"][it].as_u64());
    if out.wanted().is_none() {
        let total = Call::new(Tokens::from_total_input(Tokens::new(sent, output, read, None))).total();
        out.call(if has_subagent { total.approximate() } else { total });
    }
    session["contextUsage"]["inputTokens"].as_u64().into_iter().for_each(|tokens| out.context_used(tokens));
}

fn record_entry(entry: &Value, out: &mut Recorder) {
    let (id, is_copy) = (entry["id"].given(), entry["id"].text().starts_with("imported-"));
    out.inherited(is_copy);
    out.at(Time::of(&entry["createdAt"]));
    match (entry["type"].text(), entry["role"].text(), entry["content"].joined()) {
        ("message", "assistant", text) => out.text(&text),
        ("message", "user", text) if is_copy || entry["source"].text().starts_with("turn_") => {
            out.prompt_or_task(id, &text)
        }
        ("message", _, text) => out.injected(&text),
        ("reasoning", ..) => out.thinking(entry["text"].text()),
        ("effect", ..) => record_effect(id.unwrap_or_default(), &entry["detail"], &entry["state"], out),
        _ => entry["message"].given().iter().for_each(|text| out.notice(text)),
    }
}

fn record_effect(id: &str, detail: &Value, state: &Value, out: &mut Recorder) {
    let (name, input) = (detail["toolName"].text().trim_start_matches("file_system."), &detail["input"]);
    if let Some(call) = out.tool_call(Some(id), name, input).filter(|_| detail["kind"] == "subagent") {
        let task = input["message"].given().unwrap_or(input["task"].text()).to_owned();
        call.set_view(View::Subagent(SubagentView {
            task,
            session_id: detail["childSessionId"].given().map(str::to_owned),
        }));
    }
    let status = match state["status"].text() {
        "completed" => ToolStatus::Done,
        "failed" => ToolStatus::Failed,
        "cancelled" | "skipped" => ToolStatus::Cancelled,
        _ => return,
    };
    let result = &state["output"]["structured_content"];
    let texts = [
        &result["stdout"],
        &result["stderr"],
        &result["content"],
        &state["output"]["content"],
        &state["error"]["message"],
    ];
    let output = Some(texts.map(Loose::joined).concat()).filter(|text| !text.is_empty());
    if let Some(call) = out.tool_result(id, status, output.as_deref().unwrap_or(state["outputText"].text())) {
        call.set_exit_code(result["returncode"].code());
    }
}
