use std::collections::BTreeMap;

use agent_client_protocol_schema::v1::UsageUpdate;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::board::Board;
use crate::acp::tracker::{Action, Event};

/// What a consumer knows: the nodes of each session that has any.
#[derive(Debug, Default, PartialEq)]
struct View {
    seq: u64,
    nodes: BTreeMap<(String, String), Value>,
}

#[derive(Clone, Debug)]
enum Step {
    See(&'static str, Event),
    Ticks(usize),
    Read,
    Compare,
}

impl View {
    /// Takes in what is waiting for a client, and returns the types of the lines.
    fn read(&mut self, board: &mut Board, client: u64) -> Vec<String> {
        let lines = board.take(client).unwrap();
        let apply = |line: Value| {
            let key = |path: &Value| (line["session_id"].to_string(), path.to_string());
            let entry = |node: &Value| (key(&node["path"]), node.clone());
            if let Some(nodes) = line["nodes"].as_object() {
                self.nodes.retain(|(session, _), _| *session != key(&Value::Null).0);
                self.nodes.extend(nodes.values().map(entry));
            } else if let Some(updates) = line["updates"].as_array() {
                assert_eq!(line["seq"], self.seq + 1);
                self.nodes.extend(updates.iter().map(entry));
                line["removed"].as_array().unwrap().iter().for_each(|path| drop(self.nodes.remove(&key(path))));
            }
            self.seq = line["seq"].as_u64().unwrap_or(self.seq);
            line["type"].as_str().unwrap().to_owned()
        };
        lines.iter().map(|line| serde_json::from_slice(line).unwrap()).map(apply).collect()
    }

    fn fresh(board: &mut Board) -> Self {
        let (mut view, client) = (Self::default(), board.join());
        view.read(board, client);
        board.leave(client);
        view
    }
}

fn turn_end() -> Event {
    Event::TurnEnded { stop_reason: "end_turn".into(), outcome: crate::model::live::Outcome::Done, cwd: None }
}

fn read(path: &str) -> Event {
    Event::Accessed(path.into(), Action::Read)
}

fn ticks(board: &mut Board, count: usize) {
    for _ in 0..count {
        board.cool();
        board.flush();
    }
}

fn step() -> impl Strategy<Value = Step> {
    let action = prop::sample::select(vec![Action::Read, Action::Write, Action::Search]);
    let event = prop_oneof![
        4 => ("/[a-e]", action).prop_map(|(path, action)| Event::Accessed(path, action)),
        3 => Just(turn_end()),
        1 => (0..100u64).prop_map(|used| Event::Usage(UsageUpdate::new(used, 100))),
        1 => prop::sample::select(vec![Event::Opened, Event::Compacted, Event::Closed]),
    ];
    prop_oneof![
        12 => (prop::sample::select(vec!["a", "b"]), event).prop_map(|(id, event)| Step::See(id, event)),
        4 => (1..100usize).prop_map(Step::Ticks),
        1 => Just(Step::Read),
        1 => Just(Step::Compare),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_snapshot_and_its_deltas_give_the_next_snapshot(steps in prop::collection::vec(step(), 0..60)) {
        let mut board = Board::new("tool-1");
        let [mut quick, mut slow] = [(); 2].map(|()| (View::default(), board.join()));
        for step in steps.into_iter().chain([Step::Compare]) {
            match step {
                Step::See(id, event) => board.see(id, &event),
                Step::Ticks(count) => ticks(&mut board, count),
                Step::Read => drop(slow.0.read(&mut board, slow.1)),
                Step::Compare => {
                    let fresh = View::fresh(&mut board);
                    for (view, client) in [&mut quick, &mut slow] {
                        view.read(&mut board, *client);
                        prop_assert_eq!(&*view, &fresh);
                    }
                }
            }
            quick.0.read(&mut board, quick.1);
        }
    }
}

#[test]
fn a_file_leaves_context_after_three_more_turns_and_is_cold_ninety_ticks_later() {
    let mut board = Board::new("tool-1");
    let state =
        |board: &mut Board| View::fresh(board).nodes.values().map(|it| json!([it["heat"], it["in_context"]])).next();
    [read("/a"), turn_end(), turn_end(), turn_end()].iter().for_each(|event| board.see("s", event));
    ticks(&mut board, 5);
    assert_eq!(state(&mut board), Some(json!([1.0, true])));
    board.see("s", &turn_end());
    ticks(&mut board, 1);
    assert_eq!(state(&mut board), Some(json!([0.95, false])));
    ticks(&mut board, 88);
    assert!(state(&mut board).is_some());
    ticks(&mut board, 1);
    assert_eq!(state(&mut board), None);
}

#[test]
fn a_context_that_halves_has_been_compacted() {
    let mut board = Board::new("tool-1");
    board.see("s", &read("/a"));
    for (used, in_context) in [(100, true), (51, true), (100, true), (50, false)] {
        board.see("s", &Event::Usage(UsageUpdate::new(used, 200)));
        assert_eq!(View::fresh(&mut board).nodes.values().next().unwrap()["in_context"], in_context, "{used}");
    }
}

#[test]
fn a_slow_client_gets_a_snapshot_and_a_quiet_tick_sends_nothing() {
    let mut board = Board::new("tool-1");
    let (mut view, client) = (View::default(), board.join());
    for number in 0..1000 {
        board.see("s", &read(&format!("/{number}")));
        board.flush();
    }
    assert_eq!(view.read(&mut board, client), ["snapshot"]);
    assert_eq!((view.seq, view.nodes.len()), (1000, 1000));
    ticks(&mut board, 3);
    assert!(view.read(&mut board, client).is_empty());
}
