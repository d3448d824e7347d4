//! Code mode: the model makes one `exec` call, whose JavaScript calls the real tools.
//!
//! It counts as the one call that it is, and each of its steps is shown by itself.

use agents_sdk::{Recorder, ToolCall, ToolStatus, View};

use crate::javascript;
use crate::records::json_in;
use crate::tools::{Outcome, status_of, texts};

pub struct Script {
    call_id: String,
    /// How many have ended.
    steps: usize,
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
        Self { call_id: call_id.to_owned(), steps: 0 }
    }

    pub fn add_step(&mut self, step: Outcome, out: &mut Recorder) {
        let call = match self.steps {
            0 => out.find_tool_call(&self.call_id),
            number => out.tool_step(Some(&step_key(&self.call_id, number)), "exec"),
        };
        let Some(call) = call else { return };
        self.steps += 1;
        call.take_file_changes();
        call.set_view(step.view);
        step.changes.iter().for_each(|(path, change)| call.set_file_change(path, change));
        (call.status, call.output) = (step.status, Some(step.output));
    }

    /// Adds what the script printed, unless a step has shown it.
    pub fn finish(call_id: &str, printed: &[&str], out: &mut Recorder) {
        let (mut shown, mut keys, mut are_done) = (String::new(), Vec::new(), true);
        for key in (0..).map(|number| step_key(call_id, number)) {
            let Some(step) = out.find_tool_call(&key) else { break };
            shown.extend(step.output.as_deref());
            are_done &= step.status == ToolStatus::Done;
            keys.push(key);
        }
        let first = printed.first().copied().unwrap_or_default();
        // A script that fails by itself must not take back a step that worked.
        let has_own_end = are_done && status_of(first) != ToolStatus::Done;
        let call =
            if has_own_end { out.tool_step(None, "exec") } else { keys.last().and_then(|key| out.find_tool_call(key)) };
        let Some(call) = call else { return };
        if call.status == ToolStatus::Pending {
            call.status = status_of(first);
        }
        let after_header = first.strip_prefix("Script ").and_then(|header| header.split_once("\nOutput:\n"));
        let first = after_header.map_or(first, |(_, output)| output);
        for &text in std::iter::once(&first).chain(printed.iter().skip(1)).filter(|&&text| text != "{}") {
            let result = json_in(text).filter(|result| result.is_object()).unwrap_or_default();
            let inner = result["output"].as_str().map_or_else(|| texts(&result), |output| vec![output]);
            for text in if inner.is_empty() { vec![text] } else { inner } {
                if !shown.contains(text) {
                    append(call, text);
                    shown.push_str(text);
                }
            }
        }
        call.output.get_or_insert_default();
    }
}

/// The first step takes the place of the call itself.
fn step_key(call_id: &str, number: usize) -> String {
    if number == 0 { call_id.to_owned() } else { format!("{call_id}#{number}") }
}

fn append(call: &mut ToolCall, text: &str) {
    let output = call.output.get_or_insert_default();
    if !(output.is_empty() || output.ends_with('\n') || text.is_empty()) {
        output.push('\n');
    }
    output.push_str(text);
}
