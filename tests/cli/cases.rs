//! Each small home in `fixtures/cases` shows one fault of real files, and gives its right answer.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::world::{Outcome, World, checkout};

#[derive(Deserialize)]
struct Case {
    about: String,
    args: Vec<String>,
    /// A filter for jq, over what `args` print.
    jq: String,
    want: Value,
}

fn fault(folder: &Path) -> Option<String> {
    let case: Case = serde_json::from_slice(&std::fs::read(folder.join("case.json")).unwrap()).unwrap();
    let world = World::new();
    world.copy(folder.join("home"), "");
    let outcome = Outcome::of(world.command(&["--strict"]).args(&case.args));
    let printed = world.write("printed.json", world.as_captured(&outcome.stdout));
    let picked = Outcome::of(world.program("jq").arg(&case.jq).arg(printed));
    let is_right =
        outcome.status == 0 && serde_json::from_str::<Value>(&picked.stdout).is_ok_and(|got| is_same(&got, &case.want));
    let (name, Case { about, want, .. }) = (folder.display(), case);
    (!is_right)
        .then(|| format!("{name}: {about}\nwant {want}\ngot {}{}{}", picked.stdout, picked.stderr, outcome.stderr))
}

/// jq writes `1.0` as `1`.
fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        _ => a == b,
    }
}

#[test]
fn every_case_is_right_and_warns_of_nothing() {
    let folders: Vec<_> = checkout().join("fixtures/cases").read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    let faults: Vec<_> = folders.iter().filter_map(|folder| fault(folder)).collect();
    assert!(!folders.is_empty() && faults.is_empty(), "{}", faults.join("\n"));
}
