//! Code mode: the model makes one `exec` call, whose JavaScript calls the real tools.
//!
//! It counts as the one call that it is, and is shown as what its steps did.

use agents_sdk::{Recorder, ToolCall, ToolStatus, View};

use crate::javascript;
use crate::records::json_in;
use crate::tools::{Outcome, status_of, texts};

pub struct Script {
    call_id: String,
    /// The summaries of the steps so far.
    steps: Vec<String>,
}

impl Script {
    /// Until a step has ended, and in older files for good, the call is shown as the tools that its script names.
    pub fn new(call_id: &str, call: &mut ToolCall) -> Self {
        let named = javascript::calls(&call.input).into_iter().map(|(name, arguments)| ToolCall::new(name, &arguments));
        let mut named: Vec<_> = named.filter(|step| !step.summary.is_empty()).collect();
        match &mut named[..] {
            [] => {}
            [only] => {
                (call.view, call.summary) = (std::mem::replace(&mut only.view, View::Other), only.summary.clone());
                call.attributes.append(&mut only.attributes);
            }
            steps => call.set_summary(&steps.iter().map(|step| &*step.summary).collect::<Vec<_>>().join("; ")),
        }
        Self { call_id: call_id.to_owned(), steps: Vec::new() }
    }

    pub fn add_step(&mut self, step: Outcome, out: &mut Recorder) {
        let Some(call) = out.find_tool_call(&self.call_id) else { return };
        let changes = call.take_file_changes();
        let earlier = std::mem::replace(&mut call.view, View::Other);
        call.set_view(step.view);
        self.steps.push(call.summary.clone());
        match (earlier, &mut call.view) {
            _ if self.steps.len() == 1 => {}
            (View::Diff(earlier), View::Diff(files)) => drop(files.splice(..0, earlier)),
            (View::Shell(earlier), View::Shell(shell)) => {
                shell.command = [&*earlier.command, &shell.command].join("\n");
                shell.exit_code = earlier.exit_code.filter(|&code| code != 0).or(shell.exit_code);
            }
            _ => call.view = View::Other,
        }
        changes.iter().chain(&step.changes).for_each(|(path, change)| call.set_file_change(path, change));
        call.set_summary(&self.steps.join("; "));
        append(call, &step.output);
        if step.status != ToolStatus::Done {
            call.status = step.status;
        }
    }

    /// Adds what the script printed, unless a step has shown it.
    pub fn finish(call: &mut ToolCall, printed: &[&str]) {
        let first = printed.first().copied().unwrap_or_default();
        if call.status == ToolStatus::Pending {
            call.status = status_of(first);
        }
        let after_header = first.strip_prefix("Script ").and_then(|header| header.split_once("\nOutput:\n"));
        let first = after_header.map_or(first, |(_, output)| output);
        for &text in std::iter::once(&first).chain(printed.iter().skip(1)).filter(|&&text| text != "{}") {
            let result = json_in(text).filter(|result| result.is_object()).unwrap_or_default();
            let inner = result["output"].as_str().map_or_else(|| texts(&result), |output| vec![output]);
            for text in if inner.is_empty() { vec![text] } else { inner } {
                if !call.output.as_ref().is_some_and(|shown| shown.contains(text)) {
                    append(call, text);
                }
            }
        }
        call.output.get_or_insert_default();
    }
}

fn append(call: &mut ToolCall, text: &str) {
    let output = call.output.get_or_insert_default();
    if !(output.is_empty() || output.ends_with('\n') || text.is_empty()) {
        output.push('\n');
    }
    output.push_str(text);
}
