//! Telling one launch of Aider to the recorder.

use agents_sdk::{Recorder, Timestamp, ToolStatus, View};

use crate::entries::Entry;
use crate::inputs::Input;
use crate::{edits, usage};

/// How the inputs begin that Aider gives itself, for `/lint` and `/help`.
const INJECTED: &[&str] = &["# Fix any errors below", "# Question: "];

#[derive(Default)]
pub struct Run<'a> {
    /// What was typed and has not been matched yet.
    inputs: &'a [Input],
    time: Option<Timestamp>,
    is_streamed: bool,
    model: &'a str,
    editor_model: Option<&'a str>,
    last_reply: &'a str,
}

impl<'a> Run<'a> {
    /// Gives the time of the last input.
    pub fn tell(
        entries: &'a [Entry],
        inputs: &'a [Input],
        time: Option<Timestamp>,
        out: &mut Recorder,
    ) -> Option<Timestamp> {
        let is_greeting = |entry: &Entry| matches!(entry, Entry::Notice(text) if text.starts_with("Aider v"));
        let first = entries.iter().position(|entry| is_greeting(entry) || matches!(entry, Entry::Input(_)));
        // The command line, and with `--verbose` the settings, come before the greeting. Both can hold keys.
        let (hidden, entries) = entries.split_at(first.unwrap_or(entries.len()));
        let has_no_stream = |entry: &Entry| matches!(entry, Entry::Notice(text) if text.contains(" --no-stream"));
        let mut run = Self { inputs, time, is_streamed: !hidden.iter().any(has_no_stream), ..Self::default() };
        out.at(time);
        for group in entries.chunk_by(|a, b| matches!((a, b), (Entry::Notice(_), Entry::Notice(_)))) {
            match group {
                [Entry::Input(text)] => run.input(text, out),
                [Entry::Reply(text)] => run.reply(text, out),
                notices => run.notices(notices, out),
            }
        }
        run.time
    }

    fn input(&mut self, text: &str, out: &mut Recorder) {
        if let Some(place) = self.inputs.iter().position(|input| input.is(text)) {
            self.time = self.inputs[place].time().or(self.time);
            self.inputs = &self.inputs[place + 1..];
            out.at(self.time);
        } else if is_same_text(text, self.last_reply) {
            // In architect mode the plan is handed to the editor model as if it had been typed.
            out.model(self.editor_model.unwrap_or(self.model));
            return out.injected(text);
        }
        out.model(self.model);
        let is_answer = text.contains(" (Y)es/(N)o") && text.contains("]: ");
        match text {
            "<blank>" | "" => {}
            _ if text.starts_with(['/', '!']) || is_answer => out.notice(text),
            _ if INJECTED.iter().any(|start| text.starts_with(start)) => out.injected(text),
            _ => out.prompt(None, text),
        }
    }

    fn reply(&mut self, text: &'a str, out: &mut Recorder) {
        let (thinking, answer) = split_thinking(text).unwrap_or(("", text));
        out.reply(None);
        out.thinking(thinking.trim());
        out.text(answer.trim());
        self.last_reply = answer;
    }

    fn notices(&mut self, notices: &'a [Entry], out: &mut Recorder) {
        let mut shown = Vec::new();
        for entry in notices {
            let Entry::Notice(text) = entry else { continue };
            if let Some(call) = usage::call(text, self.is_streamed) {
                out.call(call);
                continue;
            }
            match text.split_once(": ").and_then(|(label, rest)| Some((label, rest.split_once(" with ")?.0))) {
                Some(("Model" | "Models" | "Main model", model)) => {
                    self.model = model;
                    out.model(model);
                }
                Some(("Editor model", model)) => self.editor_model = Some(model),
                _ => {}
            }
            if !text.is_empty() && !is_command_line(text) {
                shown.push(text.as_str());
            }
        }
        out.notice(&shown.join("\n"));
        for path in shown.iter().filter_map(|notice| notice.strip_prefix("Applied edit to ")) {
            let Some(step) = out.tool_step(None, "edit") else { return };
            step.set_view(View::Diff(vec![edits::diff(self.last_reply, path)]));
            step.status = ToolStatus::Done;
        }
    }
}

/// Two Aiders in one project interleave their lines, so a command line can turn up anywhere.
fn is_command_line(notice: &str) -> bool {
    ["aider -", "aider.exe -", "__main__.py -", "api-key", "--set-env"].iter().any(|sign| notice.contains(sign))
}

fn is_same_text(a: &str, b: &str) -> bool {
    !b.is_empty() && a.split_whitespace().eq(b.split_whitespace())
}

/// Reasoning comes first, within `<thinking-content-HEX>` tags. An interruption leaves them open.
fn split_thinking(reply: &str) -> Option<(&str, &str)> {
    let (hex, rest) = reply.strip_prefix("<thinking-content-")?.split_once('>')?;
    Some(rest.split_once(&format!("</thinking-content-{hex}>")).unwrap_or((rest, "")))
}
