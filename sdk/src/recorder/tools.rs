//! Tool calls and their results.

use serde_json::Value;

use super::Recorder;
use crate::live::Step;
use crate::{Block, McpView, Role, ToolCall, ToolStatus, View, tool_call};

/// More tool calls than are ever waiting to start at once. It bounds the state, since some never start.
const REQUESTED_LIMIT: usize = 256;

/// What was run.
impl Recorder {
    /// A tool call, which is pending until its [result](Self::tool_result). A repeated `key` replaces the call.
    ///
    /// [`ToolCall::new`] picks its view and summary. In a transcript the call is returned, to be corrected at will.
    pub fn tool_call(&mut self, key: Option<&str>, name: &str, input: &Value) -> Option<&mut ToolCall> {
        self.step_with(|| Step::tool_call(key.unwrap_or_default(), name, input));
        self.add_tool_call(key, name, input)
    }

    fn add_tool_call(&mut self, key: Option<&str>, name: &str, input: &Value) -> Option<&mut ToolCall> {
        if let Some(badge) = tool_call::badge(name, input) {
            self.badge(&badge);
        }
        if let Some(fragment) = self.counted() {
            fragment.tool_calls.push(key.map(str::to_owned));
        }
        self.agent_turn()?.add_tool_call(key, ToolCall::new(name, input))
    }

    /// As [`tool_call`](Self::tool_call), where `id` is the model's and may come again in another `reply`.
    ///
    /// Some providers number the calls of every reply from zero. A result goes to the latest call with its `id`.
    pub fn tool_call_in(&mut self, reply: Option<&str>, id: &str, name: &str, input: &Value) -> Option<&mut ToolCall> {
        let key = reply.filter(|_| !id.is_empty()).map(|reply| format!("{reply}/{id}"));
        self.step_with(|| Step::tool_call(id, name, input));
        self.add_tool_call(key.as_deref(), name, input)?;
        self.turns()?.name_latest_tool_call(id)
    }

    /// As [`tool_call_in`](Self::tool_call_in), for an agent that also records each call's [start](Self::tool_started)
    /// and whether it [asks](Self::asked) first.
    pub fn tool_requested(&mut self, reply: Option<&str>, id: &str, name: &str, input: &Value) {
        self.tool_call_in(reply, id, name, input);
        self.allowed(id);
        self.expect_start(id);
    }

    /// The start of a call. It counts here only if its request is lost, or was never recorded.
    pub fn tool_started(&mut self, record: Option<&str>, id: &str, name: &str, input: &Value) {
        if let Some(place) = self.context.requested.iter().position(|requested| requested == id) {
            self.context.requested.remove(place);
        } else {
            self.tool_call_in(record, id, name, input);
            self.allowed(id);
        }
    }

    /// Says that a tool call went to this MCP server, where its name does not show that. An empty one says nothing.
    pub fn served_by(&mut self, key: &str, server: &str, tool: &str) {
        if !server.is_empty() {
            self.badge(&format!("mcp:{server}"));
            if let Some(call) = self.find_tool_call(key) {
                call.set_view(View::Mcp(McpView { server: server.to_owned(), tool: tool.to_owned() }));
            }
        }
    }

    fn expect_start(&mut self, id: &str) {
        self.context.requested.truncate(REQUESTED_LIMIT - 1);
        self.context.requested.push_front(id.to_owned());
    }

    /// The outcome of the tool call with this `key`. In a transcript the call is returned.
    ///
    /// A result that comes first waits for its call, which then takes its status, output and images.
    pub fn tool_result(&mut self, key: &str, status: ToolStatus, output: &str) -> Option<&mut ToolCall> {
        self.step_with(|| Step::ToolResult(key.to_owned()));
        let call = self.turns()?.answered_tool_call(key)?;
        (call.status, call.output) = (status, Some(output.to_owned()));
        Some(call)
    }

    /// Says that none of the tool calls that are still pending will get a result, as after an interruption.
    pub fn cancel_pending_tool_calls(&mut self) {
        if let Some(turns) = self.turns() {
            turns.cancel_pending();
        }
    }

    /// Says that the tool call with this `key`, if it is still pending, will get no result.
    pub fn cancel_tool_call(&mut self, key: &str) {
        if let Some(call) = self.find_tool_call(key).filter(|call| call.status == ToolStatus::Pending) {
            call.status = ToolStatus::Cancelled;
        }
    }

    /// In a transcript, the tool call with this `key`.
    pub fn find_tool_call(&mut self, key: &str) -> Option<&mut ToolCall> {
        self.turns()?.tool_call(key)
    }

    /// In a transcript, shows what was done without a tool call of its own: a further step of a script, or an edit that
    /// the agent's program took from a reply. It joins the current reply or notice, and is not counted.
    pub fn tool_step(&mut self, key: Option<&str>, name: &str) -> Option<&mut ToolCall> {
        let mut call = ToolCall::new(name, &Value::Null);
        call.attributes.push(("step".to_owned(), "true".to_owned()));
        if self.turns()?.is_in_notice() { self.turns() } else { self.agent_turn() }?.add_tool_call(key, call)
    }

    /// A shell command that the user ran, which is no tool call of the agent's.
    pub fn user_shell(&mut self, command: &str, output: &str, exit_code: Option<i32>) {
        self.say(Role::Notice, None, "");
        if let Some(turns) = self.turns() {
            let mut call = ToolCall::new("shell", &serde_json::json!({ "command": command }));
            (call.output, call.status) = (Some(output.to_owned()), ToolStatus::Done);
            call.set_exit_code(exit_code);
            turns.push(Block::ToolCall(call));
        }
    }

    /// A tool that the user ran, whose [result](Self::tool_result) comes later. It is no tool call of the agent's.
    pub fn user_tool_call(&mut self, key: &str, name: &str, input: &Value) {
        self.expect_start(key);
        self.replay.iter_mut().for_each(|replay| replay.users_calls.push(key.to_owned()));
        if let Some(turns) = self.open(Role::Notice, None) {
            turns.add_tool_call(Some(key), ToolCall::new(name, input));
        }
    }
}
