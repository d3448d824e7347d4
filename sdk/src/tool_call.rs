//! Views and summaries for tool calls, from the names and arguments that agents have in common.

use serde_json::Value;

use crate::{
    FileChange, FileDiff, McpView, SearchView, ShellView, SubagentView, Todo, TodoStatus, ToolCall, ToolStatus, View,
};

/// The longest summary, in characters.
const SUMMARY_LIMIT: usize = 120;

const PATH: &[&str] = &[
    "file_path",
    "filePath",
    "filepath",
    "path",
    "target_file",
    "notebook_path",
    "absolute_path",
    "dir_path",
    "directory_path",
    "folder",
];
const OLD: &[&str] = &["old_string", "oldString", "old_str", "oldText", "old_text", "before"];
const NEW: &[&str] = &[
    "new_string",
    "newString",
    "new_str",
    "newText",
    "new_text",
    "after",
    "content",
    "contents",
    "file_text",
    "new_source",
];

impl ToolCall {
    /// A pending call, with the view and summary that its name and arguments suggest.
    ///
    /// ```
    /// use agents_sdk::{ToolCall, View};
    /// let call = ToolCall::new("read_file", &serde_json::json!({"path": "cart.py"}));
    /// assert_eq!(call.view, View::Read("cart.py".into()));
    /// assert_eq!(call.summary, "cart.py");
    /// ```
    pub fn new(name: &str, input: &Value) -> Self {
        let mut call = Self {
            name: name.to_owned(),
            summary: String::new(),
            input: match input {
                Value::Null => String::new(),
                Value::String(text) => text.clone(),
                _ => input.to_string(),
            },
            output: None,
            images: Vec::new(),
            status: ToolStatus::Pending,
            view: View::Other,
            attributes: Vec::new(),
        };
        let tool = name.replace('_', "").to_lowercase();
        call.set_view(view(&tool, name, input).unwrap_or(View::Other));
        match tool.as_str() {
            "applypatch" | "patch" => {
                call.set_patch(input.as_str().or(text(input, &["input", "patch", "patchText"])).unwrap_or_default());
            }
            "create" | "createfile" => call.set_file_change(text(input, PATH).unwrap_or_default(), &FileChange::Add),
            _ => {}
        }
        if matches!(call.view, View::Other | View::Subagent(_)) {
            let gist = text(input, &["description", "question", "subject", "title"]).or_else(|| first_text(input));
            call.set_summary(gist.unwrap_or_default());
        }
        call
    }

    /// Replaces the view, and the summary with one that fits it.
    pub fn set_view(&mut self, view: View) {
        match &view {
            View::Shell(shell) => self.set_summary(&shell.command),
            View::Diff(files) => self.set_summary(&files.iter().map(|file| &*file.path).collect::<Vec<_>>().join(", ")),
            View::Read(subject) | View::Web(subject) | View::Skill(subject) => self.set_summary(subject),
            View::Search(search) => self.set_summary(&search.pattern),
            View::Todo(todos) => {
                let done = todos.iter().filter(|todo| todo.status == TodoStatus::Done).count();
                self.set_summary(&format!("{done} of {} done", todos.len()));
            }
            View::Subagent(subagent) => self.set_summary(&subagent.task),
            View::Mcp(mcp) => self.set_summary(&mcp.tool.replace("__", " > ")),
            View::Other => {}
        }
        let changes = self.take_file_changes();
        self.view = view;
        changes.iter().for_each(|(path, change)| self.set_file_change(path, change));
    }

    /// Makes the start of the first line of `text` the summary.
    pub fn set_summary(&mut self, text: &str) {
        let text = text.trim();
        self.summary = text.lines().next().unwrap_or_default().chars().take(SUMMARY_LIMIT).collect();
        if self.summary.len() < text.len() {
            self.summary.push('…');
        }
    }

