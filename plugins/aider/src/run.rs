//! Telling one launch of Aider to the recorder.

use agents_sdk::{Recorder, Source, Timestamp, time};

use crate::entries::{self, Entry};
use crate::inputs::{Input, Inputs};
use crate::usage;

/// The file's time dates the last reply only if it is this near; a later one comes from a copy or a checkout.
const REPLY_MS: Timestamp = 3_600_000;

/// How the inputs begin that Aider gives itself, for `/lint` and `/help`.
const INJECTED: &[&str] = &["# Fix any errors below", "# Question: "];

pub struct Run<'a> {
    source: &'a Source,
    id: String,
    /// The header's local time; empty for what precedes the first header.
    started: String,
    /// False where the transcript of another run is being read.
    is_wanted: bool,
    lines: Vec<String>,
    is_ended: bool,
    damage: Option<String>,
}

impl<'a> Run<'a> {
    /// `ordinal` counts the earlier runs that started in the same second.
    pub fn new(source: &'a Source, started: &str, ordinal: u32, out: &Recorder) -> Self {
        let id = session_id(&format!("{}\n{started}\n{ordinal}", source.path));
        let is_wanted = out.wanted().is_none_or(|wanted| wanted == id);
        Self { source, id, started: started.to_owned(), is_wanted, lines: Vec::new(), is_ended: true, damage: None }
    }

    pub fn push(&mut self, line: &str, is_ended: bool) {
        if self.is_wanted {
            self.lines.push(line.replace('\0', ""));
            self.is_ended = is_ended;
        }
    }

    pub fn damage(&mut self, message: String) {
        self.damage.get_or_insert(message);
    }

    /// `next` is the time at which the following run started.
    pub fn tell(self, inputs: &Inputs, next: Option<&str>, out: &mut Recorder) {
        if !self.is_wanted {
            return;
        }
        let inputs = inputs.between(&self.started, next);
        let entries = entries::split(&self.lines, self.is_ended, inputs);
        if self.started.is_empty() && !entries.is_empty() {
            out.warn("it does not start as Aider's history does; every run that could be told apart was read");
        }
        if !self.started.is_empty() || entries.iter().any(|entry| matches!(entry, Entry::Input(_))) {
            out.session(&self.id);
            out.cwd(self.source.folder());
            let latest = Teller::tell(&entries, inputs, time::parse_local(&self.started), out);
            let modified_at = self.source.modified_at;
            let is_near = latest.is_none_or(|latest| (latest..latest + REPLY_MS).contains(&modified_at));
            out.at((next.is_none() && is_near).then_some(modified_at));
        }
        if let Some(message) = &self.damage {
            out.damaged(message, "");
        }
    }
}

/// FNV-1a, which unlike the standard hasher will never change.
fn session_id(identity: &str) -> String {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", identity.bytes().fold(0xcbf2_9ce4_8422_2325, step))
}

#[derive(Default)]
struct Teller<'a> {
    /// What was typed and has not been matched yet.
    inputs: &'a [Input],
    time: Option<Timestamp>,
    is_streamed: bool,
    model: &'a str,
    editor_model: Option<&'a str>,
    last_reply: &'a str,
}

impl<'a> Teller<'a> {
    /// Gives the time of the last input.
    fn tell(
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
        let mut teller = Self { inputs, time, is_streamed: !hidden.iter().any(has_no_stream), ..Self::default() };
        out.at(time);
        for group in entries.chunk_by(|a, b| matches!((a, b), (Entry::Notice(_), Entry::Notice(_)))) {
            match group {
                [Entry::Input(text)] => teller.input(text, out),
                [Entry::Reply(text)] => teller.reply(text, out),
                notices => teller.notices(notices, out),
            }
        }
        teller.time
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
