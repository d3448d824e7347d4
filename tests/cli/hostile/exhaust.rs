//! Using up time, memory, stack, handles and stderr.

use std::fs;

use serde_json::Value;

use crate::world::World;

/// A world in which each of many sources orders the same, and one thread scans them.
fn world(deed: &str, argument: &str) -> World {
    let mut world = World::with_evil();
    world.set("RAYON_NUM_THREADS", "1");
    (0..20).for_each(|number| world.order(&number.to_string(), deed, &[argument]));
    world
}

/// Asserts that only one source was tried, and that the one warning names the adapter's file and the cause.
#[track_caller]
fn assert_stopped_once(world: &World, cause: &str) {
    let outcome = world.list_beside_bystander(&["-v"]);
    outcome.assert_warns(&["evil.wasm", cause, "tried again in"]);
    assert_eq!(outcome.stderr.matches("evil: scanned").count(), 1, "{}", outcome.stderr);
}

/// Lets the adapter's pause run out, and says how long it was.
fn end_pause(world: &World) -> i64 {
    let path = world.path(".cache/agents/paused").read_dir().unwrap().next().unwrap().unwrap().path();
    let mut hang: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let pause = hang["pause"].as_i64().unwrap();
    hang["at"] = (hang["at"].as_i64().unwrap() - pause).into();
    fs::write(path, hang.to_string()).unwrap();
    pause
}

#[test]
fn a_loop_is_stopped_once_for_all_sources() {
    let world = world("exhaust", "time ~/.evil/index.txt");
    world.write(".evil/index.txt", [0; 100_000]);
    assert_stopped_once(&world, "timed out");
}

#[test]
fn missing_files_cannot_fill_the_index() {
    let tried: usize = World::with_evil().gains("exhaust", &["paths ~/.evil/sessions"])[0][0].parse().unwrap();
    assert!((1000..6000).contains(&tried), "{tried}");
}

#[test]
fn a_sleeper_is_paused_for_longer_each_time_and_comes_back_when_it_behaves() {
    let world = world("exhaust", "patience");
    assert_stopped_once(&world, "tried to sleep");
    assert_eq!(end_pause(&world), 30_000);
    assert_stopped_once(&world, "tried to sleep");

    (0..20).for_each(|number| world.order(&number.to_string(), "behave", &["hello"]));
    let paused = world.list_beside_bystander(&[]);
    paused.assert_warns(&["tried again in"]);
    assert_eq!(paused.of_agent("evil").len(), 0);

    assert_eq!(end_pause(&world), 60_000);
    let outcome = world.list_beside_bystander(&[]);
    assert_eq!((outcome.of_agent("evil").len(), outcome.stderr.as_str()), (20, ""));
}

#[test]
fn a_source_that_hangs_does_not_keep_the_others_waiting_for_good() {
    let world = world("behave", "hi");
    world.order("0-first", "exhaust", &["patience"]);
    assert_eq!(world.list_beside_bystander(&[]).of_agent("evil").len(), 0);
    end_pause(&world);
    assert_eq!(world.list_beside_bystander(&[]).of_agent("evil").len(), 20);
}

#[test]
fn memory_is_limited() {
    assert_stopped_once(&world("exhaust", "memory"), "512 MiB of memory");
}

#[test]
fn an_endless_result_is_cut_off() {
    assert_stopped_once(&world("return-endless", ""), "limits on output");
}

#[test]
fn a_huge_result_is_refused() {
    assert_stopped_once(&world("return-huge", ""), "limits on output");
}

#[test]
fn an_endless_transcript_is_cut_off() {
    let world = World::with_evil();
    world.order("long", "page-endlessly", &[]);
    let outcome = world.run(&["show", "evil::long.txt"]);
    assert_eq!((outcome.status, outcome.stdout.as_str()), (1, ""));
    assert!(outcome.stderr.contains("tried again in"), "{}", outcome.stderr);
}

#[test]
fn a_trap_costs_only_its_source_and_says_why() {
    for (what, cause) in [("stack", "overflowed its stack"), ("goodwill", "cannot exhaust goodwill")] {
        let world = World::with_evil();
        world.order("bad", "exhaust", &[what]);
        world.order("good", "behave", &["hello"]);
        let outcome = world.list_beside_bystander(&[]);
        outcome.assert_warns(&["evil", "bad.txt", cause]);
        assert_eq!(outcome.of_agent("evil").len(), 1);
    }
}

#[test]
fn handles_are_limited() {
    let world = World::with_evil();
    world.order("orders", "exhaust", &["handles ~/.evil/sessions/orders.txt"]);
    let outcome = world.list_beside_bystander(&[]);
    outcome.assert_warns(&["orders.txt", "more than 64 files"]);
}

#[test]
fn output_reaches_only_the_trace_and_there_in_measure() {
    let world = World::with_evil();
    world.order("orders", "exhaust", &["stderr"]);
    let quiet = world.list_beside_bystander(&[]);
    assert!(!quiet.stderr.contains("noise") && quiet.of_agent("evil").len() == 1, "{quiet:?}");
    world.order("orders", "exhaust", &["stderr", "stderr"]);
    let traced = world.list_beside_bystander(&["-v"]).stderr;
    assert_eq!(traced.matches("evil: noise").count(), 1000);
    assert!(!traced.contains("\x1b[2J"));
}