    /// Gives a shell command its exit code. Any but zero fails a call that was done.
    pub fn set_exit_code(&mut self, code: Option<i32>) {
        if let View::Shell(shell) = &mut self.view {
            shell.exit_code = code.or(shell.exit_code);
        }
        if self.status == ToolStatus::Done && code.is_some_and(|code| code != 0) {
            self.status = ToolStatus::Failed;
        }
    }

    /// [Sets the exit code](Self::set_exit_code) of a shell command from the number after `phrase` in the last
    /// line of its output.
    pub fn set_exit_code_after(&mut self, phrase: &str) {
        let last_line = self.output.as_deref().and_then(|output| output.trim_end().lines().next_back());
        if let (View::Shell(_), Some((_, rest))) = (&self.view, last_line.and_then(|line| line.rsplit_once(phrase))) {
            self.set_exit_code(rest.trim_end_matches(|c: char| !c.is_ascii_digit()).parse().ok());
        }
    }

    /// Names the session of the sub-agent that this call started.
    pub fn set_subagent(&mut self, session_id: &str) {
        if let View::Subagent(subagent) = &mut self.view {
            subagent.session_id = Some(session_id.to_owned());
        }
    }
}

/// The badge that a session earns by this call.
pub fn badge(name: &str, input: &Value) -> Option<String> {
    if let Some(mcp) = mcp(name) {
        return Some(format!("mcp:{}", mcp.server));
    }
    let is_skill = name.eq_ignore_ascii_case("skill") || name == "activate_skill";
    is_skill.then(|| text(input, &["skill", "name", "command"])).flatten().map(|skill| format!("skill:{skill}"))
}

fn mcp(name: &str) -> Option<McpView> {
    let (server, tool) = name.strip_prefix("mcp__")?.split_once("__")?;
    Some(McpView { server: server.to_owned(), tool: tool.to_owned() })
}

/// `tool` is the name in lower case and without underscores.
fn view(tool: &str, name: &str, input: &Value) -> Option<View> {
    let owned = |keys| text(input, keys).map(str::to_owned);
    Some(match tool {
        "bash" | "shell" | "execute" | "powershell" | "runshellcommand" | "shellcommand" | "execcommand" => {
            View::Shell(ShellView { command: command(input.get("command").or(input.get("cmd"))?)?, exit_code: None })
        }
        "runterminalcmd" | "runterminalcommand" => return view("bash", name, input),
        "runcommands" => {
            let commands = input["commands"].as_array()?.iter().map(command).collect::<Option<Vec<_>>>()?;
            View::Shell(ShellView { command: commands.join("\n"), exit_code: None })
        }
        "readfiles" => {
            let paths = input["files"].as_array()?.iter().map(|file| text(file, PATH)).collect::<Option<Vec<_>>>()?;
            View::Read(paths.join(", "))
        }
        "read" | "view" | "readfile" | "notebookread" | "viewimage" => View::Read(owned(PATH)?),
        "edit" | "multiedit" | "editfile" | "replace" | "write" | "writefile" | "create" | "createfile"
        | "notebookedit" | "editor" | "strreplace" | "searchreplace" => View::Diff(vec![edits(input)?]),
        "grep" | "glob" | "find" | "rg" | "grepsearch" | "searchfilecontent" => {
            let pattern = owned(&["pattern", "filePattern", "query"]).or_else(|| command(input.get("patterns")?))?;
            View::Search(SearchView { pattern, path: owned(PATH) })
        }
        "ls" | "list" | "listdirectory" => View::Search(SearchView { pattern: owned(PATH)?, path: None }),
        "todowrite" | "updatetodo" | "writetodos" | "updateplan" => {
            View::Todo(match input.get("todos").or(input.get("plan"))? {
                Value::String(lines) => lines.lines().filter_map(todo_line).collect(),
                items => items.as_array()?.iter().filter_map(todo).collect(),
            })
        }
        "webfetch" | "websearch" | "fetchurl" | "readwebpage" | "googlewebsearch" => {
            View::Web(owned(&["url", "query", "prompt"])?)
        }
        "task" | "agent" | "subagent" | "invokeagent" | "spawnagent" | "delegate" => View::Subagent(SubagentView {
            task: owned(&["prompt", "message", "task", "instructions", "description"])?,
            session_id: None,
        }),
        "skill" | "activateskill" => View::Skill(owned(&["skill", "name", "command"])?),
        _ => View::Mcp(mcp(name)?),
    })
}

