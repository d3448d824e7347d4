//! Stand-ins for running agents: real processes, and real tmux panes, that only one world can see.
//!
//! A stand-in is a shell under an agent's name, which does what a test tells it.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Stdio};

use serde_json::Value;

pub use crate::wait::{Feed, PATIENCE, eventually, lines_of};
use crate::world::{Outcome, World, checkout};

/// A world with a process root, below which the stand-ins and its tmux server run.
pub struct Stage {
    pub world: World,
    root: Child,
    started: Cell<usize>,
}

pub struct StandIn<'a> {
    stage: &'a Stage,
    pub pid: u32,
    pub pane: Option<String>,
    orders: File,
    /// Where it says that it has carried out an order.
    answer: PathBuf,
}

/// `fixtures/live/NAME.json`
pub fn scene(name: &str) -> Value {
    serde_json::from_slice(&fs::read(checkout().join(format!("fixtures/live/{name}.json"))).unwrap()).unwrap()
}

impl Stage {
    pub fn new(mut world: World) -> Self {
        // In a session of its own, so that nothing below it has the terminal in which the tests run.
        let root = world.program("setsid").arg("sh").stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        world.set("AGENTS_PROCESS_ROOT", root.id().to_string());
        Self { world, root, started: Cell::new(0) }
    }

    /// Starts a stand-in named `program` in a folder of the home, with no terminal.
    pub fn start(&self, program: &str, folder: &str) -> StandIn<'_> {
        self.launch(program, folder, |line| {
            self.order(&format!("({line}) &"));
            None
        })
    }

    /// The same, in a new tmux session.
    pub fn start_in_tmux(&self, program: &str, folder: &str) -> StandIn<'_> {
        self.launch(program, folder, |line| {
            self.start_tmux();
            Some(self.tmux(&["new-session", "-d", "-x", "140", "-y", "50", "-P", "-F", "#{pane_id}", line]))
        })
    }

    /// A stand-in in tmux that acts out a scene, and keeps what is typed.
    pub fn listening(&self, scene: &str) -> StandIn<'_> {
        let stand_in = self.start_in_tmux(scene.split('/').next().unwrap(), "work/shop");
        stand_in.replay(scene);
        stand_in.listen();
        stand_in
    }

    /// Starts the world's tmux server, unless it runs.
    pub fn start_tmux(&self) {
        if !self.world.tmux_socket().exists() {
            // With the variable, an `agents` in one of its panes sees the stand-ins.
            let socket = self.world.tmux_socket();
            self.order(&format!("AGENTS_PROCESS_ROOT=$$ tmux -D -f /dev/null -S '{}' &", socket.display()));
            eventually(|| std::os::unix::net::UnixStream::connect(self.world.tmux_socket()).ok());
        }
    }

    /// What a command to the world's tmux server prints.
    #[track_caller]
    pub fn tmux(&self, arguments: &[&str]) -> String {
        let outcome = Outcome::of(self.world.program("tmux").arg("-S").arg(self.world.tmux_socket()).args(arguments));
        assert_eq!(outcome.status, 0, "tmux {arguments:?}: {}", outcome.stderr);
        outcome.stdout.trim_end().to_owned()
    }

    /// Sends a signal to a process of this stage.
    pub fn signal(&self, signal: &str, pid: u32) {
        assert!(self.world.program("sh").args(["-c", &format!("kill -{signal} {pid}")]).status().unwrap().success());
    }

    fn order(&self, line: &str) {
        writeln!(self.root.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    fn launch(&self, program: &str, folder: &str, run: impl FnOnce(&str) -> Option<String>) -> StandIn<'_> {
        let own = self.world.path(format!(".stage/{}", self.started.replace(self.started.get() + 1)));
        let (program, pipe, folder) = (own.join(program), own.join("orders"), self.world.path(folder));
        self.world.link(&program, "/bin/sh");
        fs::create_dir_all(&folder).unwrap();
        assert!(self.world.program("mkfifo").arg(&pipe).status().unwrap().success());
        let orders = File::options().read(true).write(true).open(&pipe).unwrap();
        let pane = run(&format!("cd '{}' && exec '{}' < '{}'", folder.display(), program.display(), pipe.display()));
        let mut stand_in = StandIn { stage: self, pid: 0, pane, orders, answer: own.join("answer") };
        stand_in.pid = stand_in.tell(":");
        stand_in
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        // The root leads the group of all that it started, and the panes end with their server.
        self.world.program("sh").args(["-c", &format!("kill -KILL -{}", self.root.id())]).status().ok();
        self.root.kill().ok();
        self.root.wait().ok();
    }
}

