//! Qwen Code: one JSONL file for each session, and one for each sub-agent.

#[cfg(test)]
mod tests;

use agents_sdk::document::{self, Loose};
use agents_sdk::live::{LiveSession, Observation, Profile, Step};
use agents_sdk::time::Time;
use agents_sdk::{Adapter, Call, FileDiff, Recorder, Relation, Result, Source, Tokens, ToolStatus, View, files, jsonl};
use serde_json::Value;

const PROFILE: Profile = Profile::new(|root, cwd| vec![format!("{root}/projects/{}/chats", folder_name(cwd))])
    .helpers(&["-v", "auth", "channel", "extensions", "hooks", "mcp", "serve", "update"])
    .working(&["esc to cancel"]);

struct Qwen;

impl Adapter for Qwen {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        match source.stem().strip_prefix("agent-") {
            Some(id) => begin_subagent(id, source, out),
            None => out.session(source.stem()),
        }
        if files::name(source.folder()) == "archive" {
            out.badge("archived");
        }
        jsonl::read(source, out, |(is_answered, context): &mut (bool, Option<u64>), line, out| {
            let record: Value = line.parse()?;
            let origin = record["forkedFrom"]["sessionId"].given();
            origin.iter().for_each(|id| out.parent(id, Relation::Fork));
            out.inherited(origin.is_some());
            out.at(Time::of(&record["timestamp"]));
            out.cwd(record["cwd"].text());
            out.git_branch(record["gitBranch"].text());
            match record["type"].text() {
                "user" => record_user(&record, out),
                "assistant" => record_reply(&record, std::mem::take(is_answered), out),
                "tool_result" => record_results(&record, out),
                "system" if record["subtype"] == "ui_telemetry" => {
                    *is_answered |= record_event(&record["systemPayload"]["uiEvent"], source, out)
                }
                "system" => record_system(record["subtype"].text(), &record["systemPayload"], out),
                _ => return line.unknown(),
            }
            // The last call may be a helper's, with a context of its own.
            *context = record["usageMetadata"]["promptTokenCount"].as_u64().or(*context);
            context.iter().for_each(|&tokens| out.context_used(tokens));
            Ok(())
        })
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        Ok(PROFILE.sessions::<Self>(observation))
    }
}

agents_sdk::export!(Qwen);

fn begin_subagent(id: &str, source: &Source, out: &mut Recorder) {
    let parent = files::name(source.folder());
    out.session(id);
    // The id is made of a tool call's, which some providers repeat. Namesakes add up, so that none is lost.
    out.part(parent, 0);
    out.parent(parent, Relation::Subagent);
    let path = format!("{}/{}.meta.json", source.folder(), source.stem());
    let facts: Value = document::read(&path).ok().flatten().unwrap_or_default();
    out.model(facts["persistedCliFlags"]["model"].text());
    facts["description"].given().iter().for_each(|title| out.agent_title(title));
}

fn record_user(record: &Value, out: &mut Recorder) {
    let parts = &record["message"]["parts"];
    match record["provenance"].as_str() {
        Some("real_user") | None => out.prompt_or_task(record["uuid"].given(), &parts.joined()),
        Some(_) => out.injected(&parts.joined()),
    }
    for image in parts.items().iter().map(|part| &part["inlineData"]).filter(|image| image.is_object()) {
        out.image(image["mimeType"].text(), image["data"].text());
    }
}

