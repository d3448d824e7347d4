//! Real composers in the real sandbox.

use std::path::PathBuf;
use std::sync::LazyLock;

use super::*;

const TEMPLATES: &str = "fix.prompt = 'Fix {input}.'\n[second]\nprompt = 'Judge {input}'\nsecond_agent = true";
const POLICY: &str = "refuse = ['\\brm\\b']\nallow = ['make|fail|panic|sleep|ask|nag']";

/// Replies with the prompt that it got, and with how its own request for permission went.
const SECOND_AGENT: &str = r#"
read _; echo '{"id":1,"result":{"protocolVersion":1}}'
read _; echo '{"id":2,"result":{"sessionId":"x"}}'
read -r prompt
case $prompt in *forever*) echo $$ >second.pid; exec sleep 100;; esac
echo '{"id":1,"method":"session/request_permission","params":{"options":[]}}'; read -r outcome
for text in "${prompt##*\"text\":\"}" "${outcome##*\"outcome\":\"}"; do
  echo '{"method":"session/update","params":{"sessionId":"x","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"'"${text%%\"*}"';"}}}}'
done
echo '{"id":3,"result":{"stopReason":"end_turn"}}'
"#;

fn fickle() -> &'static str {
    static GUEST: LazyLock<PathBuf> =
        LazyLock::new(|| crate::guests::build(checkout(), &["--locked", "--package", "guest-fickle"], "guest_fickle"));
    GUEST.to_str().unwrap()
}

fn composing(composers: &[&str]) -> Scene {
    let world = World::new();
    world.write(".config/agents/composers/templates.toml", TEMPLATES);
    world.write(".config/agents/composers/policy.toml", POLICY);
    world.write("second.sh", SECOND_AGENT);
    let mut arguments: Vec<_> = composers.iter().flat_map(|composer| ["--compose", composer]).collect();
    arguments.extend(["--second-agent", "sh second.sh", "--", "puppet"]);
    let mut scene = Scene::start(world, "puppet", &arguments);
    scene.open("s");
    scene
}

impl Scene {
    /// The text of the next chunk that the editor gets.
    fn chunk(&self) -> String {
        self.editor.hear()["params"]["update"]["content"]["text"].as_str().unwrap().to_owned()
    }

    /// The option with which the observer answers a request.
    fn decision(&mut self, request: Value) -> Value {
        self.agent.say(&request);
        let reply = self.agent.hear();
        assert_eq!(reply["id"], request["id"]);
        reply["result"]["outcome"]["optionId"].clone()
    }
}

#[test]
fn templates_rewrite_prompts_and_join_the_agents_commands() {
    let mut scene = composing(&["templates"]);
    scene.editor.say(prompt(1, "/fix the cart"));
    assert_eq!(scene.agent.hear(), prompt(1, "Fix the cart."));
    scene.up(format!(" {} ", prompt(2, "/other")));
    scene
        .agent
        .say(update(json!({"sessionUpdate": "available_commands_update", "availableCommands": [{"name": "init"}]})));
    let commands = scene.editor.hear()["params"]["update"]["availableCommands"].take();
    assert_eq!([0, 1, 2].map(|index| commands[index]["name"].clone()), ["init", "fix", "second"]);
}

#[test]
fn the_second_agent_answers_without_permissions_and_can_be_cancelled() {
    let mut scene = composing(&["templates"]);
    scene.editor.say(prompt(1, "/second this"));
    assert_eq!(scene.chunk(), "Judge this;cancelled;");
    assert_eq!(scene.editor.hear(), reply(1, json!({"stopReason": "end_turn"})));

    scene.editor.say(prompt(2, "/second forever"));
    let pid = eventually(|| fs::read_to_string(scene.world.path("second.pid")).ok().filter(|pid| pid.ends_with('\n')));
    scene.down("the stream goes on");
    scene.up(cancel());
    assert_eq!(scene.editor.hear(), reply(2, json!({"stopReason": "cancelled"})));
    assert!(!PathBuf::from(format!("/proc/{}", pid.trim())).exists());
}

#[test]
fn the_policy_refuses_allows_once_or_leaves_it_to_the_user() {
    let mut scene = composing(&["policy"]);
    assert_eq!(scene.decision(permission(1, "cd a && rm -r b")), "reject_once");
    assert_eq!(scene.chunk().trim(), r"Refused by policy: `cd a && rm -r b` matches `\brm\b`");
    assert_eq!(scene.decision(permission(2, "make")), "allow_once");
    scene.down(permission(3, "make install"));

    // The request itself need not say what it is for.
    let call =
        json!({"sessionUpdate": "tool_call", "toolCallId": "call-4", "title": "", "rawInput": {"command": "rm x"}});
    scene.down(update(call));
    assert_eq!(scene.decision(permission(4, "shell")), "reject_once");
}

#[test]
fn a_later_refusal_beats_an_allow() {
    let mut scene = composing(&[fickle(), "policy"]);
    assert_eq!(scene.decision(permission(1, "rm x")), "reject_once");
    assert_eq!(scene.decision(permission(2, "ask")), "allow_once");
}

#[test]
fn a_composer_that_fails_never_results_in_an_allow() {
    for chain in [[fickle(), "policy"], ["policy", fickle()]] {
        let mut scene = composing(&chain);
        for (order, cause) in [("fail", "failed: on purpose"), ("panic", "crashed"), ("nag", "more than 8 times")] {
            scene.down(permission(1, order));
            assert!(scene.stderr.line().contains(cause), "{order}");
            assert_eq!(scene.decision(permission(2, "make")), "allow_once", "after {order}");
        }
        // One that stalls is not called again, so nothing is allowed any more.
        scene.down(permission(3, "sleep"));
        scene.down(permission(4, "make"));
    }
}

#[test]
fn a_composer_sees_nothing_and_cannot_garble_a_prompt() {
    let mut scene = composing(&[fickle()]);
    scene.up(prompt(1, "garble"));
    scene.up(prompt(2, "panic"));
    scene.editor.say(prompt(3, "look"));
    assert_eq!(scene.chunk(), "false 0");
}

#[test]
fn the_composer_built_for_1_0_still_works() {
    let world = World::new();
    world.copy(checkout().join("fixtures/frozen/1.0/composer.wasm"), "frozen.wasm");
    world.write("frozen.toml", TEMPLATES);
    let mut scene = Scene::start(world, "puppet", &["--compose", "frozen.wasm", "--", "puppet"]);
    scene.editor.say(prompt(1, "/fix it"));
    assert_eq!(scene.agent.hear(), prompt(1, "Fix it."));
    scene.down(update(json!({"sessionUpdate": "plan", "entries": []})));
    scene.down(permission(1, "make"));
    assert!(scene.close().success());
    assert_eq!(scene.stderr.input.recv_timeout(PATIENCE), Err(std::sync::mpsc::RecvTimeoutError::Disconnected));
}
