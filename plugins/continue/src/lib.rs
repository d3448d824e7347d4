//! Continue: one JSON document for each session, with no times, and an index that has when each began.

use agents_sdk::document::{self, Loose};
use agents_sdk::live::{LiveSession, Observation, Profile};
use agents_sdk::time::Time;
use agents_sdk::{Adapter, Call, Recorder, Result, Source, Tokens, ToolStatus, files};
use serde_json::Value;

const INDEX: &str = "sessions.json";

const PROFILE: Profile =
    Profile::ELSEWHERE.helpers(&["-v", "login", "logout", "ls", "serve"]).working(&["esc to interrupt"]);

struct Continue;

impl Adapter for Continue {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        let Some(document) = document::read_source::<Value>(source, out)? else { return Ok(()) };
        if source.name() == INDEX {
            for entry in document.items() {
                out.session(entry["sessionId"].text());
                out.supplement("index");
                out.at(entry["dateCreated"].text().parse().ok().or(Time::of(&entry["dateCreated"]).get()));
            }
            return Ok(());
        }
        let history =
            document["history"].as_array().ok_or("it has no history; the format may be newer than the adapter")?;
        out.session(source.stem());
        // The editors give a URL.
        let folder = document["workspaceDirectory"].text();
        out.cwd(&if folder.starts_with("file:") { files::path_of_uri(folder) } else { folder.to_owned() });
        if let Some(title) =
            document["title"].given().filter(|&title| title != "Untitled Session" && title != "New Session")
        {
            out.agent_title(title);
        }
        let own = start_of_own(history, document["usage"]["promptTokens"].as_u64());
        for (place, item) in history.iter().enumerate() {
            out.inherited(place < own);
            record_item(item, out);
        }
        out.inherited(false);
        out.at(source.modified_at);
        Ok(())
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        Ok(PROFILE.among::<Self>(observation, |agents| observation.matching::<Self>("sessions/*.json", agents)))
    }
}

agents_sdk::export!(Continue);

/// Nothing marks a fork but its total, which starts from zero: its own turns are the last ones, which add up to that.
fn start_of_own(history: &[Value], total: Option<u64>) -> usize {
    let sent = |item: &Value| item["message"]["usage"]["prompt_tokens"].as_u64().unwrap_or(0);
    let mut left = history.iter().map(sent).fold(0, u64::saturating_add);
    for (place, item) in history.iter().enumerate() {
        if Some(left) == total && (place == 0 || item["message"]["role"] == "user") {
            return place;
        }
        left = left.saturating_sub(sent(item));
    }
    if total == Some(0) { history.len() } else { 0 }
}

fn record_item(item: &Value, out: &mut Recorder) {
    let (message, text) = (&item["message"], item["message"]["content"].joined());
    match message["role"].text() {
        "user" => out.prompt(None, &text),
        "thinking" => out.thinking(&text),
        "system" => out.injected(&text),
        "assistant" => {
            let (usage, calls) = (&message["usage"], message["toolCalls"].items());
            out.model(usage["model"].text());
            out.reply(None);
            out.thinking(item["reasoning"]["text"].text());
            out.text(&text);
            for call in calls {
                let arguments = &call["function"]["arguments"];
                out.tool_call_in(
                    None,
                    call["id"].text(),
                    call["function"]["name"].text(),
                    &arguments.unpacked().unwrap_or(arguments.clone()),
                );
            }
            item["toolCallStates"].items().iter().for_each(|state| record_result(state, out));
            let details = &usage["prompt_tokens_details"];
            let counts = [
                &usage["prompt_tokens"],
                &usage["completion_tokens"],
                &details["cached_tokens"],
                &details["cache_write_tokens"],
            ];
            let [sent, output, read, written] = counts.map(Value::as_u64);
            out.call(Call::new(Tokens::from_total_input(Tokens::new(sent, output, read, written))));
            if calls.is_empty() && !text.is_empty() {
                out.turn_ended();
            }
        }
        // A `tool` message repeats a result.
        _ => {}
    }
    item["conversationSummary"].given().iter().for_each(|summary| out.compacted(summary));
}

fn record_result(state: &Value, out: &mut Recorder) {
    let status = match state["status"].text() {
        "done" => ToolStatus::Done,
        "errored" => ToolStatus::Failed,
        "canceled" => ToolStatus::Cancelled,
        _ => return,
    };
    let output = Vec::from_iter(state["output"].items().iter().map(|item| item["content"].text())).join("\n");
    if let Some(call) =
        out.tool_result(state["toolCallId"].text(), status, &output).filter(|_| status == ToolStatus::Failed)
    {
        call.set_exit_code(output.split_once("(exit code ").and_then(|(_, rest)| rest.split_once(')')?.0.parse().ok()));
    }
}
