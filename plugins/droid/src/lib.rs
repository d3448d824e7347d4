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
use agents_sdk::{Adapter, Blocks, Call, Recorder, Relation, Result, Source, TranscriptRequest, Usage};
use serde::{Deserialize, Serialize};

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

#[derive(Default, Serialize, Deserialize)]
struct State {
    /// In a fork, the id of the parent's last message, until that has gone by.
    forked_at: Option<String>,
    /// It has, and nothing of the fork's own has come yet.
    is_at_fork: bool,
}

struct Droid;

impl Adapter for Droid {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        if let Some(session_id) = source.name().strip_suffix(SETTINGS) {
            return read_settings(session_id, source, out);
        }
        out.session(source.stem());
        let begin = |state: &mut State, header: Object, is_whole: bool, out: &mut Recorder| {
            let caller =
                header.given("callingSessionId").or_else(|| (!is_whole).then(|| invocations::caller(source))?);
            record_header(&header, caller, out);
            state.forked_at = header.given("forkedAtMessageId");
        };
        jsonl::read_with_header(source, &Layout::new(TYPES, folder_name), out, begin, State::record)
    }

    fn transcript(request: &TranscriptRequest, out: &mut Recorder) -> Result<()> {
        for source in request.session.sources.iter().filter(|source| !source.path.ends_with(SETTINGS)) {
            Self::read(source, out)?;
            invocations::link_subagents(source, out);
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
    match header.given("sessionTitle").or(header.given("title")) {
        Some(title) if header.value("isSessionTitleManuallySet") == true => out.user_title(&title),
        // A fork's is its parent's, and would make the two look alike.
        Some(title) if title != "New Session" && parent.is_none() && !prompt::is_injected(&title) => {
            out.agent_title(&title)
        }
        _ => {}
    }
    parent.iter().for_each(|parent| out.parent(parent, Relation::Fork));
    caller.iter().for_each(|caller| out.parent(caller, Relation::Subagent));
    out.step(Step::at_rest());
}

impl State {
    fn record(&mut self, record: Object, out: &mut Recorder) -> Result<()> {
        match (record.text("type").as_str(), record.parse::<Option<Message>>("message")?) {
            ("session_start", _) => record_header(&record, record.given("callingSessionId"), out),
            ("message", Some(message)) => {
                let is_inherited = self.ends_history(&record, &message, out);
                out.at(record.parse::<Time>("timestamp")?);
                record_message(record.given("id").as_deref(), &message, out)?;
                if is_inherited {
                    out.inherited_so_far();
                }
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

    /// Whether the parent's history reaches at least to this message.
    fn ends_history(&mut self, record: &Object, message: &Message, out: &mut Recorder) -> bool {
        // The message that was forked at may be damaged, so its child marks the place too.
        if self.forked_at.take_if(|id| *id == record.text("parentId")).is_some() {
            out.inherited_so_far();
            self.is_at_fork = true;
        }
        // Notices that followed it, such as of an error, are copied as well.
        let is_notice = message.visibility.as_deref() == Some("user_only");
        self.is_at_fork =
            self.forked_at.take_if(|id| *id == record.text("id")).is_some() || self.is_at_fork && is_notice;
        self.is_at_fork
    }
}

fn record_message(
    id: Option<&str>,
    Message { role, content, visibility, model }: &Message,
    out: &mut Recorder,
) -> Result<()> {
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
