//! With no options, it is as if the observer were not there.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Output, Stdio};

use super::*;

fn spawn(world: &World, options: &[&str], script: &str) -> Child {
    let mut command = world.command(&[&["observe"], options, &["--", "sh", "-c", script]].concat());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn feed(mut observer: Child, bytes: &[u8]) -> Output {
    let mut input = observer.stdin.take().unwrap();
    std::thread::scope(|threads| {
        threads.spawn(move || input.write_all(bytes));
        observer.wait_with_output().unwrap()
    })
}

/// The first line that the agent prints.
fn first_line(observer: &mut Child) -> String {
    BufReader::new(observer.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap()
}

#[track_caller]
fn end_of(observer: &mut Child) -> ExitStatus {
    eventually(|| observer.try_wait().unwrap())
}

fn signal(world: &World, name: &str, pid: impl ToString) {
    assert!(world.program("sh").args(["-c", "kill -$0 $1", name, &pid.to_string()]).status().unwrap().success());
}

fn wait_for_end_of(pid: &str) {
    eventually(|| fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |it| it.contains(") Z ")).then_some(()));
}

#[test]
fn any_bytes_pass_both_ways() {
    let mut bytes = b"\xef\xbb\xbf{ \"id\" : 1.0, \"method\":\"_x\" }\r\n\n\0\xff{\"torn\n[]\n".to_vec();
    bytes.extend(format!("{}\n", prompt(1, &"x".repeat(3 << 20))).bytes());
    bytes.extend(br#"{"id":2,"method":"session/prompt","params":7} and no end of line"#);
    for options in [&[][..], &["--idle-timeout", "1h"]] {
        let output = feed(spawn(&World::new(), options, "cat; echo oops >&2; exit 7"), &bytes);
        assert!(output.stdout == bytes, "{options:?}");
        assert_eq!((output.status.code(), &*output.stderr), (Some(7), &b"oops\n"[..]));
    }
}

#[test]
fn part_of_a_line_is_not_held_back() {
    let world = World::new();
    let mut observer = spawn(&world, &[], "head -c 2; echo");
    observer.stdin.as_ref().unwrap().write_all(b"{\"").unwrap();
    assert_eq!(first_line(&mut observer), "{\"");
    assert!(end_of(&mut observer).success());
}

#[test]
fn a_broken_config_state_folder_or_recording_costs_only_itself() {
    let world = World::new();
    world.write(".config/agents/config.toml", "disabled = [");
    world.write(".local/state", "a file");
    let output = feed(spawn(&world, &["--record", "/dev/full"], "cat"), b"1\n2\n");
    assert_eq!((output.status.code(), &*output.stdout), (Some(0), &b"1\n2\n"[..]));
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(stderr.contains("will not show in `agents ps`") && stderr.contains("the recording ends"), "{stderr}");
    assert_eq!(stderr.lines().count(), 2, "{stderr}");
}

#[test]
fn signals_reach_the_agent() {
    let world = World::new();
    for name in ["TERM", "HUP", "USR1"] {
        let mut observer = spawn(&world, &[], &format!("trap 'exit 9' {name}; read go; echo up; read end"));
        let mut input = observer.stdin.take().unwrap();
        input.write_all(b"go\n").unwrap();
        first_line(&mut observer);
        signal(&world, name, observer.id());
        assert_eq!(end_of(&mut observer).code(), Some(9), "{name}");
    }
}

#[test]
fn an_agent_that_dies_by_a_signal_takes_the_observer_with_it() {
    let world = World::new();
    for (name, number) in [("TERM", 15), ("KILL", 9), ("PIPE", 13)] {
        let mut observer = spawn(&world, &[], &format!("echo last words; kill -{name} $$"));
        let _editor = observer.stdin.take();
        let output = observer.wait_with_output().unwrap();
        assert_eq!((output.status.signal(), &*output.stdout), (Some(number), &b"last words\n"[..]));
    }
    assert_eq!(world.path(".local/state/agents/observers").read_dir().unwrap().count(), 0);
}

#[test]
fn a_signal_ends_both_although_the_editor_reads_nothing() {
    let world = World::new();
    let mut observer = spawn(&world, &[], "head -c 100000 /dev/zero; echo full >&2; exec sleep 100");
    let _editor = observer.stdin.take();
    observer.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    observer.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    signal(&world, "TERM", observer.id());
    assert_eq!(end_of(&mut observer).signal(), Some(15));
}

#[test]
fn killing_the_observer_kills_the_agent() {
    let world = World::new();
    let mut observer = spawn(&world, &[], "echo $$; exec sleep 100");
    let agent = first_line(&mut observer);
    observer.kill().unwrap();
    end_of(&mut observer);
    wait_for_end_of(&agent);
}

#[test]
fn an_editor_that_stops_reading_breaks_the_agents_pipe() {
    let world = World::new();
    let mut observer = spawn(&world, &[], "exec yes");
    drop(observer.stdout.take());
    assert_eq!(end_of(&mut observer).signal(), Some(13));
}

#[test]
fn an_agent_that_outstays_its_editor_is_ended_with_its_children() {
    let world = World::new();
    let output = feed(spawn(&world, &[], "sleep 100 & echo $!; wait"), b"");
    assert_eq!(output.status.signal(), Some(15));
    wait_for_end_of(String::from_utf8_lossy(&output.stdout).trim());
}

#[test]
fn a_missing_program_is_named() {
    let outcome = World::new().run(&["observe", "--", "no-such-agent"]);
    assert!(outcome.status == 1 && outcome.stderr.contains("`no-such-agent` is not installed"), "{outcome:?}");
}
