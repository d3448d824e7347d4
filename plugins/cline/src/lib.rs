//! Cline: a folder for each session, with a manifest, its messages, and those of its sub-agents.

use agents_sdk::document::{self, Lazy, Loose};
use agents_sdk::live::{LiveSession, Observation, Profile, Step};
use agents_sdk::time::Time;
use agents_sdk::{
    Adapter, Blocks, Call, ContentBlock, Recorder, Relation, Result, Source, Tokens, ToolStatus, Usage, files,
};
use serde::Deserialize;
use serde_json::Value;

const PROFILE: Profile = Profile::ELSEWHERE.helpers(&[
    "-V",
    "--cline-hub-daemon",
    "auth",
    "config",
    "doctor",
    "history",
    "hub",
    "mcp",
    "update",
    "version",
]);

/// Where sessions lie below each kind of root.
const PATTERNS: [&str; 3] = ["data/sessions/*/*.messages.json", "sessions/*/*.messages.json", "*/*.messages.json"];

/// How the app's prompts start that have no other mark.
const NUDGES: [&str; 2] = ["[TASK RESUMPTION]", "The user approved switching to act mode."];

#[derive(Deserialize)]
struct Conversation {
    messages: Vec<Lazy>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    id: Option<String>,
    role: String,
    content: Blocks,
    ts: Time,
    model_info: Value,
    metrics: Option<Usage>,
    metadata: Value,
}

struct Cline;

impl Adapter for Cline {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        let Some(Conversation { messages }) = document::read_source(source, out)? else { return Ok(()) };
        let (session, name) = (files::name(source.folder()), source.name().trim_end_matches(".messages.json"));
        let manifest = files::optional(document::read(&format!("{}/{session}.json", source.folder())));
        let manifest: Value = manifest
            .map(Option::flatten)
            .unwrap_or_else(|error| {
                out.warn(&format!("its manifest cannot be read ({error}), so it has no folder"));
                None
            })
            .unwrap_or_default();
        out.session(&if name == session { session.to_owned() } else { format!("{session}__{name}") });
        out.cwd(manifest["cwd"].text());
        out.git_branch(manifest["metadata"]["git"]["branch"].text());
        if name == session {
            begin(&manifest, out)
        } else {
            out.parent(session, Relation::Subagent)
        }
        for (number, message) in (1..).zip(messages) {
            match message.parse() {
                Ok(message) => record_message(&message, out),
                Err(error) => {
                    out.damaged(&format!("message {number} cannot be read ({error})"), &message.value().to_string())
                }
            }
        }
        // A prompt is written only with the reply to it.
        if manifest["status"] == "running" && name == session && out.wanted().is_some() {
            out.at(files::stat(&format!("{}/{session}.json", source.folder()))?.modified_at);
            out.step(Step::Progress);
        }
        Ok(())
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        let find = |agents: &[_]| PATTERNS.iter().flat_map(|it| observation.matching::<Self>(it, agents)).collect();
        Ok(PROFILE.among::<Self>(observation, find))
    }
}

agents_sdk::export!(Cline);

fn begin(manifest: &Value, out: &mut Recorder) {
    let (title, fork) = (manifest["metadata"]["title"].given(), &manifest["metadata"]["fork"]);
    title.iter().for_each(|title| out.agent_title(title));
    out.at(Time::of(&manifest["started_at"]));
    fork["forkedFromSessionId"].given().iter().for_each(|id| out.parent(id, Relation::Fork));
    out.forked_at(Time::of(&fork["forkedAt"]));
}

fn record_message(Message { id, role, content, ts, model_info, metrics, metadata }: &Message, out: &mut Recorder) {
    out.at(*ts);
    // The app's own rows have a role too, but nobody said them.
    if metadata["displayRole"] == "error" {
        return out.failed(&content.text());
    } else if metadata["displayOnly"] == true {
        return out.notice(&content.text());
    } else if metadata["kind"] == "compaction_summary" {
        return out.compacted(&content.text());
    } else if role != "assistant" {
        content.tool_results().for_each(|result| record_result(result, out));
        return content.record_prompt(&[], out, |out, text| match typed(text) {
            text if metadata["userRunSpan"] == 0 || NUDGES.iter().any(|it| text.starts_with(it)) => out.injected(text),
            text => out.prompt_or_task(id.as_deref(), text),
        });
    }
    out.model(model_info["id"].text());
    content.record_reply(id.as_deref(), out);
    if let Some(usage) = metrics {
        out.call(Call::new(Tokens::from_total_input(usage.tokens)).cost_usd(usage.others["cost"].as_f64()));
    }
    if !content.has_tool_call() {
        out.turn_ended();
    }
}

fn typed(text: &str) -> &str {
    let inside = || text.strip_prefix("<user_input")?.split_once('>')?.1.trim_end().strip_suffix("</user_input>");
    inside().unwrap_or(text)
}

/// A result has an item for each command or file, or is one such item as JSON in a string.
fn record_result(result: &ContentBlock, out: &mut Recorder) {
    let content = result.content.value();
    let content = content.unpacked().ok().filter(Value::is_object).unwrap_or(content);
    let items = if content.is_array() { content.items() } else { std::slice::from_ref(&content) };
    let text = |item: &Value| {
        let said = [item, &item["result"], &item["text"], &item["error"]].into_iter().find_map(Loose::given);
        said.map_or_else(|| item["result"].joined(), str::to_owned)
    };
    let failure = items.iter().find(|item| item["success"] == false);
    let status = if failure.is_some() || result.is_error == Some(true) { ToolStatus::Failed } else { ToolStatus::Done };
    if let Some(call) = out.tool_result(&result.id, status, &Vec::from_iter(items.iter().map(text)).join("\n")) {
        call.set_exit_code(
            failure.and_then(|it| it["error"].text().strip_prefix("Command exited with code ")?.parse().ok()),
        );
    }
}
