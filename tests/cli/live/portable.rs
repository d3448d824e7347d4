//! With `AGENTS_PORTABLE`, every live test runs the code that lists processes on macOS and Windows.

use super::*;
use crate::world::is_portable;

#[test]
fn the_variable_chooses_the_code_that_counts_no_ticks() {
    let mut stage = stage();
    let claude = stage.start("claude", SHOP);
    let state = serde_json::json!({"sessionId": CLAUDE, "procStart": claude.start_ticks(), "status": "busy"});
    stage.world.write(format!(".claude/sessions/{}.json", claude.pid), state.to_string());
    let evidence = |stage: &Stage| only(stage)["live"]["evidence"].clone();
    assert_eq!(evidence(&stage), if is_portable() { "process" } else { "state-file" });
    stage.world.set("AGENTS_PORTABLE", "1");
    assert_eq!(evidence(&stage), "process");
}
