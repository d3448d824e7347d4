//! What has finished unseen, and `agents next`.

use serde_json::json;

use super::*;
use crate::chat::Chat;
use crate::stage::{StandIn, eventually};

/// Has a stand-in for Claude Code be in a state, after so many turns on a branch of the same name as its session.
fn enter(stage: &Stage, agent: &StandIn, id: &str, turns: usize, status: &str) {
    let (now, cwd) = (jiff::Timestamp::now(), stage.world.path(SHOP).display().to_string());
    let mut chat =
        (0..turns).fold(Chat { time: now, ..Chat::new(id).within(&cwd) }, |chat, _| chat.ask("Go").answer("Done"));
    chat.records.iter_mut().for_each(|record| record["gitBranch"] = id.into());
    let folder = cwd.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    stage.world.write(format!(".claude/projects/{folder}/{id}.jsonl"), chat.text());
    let state = json!({"sessionId": id, "cwd": cwd, "startedAt": now.as_millisecond(), "status": status});
    stage.world.write(format!(".claude/sessions/{}.json", agent.pid), state.to_string());
}

#[test]
fn next_goes_to_who_waits_and_then_to_what_has_finished_unseen() {
    let stage = stage();
    let agents = [(); 3].map(|()| stage.start_in_tmux("claude", SHOP));
    for (agent, (id, status)) in agents.iter().zip([("busy", "busy"), ("done", "idle"), ("asks", "waiting")]) {
        enter(&stage, agent, id, 1, status);
    }
    let order = || Vec::from_iter(stage.world.rows(&["ps"]).iter().map(|it| json!([it["git_branch"], it["unseen"]])));
    assert_eq!(order(), [json!(["asks", false]), json!(["done", true]), json!(["busy", false])]);
    let table = stage.world.stdout(&["ps", "--branch", "done"]);
    assert!(table.contains("BRANCH") && table.contains("ready*") && !table.contains("busy"), "{table}");

    let client = stage.tmux(&[
        "new-session",
        "-d",
        "-P",
        "-F",
        "#{pane_id}",
        &format!(
            "TMUX= tmux -S '{}' attach -t '{}'",
            stage.world.tmux_socket().display(),
            agents[0].pane.as_ref().unwrap()
        ),
    ]);
    let shown = || stage.tmux(&["list-clients", "-F", "#{pane_id}"]);
    eventually(|| Some(shown()).filter(|pane| !pane.is_empty() && *pane != client));
    // As a key of tmux's would run it.
    let next = || stage.tmux(&["run-shell", &format!("'{}' next > /dev/null 2>&1", crate::world::binary().display())]);
    next();
    assert_eq!(Some(shown()), agents[2].pane);
    enter(&stage, &agents[2], "asks", 1, "busy");
    next();
    assert_eq!(Some(shown()), agents[1].pane);
    assert_eq!(stage.world.json(&["next"]), Value::Null);

    // A turn that ends in view is seen, and one that ends out of it is new again.
    enter(&stage, &agents[1], "done", 2, "idle");
    enter(&stage, &agents[2], "asks", 1, "idle");
    assert_eq!(order(), [json!(["asks", true]), json!(["busy", false]), json!(["done", false])]);
    stage.world.stdout(&["show", "asks"]);
    assert!(stage.world.run(&["next"]).stderr.contains("none has finished unseen"));
}
