//! `agents observe`, with the test as both the editor and the agent.

mod composers;
mod feed;
mod options;
mod state;
mod stream;

use std::fs::{self, File};
use std::io::{Read, Write};
use std::process::{Child, ExitStatus, Stdio};
use std::sync::mpsc::Receiver;

use serde_json::{Value, json};

use crate::stage::{PATIENCE, eventually, lines_of};
use crate::world::{World, checkout};

/// An agent that hands both of its ends to the test.
const PUPPET: &str = "#!/bin/sh\nexec 3<~/said\ncat <&3 2>&- & exec cat >~/heard\n";

/// One end of a conversation.
pub struct Party {
    output: Option<Box<dyn Write>>,
    input: Receiver<String>,
}

pub struct Scene {
    pub world: World,
    pub editor: Party,
    pub agent: Party,
    pub stderr: Party,
    observer: Child,
}

impl Party {
    pub fn new(input: impl Read + Send + 'static, output: impl Write + 'static) -> Self {
        Self { output: Some(Box::new(output)), input: lines_of(input) }
    }

    pub fn say(&mut self, line: impl std::fmt::Display) {
        self.output.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    #[track_caller]
    pub fn line(&self) -> String {
        self.input.recv_timeout(PATIENCE).unwrap()
    }

    #[track_caller]
    pub fn hear(&self) -> Value {
        serde_json::from_str(&self.line()).unwrap()
    }
}

impl Scene {
    pub fn new(options: &[&str]) -> Self {
        Self::start(World::new(), "puppet", &[options, &["--", "puppet"]].concat())
    }

    /// Runs `agents observe` with these arguments, in a world in which `program` is the puppet.
    pub fn start(mut world: World, program: &str, arguments: &[&str]) -> Self {
        // Written by a process of its own: a file that another thread's fork still has open cannot be run.
        let prepare = "mkfifo said heard && mkdir -p bin && printf %s \"$1\" >bin/$2 && chmod +x bin/$2";
        assert!(world.program("sh").args(["-c", prepare, "sh", PUPPET, program]).status().unwrap().success());
        world.set("PATH", format!("{}:/usr/bin:/bin", world.path("bin").display()));
        let mut command = world.command(&[&["observe"], arguments].concat());
        let mut observer = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        world.set("AGENTS_PROCESS_ROOT", observer.id().to_string());
        // For both reading and writing, which never blocks.
        let fifo = |name| File::options().read(true).write(true).open(world.path(name)).unwrap();
        Self {
            editor: Party::new(observer.stdout.take().unwrap(), observer.stdin.take().unwrap()),
            agent: Party::new(fifo("heard"), fifo("said")),
            stderr: Party::new(observer.stderr.take().unwrap(), std::io::sink()),
            observer,
            world,
        }
    }

    /// The editor says a line, which must reach the agent as it is.
    #[track_caller]
    pub fn up(&mut self, line: impl ToString) {
        self.editor.say(line.to_string());
        assert_eq!(self.agent.line(), line.to_string());
    }

    /// The agent says a line, which must reach the editor as it is.
    #[track_caller]
    pub fn down(&mut self, line: impl ToString) {
        self.agent.say(line.to_string());
        assert_eq!(self.editor.line(), line.to_string());
    }

    /// Opens a session in the home.
    pub fn open(&mut self, id: &str) {
        self.up(request(0, "session/new", json!({"cwd": self.world.home(), "mcpServers": []})));
        self.down(reply(0, json!({"sessionId": id})));
    }

    #[track_caller]
    pub fn play(&mut self, entry: &Value) {
        match entry["direction"] == "client_to_agent" {
            true => self.up(&entry["message"]),
            false => self.down(&entry["message"]),
        }
    }

    /// The only live session, once it is as wanted.
    #[track_caller]
    pub fn row_when(&self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let rows = eventually(|| Some(self.world.rows(&["ps"])).filter(|rows| rows.iter().any(&is_wanted)));
        assert_eq!(rows.len(), 1, "{rows:#?}");
        rows[0].clone()
    }

    /// The editor closes.
    pub fn close(&mut self) -> ExitStatus {
        self.editor.output.take();
        eventually(|| self.observer.try_wait().unwrap())
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        self.observer.kill().ok();
        self.observer.wait().ok();
    }
}

/// The entries of a recording in `fixtures/acp`.
pub fn sample(name: &str) -> Vec<Value> {
    entries(&fs::read_to_string(checkout().join(format!("fixtures/acp/{name}.jsonl"))).unwrap())
}

pub fn entries(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn request(id: u32, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

pub fn reply(id: impl Into<Value>, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "result": result})
}

// These are all of the session `s`.

pub fn prompt(id: u32, text: &str) -> Value {
    request(id, "session/prompt", json!({"sessionId": "s", "prompt": [{"type": "text", "text": text}]}))
}

pub fn update(update: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "s", "update": update}})
}

pub fn cancel() -> Value {
    json!({"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": "s"}})
}

/// Asks to run a command. The options' ids are their kinds.
pub fn permission(id: u32, command: &str) -> Value {
    let kinds = ["allow_always", "allow_once", "reject_always", "reject_once"];
    let options = kinds.map(|kind| json!({"optionId": kind, "name": kind, "kind": kind}));
    let call = json!({"toolCallId": format!("call-{id}"), "kind": "execute", "title": command});
    request(id, "session/request_permission", json!({"sessionId": "s", "toolCall": call, "options": options}))
}
