//! Cursor: the editor's key-value store, and the transcripts of its CLI. Every field may be missing.

mod editor;
mod workspaces;

use agents_sdk::document::{self, Loose};
use agents_sdk::live::{LiveSession, Observation, Profile};
use agents_sdk::time::Time;
use agents_sdk::{Adapter, Recorder, Relation, Result, Source, files, jsonl};
use serde_json::Value;

const PROFILE: Profile = Profile::ELSEWHERE
    .helpers(&[
        "-v",
        "about",
        "create-chat",
        "login",
        "logout",
        "ls",
        "mcp",
        "models",
        "status",
        "update",
        "worker-server",
    ])
    .without_approvals();

struct Cursor;

impl Adapter for Cursor {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        match (source.name(), files::name(source.folder())) {
            ("state.vscdb", "globalStorage") => editor::read(source, out),
            ("state.vscdb" | "meta.json", _) if out.wanted().is_some() => Ok(()),
            ("state.vscdb", _) => workspaces::read(source, out),
            ("meta.json", id) => read_meta(id, source, out),
            (_, folder) => {
                out.session(source.stem());
                if folder == "subagents" {
                    out.parent(files::name(files::folder(source.folder())), Relation::Subagent);
                }
                jsonl::read(source, out, |_: &mut (), line, out| line.parse().map(|line| record_line(&line, out)))
            }
        }
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        let find = |agents: &[_]| observation.matching::<Self>("projects/*/agent-transcripts/*/*.jsonl", agents);
        Ok(PROFILE.among::<Self>(observation, find))
    }
}

agents_sdk::export!(Cursor);

/// A transcript has no folder and no times.
fn read_meta(id: &str, source: &Source, out: &mut Recorder) -> Result<()> {
    let meta: Value = document::read(&source.path)?.unwrap_or_default();
    out.session(id);
    out.supplement("meta");
    out.cwd(meta["cwd"].text());
    out.at(Time::of(&meta["createdAtMs"]));
    out.at(Time::of(&meta["updatedAtMs"]));
    Ok(())
}

fn record_line(line: &Value, out: &mut Recorder) {
    let content = &line["message"]["content"];
    let (text, calls) = (content.joined(), content.items().iter().filter(|block| block["type"] == "tool_use"));
    match line["role"].text() {
        "user" => {
            let query = text.split_once("<user_query>").and_then(|(_, rest)| rest.rsplit_once("</user_query>"));
            out.prompt_or_task(None, query.map_or(&text, |(query, _)| query.trim()));
        }
        "assistant" => {
            out.reply(None);
            out.text(text.trim_end().trim_end_matches("[REDACTED]").trim_end());
            for call in calls.clone() {
                out.tool_call(None, call["name"].text(), &call["input"]);
            }
            if calls.count() == 0 {
                out.turn_ended();
            }
        }
        _ if line["type"] == "turn_ended" => out.turn_ended(),
        _ => {}
    }
}
