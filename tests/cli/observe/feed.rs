//! Real traffic, and the feed and the recording that it gives.

use std::net::TcpStream;

use super::*;

fn connect(port: u16) -> Party {
    let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    Party::new(stream.try_clone().unwrap(), stream)
}

fn port(scene: &Scene) -> u16 {
    scene.stderr.line().strip_prefix("tcp port: ").unwrap().parse().unwrap()
}

#[test]
fn the_samples_pass_unchanged_and_give_the_feed_and_the_recording() {
    for name in ["gemini", "opencode", "opencode-v2"] {
        let sample = sample(name);
        let mut scene = Scene::new(&["--port", "0", "--agent-id", "tool-1", "--record", "log.jsonl"]);
        let client = connect(port(&scene));
        let empty = json!({"type": "snapshot", "agent_id": "tool-1", "session_id": "", "seq": 0, "nodes": {}});
        assert_eq!(client.hear(), empty);
        sample.iter().for_each(|entry| scene.play(entry));
        assert!(scene.close().success());

        let lines = entries(&Vec::from_iter(client.input.iter()).join("\n"));
        let session_id = &sample[3]["message"]["result"]["sessionId"];
        assert!(lines.iter().all(|line| line["agent_id"] == "tool-1" && line["session_id"] == *session_id));
        let (deltas, usage): (Vec<_>, Vec<_>) = lines.iter().partition(|line| line["type"] == "delta");
        assert!(deltas.iter().zip(1..).all(|(delta, seq)| delta["seq"] == seq));
        let nodes: Vec<_> = deltas.iter().flat_map(|delta| delta["updates"].as_array().unwrap()).collect();
        assert!(nodes.iter().all(|node| node["path"] == "/home/dev/work/shop/cart.py"), "{name}: {nodes:?}");
        let last = ["heat", "in_context", "last_action"].map(|key| nodes.last().unwrap()[key].clone());
        assert_eq!(last, [json!(1.0), json!(true), json!("write")], "{name}");

        let figures = |usage: &Value| ["used", "size", "cost"].map(|key| usage.get(key).cloned());
        let sent = sample.iter().map(|entry| &entry["message"]["params"]["update"]);
        let sent: Vec<_> = sent.filter(|update| update["sessionUpdate"] == "usage_update").map(figures).collect();
        assert_eq!(Vec::from_iter(usage.into_iter().map(figures)), sent, "{name}");

        let traffic =
            |entries: &[Value]| Vec::from_iter(entries.iter().map(|it| json!([it["direction"], it["message"]])));
        let recorded = entries(&fs::read_to_string(scene.world.path("log.jsonl")).unwrap());
        assert_eq!(traffic(&recorded), traffic(&sample));
    }
}

#[test]
fn a_client_finds_the_port_in_ps_and_may_ask_for_a_snapshot() {
    let mut scene = Scene::new(&["--port", "0"]);
    scene.open("s");
    scene.down(request(1, "fs/read_text_file", json!({"sessionId": "s", "path": "/a.rs"})));
    scene.up(prompt(1, "Go"));
    let live = &scene.row_when(|row| row["state"] == "working")["live"];
    assert_eq!(live["port"], port(&scene));
    let mut client = connect(live["port"].as_u64().unwrap() as u16);
    let snapshot = client.hear();
    assert_eq!(
        (&snapshot["agent_id"], &snapshot["nodes"]["/a.rs"]["last_action"]),
        (&live["instance_id"], &json!("read"))
    );
    client.say("not JSON\n{\"type\": \"request_snapshot\"}");
    assert_eq!(client.hear(), snapshot);
}

#[test]
fn a_client_that_never_reads_holds_up_nothing() {
    let mut scene = Scene::new(&["--port", "0"]);
    let mut deaf = TcpStream::connect(("127.0.0.1", port(&scene))).unwrap();
    for number in 0..40 {
        let path = format!("/{}/{number}", "x".repeat(10_000));
        scene.down(request(number, "fs/read_text_file", json!({"sessionId": "s", "path": path})));
        deaf.write_all(b"{\"type\": \"request_snapshot\"}\n").unwrap();
    }
    assert!(scene.close().success());
}
