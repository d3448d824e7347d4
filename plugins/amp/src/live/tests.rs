use agents_sdk::live::Outcome;
use agents_sdk::testing::Scene;
use serde_json::json;

use crate::Amp;

fn scene(screen: &str) -> Scene {
    let process = json!({"pid": 1, "arguments": ["node", "/bin/amp"], "cwd": "/my app/api", "pane": "%1"});
    let helper = json!({"pid": 2, "arguments": ["amp", "threads", "list"]});
    let pane = json!({"id": "%1", "command": "node", "title": "", "screen": screen});
    Scene::new(json!({"now": 9000, "roots": ["~/data", "~/state"], "processes": [process, helper], "panes": [pane]}))
}

#[test]
fn the_last_thread_is_followed_to_its_end() {
    let scene = scene("").outside_tmux();
    scene.write("~/state/last-thread-id", &json!("T-1\n"));
    assert_eq!(scene.states::<Amp>(), "ready? process");
    let call = json!({"type": "tool_use", "id": "a", "name": "Bash", "input": {"cmd": "make"}});
    let result = |status| json!({"role": "user", "content": [{"type": "tool_result", "toolUseID": "a", "run": {"status": status}}]});
    let start = [
        json!({"role": "user", "content": [{"type": "text", "text": "Build it"}]}),
        json!({"role": "assistant", "content": [call], "state": {"type": "complete", "stopReason": "tool_use"}}),
    ];
    let ends = [
        (result("blocked-on-user"), "waiting", None),
        (result("in-progress"), "working", None),
        (result("done"), "working", None),
        (result("cancelled"), "ready", Some(Outcome::Interrupted)),
        (json!({"role": "assistant", "state": {"type": "cancelled"}}), "ready", Some(Outcome::Interrupted)),
        (json!({"role": "assistant", "state": {"type": "error"}}), "ready", Some(Outcome::Failed)),
        (json!({"role": "assistant", "state": {"type": "streaming"}}), "working", None),
        (
            json!({"role": "assistant", "state": {"type": "complete", "stopReason": "end_turn"}}),
            "ready",
            Some(Outcome::Done),
        ),
    ];
    for (last, state, outcome) in ends {
        let env = json!({"initial": {"trees": [{"uri": "file:///my%20app"}]}});
        scene.write(
            "~/data/threads/T-1.json",
            &json!({"created": 5, "env": env, "messages": [start[0], start[1], last]}),
        );
        assert_eq!(scene.states::<Amp>().replace('?', ""), format!("{state} transcript"), "{last}");
        assert_eq!(scene.only::<Amp>().outcome(), outcome, "{last}");
    }
}

#[test]
fn without_a_thread_the_screen_tells() {
    let input = "╭─37% of 168k──smart─╮\n│ │\n╰──~/shop (main)─╯";
    let busy = scene(&format!("Hello\n{input}\n ≈ Running tools... Esc to cancel"));
    assert_eq!(
        (busy.states::<Amp>().as_str(), busy.only::<Amp>().screen.as_deref()),
        ("working screen", Some("Hello"))
    );
    assert_eq!(scene(&format!("✓ Read a\n✻ Baked for 2s\nAnything else?\n{input}")).states::<Amp>(), "ready? process");

    let row = scene("╭──╮\n│ Run this command? │\n│ $ make │\n│ Yes │\n│ ‣ Allow All │\n│ No │\n╰──╯").only::<Amp>();
    assert_eq!(row.question.as_deref(), Some("Run this command?"));
    assert_eq!(row.choices, ["Yes", "Allow All", "No"]);
}
