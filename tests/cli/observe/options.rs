//! Modes, notifications and timeouts.

use super::*;

#[test]
fn a_session_is_in_its_mode_before_the_editor_gets_it() {
    let mut scene = Scene::start(World::new(), "codex-acp", &["codex", "--mode", "plan"]);
    let opened = |mode| json!({"sessionId": "s", "modes": {"currentModeId": mode}, "_meta": {"kept": true}});
    let early = update(json!({"sessionUpdate": "available_commands_update", "availableCommands": []}));
    for is_honoured in [true, false] {
        scene.up(request(1, "session/new", json!({"cwd": "/", "mcpServers": []})));
        scene.agent.say(reply(1, opened("agent")));
        scene.agent.say(&early);
        let set = scene.agent.hear();
        assert_eq!([&set["method"], &set["params"]["modeId"]], ["session/set_mode", "read-only"]);
        if is_honoured {
            scene.agent.say(reply(set["id"].clone(), json!({})));
            assert_eq!([scene.editor.hear(), scene.editor.hear()], [reply(1, opened("read-only")), early.clone()]);
        } else {
            scene.agent.say(json!({"id": set["id"], "error": {"code": -32602, "message": "no such mode"}}));
            assert!(scene.editor.hear()["error"]["message"].as_str().unwrap().contains("no such mode"));
        }
    }
}

#[test]
fn what_cannot_be_honoured_does_not_start() {
    let world = World::new();
    let manifest = crate::guests::manifest("evil", "paths = ['~/.evil']\n[acp]\ncommand = ['touch', 'started']");
    world.drop_in("evil.wasm", crate::guests::packed(&manifest));
    for (arguments, cause) in [
        ("droid --mode plan -- touch started", "cannot honour the mode `plan`"),
        ("--mode default -- touch started", "needs to know the agent"),
        ("aider", "no known ACP command"),
        ("nobody", "no adapter has the id"),
        ("evil", "agents adapter trust evil"),
        ("--record /no/folder -- touch started", "cannot write /no/folder"),
        ("--compose missing.wasm -- touch started", "policy, templates"),
        ("--compose policy -- touch started", "~/.config/agents/composers/policy.toml"),
    ] {
        let outcome = world.run(&Vec::from_iter(["observe"].into_iter().chain(arguments.split(' '))));
        assert!(outcome.status != 0 && outcome.stderr.contains(cause), "{outcome:?}");
        assert!(!world.path("started").exists());
    }
}

#[test]
fn a_command_runs_at_the_end_of_a_turn_and_stays_out_of_the_stream() {
    let mut scene =
        Scene::new(&["--notify", "echo $AGENTS_AGENT $AGENTS_SESSION_ID $AGENTS_STOP_REASON $AGENTS_OUTCOME"]);
    scene.up(prompt(1, "Go"));
    scene.down(reply(1, json!({"stopReason": "end_turn"})));
    assert_eq!(scene.stderr.line(), "puppet s end_turn done");
    scene.down("{}");
    scene.up(prompt(2, "Go on"));
    scene.close();
    assert_eq!(scene.stderr.line(), "puppet s exited");
}

#[test]
fn a_silent_turn_is_cancelled() {
    let mut scene = Scene::new(&["--idle-timeout", "200ms", "-v"]);
    scene.up(prompt(1, "Go"));
    assert_eq!(scene.agent.hear(), cancel());
    scene.down(reply(1, json!({"stopReason": "cancelled"})));
    let trace = std::iter::repeat_with(|| scene.stderr.line()).find(|line| line.contains("ended after")).unwrap();
    assert!(trace.contains(r#"turn{session="s" number=1}"#) && trace.ends_with("cancelled"), "{trace}");
}
