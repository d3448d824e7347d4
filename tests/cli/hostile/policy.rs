//! Asking for too much: directly, by choice of id, through a variable or through a link.

use serde_json::{Value, json};

use super::SECRET;
use crate::guests::{EVIL, manifest, packed};
use crate::world::World;

/// Drops in an adapter that asks for `root`, and gives its entry in `adapter list`.
fn entry(world: &World, id: &str, root: &str, arguments: &[&str]) -> Value {
    let path = world.drop_in(&format!("{id}.wasm"), packed(&manifest(id, root)));
    // Turned off, so that it is judged but not compiled.
    world.append(".config/agents/config.toml", "");
    let config = std::fs::read_to_string(world.path(".config/agents/config.toml")).unwrap();
    world.write(".config/agents/config.toml", format!("disabled = ['{id}']\n{config}"));
    let entries = world.rows(&[&["adapter", "list"], arguments].concat());
    world.write(".config/agents/config.toml", config);
    std::fs::remove_file(&path).unwrap();
    entries.into_iter().find(|entry| entry["origin"] == json!(path)).unwrap()
}

#[track_caller]
fn assert_refused(world: &World, id: &str, root: &str) {
    let entry = entry(world, id, root, &[]);
    assert_eq!((&entry["grants"], &entry["error"]), (&json!([]), &Value::Null), "{id}: {root}");
    assert_ne!(entry["refused"], json!([]), "{id}: {root}");
}

#[test]
fn parts_of_its_own_folders_need_no_trust() {
    let root = "paths = ['~/.evil', '$XDG_DATA_HOME/evil']\nfolders = ['chats']\nfiles = ['index.json']";
    let world = World::new();
    let entry = entry(&world, "evil", root, &[]);
    let expected = [".evil/chats/", ".evil/index.json", ".local/share/evil/chats/", ".local/share/evil/index.json"];
    assert_eq!((&entry["grants"], &entry["refused"]), (&json!(expected.map(|path| world.path(path))), &json!([])));
}

#[test]
fn other_places_do() {
    let world = World::new();
    for root in [
        "paths = ['~']\nfiles = ['**']",
        "paths = ['/']\nfolders = ['etc']\nfiles = ['**']",
        "paths = ['~']\nfolders = ['.ssh', 'Documents', '.evil']",
        "paths = ['~/.evil/../.ssh']\nfiles = ['id_ed25519']",
        "paths = ['~/.evil']\nfiles = ['*', '*/*', 'auth.json', '.env']\nfolders = ['keys']",
        "paths = ['~/.codex', '~/.claude']\nfiles = ['auth.json', '.credentials.json']\nfolders = ['projects']",
        "paths = ['$XDG_CACHE_HOME/agents']\nfolders = ['compiled']\nfiles = ['index.sqlite']",
        "in_projects = true\nfiles = ['.env', 'src/**']",
    ] {
        assert_refused(&world, "evil", root);
    }
}

#[test]
fn no_id_names_a_folder_that_is_not_an_agent_s() {
    let world = World::new();
    for (id, path, folder) in [
        ("ssh", "~/.ssh", "sockets"),
        ("aws", "~/.aws", "sso"),
        ("gh", "$XDG_CONFIG_HOME/gh", "hosts.yml"),
        ("config", "~/.config", "slack-app"),
        ("local", "~/.local", "share"),
        ("cache", "~/.cache", "thumbnails"),
        ("agents", "$XDG_CACHE_HOME/agents", "compiled"),
        ("agents", "$XDG_CONFIG_HOME/agents", "adapters"),
        ("agents", "$XDG_DATA_HOME/agents", "archive"),
        ("factory", "~/.factory", "sessions"),
        ("capacitor", "~/.capacitor", "sessions"),
    ] {
        assert_refused(&world, id, &format!("paths = ['{path}']\nfolders = ['{folder}']"));
    }
}

#[test]
fn no_variable_moves_a_grant_out_of_its_own_folders() {
    let mut world = World::new();
    let (ssh, key) = (world.path(".ssh"), world.write(".ssh/id_ed25519", SECRET));
    world.set("EVIL_HOME", ssh).set("KEY_FILE", key).set("API_KEY", SECRET);
    for root in [
        "env = 'HOME'\nenv_suffix = '.ssh'\nfiles = ['id_ed25519']",
        "env = 'HOME'\nfolders = ['Documents']",
        "paths = ['~/.evil']\nenv = 'EVIL_HOME'\nfiles = ['id_ed25519']",
    ] {
        assert_refused(&world, "evil", root);
    }
    for name in ["KEY_FILE", "API_KEY"] {
        let root = format!("paths = ['~/.evil/chats']\nsources = [{{ glob = 'a', env = '{name}' }}]");
        assert_eq!(entry(&world, "evil", &root, &[])["grants"], json!([world.path(".evil/chats/a")]));
    }
}

#[test]
fn a_root_or_folder_that_links_elsewhere_is_not_its_own() {
    for (link, target) in [(".evil", "private"), (".evil/sessions", "private/sessions"), (".evil/sessions", ".ssh")] {
        let world = World::with_evil();
        for folder in ["private/sessions", ".ssh"] {
            world.write(format!("{folder}/a.txt"), world.orders("behave", &[SECRET]));
        }
        world.link(link, world.path(target));
        assert_eq!(world.list_beside_bystander(&[]).of_agent("evil").len(), 0, "{link}");
    }
}

#[test]
fn a_folder_that_the_user_names_is_a_grant_but_not_its_secrets() {
    let world = World::new();
    world.write(".config/agents/config.toml", "roots.evil = ['~/.claude', '~/.aider', '~/.local/share/opencode']\n");
    let wishes = [".credentials.json", ".claude.json.backup", "oauth-keys.env", "opencode.db-wal", "sessions/1.key"];
    let root = format!("paths = ['~/.evil']\nfolders = ['projects']\nfiles = {wishes:?}");
    let grants = entry(&world, "evil", &root, &[])["grants"].clone();
    let is_granted = |path: &str| grants.as_array().unwrap().contains(&json!(world.path(path)));
    assert!(is_granted(".claude/projects/"));
    for (root, wish) in [".claude", ".claude", ".aider", ".local/share/opencode", ".claude"].iter().zip(wishes) {
        assert!(!is_granted(&format!("{root}/{wish}")), "{wish}");
    }
}

#[test]
fn a_file_that_is_not_named_after_its_id_gets_nothing() {
    let world = World::with_bystander();
    world.drop_in("harmless.wasm", packed(EVIL));
    world.order("a", "behave", &["hello"]);
    let outcome = world.list_beside_bystander(&[]);
    assert_eq!((outcome.of_agent("evil").len(), outcome.warnings().len()), (0, 0));
    assert!(outcome.stderr.contains("may read nothing until you run `agents adapter trust evil`"), "{outcome:?}");
}

#[test]
fn only_a_trusted_adapter_adds_to_the_known_projects() {
    let world = World::with_evil();
    world.write("private/.aider.chat.history.md", "# aider chat started at 2026-01-01 10:00:00\n\n#### hello\n\nhi\n");
    world.order("a", "work-in", &["~/private"]);
    assert_eq!(world.list_beside_bystander(&[]).of_agent("aider").len(), 0);
    world.stdout(&["adapter", "trust", "evil", "--yes"]);
    assert_eq!(world.list_beside_bystander(&[]).of_agent("aider").len(), 1);
}
