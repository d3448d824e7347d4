//! Droid: one JSONL file for each session, and beside it a settings file with the running total of tokens.

mod invocations;
mod live;
mod prompt;
#[cfg(test)]
mod tests;

use agents_sdk::document::{self, Lazy, Object};
use agents_sdk::jsonl::{self, Layout};
use agents_sdk::live::{LiveSession, Observation, Step};
use agents_sdk::time::Time;
use agents_sdk::{Adapter, Blocks, Call, ForkPoint, Recorder, Relation, Result, Source, TranscriptRequest, Usage};
use serde::Deserialize;

const SETTINGS: &str = ".settings.json";

const TYPES: &[&str] =
    &["session_start", "message", "compaction_state", "agent_turn_outcome", "todo_state", "session_end"];

/// Words in the reasons for which a turn ends when the user stops it.
const STOPPED: [&str; 4] = ["cancel", "interrupt", "abort", "permission_rejected"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    role: String,
    content: Blocks,
    /// `llm_only` or `user_only` for what no person typed.
    visibility: Option<String>,
    #[serde(rename = "modelId")]
    model: Lazy,
}

struct Droid;

impl Adapter for Droid {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        if let Some(session_id) = source.name().strip_suffix(SETTINGS) {
            return read_settings(session_id, source, out);
        }
        out.session(source.stem());
        let begin = |fork: &mut ForkPoint, header: Object, is_whole: bool, out: &mut Recorder| {
            let caller =
                header.given("callingSessionId").or_else(|| (!is_whole).then(|| invocations::caller(source))?);
            record_header(&header, caller, out);
            *fork = ForkPoint::at(header.given("forkedAtMessageId"));
        };
        jsonl::read_with_header(source, &Layout::new(TYPES, folder_name), out, begin, record)
    }

    fn transcript(request: &TranscriptRequest, out: &mut Recorder) -> Result<()> {
        let logs = request.session.sources.iter().filter(|source| !source.name().ends_with(SETTINGS));
        for source in logs {
            Self::read(source, out)?;
            invocations::link_subagents(&request.session.session_id, source, out);
        }
        Ok(())
    }

    fn live(observation: &Observation) -> Result<Vec<LiveSession>> {
        Ok(live::sessions(observation))
    }
}

agents_sdk::export!(Droid);

fn read_settings(session_id: &str, source: &Source, out: &mut Recorder) -> Result<()> {
    let Some(settings) = document::read::<Object>(&source.path)? else { return Ok(()) };
    out.session(session_id);
    out.supplement("settings");
    out.selected_model(&settings.text("model"));
    // The session's own total, with its thinking. `inclusiveTokenUsage` would count its sub-agents again.
    settings.parse::<Option<Usage>>("tokenUsage")?.iter().for_each(|usage| out.call(Call::new(usage.tokens).total()));
    settings.parse::<Option<Usage>>("lastCallTokenUsage")?.iter().for_each(|last| out.context_used(last.tokens.sent()));
    Ok(())
}

fn record_header(header: &Object, caller: Option<String>, out: &mut Recorder) {
    let parent = header.given("parent");
    let title = header.given("sessionTitle").unwrap_or(header.text("title"));
    let is_users = header.value("isSessionTitleManuallySet") == true;
    // A fork's is its parent's, and would make the two look alike.
    if is_users || title != "New Session" && parent.is_none() && !prompt::is_injected(&title) {
        out.title(&title, is_users);
    }
    parent.iter().for_each(|parent| out.parent(parent, Relation::Fork));
    caller.iter().for_each(|caller| out.parent(caller, Relation::Subagent));
    out.step(Step::at_rest());
}

fn record(fork: &mut ForkPoint, record: Object, out: &mut Recorder) -> Result<()> {
    match (record.text("type").as_str(), record.parse::<Option<Message>>("message")?) {
        ("session_start", _) => record_header(&record, record.given("callingSessionId"), out),
        ("message", Some(message)) => {
            let is_notice = message.visibility.as_deref() == Some("user_only");
            fork.pass((&record.text("id"), &record.text("parentId")), is_notice, out, |out| {
                out.at(record.parse::<Time>("timestamp")?);
                record_message(record.given("id").as_deref(), &message, out)
            })?;
        }
        ("compaction_state", _) => out.compacted(&record.text("summaryText")),
        ("agent_turn_outcome", _) => match record.text("reason").as_str() {
            "" | "completed" => out.turn_ended(),
            reason if STOPPED.iter().any(|word| reason.contains(word)) => out.step(Step::interrupted()),
            reason => out.step(Step::End(Some(reason.replace('_', " ")))),
        },
        ("session_end", _) => out.step(Step::at_rest()),
        _ => {}
    }
    Ok(())
}

fn record_message(id: Option<&str>, message: &Message, out: &mut Recorder) -> Result<()> {
    let Message { role, content, visibility, model } = message;
    content.record_results("[Process exited with code ", out);
    match (role.as_str(), visibility.as_deref()) {
        ("assistant", _) => {
            out.model(&model.text());
            content.record_reply(id, out);
            // Older versions record no outcome.
            if !content.has_tool_call() {
                out.turn_ended();
            }
        }
        ("user", None) => prompt::record(id, content, out),
        ("user" | "system", None | Some("llm_only")) => out.injected(&content.text()),
        ("user" | "system", _) => out.notice(&content.text()),
        _ => return Err(format!("unknown role `{role}`").into()),
    }
    Ok(())
}

/// The name of the folder that holds the sessions of `cwd`.
fn folder_name(cwd: &str) -> String {
    cwd.replace(['/', '\\'], "-")
}
