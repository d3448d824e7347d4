//! What Claude Code's tool calls and results add to the SDK's views.

use std::collections::HashMap;

use agents_sdk::{FileDiff, Image, Recorder, Todo, TodoStatus, ToolCall, ToolStatus, View};
use serde_json::Value;

use crate::records::{Block, Record, text_of};
use crate::saved_output;
use crate::user_text::element;

#[derive(Default)]
pub struct Tools {
    /// The to-do list that `TaskCreate` and `TaskUpdate` have built, by task id.
    todos: Vec<(String, Todo)>,
    /// The details of the results that came ahead of their calls.
    early: HashMap<String, Value>,
    /// For a transcript, the folder of the outputs that were too large for their records.
    pub saved_outputs: Option<String>,
}

impl Tools {
    /// `reply` is given where the id of the call may come again in another reply, as behind a gateway.
    pub fn call(&mut self, block: &Block, reply: Option<&str>, out: &mut Recorder) {
        // A scan needs the input only for a skill's badge.
        let input = if out.wanted().is_some() || &*block.name == "Skill" { block.input.value() } else { Value::Null };
        let call = match reply {
            Some(_) => out.tool_call_in(reply, &block.id, &block.name, &input),
            None => out.tool_call(block.id.given(), &block.name, &input),
        };
        let Some(call) = call else { return };
        let text = |key: &str| input[key].as_str().unwrap_or_default();
        match &*block.name {
            "TaskCreate" => {
                let last = self.todos.last().and_then(|(id, _)| id.parse::<u32>().ok()).unwrap_or(0);
                let todo = Todo { text: text("subject").to_owned(), status: TodoStatus::Pending };
                self.todos.push((last.saturating_add(1).to_string(), todo));
                self.show_todos(call, text("subject"));
            }
            "TaskUpdate" => {
                self.update_todo(text("taskId"), text("subject"), text("status"));
                self.show_todos(call, format!("#{} → {}", text("taskId"), text("status")).trim_end_matches([' ', '→']));
            }
            "TaskGet" => call.set_summary(&format!("#{}", text("taskId"))),
            "TaskList" => call.set_summary("List the tasks"),
            "EnterPlanMode" => call.set_summary("Start planning"),
            "ExitPlanMode" => call.set_summary("Propose the plan"),
            _ => {}
        }
        if let Some(details) = self.early.remove(&*block.id) {
            self.refine(call, &details);
        }
    }

    pub fn result(&mut self, block: &Block, record: &Record, out: &mut Recorder) {
        let output = text_of(&block.content);
        let saved = self.saved_outputs.as_ref().and_then(|folder| saved_output::read(folder, &output));
        let output = saved.map_or(output, Into::into);
        let details = record.tool_use_result.as_deref().unwrap_or(&Value::Null);
        let status = status(block, record, &output, details);
        let output =
            output.strip_prefix("<tool_use_error>").and_then(|_| element(&output, "tool_use_error")).unwrap_or(&output);
        let is_early = out.find_tool_call(&block.id).is_none();
        let Some(call) = out.tool_result(&block.id, status, output) else { return };
        let images = block.content.blocks.iter().filter_map(Block::image);
        call.images = images.map(|(kind, data)| Image { media_type: kind.to_owned(), data: data.to_owned() }).collect();
        if is_early {
            self.early.insert(block.id.to_string(), details.clone());
        } else {
            self.refine(call, details);
        }
    }

    /// Adds to the view of a call what its result tells.
    fn refine(&mut self, call: &mut ToolCall, details: &Value) {
        let output = call.output.as_deref().unwrap_or_default();
        match &mut call.view {
            View::Shell(_) if call.status == ToolStatus::Failed => call.set_exit_code(exit_code(output)),
            View::Diff(files) => apply_hunks(files, &details["structuredPatch"]),
            View::Subagent(subagent) => {
                let named = || output.rsplit_once("agentId: ")?.1.split_whitespace().next();
                let id = details["agentId"].as_str().or_else(named).map(str::to_owned);
                subagent.session_id = id.or(subagent.session_id.take());
            }
            View::Todo(_) if call.name == "TaskCreate" => self.name_todo(&details["task"]),
            _ => {}
        }
    }

    fn show_todos(&self, call: &mut ToolCall, summary: &str) {
        if !self.todos.is_empty() {
            call.set_view(View::Todo(self.todos.iter().map(|(_, todo)| todo.clone()).collect()));
        }
        call.set_summary(summary);
    }

    /// Replaces the id that was guessed for a new task.
    fn name_todo(&mut self, task: &Value) {
        let created = self.todos.iter_mut().rfind(|(_, todo)| task["subject"] == *todo.text);
        if let Some(((guess, _), id)) = created.zip(task["id"].as_str()) {
            id.clone_into(guess);
        }
    }

    fn update_todo(&mut self, id: &str, subject: &str, status: &str) {
        let Some((_, todo)) = self.todos.iter_mut().rfind(|(known, _)| known == id) else { return };
        if !subject.is_empty() {
            subject.clone_into(&mut todo.text);
        }
        todo.status = match status {
            "pending" => TodoStatus::Pending,
            "in_progress" => TodoStatus::Active,
            "completed" => TodoStatus::Done,
            "deleted" => TodoStatus::Cancelled,
            _ => todo.status,
        };
    }
}

/// Links a call to the sub-agent whose activity a `progress` record mirrors.
pub fn progress(record: &Record, out: &mut Recorder) {
    if let Some(id) = record.data.as_ref().and_then(|data| data["agentId"].as_str())
        && let Some(call) = out.find_tool_call(&record.parent_tool_use_id)
    {
        call.set_subagent(id);
    }
}

fn status(block: &Block, record: &Record, output: &str, details: &Value) -> ToolStatus {
    let is_refusal = ["The user doesn't want to", "[Request interrupted"].iter().any(|start| output.starts_with(start));
    match block.is_error {
        _ if !record.tool_denial_kind.is_empty() || details["interrupted"] == true => ToolStatus::Cancelled,
        Some(true) if is_refusal => ToolStatus::Cancelled,
        Some(true) => ToolStatus::Failed,
        _ => ToolStatus::Done,
    }
}

fn exit_code(output: &str) -> Option<i32> {
    output.strip_prefix("Exit code ")?.lines().next()?.parse().ok()
}

/// Prefers the hunks that were applied, which have whole lines and their numbers, to the strings that were asked for.
fn apply_hunks(files: &mut [FileDiff], hunks: &Value) {
    let ([file], Some(hunks @ [_, ..])) = (files, hunks.as_array().map(Vec::as_slice)) else { return };
    file.patch.clear();
    for hunk in hunks {
        let [a, b, c, d] = ["oldStart", "oldLines", "newStart", "newLines"].map(|key| hunk[key].as_u64().unwrap_or(0));
        file.patch += &format!("@@ -{a},{b} +{c},{d} @@\n");
        let lines = hunk["lines"].as_array().into_iter().flatten().filter_map(Value::as_str);
        file.patch.extend(lines.flat_map(|line| [line, "\n"]));
    }
}