impl StandIn<'_> {
    /// Has it run a line of shell, and gives its pid once it has.
    pub fn tell(&self, line: &str) -> u32 {
        writeln!(&self.orders, "{line}\necho $$ > '{}'", self.answer.display()).unwrap();
        let pid = eventually(|| fs::read_to_string(&self.answer).ok()?.strip_suffix('\n')?.parse().ok());
        fs::remove_file(&self.answer).unwrap();
        pid
    }

    /// Acts out a scene of `fixtures/live` as of now: its files, locks, title and screen.
    pub fn replay(&self, name: &str) {
        let scene = scene(name);
        let captured_pid = &scene["processes"][0]["pid"];
        for (path, content) in scene["files"].as_object().into_iter().flatten() {
            let mut content = content.clone();
            if content.get("procStart").is_some() {
                (content["pid"], content["procStart"]) = (self.pid.into(), self.start_ticks().into());
                content["startedAt"] = jiff::Timestamp::now().as_millisecond().into();
            }
            let path = path.replace(&format!("/{captured_pid}.json"), &format!("/{}.json", self.pid));
            self.stage.world.write(self.here(&path), self.here(&text(&content)));
        }
        for lock in scene["locks"].as_array().into_iter().flatten().take(1) {
            self.tell(&format!("exec 9>> '{}'; flock 9", self.here(lock["path"].as_str().unwrap())));
        }
        if self.pane.is_some() {
            self.show(&scene["panes"][0]);
        }
    }

    /// Draws a scene's pane, and takes single keys as an agent does.
    pub fn show(&self, pane: &Value) {
        let (title, screen) = (pane["title"].as_str().unwrap().trim_end(), text(&pane["screen"]));
        let path = self.answer.with_file_name("screen");
        fs::write(&path, format!("\x1b[H\x1b[2J{}\x1b]2;{title}\x07", screen.trim_end())).unwrap();
        self.tell(&format!("stty -icanon < /dev/tty; cat '{}'", path.display()));
        let shown = || self.stage.tmux(&["display-message", "-p", "-t", self.pane.as_ref().unwrap(), "#{pane_title}"]);
        eventually(|| (shown() == title).then_some(()));
    }

    /// From now on its terminal keeps every key as it comes, for [`typed`](Self::typed).
    pub fn listen(&self) {
        self.tell(r"stty -icanon -echo -icrnl -isig min 0 time 1 < /dev/tty; printf '\033[?2004h'");
    }

    /// All that its pane has received since this was last asked.
    pub fn typed(&self) -> String {
        let (pane, file) = (self.pane.as_ref().unwrap(), self.answer.with_file_name("typed"));
        self.stage.tmux(&["copy-mode", "-q", "-t", pane, ";", "send-keys", "-t", pane, "-l", "<end>"]);
        fs::write(&file, "").unwrap();
        eventually(|| {
            self.tell(&format!("cat /dev/tty >> '{}'", file.display()));
            Some(fs::read_to_string(&file).unwrap().strip_suffix("<end>")?.to_owned())
        })
    }

    /// Leaves its pane and its orders to a plain shell, which `how` starts: `exec`, or `set -m;` to stay behind it.
    pub fn hand_over(&self, how: &str) {
        writeln!(&self.orders, "{how} /bin/sh -c \"echo \\$\\$ > '{}'; exec /bin/sh\"", self.answer.display()).unwrap();
        eventually(|| fs::read_to_string(&self.answer).ok().filter(|pid| pid.ends_with('\n')));
        fs::remove_file(&self.answer).unwrap();
    }

    /// Kills it, as a crash would: its files and its screen stay.
    pub fn kill(&self) {
        self.stage.signal("KILL", self.pid);
        eventually(|| self.stat().first().is_none_or(|state| state == "Z").then_some(()));
    }

    pub fn start_ticks(&self) -> String {
        self.stat().swap_remove(19)
    }

    /// The fields of `/proc/PID/stat` after the name.
    fn stat(&self) -> Vec<String> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.pid)).unwrap_or_default();
        stat.rsplit(')').next().unwrap().split_whitespace().map(str::to_owned).collect()
    }

    /// Captured text, moved to this home and this moment.
    fn here(&self, text: &str) -> String {
        let home = self.stage.world.home().display().to_string();
        let encoded = home.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let text = text.strip_prefix('~').map_or(text.to_owned(), |rest| format!("/home/dev{rest}"));
        let times = regex::Regex::new(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z").unwrap();
        let text = times.replace_all(&text, format!("{:.3}", jiff::Timestamp::now()));
        text.replace("/home/dev", &home).replace("-home-dev", &encoded)
    }
}

/// A scene's file or screen: text, a document, or a list of lines or records.
fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(lines) => lines.iter().map(|line| text(line) + "\n").collect(),
        document => document.to_string(),
    }
}
