//! Machines that fail, or say what no `agents` would.

use serde_json::json;

use super::sshd::{Machine, near_to, with_ssh};
use super::*;
use crate::archive::files;

/// Has a machine run this script in place of `agents`.
fn replace_agents(far: &World, script: &str) {
    std::fs::remove_file(far.path(".local/bin/agents")).ok();
    far.script(".local/bin/agents", script);
}

/// A message as docs/remotes.md describes it.
fn frame(message: Value) -> Vec<u8> {
    let packed = zstd::encode_all(format!("{message}\n").as_bytes(), 1).unwrap();
    [&(packed.len() as u32).to_le_bytes()[..], &packed].concat()
}

#[test]
fn each_fault_is_named_with_what_to_do_and_costs_only_its_machine() {
    let (near, good, bad) = (with_ssh(World::new()), World::new(), World::new());
    let machines = [&good, &bad].map(Machine::serve);
    machines[0].add_to(&near, "good", &[]);
    machines[1].add_to(&near, "bad", &["--timeout", "4"]);
    Chat::short("one").save(&good);

    machines[1].tap.freeze(true);
    let outcome = near.run(&["sync", "--json"]);
    assert_eq!((outcome.status, column(&outcome.rows(), "received")), (1, vec!["0".to_owned(), "1".to_owned()]));
    assert!(
        outcome.stderr.contains("error: bad: cannot reach it") && outcome.stderr.contains("`ssh ssh://bad-host`"),
        "{outcome:?}"
    );
    machines[1].tap.freeze(false);

    for (script, advice) in [
        ("read -r line", "has not answered for"),
        (
            "echo \"error: unrecognized subcommand 'remote'\" >&2; exit 2",
            "too old to have remotes; upgrade `agents` there",
        ),
        ("echo agents-link-protocol 2 3.0.0; cat", "it has `agents` 3.0.0, which is too new"),
        ("echo agents-link-protocol 1 1.1.0; echo rubbish; cat", "what it sent cannot be read"),
        ("exec yes", "see what its shell runs at login"),
        ("printf 'out of \\033[2Jmemory\\n' >&2; exit 3", "status 3 (out of memory)"),
    ] {
        replace_agents(&bad, script);
        let error = near.sync_error("bad");
        assert!(error.contains(advice), "{error}");
    }
    std::fs::remove_file(bad.path(".local/bin/agents")).unwrap();
    assert!(near.sync_error("bad").contains("is not installed there"));
    assert!(near.run(&["list", "--remote", "bad"]).stderr.contains("error: bad: `agents` is not installed"));
    assert_eq!(near.rows(&["list", "--strict"]).len(), 1);

    near.stdout(&["remote", "remove", "bad"]);
    bad.link("odd place/agents", crate::world::binary());
    machines[1].add_to(&near, "bad", &["--program", "odd place/agents"]);
    assert_eq!(near.sync(), [0, 0, 0]);
}

#[test]
fn what_a_machine_says_stays_text_and_inside_our_folder() {
    let far = World::new();
    let (near, _machine) = near_to(&far);
    let say = |messages: Vec<Value>| {
        far.write("said", Vec::from_iter(messages.into_iter().flat_map(frame)));
        replace_agents(&far, "echo agents-link-protocol 1 1.1.0; cat said; cat > /dev/null");
    };
    say(vec![json!({"changes": {"buckets": [0], "marks": {"../../../..::x": 1, "/tmp::x": 2, "claude::a\nb": 3}}})]);
    assert_eq!(near.run(&["sync", "-v"]).warnings().len(), 3);

    let session = json!({"id": "x::y", "title": "a\x1b[2Jb\nc", "matches": [{"id": "x::y", "turn": 1, "kind": "reply", "excerpt": "é", "ranges": [[1, 9]]}]});
    say(vec![json!({"answer": [session]})]);
    assert!(near.stdout(&["search", "x", "--remote", "box"]).contains("ab c\n  #1 reply    é"));

    std::fs::remove_file(far.path(".local/bin/agents")).unwrap();
    far.link(".local/bin/agents", crate::world::binary());
    far.write(".claude/projects/-x/odd.jsonl", Chat::short("../../../../../../../escape").text());
    assert_eq!(near.sync(), [1, 0, 0]);
    let ours = [".ssh", ".cache", ".config", ".local/share/agents/remotes/box"].map(|folder| near.path(folder));
    assert!(files(near.home().parent().unwrap()).keys().all(|path| ours.iter().any(|folder| path.starts_with(folder))));
}

#[test]
fn a_remote_that_could_do_harm_is_not_added() {
    let world = World::new();
    for (name, url, reason) in [
        ("box", "ssh://-oProxyCommand=touch x", "only letters, digits"),
        ("box", "ssh://$(touch x)", "only letters, digits"),
        ("../box", "ssh://box", "cannot be a name"),
        ("local", "ssh://box", "stands for this machine"),
        ("box", "box", "ssh://[USER@]HOST[:PORT] or postgres://"),
        ("team", "postgres://ann:s3cret@db/team", "put it in ~/.pgpass or PGPASSWORD"),
        ("team", "postgres://ann@db/team?sslmode=maybe", "`sslmode` must be"),
    ] {
        let outcome = world.run(&["remote", "add", name, url]);
        assert!(
            outcome.status == 2 && outcome.stderr.contains(reason) && !outcome.stderr.contains("s3cret"),
            "{outcome:?}"
        );
    }
    assert_eq!(world.rows(&["remote", "list"]).len() + world.rows(&["sync"]).len(), 0);
    assert!(world.run(&["list", "--remote", "box"]).stderr.contains("there is no remote `box`"));
}
