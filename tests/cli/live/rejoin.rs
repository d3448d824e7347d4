//! `agents resume`, where it bears on live state.

use super::*;
use crate::resume::world_with_claude;
use crate::stage::eventually;

const ORPHAN: &str = "01a2acd2-f5a8-7f42-8b8a-a2b6d8f2c0f4";

/// What `resume` makes of a turn that has no terminal, and runs in a Codex with these arguments.
fn resume_in_server(arguments: &str) -> crate::world::Outcome {
    let stage = Stage::new(world_with_claude());
    let world = &stage.world;
    world.link(world.path("bin/codex"), world.path("bin/claude"));
    world.link(world.path("server/codex"), "/bin/sh");
    let lock = world.write(format!(".codex/thread-writer-locks/{ORPHAN}.lock"), "");
    let (parent, script) =
        (stage.start("make", SHOP), format!(r#"exec 8>> "{}"; flock 8; : > locked; sleep 600; :"#, lock.display()));
    parent.tell(&format!("'{}' -c '{script}' {arguments} &", world.path("server/codex").display()));
    eventually(|| world.path(SHOP).join("locked").exists().then_some(()));
    parent.replay("codex/tui-killed-daemon-working");
    assert_eq!(only(&stage)["live"]["shared"], true);
    world.run(&["resume", ORPHAN])
}

#[test]
fn a_turn_in_a_daemon_is_attached_to() {
    let outcome = resume_in_server("app-server --managed-daemon");
    assert!(outcome.stdout.ends_with(&format!("<resume> <{ORPHAN}>\n")), "{outcome:?}");
}

#[test]
fn the_user_is_not_told_to_end_an_editors_server() {
    let outcome = resume_in_server("app-server --analytics-default-enabled");
    assert!(outcome.status == 1 && outcome.stderr.ends_with("serves other sessions too\n"), "{outcome:?}");
}

#[test]
fn an_agent_that_erases_its_arguments_has_the_session_that_it_was_resumed_on() {
    let stage = stage();
    let world = &stage.world;
    let header = serde_json::json!({"type": "session", "id": "tax", "timestamp": "2020-01-01T00:00:00Z", "cwd": world.path(SHOP)});
    let prompt = r#"{"type": "message", "message": {"role": "user", "content": "Explain the tax"}}"#;
    let folder = world.path(SHOP).display().to_string().replace('/', "-");
    world.write(
        format!(".pi/agent/sessions/-{folder}--/2020-01-01T00-00-00-000Z_tax.jsonl"),
        format!("{header}\n{prompt}\n"),
    );
    world.link(world.path("bare/pi"), "/bin/sleep");
    let shell = stage.start("make", SHOP);
    shell.tell(r#"printf '#!/bin/sh\nexec ~/bare/pi 600\n' > pi; chmod +x pi"#);
    shell.tell(&format!(
        "PATH=$PWD:$PATH AGENTS_PROCESS_ROOT=$$ '{}' resume pi::tax &",
        crate::world::binary().display()
    ));
    assert_eq!(eventually(|| world.rows(&["ps"]).pop())["id"], "pi::tax");
}
