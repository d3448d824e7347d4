//! Kills, rivals, full disks and damaged pieces cost nothing that was archived before.

use std::process::Stdio;
use std::time::Instant;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::*;
use crate::cache::seeded;

fn prompts(world: &World) -> BTreeMap<String, u64> {
    let sessions = world.kept(&["list"]);
    sessions
        .as_array()
        .unwrap()
        .iter()
        .map(|it| (it["session_id"].as_str().unwrap().into(), it["prompts"].as_u64().unwrap()))
        .collect()
}

#[track_caller]
fn assert_sound(world: &World) {
    let outcome = world.run(&["archive", "--check"]);
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
}

fn spoil(path: &Path) {
    let mut bytes = fs::read(path).unwrap();
    let place = bytes.len() / 4;
    bytes[place] ^= 0xff;
    fs::write(path, bytes).unwrap();
}

#[test]
fn two_hundred_kills_lose_nothing() {
    let mut chats: Vec<_> = (0..6).map(|number| Chat::short(&format!("s{number}"))).collect();
    let (world, mut runner) = (archived(&chats), TestRunner::new(seeded(1)));
    let (mut before, mut span, mut killed) = (prompts(&world), None, 0);
    for round in 0.. {
        chats = chats.into_iter().map(|chat| chat.ask("more")).collect();
        chats[round % 6] = Chat::short(&format!("s{}", round + 6));
        chats.iter().for_each(|chat| chat.save(&world));
        // The scan is over by then, so that the kills fall among the writes.
        world.sessions();
        let (start, mut run) = (Instant::now(), world.command(&["archive"]).stdout(Stdio::null()).spawn().unwrap());
        // A whole run says over what span to spread them.
        match span.filter(|_| round % 10 != 0) {
            Some(span) => {
                std::thread::sleep(std::time::Duration::mul_f64(
                    span,
                    (0.2..1.0f64).new_tree(&mut runner).unwrap().current(),
                ));
                run.kill().unwrap();
                killed += usize::from(!run.wait().unwrap().success());
            }
            None => span = run.wait().unwrap().success().then(|| start.elapsed()),
        }
        let after = prompts(&world);
        assert!(before.iter().all(|(id, count)| after.get(id) >= Some(count)), "{before:?} became {after:?}");
        before = after;
        assert_sound(&world);
        if killed == 200 {
            break;
        }
    }
    world.archive();
    for chat in chats {
        assert_eq!(world.kept(&["show", &chat.id])["turns"], world.json(&["show", &chat.id])["turns"]);
    }
}

