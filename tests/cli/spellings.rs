//! One folder of Windows is one project, however each agent spells it and on whichever system it is read.

use serde_json::{Value, json};

use crate::chat::Chat;
use crate::world::World;

const SHOP: &str = r"Q:\Users\Dev\Shop";

/// Four sessions in the shop, of which Gemini CLI's is the latest, and some in other folders.
pub fn world() -> World {
    let world = World::new();
    let folders =
        [SHOP, "q:/USERS/DEV/SHOP/", r"\\?\Q:\users\dev\shop", r"q:\users\dev\shop-old", "/work/a", "/work/A"];
    for (id, cwd) in folders.into_iter().chain([r"\\Nas\Team\Été", "//nas/team/été"]).enumerate() {
        Chat::new(&format!("chat-{id}")).within(cwd).talk().save(&world);
    }
    let time = "2026-12-25T10:00:00Z";
    let records = [
        json!({"sessionId": "lower", "startTime": time, "lastUpdated": time}),
        json!({"id": "1", "timestamp": time, "type": "user", "content": [{"text": "first question"}]}),
        json!({"id": "2", "timestamp": time, "type": "gemini", "content": "Done.", "tokens": {"output": 7}}),
    ];
    world.write(".gemini/tmp/shop/.project_root", SHOP.to_lowercase());
    world.write(".gemini/tmp/shop/chats/session-lower.jsonl", records.map(|record| format!("{record}\n")).concat());
    world
}

fn sorted(rows: &[Value], name: &str, count: &str) -> Value {
    let mut pairs = Vec::from_iter(rows.iter().map(|row| json!([row[name], row[count]])));
    pairs.sort_by_key(Value::to_string);
    pairs.into()
}

#[test]
fn projects_and_usage_have_one_row_in_the_best_spelling() {
    let (world, old, share) = (world(), r"Q:\Users\Dev\shop-old", r"\\Nas\Team\Été");
    assert_eq!(
        sorted(&world.rows(&["projects"]), "path", "sessions"),
        json!([["/work/A", 1], ["/work/a", 1], [SHOP, 4], [old, 1], [share, 2]])
    );
    assert_eq!(
        sorted(&world.rows(&["usage", "--by", "project"]), "key", "output"),
        json!([["/work/A", 200], ["/work/a", 200], [SHOP, 607], [old, 200], [share, 400]])
    );
    let session = &world.rows(&["list", "--agent", "gemini"])[0];
    assert_eq!([&session["project"], &session["cwd"]], [SHOP, &SHOP.to_lowercase()]);
}

#[test]
fn a_filter_takes_any_spelling() {
    let world = world();
    for (folder, count) in [(SHOP, 4), ("q:/users/dev/SHOP/", 4), (r"Q:\USERS", 5), ("q:/", 5), (r"\\NAS\team", 2)] {
        assert_eq!(world.rows(&["list", "--project", folder]).len(), count, "{folder}");
        assert_eq!(world.rows(&["search", "first", "--project", folder]).len(), count, "{folder}");
        assert_eq!(world.rows(&["usage", "--by", "session", "--project", folder]).len(), count, "{folder}");
    }
}

#[test]
fn the_resume_command_goes_to_the_drive_or_share() {
    let world = world();
    for (id, cwd) in [("chat-0", SHOP), ("chat-1", "q:/USERS/DEV/SHOP/"), ("chat-6", r"\\Nas\Team\Été")] {
        let words = shlex::split(&world.stdout(&["resume", id, "--print"])).unwrap();
        assert_eq!(words, ["cd", cwd, "&&", "claude", "--resume", id]);
    }
}
