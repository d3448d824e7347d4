//! `resume` and `observe` start what npm has installed.

use std::fs;

use serde_json::{Value, json};

use crate::chat::Chat;
use crate::world::{Outcome, World, checkout};

/// cmd would run a part of each, or fill in the variable.
const ID: &str = "abc&echo%Path%^(x)!";
const FOLDER: &str = "shop & %Path% é";

/// A world in which `claude` is a shim of npm's, and `node` a copy of these tests that only says how it was started.
fn world_with_claude() -> World {
    let mut world = World::new();
    let shim = fs::read_to_string(checkout().join("fixtures/shims/flags.cmd")).unwrap();
    let flags = "--exact shims::resume_starts_node_and_the_id_arrives_as_it_is --nocapture --";
    world.write("bin/claude.cmd", shim.replace("--no-warnings=DEP0040", flags));
    world.copy(std::env::current_exe().unwrap(), "bin/node.exe");
    fs::create_dir(world.path(FOLDER)).unwrap();
    Chat::new(ID).within(world.path(FOLDER).to_str().unwrap()).talk().save(&world);
    world.set("AS_NODE", "1");
    world
}

/// The folder of `node`, and its arguments from the script on.
#[track_caller]
fn start_of(outcome: Outcome) -> Value {
    assert_eq!(outcome.status, 7, "{outcome:?}");
    serde_json::from_str(outcome.stdout.split_once("node: ").unwrap().1).unwrap()
}

#[test]
fn resume_starts_node_and_the_id_arrives_as_it_is() {
    if std::env::var_os("AS_NODE").is_some() {
        let arguments = Vec::from_iter(std::env::args().skip_while(|argument| argument != "--").skip(1));
        println!("node: {}", json!([std::env::current_dir().unwrap(), arguments]));
        std::process::exit(7);
    }
    let world = world_with_claude();
    // What lies in the session's folder is not for starting.
    world.write(format!("{FOLDER}/claude.cmd"), "@echo planted");
    let script = world.path(r"bin\node_modules\tool\flags.js");
    assert_eq!(start_of(world.run(&["resume", "abc"])), json!([world.path(FOLDER), [script, "--resume", ID]]));
}

#[test]
fn observe_starts_node_too() {
    let world = world_with_claude();
    let (script, text) = (world.path(r"bin\node_modules\tool\flags.js"), r#"a "b" & %Path%"#);
    assert_eq!(start_of(world.run(&["observe", "--", "claude", text])), json!([world.home(), [script, text]]));
}

#[test]
fn another_batch_file_gets_the_users_own_words_but_not_a_sessions() {
    let world = world_with_claude();
    world.write("bin/claude.cmd", "@echo started with %1\r\n");
    let refused = world.run(&["resume", "abc"]);
    assert!(refused.status == 1 && refused.stdout.is_empty() && refused.stderr.contains("batch file"), "{refused:?}");
    assert_eq!(world.stdout(&["observe", "--", "claude", "acp"]).trim(), "started with acp");
}
