//! Small Claude Code sessions, written to order.

use serde_json::{Value, json};

pub const APP: &str = "/work/app";

#[derive(Clone)]
pub struct Chat {
    pub id: String,
    pub cwd: String,
    /// When the next record is written.
    pub time: jiff::Timestamp,
    pub records: Vec<Value>,
}

impl Chat {
    pub fn new(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            cwd: APP.to_owned(),
            time: "2026-12-24T10:00:00Z".parse().unwrap(),
            records: Vec::new(),
        }
    }

    /// Two prompts, and two replies of 100 output tokens.
    pub fn short(id: &str) -> Self {
        Self::new(id).talk()
    }

    pub fn talk(self) -> Self {
        self.ask("first question").answer("an answer").ask("second question").answer("second answer")
    }

    pub fn at(self, time: &str) -> Self {
        Self { time: time.parse().unwrap(), ..self }
    }

    pub fn within(self, cwd: &str) -> Self {
        Self { cwd: cwd.to_owned(), ..self }
    }

    /// A copy under another id that does not say where it came from.
    pub fn fork(&self, id: &str) -> Self {
        let mut fork = Self { id: id.to_owned(), ..self.clone() };
        fork.records.iter_mut().for_each(|record| record["sessionId"] = id.into());
        fork
    }

    pub fn ask(self, content: impl Into<Value>) -> Self {
        self.record("user", json!({"role": "user", "content": content.into()}))
    }

    pub fn answer(self, text: &str) -> Self {
        self.answer_with(json!([{"type": "text", "text": text}]))
    }

    pub fn answer_with(self, content: Value) -> Self {
        let (id, usage) =
            (format!("msg_{}_{}", self.id, self.records.len()), json!({"input_tokens": 1000, "output_tokens": 100}));
        self.record("assistant", json!({"id": id, "model": "claude-sonnet-4-5", "content": content, "usage": usage}))
    }

    /// A shell command and its output.
    pub fn run(self, command: &str, output: &str) -> Self {
        let id = format!("toolu_{}_{}", self.id, self.records.len());
        self.answer_with(json!([{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}]))
            .ask(json!([{"type": "tool_result", "tool_use_id": id, "content": output}]))
    }

    /// An edit that replaces a string in a file.
    pub fn edit(self, path: &str, old: &str, new: &str) -> Self {
        self.try_edit(path, old, new, Ok("The file has been updated."))
    }

    pub fn try_edit(self, path: &str, old: &str, new: &str, result: Result<&str, &str>) -> Self {
        let id = format!("toolu_{}_{}", self.id, self.records.len());
        let (input, Ok(content) | Err(content)) =
            (json!({"file_path": path, "old_string": old, "new_string": new}), result);
        self.answer_with(json!([{"type": "tool_use", "id": id, "name": "Edit", "input": input}]))
            .ask(json!([{"type": "tool_result", "tool_use_id": id, "content": content, "is_error": result.is_err()}]))
    }

    /// Saves it as a sub-agent of `parent`.
    pub fn save_under(&self, parent: &str, world: &crate::world::World) {
        let mut child = self.fork(parent);
        child.records.iter_mut().for_each(|it| (it["isSidechain"], it["agentId"]) = (true.into(), (*self.id).into()));
        world.write(format!(".claude/projects/-work-app/{parent}/subagents/agent-{}.jsonl", self.id), child.text());
    }

    pub fn text(&self) -> String {
        self.records.iter().map(|record| format!("{record}\n")).collect()
    }

    /// Where it lies in a home.
    pub fn path(&self) -> String {
        format!(".claude/projects/-work-app/{}.jsonl", self.id)
    }

    pub fn save(&self, world: &crate::world::World) {
        world.write(self.path(), self.text());
    }

    fn record(mut self, kind: &str, message: Value) -> Self {
        let uuid = format!("{}-{}", self.id, self.records.len());
        self.records.push(json!({
            "type": kind, "message": message, "uuid": uuid, "timestamp": self.time, "cwd": self.cwd, "sessionId": self.id,
        }));
        self.time += jiff::SignedDuration::from_secs(1);
        self
    }
}