#[test]
fn archivers_at_once_take_turns() {
    let (world, mut chats) = (World::new(), Vec::from_iter((0..40).map(|number| Chat::short(&format!("s{number}")))));
    for (round, expected) in [(1, (40, 0)), (2, (0, 40)), (3, (0, 40))] {
        chats.iter().for_each(|chat| chat.save(&world));
        let start =
            || world.command(&["archive", "--json"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let reports = [start(), start(), start()].map(|run| run.wait_with_output().unwrap().stdout);
        let reports = reports.map(|json| serde_json::from_slice::<Value>(&json).unwrap());
        let total = |key: &str| reports.iter().map(|report| report[key].as_u64().unwrap()).sum::<u64>();
        assert_eq!((total("added"), total("updated")), expected);
        assert_eq!(Vec::from_iter(prompts(&world).into_values()), [2 * round; 40]);
        assert_sound(&world);
        chats = chats.into_iter().map(Chat::talk).collect();
    }
}

#[test]
fn a_damaged_piece_is_named_costs_only_its_session_and_is_mended_from_the_source() {
    let harms: [fn(&Path); 3] = [spoil, |path| fs::write(path, "").unwrap(), |path| fs::remove_file(path).unwrap()];
    let world = archived(&[Chat::short("a"), Chat::short("b")]);
    let before = world.kept(&["show", "a"]);
    for (suffix, harm) in [".head.zst", ".0.zst"].into_iter().flat_map(|suffix| harms.map(|harm| (suffix, harm))) {
        // Without the leftovers of the last mending, which no harm would matter to.
        world.remove(Path::new(ARCHIVE).join("sessions"));
        world.archive();
        harm(&world.piece("a", suffix));
        let checked = world.run(&["archive", "--check", "--json"]);
        assert!(checked.status == 1 && checked.stderr.contains("error: claude::a: "), "{checked:?}");
        assert_eq!(
            facts(&serde_json::from_str::<Value>(&checked.stdout).unwrap()["damaged"], &["/id"]),
            json!([["claude::a"]])
        );
        assert_eq!(said(&world.kept(&["show", "b"])).len(), 4);
        world.archive();
        assert_sound(&world);
        assert_eq!(world.kept(&["show", "a"]), before);
    }
    spoil(&world.piece("b", ".0.zst"));
    assert_eq!(world.archive(), (0, 1));
}

#[test]
fn after_runs_that_found_nothing_a_new_turn_a_lost_entry_and_a_failed_check_are_noticed() {
    let world = archived(&[Chat::short("a"), Chat::short("b")]);
    let rest = || assert_eq!([world.archive(), world.archive()], [(0, 0); 2]);
    rest();
    Chat::short("a").talk().save(&world);
    assert_eq!(world.archive(), (0, 1));
    rest();
    world.remove(world.piece("b", ".head.zst"));
    assert_eq!(world.archive(), (1, 0));
    rest();
    spoil(&world.piece("a", ".0.zst"));
    assert_eq!(world.run(&["archive", "--check"]).status, 1);
    assert_eq!(world.archive(), (0, 1));
    assert_sound(&world);
}

#[test]
fn damage_that_cannot_be_mended_is_told_and_can_be_forgotten() {
    let world = archived(&["a", "b", "c"].map(Chat::short));
    world.remove(".claude");
    spoil(&world.piece("a", ".head.zst"));
    spoil(&world.piece("b", ".0.zst"));
    let listed = world.run(&["list", "--json"]);
    assert_eq!(listed.rows().len(), 2);
    listed.assert_warns(&["the archived session a is left out", "damaged"]);
    world.run(&["show", "b"]).assert_warns(&["some turns are missing", "checksum"]);
    assert_eq!(world.run(&["search", "second", "--json"]).rows().len(), 1);
    assert_eq!(world.archive(), (0, 0));
    assert_eq!(world.run(&["archive", "--check"]).stderr.matches("error: claude::").count(), 2);
    ["claude::a", "b"].iter().for_each(|id| drop(world.stdout(&["forget", id, "--yes"])));
    assert_sound(&world);
}

#[test]
fn a_write_that_fails_is_told_and_taken_back() {
    let chat = Chat::short("a");
    let world = archived(std::slice::from_ref(&chat));
    let before = files(world.path(ARCHIVE));
    let noise: String = (1..400_000u64).map(|at| format!("{:x}", at.wrapping_pow(7) >> 20)).collect();
    chat.clone().run("cat", &noise).save(&world);
    Chat::short("b").save(&world);
    // No file may pass a megabyte, which is as a full disk is to this one session.
    let limited = Outcome::of(
        world.program("sh").args(["-c", r#"ulimit -f 2000; exec "$0" archive"#]).arg(crate::world::binary()),
    );
    assert!(limited.status == 1 && limited.stderr.contains("cannot write"), "{limited:?}");
    assert!(limited.stderr.contains("1 session could not be archived"), "{limited:?}");
    let after = files(world.path(ARCHIVE));
    assert!(before.iter().all(|(path, bytes)| after[path] == *bytes) && after.len() == before.len() + 2);
    assert_eq!(world.archive(), (0, 1));
}

#[test]
fn a_folder_that_cannot_be_made_is_told_and_costs_no_listing() {
    let world = World::new();
    Chat::short("a").save(&world);
    world.write(".local/share/agents", "a file");
    let outcome = world.run(&["archive"]);
    assert!(
        outcome.status == 1
            && world.as_captured(&outcome.stderr).contains("cannot write /home/dev/.local/share/agents/archive")
    );
    assert_eq!(world.rows(&["list", "--strict"]).len(), 1);
}

#[test]
fn a_later_format_is_refused_by_name_and_left_untouched() {
    let world = archived(&[Chat::short("a")]);
    world.write(format!("{ARCHIVE}/FORMAT"), "agents archive 7\n");
    Chat::short("a").talk().save(&world);
    let before = files(world.path(ARCHIVE));
    for command in [&["archive"][..], &["archive", "--check"], &["restore", "a"], &["forget", "a", "--yes"]] {
        let outcome = world.run(command);
        assert!(outcome.status == 1 && outcome.stderr.contains("is of format 7"), "{outcome:?}");
    }
    world.run(&["list"]).assert_warns(&["the archive is left out", "format 7", "upgrade"]);
    assert!(before == files(world.path(ARCHIVE)));
}
