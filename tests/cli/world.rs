//! A temporary home in which `agents` sees no variable, process or tmux server of this machine.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::deadline::Deadline;

/// The home that the fixtures were captured in.
const CAPTURED_HOME: &str = "/home/dev";

pub struct World {
    folder: TempDir,
    variables: Vec<(OsString, OsString)>,
    _deadline: Deadline,
}

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The program under test. `AGENTS_TEST_BINARY` names another, such as a script that starts an emulator.
pub fn binary() -> PathBuf {
    let named = std::env::var_os("AGENTS_TEST_BINARY");
    std::path::absolute(named.as_deref().unwrap_or(env!("CARGO_BIN_EXE_agents").as_ref())).unwrap()
}

/// Whether the tests run with `AGENTS_PORTABLE`, and so with the code that lists processes on macOS and Windows.
pub fn is_portable() -> bool {
    std::env::var_os("AGENTS_PORTABLE").is_some_and(|value| !value.is_empty())
}

impl World {
    pub fn new() -> Self {
        let mut world = Self { folder: TempDir::new().unwrap(), variables: Vec::new(), _deadline: Deadline::start() };
        world.set("TZ", "UTC").set("LANG", "C.UTF-8").set("AGENTS_PORTABLE", if is_portable() { "1" } else { "" });
        world.furnish();
        // No process has this id, so none is seen until a test names one that it started.
        world.set("AGENTS_PROCESS_ROOT", i32::MAX.to_string());
        world.set("AGENTS_TMUX_SOCKET", world.tmux_socket());
        world
    }

    #[cfg(unix)]
    fn furnish(&mut self) {
        // All worlds share compiled code, which is keyed by content, so that each adapter is compiled once.
        let compiled = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled");
        fs::create_dir_all(&compiled).unwrap();
        self.link(".cache/agents/compiled", compiled);
        self.set("HOME", self.home()).set("PATH", "/usr/local/bin:/usr/bin:/bin");
    }

    #[cfg(windows)]
    fn furnish(&mut self) {
        fs::create_dir_all(self.home()).unwrap();
        self.set("USERPROFILE", self.home()).set("SystemRoot", std::env::var_os("SystemRoot").unwrap());
        self.set("Path", self.path("bin"));
        self.set("TMP", self.folder.path().to_owned());
    }

    /// A world whose home is a copy of `fixtures/home`.
    pub fn with_fixtures() -> Self {
        let world = Self::new();
        world.copy(checkout().join("fixtures/home"), "");
        // The sessions name their folders in the captured home, so Aider's are not found through them.
        world.write(".config/agents/config.toml", "roots.aider = ['~/work']\n");
        world
    }

    /// With the second captured home, of eight more agents.
    pub fn with_more_fixtures() -> Self {
        let (world, list) = (Self::new(), ".local/share/crush/projects.json");
        world.copy(checkout().join("fixtures/more/home"), "");
        let home = world.home().to_str().unwrap().replace('\\', "/");
        world.write(list, fs::read_to_string(world.path(list)).unwrap().replace("/home/dev", &home));
        world
    }

    pub fn home(&self) -> PathBuf {
        let real = self.folder.path().canonicalize().unwrap();
        Path::new(real.to_str().unwrap().trim_start_matches(r"\\?\")).join("home")
    }

    pub fn tmux_socket(&self) -> PathBuf {
        self.folder.path().join("tmux")
    }

    /// A path in the home.
    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.home().join(relative)
    }

    /// The file of the index, which a run has made.
    #[track_caller]
    pub fn index(&self) -> PathBuf {
        let files = self.path(".cache/agents").read_dir().unwrap().map(|entry| entry.unwrap().path());
        let is_index = |path: &PathBuf| path.extension().is_some_and(|end| end == "sqlite");
        let [index] = &files.filter(is_index).collect::<Vec<_>>()[..] else { panic!("not one index") };
        index.clone()
    }

    #[track_caller]
    pub fn remove_index(&self) {
        let index = self.index().into_os_string().into_string().unwrap();
        fs::remove_file(&index).unwrap();
        for suffix in ["-wal", "-shm"] {
            fs::remove_file(format!("{index}{suffix}")).ok();
        }
    }

    /// Text in which this home reads as the one that the fixtures were captured in.
    pub fn as_captured(&self, text: &str) -> String {
        text.replace(&self.home().to_str().unwrap().replace('\\', "/"), CAPTURED_HOME)
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.variables.push((name.into(), value.as_ref().into()));
        self
    }

    /// Makes an executable shell script.
    #[cfg(unix)]
    pub fn script(&self, relative: impl AsRef<Path>, text: &str) -> PathBuf {
        // A file that this process had open for writing could still be so in another test's child, and not run.
        let path = self.prepare(relative);
        let mut writer = self.program("/bin/sh");
        writer.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#]).arg(&path).arg(text);
        assert!(writer.status().unwrap().success());
        path
    }

    /// Its environment, as words for `env`.
    pub fn assignments(&self) -> String {
        let word = |(name, value): &(OsString, OsString)| format!("{}='{}'", name.display(), value.display());
        Vec::from_iter(self.variables.iter().map(word)).join(" ")
    }

    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.prepare(relative);
        fs::write(&path, content).unwrap();
        path
    }

    pub fn append(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        fs::File::options()
            .append(true)
            .create(true)
            .open(self.prepare(relative))
            .unwrap()
            .write_all(content.as_ref())
            .unwrap();
    }

    /// Opens a file to append to it with no event in its folder, as on macOS while a file is open.
    pub fn open_unwatched(&self, relative: impl AsRef<Path>) -> fs::File {
        // Events go to the folder of the name that was opened.
        let other_name = self.folder.path().join(relative.as_ref().file_name().unwrap());
        fs::hard_link(self.path(relative), &other_name).unwrap();
        fs::File::options().append(true).open(other_name).unwrap()
    }

    #[cfg(unix)]
    pub fn link(&self, relative: impl AsRef<Path>, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.prepare(relative)).unwrap();
    }

    /// Copies a file or a whole folder into the home.
    pub fn copy(&self, from: impl AsRef<Path>, relative: impl AsRef<Path>) {
        match from.as_ref().read_dir() {
            Ok(entries) => {
                entries.flatten().for_each(|entry| self.copy(entry.path(), relative.as_ref().join(entry.file_name())))
            }
            Err(_) => drop(self.write(relative, fs::read(from).unwrap())),
        }
    }

    /// Any program, sealed in this world and started in its home.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.variables.iter().cloned()).current_dir(self.home()).stdin(Stdio::null());
        #[cfg(unix)]
        crate::deadline::reset_signals(&mut command);
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(binary());
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    /// The stdout of a command that must succeed.
    #[track_caller]
    pub fn stdout(&self, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.status, 0, "agents {arguments:?}: {}", outcome.stderr);
        outcome.stdout
    }

    /// What a command prints under `--json`.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.stdout(&[arguments, &["--json"]].concat())).unwrap()
    }

    /// The same, for a command that prints an array.
    #[track_caller]
    pub fn rows(&self, arguments: &[&str]) -> Vec<Value> {
        serde_json::from_value(self.json(arguments)).unwrap()
    }

    /// Every session, sub-agents included.
    #[track_caller]
    pub fn sessions(&self) -> Vec<Value> {
        self.rows(&["list", "--subagents"])
    }

    fn prepare(&self, relative: impl AsRef<Path>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    pub fn rows(&self) -> Vec<Value> {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// The warnings on stderr.
    pub fn warnings(&self) -> Vec<&str> {
        self.stderr.lines().filter_map(|line| line.strip_prefix("warning: ")).collect()
    }
}
