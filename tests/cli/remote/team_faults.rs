//! A server that fails, is busy, or is not who it should be.

use super::postgres::{PASSWORD, Server};
use super::*;

fn with_chats(name: &str, count: usize, turns: usize) -> impl Fn(&World) {
    let chat = move |number| (0..turns).fold(Chat::new(&format!("{name}-{number}")), |chat, _| chat.talk());
    move |world| (0..count).for_each(|number| chat(number).save(world))
}

#[test]
fn a_killed_sync_or_a_restarted_server_loses_and_doubles_nothing() {
    let server = Server::start();
    let world = server.admit(World::new(), "ann", "laptop");
    // The first die while the schema is made.
    for (round, bytes) in
        [3000, 6000, 12_000, 30_000, 70_000, 110_000, 160_000, 220_000, 300_000, 20_000].into_iter().enumerate()
    {
        with_chats("chat", 80, round + 1)(&world);
        world.interrupt_sync(&server.tap, bytes, |sync| {
            if round % 3 == 2 {
                server.restart();
                sync.wait().unwrap();
            }
        });
        let torn = "SELECT count(*) FROM agents.sessions s WHERE (turns, calls) <>
            ((SELECT count(*) FROM agents.turns WHERE session = s.id), (SELECT count(*) FROM agents.calls WHERE session = s.id))";
        assert!(["", "0\n"].contains(&&*server.sql("admin", torn).stdout));
    }
    world.sync();
    for question in [&["list"][..], &["usage"], &["search", "second answer"]] {
        assert_eq!(placeless(world.team(question)), placeless(world.json(question)), "{question:?}");
    }
}

#[test]
fn eight_machines_sync_at_once() {
    let server = Server::start();
    let worlds = Vec::from_iter((0..8).map(|number| {
        let world = server.admit(World::new(), "ann", &format!("m{number}"));
        with_chats(&format!("m{number}"), 30, 1)(&world);
        with_chats("shared", 10, 1)(&world);
        world
    }));
    let sent: Vec<_> = std::thread::scope(|threads| {
        let syncs = Vec::from_iter(worlds.iter().map(|world| threads.spawn(|| world.sync()[1])));
        syncs.into_iter().map(|sync| sync.join().unwrap()).collect()
    });
    assert_eq!(sent, [40; 8]);
    assert_eq!(worlds[0].team_rows(&["list"]).len(), 250);
    assert_eq!(worlds[0].team(&["usage"])[0]["output"], 250 * 200);
}

#[test]
fn each_fault_gets_its_message_and_none_shows_the_password() {
    let (server, mut world) = (Server::start(), World::new());
    let set_url = |world: &World, url: &str| {
        world.run(&["remote", "remove", "team"]);
        world.stdout(&["remote", "add", "team", url, "--timeout", "3"]);
    };
    let fails = |world: &World, advice: &str| {
        let error = world.sync_error("team");
        assert!(error.contains(advice) && !error.contains("lily"), "{error}");
    };
    set_url(&world, &server.url("bob"));
    fails(&world, "put it in PGPASSWORD or ~/.pgpass");
    fails(world.set("PGPASSWORD", "waterlily"), "check the password");
    let file = world
        .set("PGPASSWORD", "")
        .write(".pgpass", format!("\u{feff}127.0.0.1:*:*:*:{}\r\n", PASSWORD.replace(':', "\\:")));
    fails(&world, "chmod 600");
    std::fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
    assert!(world.run(&["list", "--remote", "team"]).stderr.contains("nobody has sent it sessions yet"));
    fails(&world, "the first sync needs the right to create a schema");

    set_url(&world, &(server.url("ann") + "x"));
    fails(&world, "create that database");
    let verified = format!("{}?sslmode=verify-full&sslrootcert=", server.url("ann"));
    set_url(&world, &format!("{verified}system"));
    fails(&world, "`sslrootcert`");
    let verified = format!("{verified}{}", server.certificate().display());
    set_url(&world, &verified.replace("127.0.0.1", "localhost"));
    fails(&world, "not valid for name");
    set_url(&world, &verified);
    assert_eq!(world.sync(), [0, 0, 0]);
    assert!(
        crate::archive::files(world.path(".config"))
            .values()
            .all(|bytes| !String::from_utf8_lossy(bytes).contains("lily"))
    );

    server.value("UPDATE agents.version SET version = 2");
    fails(&world, "its schema is of version 2");
    server.tap.freeze(true);
    fails(&world, "has not answered for 3 seconds");
    server.tap.freeze(false);
    server.stop();
    fails(&world, "see whether the server is up");
}
