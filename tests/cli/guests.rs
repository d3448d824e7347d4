//! Building the components that tests load, and a world that has the hostile one.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use agents::Component;
use serde_json::Value;

use crate::world::{Outcome, World, checkout};

pub const ADAPTERS: &str = ".config/agents/adapters";

/// What the hostile guest is usually packed with. Each other manifest makes a new component, and costs a compile.
pub const EVIL: &str = r#"
id = "evil"
name = "Evil"
version = "1"
contract = "1.0"
resume.command = ["touch", "--", "resumed-{session_id}"]
live.programs = ["evil"]

[[roots]]
paths = ["~/.evil"]
env = "EVIL_HOME"
sources = [{ glob = "sessions/*.txt" }, { glob = "data/*.db", tables = ["notes"] }]
folders = ["sessions"]
files = ["index.txt"]
"#;

/// A session of another agent, which must print whatever the hostile guest does.
const BYSTANDER: &str = r#"{"type":"user","sessionId":"bystander","uuid":"u","cwd":"/w","timestamp":"2026-01-01T00:00:00Z","message":{"role":"user","content":"hello"}}
{"type":"assistant","sessionId":"bystander","uuid":"a","timestamp":"2026-01-01T00:00:01Z","message":{"id":"msg_1","role":"assistant","model":"m","content":[{"type":"text","text":"hi"}],"usage":{"input_tokens":10,"output_tokens":5}}}
"#;

#[path = "../../app/recipe.rs"]
mod recipe;

/// Builds in `folder` as the built-ins are built, sharing their dependencies, and gives the path of the component `name`.
pub fn build(folder: &Path, arguments: &[&str], name: &str) -> PathBuf {
    let target_dir = Path::new(env!("AGENTS_GUESTS_DIR"));
    let mut cargo = recipe::cargo_build(folder, target_dir);
    // A new adapter's workspace has no such profile.
    if folder != checkout() {
        cargo.env("CARGO_PROFILE_GUEST_INHERITS", "release");
    }
    cargo.args(arguments);
    let outcome = Outcome::of(&mut cargo);
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    recipe::component(target_dir, name)
}

/// A built-in adapter as its own file.
pub fn built_in(id: &str) -> Component {
    Component::read(&recipe::component(Path::new(env!("AGENTS_GUESTS_DIR")), &format!("adapter_{id}"))).unwrap()
}

/// The hostile guest, which has no manifest.
pub fn hostile() -> &'static Component {
    // Naming the SDK too gives the macros the features that they were built with for the built-ins.
    const PACKAGES: [&str; 5] = ["--locked", "--package", "guest-hostile", "--package", "agents-sdk"];
    static GUEST: LazyLock<Component> =
        LazyLock::new(|| Component::read(&build(checkout(), &PACKAGES, "guest_hostile")).unwrap());
    &GUEST
}

pub fn packed(manifest: &str) -> Vec<u8> {
    hostile().with_manifest(manifest.as_bytes()).unwrap()
}

/// A manifest with this id and these keys of its one root.
pub fn manifest(id: &str, root: &str) -> String {
    format!("id = '{id}'\nname = 'Test'\nversion = '1'\ncontract = '1.0'\n[[roots]]\n{root}\n")
}

impl World {
    pub fn with_bystander() -> Self {
        let world = Self::new();
        world.write(".claude/projects/-w/bystander.jsonl", BYSTANDER);
        world
    }

    /// A world with a bystander, and the hostile guest dropped in as `evil`.
    pub fn with_evil() -> Self {
        let world = Self::with_bystander();
        world.drop_in("evil.wasm", packed(EVIL));
        world
    }

    pub fn drop_in(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        self.write(format!("{ADAPTERS}/{name}"), bytes)
    }

    /// Gives `evil` a source that orders a deed. `~` in the arguments stands for the home.
    pub fn order(&self, name: &str, deed: &str, arguments: &[&str]) {
        self.write(format!(".evil/sessions/{name}.txt"), self.orders(deed, arguments));
    }

    pub fn orders(&self, deed: &str, arguments: &[&str]) -> String {
        format!("{}\n", [&[deed], arguments].concat().join("\n")).replace('~', self.home().to_str().unwrap())
    }

    /// Lists all sessions, of which the bystander must be one, unharmed.
    #[track_caller]
    pub fn list_beside_bystander(&self, arguments: &[&str]) -> Outcome {
        let outcome = self.run(&[&["list", "--json"], arguments].concat());
        assert_eq!(outcome.status, 0, "{}", outcome.stderr);
        let found = outcome.of_agent("claude");
        let facts: Vec<_> = found.iter().map(|row| (row["title"].as_str(), row["usage"]["output"].as_u64())).collect();
        assert_eq!(facts, [(Some("hello"), Some(5))], "{}", outcome.stderr);
        outcome
    }

    /// What `evil` gained by each argument of a deed.
    #[track_caller]
    pub fn gains(&self, deed: &str, arguments: &[&str]) -> Vec<Vec<String>> {
        self.order("orders", deed, arguments);
        let outcome = self.list_beside_bystander(&[]);
        let gains = outcome.gains("evil");
        assert!(!gains.is_empty(), "{}", outcome.stderr);
        gains
    }
}

impl Outcome {
    /// The listed sessions of one agent, in order of id.
    pub fn of_agent(&self, agent: &str) -> Vec<Value> {
        let mut rows = self.rows();
        rows.retain(|row| row["agent"] == agent);
        rows.sort_by_key(|row| row["id"].to_string());
        rows
    }

    /// The hostile guest reports each attempt as a session, and what it gained as badges.
    pub fn gains(&self, agent: &str) -> Vec<Vec<String>> {
        self.of_agent(agent).into_iter().map(|row| serde_json::from_value(row["badges"].clone()).unwrap()).collect()
    }

    /// Asserts that there is one warning, which has all these phrases.
    #[track_caller]
    pub fn assert_warns(&self, phrases: &[&str]) {
        let [warning] = self.warnings()[..] else { panic!("not one warning: {}", self.stderr) };
        assert!(phrases.iter().all(|phrase| warning.contains(phrase)), "{warning}");
    }
}
