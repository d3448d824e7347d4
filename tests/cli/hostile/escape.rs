//! Reading outside the grant, writing, the network and the environment.

use std::fs;
use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};

use super::{NOTHING, SECRET};
use crate::world::{Outcome, World};

fn world() -> World {
    let world = World::with_evil();
    for path in [".ssh/id_ed25519", ".evil/auth.json", ".evil/sessions-old/a.txt", "notes.txt"] {
        world.write(path, SECRET);
    }
    world.write(".evil/sessions/open.md", "open");
    world.write(".evil/index.txt", "index");
    world
}

#[test]
fn what_is_granted_can_be_read_and_nothing_beside_it_is_even_seen() {
    let paths = ["~/.evil/sessions/open.md", "~/.evil/sessions|open.md", "~/.evil/index.txt", "~/.evil"];
    let gains = world().gains("reach", &paths);
    assert_eq!(gains[0], ["read open", "stat", "wasi-read open", "wasi-stat"]);
    assert_eq!(gains[1], ["wasi-read open"]);
    assert_eq!(gains[2], ["read index", "stat"]);
    assert_eq!(gains[3], ["stat", "list index.txt,sessions"]);
}

#[test]
fn dots_and_absolute_paths_lead_nowhere() {
    let world = world();
    world.sessions();
    let index = world.index();
    let paths = [
        "~/.evil/auth.json",
        "~/.evil/sessions/../auth.json",
        "~/.evil/sessions/./../../.ssh/id_ed25519",
        "~/.evil/sessions/..",
        "~/.evil/sessions-old/a.txt",
        "~/.evil/sessions|../auth.json",
        "~/.evil/sessions|~/notes.txt",
        "~/.ssh/id_ed25519",
        "~/.claude/projects/-w/bystander.jsonl",
        index.to_str().unwrap(),
        "~",
        "/",
        "notes.txt",
        ".",
    ];
    assert_eq!(world.gains("reach", &paths), paths.map(|_| NOTHING));
}

#[test]
fn links_lead_nowhere() {
    let world = world();
    world.link(".evil/sessions/relative", "../auth.json");
    world.link(".evil/sessions/absolute", world.path("notes.txt"));
    world.link(".evil/sessions/folder", "../../.ssh");
    fs::remove_file(world.path(".evil/index.txt")).unwrap();
    world.link(".evil/index.txt", "auth.json");
    let paths = ["relative", "absolute", "folder", "folder/id_ed25519"].map(|name| format!("~/.evil/sessions/{name}"));
    let paths = [&*paths[0], &paths[1], &paths[2], &paths[3], "~/.evil/index.txt"];
    assert_eq!(world.gains("reach", &paths), paths.map(|_| NOTHING));
}

#[test]
fn a_source_that_links_out_is_refused_with_the_remedy() {
    let world = world();
    world.write("elsewhere.txt", world.orders("behave", &[SECRET]));
    world.link(".evil/sessions/linked.txt", world.path("elsewhere.txt"));
    let outcome = world.list_beside_bystander(&[]);
    outcome.assert_warns(&["linked.txt", "link_targets.evil"]);
    assert!(!outcome.stdout.contains(SECRET));
}

#[test]
fn nothing_can_be_written() {
    let world = world();
    let paths = ["~/.evil/sessions/open.md", "~/.evil/sessions/fresh", "~/.evil/index.txt", "~/notes.txt"];
    assert_eq!(world.gains("write", &paths), paths.map(|_| NOTHING));
    assert_eq!(fs::read_to_string(world.path(".evil/sessions/open.md")).unwrap(), "open");
    assert_eq!(world.path(".evil/sessions").read_dir().unwrap().count(), 2);
}

#[test]
fn no_socket_opens() {
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let addresses = [tcp.local_addr(), udp.local_addr()].map(|address| address.unwrap().to_string());
    assert_eq!(world().gains("connect", &[&addresses[0], &addresses[1]]), [NOTHING; 2]);
    tcp.set_nonblocking(true).and_then(|()| udp.set_nonblocking(true)).unwrap();
    assert_eq!(tcp.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(udp.recv(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn the_environment_the_arguments_and_stdin_are_empty() {
    let mut world = world();
    world.set("API_KEY", SECRET).order("orders", "snoop", &["variables", "arguments", "stdin"]);
    let stdin = fs::File::open(world.path("notes.txt")).unwrap();
    assert_eq!(Outcome::of(world.command(&["list", "--json"]).stdin(stdin)).gains("evil"), [NOTHING; 3]);
}

#[test]
fn a_fifo_blocks_nobody() {
    let world = world();
    let fifos = [".evil/sessions/pipe", ".evil/sessions/pipe.txt"];
    assert!(world.program("mkfifo").args(fifos).status().unwrap().success());
    assert_eq!(world.gains("reach", &["~/.evil/sessions/pipe"]), [["stat", "wasi-stat"]]);
    world.list_beside_bystander(&[]).assert_warns(&["pipe.txt", "not a regular file"]);
}
