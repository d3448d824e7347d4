//! How a turn ended, in each view and in notifications.

use std::fs;

use serde_json::json;

use super::*;
use crate::stage::{Feed, StandIn, eventually};

/// A stand-in for Claude Code, which writes its transcript and then its state file.
pub struct Turns<'a> {
    stage: &'a Stage,
    claude: StandIn<'a>,
    records: String,
}

impl<'a> Turns<'a> {
    pub fn new(stage: &'a Stage) -> Self {
        let turns = Self { stage, claude: stage.start("claude", SHOP), records: String::new() };
        turns.report("idle");
        turns
    }

    pub fn ask(&mut self, text: &str) {
        self.record(json!({"type": "user", "message": {"role": "user", "content": text}}));
        self.report("busy");
    }

    pub fn fail(&mut self) {
        let message =
            json!({"role": "assistant", "content": [{"type": "text", "text": "API Error: 529 <Overloaded>"}]});
        self.record(json!({"type": "assistant", "isApiErrorMessage": true, "message": message}));
        self.report("idle");
    }

    fn reply(&mut self) {
        let message =
            json!({"role": "assistant", "stop_reason": "end_turn", "content": [{"type": "text", "text": "Yes."}]});
        self.record(json!({"type": "assistant", "message": message}));
    }

    fn interrupt(&mut self) {
        self.record(json!({"type": "user", "message": {"role": "user", "content": "[Request interrupted by user]"}}));
        self.report("idle");
    }

    fn record(&mut self, mut record: Value) {
        let cwd = self.stage.world.path(SHOP).display().to_string();
        let folder = cwd.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        (record["timestamp"], record["uuid"]) = (json!(jiff::Timestamp::now()), json!(self.records.len().to_string()));
        (record["sessionId"], record["cwd"]) = (json!(CLAUDE), json!(cwd));
        self.records += &format!("{record}\n");
        self.replace(&format!(".claude/projects/{folder}/{CLAUDE}.jsonl"), &self.records);
    }

    fn report(&self, status: &str) {
        let (ticks, now) = (self.claude.start_ticks(), jiff::Timestamp::now().as_millisecond());
        let state = json!({"sessionId": CLAUDE, "procStart": ticks, "startedAt": now, "status": status, "statusUpdatedAt": now});
        self.replace(&self.state_file(), &state.to_string());
    }

    fn state_file(&self) -> String {
        format!(".claude/sessions/{}.json", self.claude.pid)
    }

    fn replace(&self, path: &str, text: &str) {
        let path = self.stage.world.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::rename(self.stage.world.write("next", text), path).unwrap();
    }
}

fn watch(stage: &Stage) -> Feed {
    let notify = r#"echo "$AGENTS_EVENT $AGENTS_OUTCOME" >> heard"#;
    let feed = Feed::of(stage.world.command(&["watch", "--json", "--notify", notify]));
    assert_eq!(feed.next()["state"], "ready");
    feed
}

#[track_caller]
fn heard(stage: &Stage, count: usize) -> Vec<String> {
    let text =
        eventually(|| fs::read_to_string(stage.world.path("heard")).ok().filter(|it| it.lines().count() >= count));
    text.lines().map(str::to_owned).collect()
}

#[test]
fn each_turn_is_notified_once_with_its_outcome() {
    let stage = stage();
    let mut turns = Turns::new(&stage);
    let feed = watch(&stage);
    for (count, outcome) in (1..).zip(["failed", "interrupted", "done", "exited"]) {
        turns.ask("Go");
        assert!(feed.until(|line| line["state"] == "working")["outcome"].is_null());
        match outcome {
            "failed" => turns.fail(),
            "interrupted" => turns.interrupt(),
            "done" => {
                turns.reply();
                turns.report("idle");
            }
            _ => turns.claude.kill(),
        }
        let line = feed.next();
        assert_eq!(line["outcome"].as_str(), Some(outcome).filter(|_| line["state"] == "ready"), "{line}");
        assert_eq!(heard(&stage, count)[count - 1..], [format!("finished {outcome}")]);
    }
}

#[test]
fn an_agent_that_exits_after_its_reply_is_done() {
    let stage = stage();
    let mut turns = Turns::new(&stage);
    let feed = watch(&stage);
    turns.ask("Go");
    feed.until(|line| line["state"] == "working");
    turns.reply();
    fs::remove_file(stage.world.path(turns.state_file())).unwrap();
    turns.claude.kill();
    feed.until(|line| line["state"] == "idle");
    assert_eq!(heard(&stage, 1), ["finished done"]);
}

#[test]
fn a_failed_turn_is_marked_until_the_next_begins() {
    let stage = stage();
    let (world, mut turns) = (&stage.world, Turns::new(&stage));
    turns.ask("Go");
    turns.fail();
    let row = only(&stage);
    assert_eq!([&row["state"], &row["outcome"]], ["ready", "failed"]);
    assert_eq!(row["live"]["error"], "API Error: 529 <Overloaded>");
    for command in [&["ps"][..], &["list"], &["show", CLAUDE]] {
        assert!(world.stdout(command).contains(" failed"), "{command:?}");
    }
    assert_eq!(world.stdout(&["status", SHOP]), "claude failed\n");
    assert_eq!(world.stdout(&["status", SHOP, "--format", "{state} {outcome}"]), "ready failed\n");

    turns.ask("Again");
    assert!(only(&stage)["outcome"].is_null());
    turns.interrupt();
    assert!(world.stdout(&["ps"]).contains("interrupted · Go"));
    turns.claude.kill();
    assert!(world.rows(&["list"])[0]["outcome"].is_null());
}
