//! Sending to a team's server, and its answers.

use serde_json::json;

use super::postgres::Server;
use super::*;
use crate::web::viewer::Viewer;

const KEY: &str = concat!("ghp_", "abcdefghijklmnopqrstuvwxyz0123456789");

impl World {
    #[track_caller]
    pub(super) fn team(&self, question: &[&str]) -> Value {
        self.json(&[question, &["--remote", "team", "--strict"]].concat())
    }

    #[track_caller]
    pub(super) fn team_rows(&self, question: &[&str]) -> Vec<Value> {
        serde_json::from_value(self.team(question)).unwrap()
    }
}

#[test]
fn the_server_gives_the_origins_own_answers() {
    let server = Server::start();
    let mut world = server.admit(World::with_fixtures(), "ann", "laptop");
    let sessions = world.set("TZ", "Asia/Kathmandu").sessions();
    assert_eq!([world.sync(), world.sync()], [[0, sessions.len() as u64, 0], [0, 0, 0]]);
    let questions = [
        "list --subagents",
        "list --agent claude,pi --sort cost --limit 5",
        "list --project shop --since 2026-12-25 --sort started",
        "list /home/dev/work --branch main --until 2026-12-26",
        "projects",
        "search cart",
        "search TOTAL round --limit 3",
        "search --phrase the cart --in prompt,title",
        r"search --regex \bro(u|v)nd\w*\s\S+",
        "search nowhere-at-all",
        "usage",
        "usage --by block",
        "usage --by week,agent --project shop",
        "usage --by model --since 2026-12-25T11:00Z",
        "usage --by project",
        "usage --by session",
        "usage --by session --limit 4",
    ];
    for question in questions.map(|question| Vec::from_iter(question.split(' '))) {
        assert_eq!(placeless(world.team(&question)), placeless(world.json(&question)), "{question:?}");
    }
    for id in column(&sessions, "id").into_iter().chain(["last".to_owned()]) {
        assert_eq!(placeless(world.team(&["show", &id])), placeless(world.json(&["show", &id, "--redact"])), "{id}");
    }
    assert_eq!(column(&world.team_rows(&["usage", "--by", "machine"]), "key"), ["laptop"]);
    assert!(world.stdout(&["list", "--remote", "team", "--machine", "local"]).contains("laptop"));

    let viewer = Viewer::serve(world.command(&[]), &["--remote", "team"]);
    let (session, project) = (column(&sessions, "id").remove(0), world.rows(&["projects"]).remove(0));
    let pages =
        ["/", "/sessions?sort=cost", "/projects", "/usage", "/search?q=cart", "/recall?q=cart"].map(str::to_owned);
    let more = [format!("/sessions/{session}"), format!("/projects/{}", project["encoded_path"].as_str().unwrap())];
    for path in pages.iter().chain(&more) {
        let mut response = viewer.get(path);
        let page = response.body_mut().read_to_string().unwrap();
        assert!(response.status() == 200 && page.contains("shop"), "{path}: {page}");
    }
    server.restart();
    assert_eq!(viewer.json("/api/sessions"), world.team(&["list"]));
}

#[test]
fn nothing_goes_until_the_user_has_seen_the_projects_and_agreed_and_no_secret_ever() {
    let (server, mut world) = (Server::start(), World::new());
    Chat::new("open").ask(format!("Use {KEY}")).run(&format!("curl -H 'Authorization: token {KEY}'"), KEY).save(&world);
    Chat::new("private").within("/work/diary").ask("dear diary").save(&world);
    world.set("PGPASSWORD", postgres::PASSWORD).stdout(&[
        "remote",
        "add",
        "team",
        &server.url("ann"),
        "--project",
        "/work/app",
    ]);
    let outcome = world.run(&["sync"]);
    assert!(
        outcome.status == 1 && outcome.stderr.contains("/work/app  (1 session)") && !outcome.stderr.contains("diary"),
        "{outcome:?}"
    );
    assert_eq!(server.tap.connections(), 0);
    assert_eq!(world.sync(), [0, 1, 0]);
    assert_eq!(world.stdout(&["sync"]), "team: up to date\n", "it asks only once");
    let dump = server.dump();
    assert!(dump.contains("Use [REDACTED]") && !dump.contains(&KEY[4..20]) && !dump.contains("diary"));
}