/// A command given as text or as arguments; of `sh -c SCRIPT`, the script.
fn command(value: &Value) -> Option<String> {
    let Value::Array(words) = value else { return value.as_str().map(str::to_owned) };
    Some(match words.iter().filter_map(Value::as_str).collect::<Vec<_>>().as_slice() {
        [_, "-c" | "-lc", script] => (*script).to_owned(),
        words => words.join(" "),
    })
}

fn edits(input: &Value) -> Option<FileDiff> {
    let path = text(input, PATH)?;
    let edits =
        input["edits"].as_array().or(input["content"].as_array()).map_or(std::slice::from_ref(input), Vec::as_slice);
    let patch = |edit| Some(FileDiff::between(path, text(edit, OLD).unwrap_or_default(), text(edit, NEW)?).patch);
    Some(FileDiff { path: path.to_owned(), patch: edits.iter().map(patch).collect::<Option<Vec<_>>>()?.join("@@\n") })
}

fn todo(item: &Value) -> Option<Todo> {
    let status = todo_status(item["status"].as_str().unwrap_or_default());
    Some(Todo { text: text(item, &["content", "description", "step", "text"])?.to_owned(), status })
}

/// A line such as `1. [in_progress] Test it` or `- [x] Test it`.
fn todo_line(line: &str) -> Option<Todo> {
    let (status, text) = line.split_once('[').and_then(|(_, rest)| rest.split_once(']')).unwrap_or(("", line));
    Some(Todo { text: text.trim().to_owned(), status: todo_status(status) }).filter(|todo| !todo.text.is_empty())
}

fn todo_status(word: &str) -> TodoStatus {
    match word {
        "completed" | "done" | "x" => TodoStatus::Done,
        "in_progress" | "in-progress" => TodoStatus::Active,
        "cancelled" => TodoStatus::Cancelled,
        _ => TodoStatus::Pending,
    }
}

fn text<'a>(input: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| input.get(key)?.as_str())
}

fn first_text(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => Some(text),
        Value::Array(items) => items.iter().find_map(first_text),
        Value::Object(members) => text(value, &["question"]).or_else(|| members.values().find_map(first_text)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_edit_is_a_diff_with_context() {
        let call = ToolCall::new("Edit", &json!({"file_path": "a", "old_string": "1\n2\n3", "new_string": "1\nx\n3"}));
        assert_eq!(call.view, View::Diff(vec![FileDiff { path: "a".into(), patch: " 1\n-2\n+x\n 3\n".into() }]));
    }

    #[test]
    fn a_known_name_with_other_arguments_is_shown_plainly() {
        let call = ToolCall::new("bash", &json!({"script": "ls\npwd"}));
        assert_eq!((call.view, call.summary.as_str()), (View::Other, "ls…"));
    }

    #[test]
    fn todos_may_be_lines_of_text() {
        let call = ToolCall::new("TodoWrite", &json!({"todos": "1. [completed] Plan\n\n2. [in_progress] Test"}));
        let todo = |text: &str, status| Todo { text: text.into(), status };
        assert_eq!(call.view, View::Todo(vec![todo("Plan", TodoStatus::Done), todo("Test", TodoStatus::Active)]));
    }

    #[test]
    fn mcp_tools_and_skills_earn_badges() {
        assert_eq!(badge("mcp__docs__find", &Value::Null).as_deref(), Some("mcp:docs"));
        assert_eq!(badge("Skill", &json!({"skill": "pdf"})).as_deref(), Some("skill:pdf"));
        assert_eq!(badge("Bash", &json!({"command": "ls"})), None);
    }
}
