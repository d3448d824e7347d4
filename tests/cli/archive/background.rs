//! Being told of the archive, and having it kept up.

use super::*;

#[test]
fn until_there_is_an_archive_doctor_counts_what_will_be_deleted() {
    let mut world = World::new();
    world.set("AGENTS_NOW", "2026-12-31T12:00:00Z");
    for (id, day) in [("gone-next", "2026-11-01"), ("soon", "2026-12-08"), ("later", "2026-12-09")] {
        Chat::new(id).at(&format!("{day}T10:00:00Z")).talk().save(&world);
    }
    assert!(world.stdout(&["doctor"]).contains("will delete 2 sessions within a week; `agents archive` keeps them"));
    assert!(!world.path(ARCHIVE).exists());
    assert!(world.run(&["archive"]).stderr.contains("--schedule systemd"));
    let report = world.json(&["doctor"]);
    assert_eq!(json!([report["expiring"], report["archive"]["sessions"]]), json!([0, 3]));
    assert!(!world.run(&["usage"]).stderr.contains("deletes"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_commands_for_agents_start_a_run_too() {
    for command in [&["mcp"][..], &["handoff", "a"], &["limits"]] {
        let mut world = archived(&[]);
        Chat::short("a").save(&world);
        world.set("AGENTS_NOW", "2100-01-01T00:00:00Z").run(command);
        crate::wait::eventually(|| (world.json(&["archive", "--check"])["sessions"] == 1).then_some(()));
    }
}

#[test]
fn printing_how_to_register_starts_no_run() {
    let mut world = archived(&[]);
    let lock = world.path(ARCHIVE).join("lock");
    let last_run = || lock.metadata().unwrap().modified().unwrap();
    let before = last_run();
    world.set("AGENTS_NOW", "2100-01-01T00:00:00Z").stdout(&["mcp", "--print", "claude"]);
    assert_eq!(last_run(), before);
}

#[test]
fn a_command_starts_a_run_once_an_hour_and_does_not_wait_for_it() {
    let mut world = World::new();
    world.set("AGENTS_NOW", "2026-12-31T12:00:00Z").archive();
    Chat::short("a").save(&world);
    let lock = world.path(ARCHIVE).join("lock");
    let starts_a_run = |now: &str| {
        let before = lock.metadata().unwrap().modified().unwrap();
        assert_eq!(
            Outcome::of(world.command(&["list", "--json"]).env("AGENTS_NOW", format!("2026-12-31T{now}:00Z")))
                .rows()
                .len(),
            1
        );
        lock.metadata().unwrap().modified().unwrap() != before
    };
    assert!(!starts_a_run("12:59"));
    world.write(".config/agents/config.toml", "archive.background = false");
    assert!(!starts_a_run("13:01"));
    world.remove(".config/agents/config.toml");
    assert_eq!([starts_a_run("13:01"), starts_a_run("13:02")], [true, false]);
    crate::wait::eventually(|| (world.json(&["archive", "--check"])["sessions"] == 1).then_some(()));

    let held = fs::File::open(&lock).unwrap();
    held.lock().unwrap();
    assert!(starts_a_run("15:00"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_that_failed_in_the_background_is_told_of_until_one_succeeds() {
    let mut world = World::new();
    world.set("AGENTS_NOW", "2026-12-31T12:00:00Z").archive();
    Chat::short("a").save(&world);
    let obstacle = world.write(format!("{ARCHIVE}/sessions/claude"), "no folder");
    world.set("AGENTS_NOW", "2026-12-31T14:00:00Z");
    crate::wait::eventually(|| world.run(&["list"]).stderr.contains("the archive is not up to date").then_some(()));
    world.remove(obstacle);
    assert_eq!((world.archive(), world.run(&["list", "--strict"]).status), ((1, 0), 0));
}

#[test]
fn the_line_for_cron_archives_where_the_users_variables_say() {
    let mut world = World::new();
    world.set("CLAUDE_CONFIG_DIR", world.path("it's 5%"));
    world.set("XDG_DATA_HOME", world.path("data"));
    world.write("it's 5%/projects/p/a.jsonl", Chat::short("a").text());
    let line = world.stdout(&["archive", "--schedule", "cron"]);
    let command = line.splitn(6, ' ').last().unwrap().replace(r"\%", "%");
    let mut cron = world.program("sh");
    assert!(
        cron.args(["-c", &command])
            .env_remove("CLAUDE_CONFIG_DIR")
            .env_remove("XDG_DATA_HOME")
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(world.json(&["archive", "--check"])["sessions"], 1);
    assert!(world.stdout(&["archive", "--schedule", "systemd"]).contains(r#"it's 5%%" "#));
    assert!(world.stdout(&["archive", "--schedule", "launchd"]).contains("<string>archive</string></array>"));
}
