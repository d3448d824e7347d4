//! Live state, with stand-ins that act out `fixtures/live`.

mod answering;
mod hook;
mod limits;
mod next;
pub mod outcome;
mod panes;
mod portable;
mod ps;
mod rejoin;
mod status;
mod watch;

use serde_json::Value;

use crate::stage::Stage;
use crate::world::World;

/// The folder of the scenes, and the sessions in them.
const SHOP: &str = "work/shop";
const CLAUDE: &str = "130c3d9e-7e86-4119-a54e-8858a3a6ed5a";
const CLEARED: &str = "a6cbe1ed-02a6-4b09-8003-1c60a86cd863";
const CODEX: &str = "01a2acd2-19fc-7e10-b256-6c7aef5fcf6f";

fn stage() -> Stage {
    Stage::new(World::new())
}

/// Each running session's agent, state and evidence, with `?` after a guess.
#[track_caller]
fn states(stage: &Stage) -> Vec<String> {
    let describe = |row: &Value| {
        let words = [&row["agent"], &row["state"], &row["live"]["evidence"]].map(|word| word.as_str().unwrap());
        words.join(" ") + if row["live"]["guess"] == true { "?" } else { "" }
    };
    stage.world.rows(&["ps"]).iter().map(describe).collect()
}

/// The one running session.
#[track_caller]
fn only(stage: &Stage) -> Value {
    let mut rows = stage.world.rows(&["ps"]);
    assert_eq!(rows.len(), 1, "{rows:#?}");
    rows.remove(0)
}
