//! `agents answer` and `agents send`: what a pane gets, and that it gets nothing when they refuse.

use super::*;
use crate::guests::{built_in, manifest};
use crate::stage::{StandIn, scene};

const ASKING: &str = "claude/waiting-permission";

fn instance(stage: &Stage) -> String {
    only(stage)["live"]["instance_id"].as_str().unwrap().to_owned()
}

#[track_caller]
fn refuses(stage: &Stage, agent: &StandIn, arguments: &[&str], reason: &str) {
    let outcome = stage.world.run(arguments);
    assert!(outcome.status == 1 && outcome.stderr.contains(reason), "{outcome:?}");
    assert_eq!(agent.typed(), "");
}

/// The same question about another command.
fn about_another_command() -> Value {
    let mut pane = scene(ASKING)["panes"][0].clone();
    let lines = pane["screen"].as_array_mut().unwrap();
    let question = lines.iter().position(|line| line.as_str().unwrap().contains("Do you want to proceed?")).unwrap();
    lines.insert(question - 1, "   rm -rf build".into());
    pane
}

#[test]
fn each_agent_gets_the_keys_of_the_choice() {
    let cases = [
        (ASKING, "no", "4"),
        ("claude/waiting-question", "2", "2"),
        ("codex/waiting-permission", "yes, proceed", "1"),
        ("gemini/waiting", "Allow once", "1"),
        ("opencode/waiting", "reject", "\x1b"),
        ("aider/waiting", "no", "n\r"),
    ];
    for (scene, choice, keys) in cases {
        let stage = stage();
        let agent = stage.listening(scene);
        stage.world.stdout(&["answer", &instance(&stage), choice]);
        assert_eq!(agent.typed(), keys, "{scene}");
    }
}

#[test]
fn a_choice_that_is_unclear_is_refused_with_the_list() {
    let stage = stage();
    let agent = stage.listening(ASKING);
    for choice in ["9", "0", "n", "Yes, and"] {
        refuses(&stage, &agent, &["answer", CLAUDE, choice], "4. No");
    }
}

#[test]
fn a_question_that_has_changed_since_it_was_seen_is_not_answered() {
    let stage = stage();
    let agent = stage.listening(ASKING);
    let seen = only(&stage)["live"]["question_id"].as_str().unwrap().to_owned();
    agent.show(&about_another_command());
    refuses(&stage, &agent, &["answer", CLAUDE, "1", "--question", &seen], "the question has changed");
    refuses(&stage, &agent, &["answer", CLAUDE, "1"], "rm -rf build");
    // That refusal has shown the new one.
    stage.world.stdout(&["answer", CLAUDE, "1"]);
    assert_eq!(agent.typed(), "1");
}

#[test]
fn an_agent_that_asks_nothing_is_not_answered() {
    let stage = stage();
    let agent = stage.listening("claude/ready");
    refuses(&stage, &agent, &["answer", CLAUDE, "1"], "it is not waiting");
}

#[test]
fn nothing_reaches_a_shell_that_has_the_pane_now() {
    for (how, reason) in [("exec", "it may have exited"), ("set -m;", "another program has its pane")] {
        for (scene, command) in [(ASKING, "answer"), ("claude/ready", "send")] {
            let stage = stage();
            let agent = stage.listening(scene);
            agent.hand_over(how);
            refuses(&stage, &agent, &[command, CLAUDE, "1"], reason);
        }
    }
}

#[test]
fn a_guess_is_not_acted_on() {
    let stage = stage();
    let remote = stage.start_in_tmux("ssh", SHOP);
    remote.show(&scene(ASKING)["panes"][0]);
    remote.listen();
    assert_eq!(only(&stage)["live"]["question_id"], Value::Null);
    for command in ["answer", "send"] {
        refuses(&stage, &remote, &[command, &instance(&stage), "1"], "its state is a guess");
    }
}

#[test]
fn another_adapter_types_only_once_it_is_trusted_to() {
    let stage = stage();
    let (world, agent) = (&stage.world, stage.start_in_tmux("mine", SHOP));
    agent.show(&scene("aider/waiting")["panes"][0]);
    agent.listen();
    let add = |more: &str| {
        let manifest = manifest("mine", "paths = ['~/.mine']") + "\n[live]\nprograms = ['mine']\n" + more;
        world.drop_in("mine.wasm", built_in("aider").with_manifest(manifest.replace("1.0", "1.1").as_bytes()).unwrap());
    };
    let trust = || world.stdout(&["adapter", "trust", "mine", "--yes"]);
    add("");
    trust();
    let id = instance(&stage);
    refuses(&stage, &agent, &["answer", &id, "yes"], "does not say how to type");
    add("answers = true");
    refuses(&stage, &agent, &["answer", &id, "yes"], "no running agent");
    trust();
    world.stdout(&["answer", &id, "yes"]);
    assert_eq!(agent.typed(), "y\r");
}

#[test]
fn two_answers_at_once_type_one() {
    let stage = stage();
    let agent = stage.listening(ASKING);
    only(&stage);
    let both = ["1", "4"].map(|choice| stage.world.command(&["answer", CLAUDE, choice]).spawn().unwrap());
    let statuses = both.map(|mut child| child.wait().unwrap().code().unwrap());
    let typed = agent.typed();
    assert!(matches!((statuses, &*typed), ([0, 1], "1") | ([1, 0], "4")), "{statuses:?} {typed:?}");
}

#[test]
fn keys_that_other_panes_would_get_too_are_not_typed() {
    let stage = stage();
    let agent = stage.listening(ASKING);
    stage.tmux(&["set-option", "-w", "-t", agent.pane.as_ref().unwrap(), "synchronize-panes", "on"]);
    refuses(&stage, &agent, &["answer", CLAUDE, "1"], "synchronize-panes");
}

#[test]
fn outside_tmux_it_says_that_it_cannot() {
    let stage = stage();
    let agent = stage.start("claude", SHOP);
    agent.replay(ASKING);
    for command in ["answer", "send"] {
        let outcome = stage.world.run(&[command, CLAUDE, "1"]);
        assert!(outcome.status == 1 && outcome.stderr.contains("not running in tmux"), "{outcome:?}");
    }
}

#[test]
fn a_prompt_is_not_sent_into_an_approval_or_a_menu() {
    for scene in [ASKING, "codex/waiting-question", "codex/startup-hook-review", "opencode/waiting", "aider/waiting"] {
        let stage = stage();
        let agent = stage.listening(scene);
        refuses(&stage, &agent, &["send", &instance(&stage), "go on"], "an approval or a menu");
    }
}

#[test]
fn a_prompt_stays_text_even_in_copy_mode() {
    let stage = stage();
    let agent = stage.listening("claude/ready");
    stage.tmux(&["copy-mode", "-t", agent.pane.as_ref().unwrap()]);
    stage.world.stdout(&["send", CLAUDE, "say \"it's\" C-c; #{pane_id}\r\nthen \x1b[201~\x03 $(ls);"]);
    assert_eq!(agent.typed(), "\x1b[200~say \"it's\" C-c; #{pane_id}\nthen ␛[201~␃ $(ls);\x1b[201~\r");
}

#[test]
fn an_answer_reaches_a_pane_in_copy_mode() {
    let stage = stage();
    let agent = stage.listening(ASKING);
    stage.tmux(&["copy-mode", "-t", agent.pane.as_ref().unwrap()]);
    stage.world.stdout(&["answer", CLAUDE, "yes"]);
    assert_eq!(agent.typed(), "1");
}