#[test]
fn only_what_has_changed_crosses_and_forgetting_follows() {
    let (server, chat) = (Server::start(), long_chat("long"));
    let world = server.admit(World::new(), "ann", "laptop");
    let parent = Chat::short("parent");
    let fork = parent.fork("fork").ask("go on").answer("yes");
    [&chat, &parent, &fork].into_iter().for_each(|chat| chat.save(&world));
    Chat::new("helper").ask("a quokka").save_under("long", &world);
    world.sync();
    chat.clone().ask("one more").answer("yes").save(&world);
    let bytes = server.tap.bytes_of(|| assert_eq!(world.sync(), [0, 1, 0]));
    assert!(bytes < 40_000, "{bytes}");
    // A rewind takes turns and calls away.
    Chat { records: chat.records[..7].to_vec(), ..chat }.ask("otherwise").save(&world);
    world.sync();
    assert_eq!(placeless(world.team(&["show", "long"])), placeless(world.json(&["show", "long"])));
    let usage = world.json(&["usage", "--by", "session"]);
    assert_eq!(world.team(&["usage", "--by", "session"]), usage);

    std::fs::remove_file(world.path(parent.path())).unwrap();
    world.sync();
    assert_eq!(world.team(&["usage", "--by", "session"]), usage, "a deleted parent stays, and keeps its calls");
    assert_eq!(world.team(&["show", "fork"])["usage"]["output"], 100);

    assert_ne!(world.json(&["forget", "long", "--yes", "--remote", "team"])["agent_files"], json!([]));
    world.stdout(&["forget", "parent", "--yes", "--remote", "team"]);
    assert_eq!(world.sync()[2], 3);
    assert_eq!(column(&world.team_rows(&["list", "--subagents"]), "session_id"), ["fork"]);
    assert!(!server.dump().contains("quokka"));
}

#[test]
fn members_read_everything_and_change_only_their_own() {
    let server = Server::start();
    let [ann, bob] =
        [("ann", "laptop"), ("bob", "desk")].map(|(member, name)| server.admit(World::new(), member, name));
    let shop = checkout_of(&ann, "work/shop", "git@example.com:team/shop.git");
    let both = Chat::new("both").within(&shop).talk();
    both.save(&ann);
    both.ask("and then").answer("the double charges were refunded").save(&bob);
    Chat::new("day_1").within(&shop).ask("Größe of ann").save(&ann);
    let store = checkout_of(&bob, "store", "https://example.com/team/shop");
    Chat::new("day_1").at("2026-12-25T10:00:00Z").within(&store).ask("of bob").run("cat log", "a charge").save(&bob);
    _ = (ann.sync(), bob.sync());

    let listed = ann.team_rows(&["list"]);
    assert_eq!(column(&listed, "session_id"), ["day_1~20261225T100000000", "both", "day_1"]);
    assert_eq!(column(&listed, "machine"), ["desk", "desk", "laptop"]);
    assert_eq!(ann.team(&["usage", "--by", "agent"])[0]["output"], 400);
    assert_eq!(ann.team(&["usage", "--machine", "local"])[0]["output"], 200);
    assert_eq!(server.value("SELECT sum(output) FROM agents.usage"), "400");
    assert_eq!(column(&ann.team_rows(&["projects"]), "path"), [shop]);
    assert_eq!(column(&bob.team_rows(&["search", "GRÖẞE"]), "machine"), ["laptop"]);
    let recalled = ann.team_rows(&["recall", "when did we refund a double charge?"]);
    assert_eq!(column(&recalled, "session_id"), ["both", "day_1~20261225T100000000"]);
    assert_eq!(
        json!([recalled[0]["matches"][0]["turn"], recalled[0]["matches"][0]["ranges"][1]]),
        json!([6, [11, 18]])
    );

    for table in ["machines", "projects", "sessions", "calls", "turns", "passages"] {
        for (member, machine) in [("ann", "desk"), ("bob", "laptop")] {
            let others = format!("FROM agents.{table} WHERE machine = '{machine}'");
            assert_ne!(server.sql(member, &format!("SELECT count(*) {others}")).stdout, "0\n");
            assert_eq!(server.sql(member, &format!("DELETE {others}")).stdout, "DELETE 0\n");
            let planted = server.sql(member, &format!("INSERT INTO agents.{table} SELECT * {others}"));
            assert!(planted.stderr.contains("row-level security"), "{planted:?}");
        }
    }
    assert!(server.admit(World::new(), "bob", "laptop").sync_error("team").contains("belongs to the role `ann`"));

    server.sql(
        "bob",
        "UPDATE agents.sessions SET title = E'a\\x1b[2Jb', relation = CASE WHEN id LIKE '%both' THEN 'x' END",
    );
    let outcome = ann.run(&["list", "--remote", "team", "--json"]);
    assert_eq!(
        (column(&outcome.rows(), "title"), outcome.warnings().len()),
        (vec!["ab".to_owned(), "Größe of ann".to_owned()], 1)
    );
}

#[test]
fn nuls_and_huge_turns_cost_nothing() {
    let server = Server::start();
    let world = server.admit(World::new(), "ann", "laptop");
    let huge = String::from_iter((0..200_000).map(|word| format!("w{word:x} "))) + &"é".repeat(50_000) + " the wombat";
    Chat::new("odd").ask("a\0b %_\\ '; --").run("cat \0", &huge).save(&world);
    assert_eq!(world.rows(&["sync", "--yes", "--strict"])[0]["sent"], 1);
    assert_eq!(placeless(world.team(&["show", "odd"])), placeless(world.json(&["show", "odd"])));
    for question in [["search", "wombat"], ["search", "%_\\ ';"], ["recall", "wombat's"]] {
        assert_eq!(world.team_rows(&question).len(), 1, "{question:?}");
    }
    assert_eq!(world.team_rows(&["recall", "the ' & !"]).len(), 0);
}