fn record_reply(record: &Value, is_answered: bool, out: &mut Recorder) {
    let (key, parts, usage) = (record["uuid"].given(), record["message"]["parts"].items(), &record["usageMetadata"]);
    out.model(record["model"].text());
    if !parts.is_empty() {
        out.reply(key);
    }
    for part in parts {
        match &part["functionCall"] {
            Value::Null if part["thought"] == true => out.thinking(part["text"].text()),
            Value::Null => out.text(part["text"].text()),
            call => _ = out.tool_call_in(key, call["id"].text(), call["name"].text(), &call["args"]),
        }
    }
    if !is_answered || out.wanted().is_some() {
        out.call(call(
            usage,
            ["promptTokenCount", "cachedContentTokenCount", "totalTokenCount", "candidatesTokenCount"],
        ));
    }
    record["contextWindowSize"].as_u64().into_iter().for_each(|tokens| out.context_window(tokens));
    if !parts.is_empty() && parts.iter().all(|part| part["functionCall"].is_null()) {
        // Of a reply that is stopped, only the words so far are written.
        out.step(if is_answered || !usage.is_null() { Step::End(None) } else { Step::interrupted() });
    }
}

fn record_results(record: &Value, out: &mut Recorder) {
    let (outcome, shown) = (&record["toolCallResult"]["status"], &record["toolCallResult"]["resultDisplay"]);
    for result in record["message"]["parts"].items().iter().map(|part| &part["functionResponse"]) {
        let (Some(id), response) = (result["id"].given(), &result["response"]) else { continue };
        let status = match response["error"].is_null() {
            _ if outcome == "cancelled" => ToolStatus::Cancelled,
            true => ToolStatus::Done,
            false => ToolStatus::Failed,
        };
        let output = shown["output"].given().or(response["output"].given()).unwrap_or(response["error"].text());
        let Some(call) = out.tool_result(id, status, output) else { continue };
        call.set_exit_code(shown["exitCode"].code());
        shown["subagentName"].given().iter().for_each(|name| call.set_subagent(&format!("{name}-{id}")));
        let diff = shown["filePath"].given().and_then(|path| FileDiff::from_unified(path, shown["fileDiff"].text()));
        diff.into_iter().for_each(|diff| call.set_view(View::Diff(vec![diff])));
    }
}

/// Events also have the requests that left no reply in any file. Says whether this one is for the reply that follows.
fn record_event(event: &Value, source: &Source, out: &mut Recorder) -> bool {
    let is_own = event["subagent_name"].is_null() && event["subagent_id"].is_null();
    let is_response = event["event.name"] == "qwen-code.api_response";
    let has_file = |id: &str| {
        let project = files::folder(source.folder().trim_end_matches("/archive"));
        files::stat(&format!("{project}/subagents/{}/agent-{id}.jsonl", source.stem())).is_ok()
    };
    // A transcript shows tokens on the reply that they belong to.
    if is_response && out.wanted().is_none() && !event["subagent_id"].given().is_some_and(has_file) {
        let names = ["input_token_count", "cached_content_token_count", "total_token_count", "output_token_count"];
        out.call(call(event, names).model(event["model"].text()));
    }
    if is_own && event["event.name"] == "qwen-code.api_error" {
        out.failed(event["error_message"].given().unwrap_or(event["error"].text()));
    }
    is_response && is_own
}

fn record_system(subtype: &str, payload: &Value, out: &mut Recorder) {
    match subtype {
        "custom_title" if payload["titleSource"] == "auto" => out.agent_title(payload["customTitle"].text()),
        "custom_title" => out.user_title(payload["customTitle"].text()),
        "chat_compression" => out.compacted(""),
        "rewind" => out.notice("Went back to an earlier point"),
        "slash_command" if payload["phase"] == "invocation" => out.notice(payload["rawCommand"].text()),
        _ => {}
    }
}

/// Providers differ in whether the count of output has the thinking, and the total always has it.
fn call(usage: &Value, names: [&str; 4]) -> Call {
    let [sent, cached, total, output] = names.map(|name| usage[name].as_u64());
    let output = total.and_then(|total| total.checked_sub(sent?)).or(output);
    Call::new(Tokens::from_total_input(Tokens::new(sent, output, cached, None)))
}

fn folder_name(cwd: &str) -> String {
    cwd.encode_utf16()
        .map(|unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from))
        .collect()
}
