//! `new` and `pack`, from nothing to sessions in `agents list`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;

use crate::guests::{EVIL, build, manifest, packed};
use crate::world::{Outcome, World, checkout};

/// Copies only the files that differ, so that cargo does not build the same again on each run.
fn update(from: &Path, to: &Path) {
    if from.is_dir() {
        fs::create_dir_all(to).unwrap();
        for gone in to.read_dir().unwrap().flatten().filter(|entry| !from.join(entry.file_name()).exists()) {
            fs::remove_file(gone.path()).or_else(|_| fs::remove_dir_all(gone.path())).unwrap();
        }
        from.read_dir().unwrap().flatten().for_each(|entry| update(&entry.path(), &to.join(entry.file_name())));
    } else if fs::read(from).ok() != fs::read(to).ok() {
        fs::copy(from, to).unwrap();
    }
}

/// Asserts that an adapter conforms on its sample, and that merely dropped in, it lists and shows that sample.
fn assert_works(world: &World, id: &str, wasm: &Path, sample: &Path) {
    world.drop_in(wasm.file_name().unwrap().to_str().unwrap(), fs::read(wasm).unwrap());
    world.copy(sample, format!(".{id}"));
    let [session] = &world.rows(&["list", "--strict"])[..] else { panic!("not one session") };
    assert_eq!(session["id"], format!("{id}::first-steps"));
    assert_eq!(session["title"], "Why does the cart test fail?");
    assert!(world.stdout(&["show", "first-steps"]).contains("The total is rounded down."));
    let checked = world.run(&["adapter", "check", wasm.to_str().unwrap(), "--data", sample.to_str().unwrap()]);
    assert_eq!(checked.stdout.matches("passed").count(), 8, "{checked:?}");
}

/// A lasting copy of the world's folder `id`, in which to build.
fn workshop(world: &World, id: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(id);
    update(&world.path(id), &folder);
    folder
}

#[test]
fn the_template_of_1_0_builds_unchanged_against_this_sdk() {
    let (world, frozen) = (World::new(), checkout().join("fixtures/frozen/1.0-template"));
    world.stdout(&["adapter", "new", "old-agent"]);
    for file in ["Cargo.toml.in", "adapter.toml", "src/lib.rs"] {
        let text = fs::read_to_string(frozen.join(file)).unwrap().replace("{{id}}", "old-agent");
        world.write(Path::new("old-agent").join(file.trim_end_matches(".in")), text);
    }
    let folder = workshop(&world, "old-agent");
    assert_works(&world, "old-agent", &build(&folder, &[], "adapter_old_agent"), &folder.join("sample"));
}

#[test]
fn the_adapter_of_1_1_builds_unchanged_against_this_sdk() {
    let world = World::new();
    world.stdout(&["adapter", "new", "frozen"]);
    world.copy(checkout().join("fixtures/frozen/1.1/source"), "frozen");
    let wasm = build(&workshop(&world, "frozen"), &[], "adapter_frozen");
    crate::frozen::assert_reads_as_1_1(&crate::frozen::world_of_1_1(&wasm));
}

#[test]
fn the_composer_of_the_guide_builds_and_loads() {
    let (world, guide) = (World::new(), fs::read_to_string(checkout().join("docs/composers.md")).unwrap());
    world.stdout(&["adapter", "new", "careful"]);
    world.write("careful/src/lib.rs", &Regex::new(r"(?s)```rust\n(.*?)```").unwrap().captures(&guide).unwrap()[1]);
    let wasm = build(&workshop(&world, "careful"), &[], "adapter_careful");
    let outcome = world.run(&["observe", "--compose", wasm.to_str().unwrap(), "--", "/bin/echo", "started"]);
    assert_eq!((outcome.status, &*outcome.stdout), (0, "started\n"), "{outcome:?}");
}

#[test]
fn the_guide_works_as_written() {
    let (world, guide) = (World::new(), fs::read_to_string(checkout().join("docs/writing-adapters.md")).unwrap());
    world.stdout(&["adapter", "new", "jotter"]);
    fs::remove_dir_all(world.path("jotter/sample/sessions")).unwrap();
    for file in Regex::new(r"(?s)\ncat > (\S+) <<'END'\n(.*?\n)END\n").unwrap().captures_iter(&guide) {
        world.write(Path::new("jotter").join(&file[1]), &file[2]);
    }
    let folder = workshop(&world, "jotter");
    let wasm = build(&folder, &[], "adapter_jotter");
    let mut cargo = Command::new(env!("CARGO"));
    let tested = Outcome::of(cargo.arg("test").env("CARGO_TARGET_DIR", env!("AGENTS_GUESTS_DIR")).current_dir(&folder));
    assert!(tested.stdout.contains("ok. 1 passed"), "{tested:?}");

    let yes = world.write("yes", "y\n");
    let (_, steps) = guide.split_once("\nwasm=").unwrap();
    let run = |line: &str| {
        let words: Vec<_> = line.split(' ').map(|it| if it == "$wasm" { wasm.to_str().unwrap() } else { it }).collect();
        let outcome = Outcome::of(world.command(&words).current_dir(&folder).stdin(fs::File::open(&yes).unwrap()));
        assert_eq!(outcome.status, 0, "{line}: {outcome:?}");
        outcome.stdout
    };
    world.copy(folder.join("sample"), ".jotter");
    let printed: Vec<_> = steps.lines().skip(1).map_while(|line| line.strip_prefix("agents ")).map(run).collect();
    assert_eq!(printed.iter().map(|it| it.contains("Cart test")).collect::<Vec<_>>(), [true, true, false, false, true]);
    let shown = world.json(&["show", "jotter::4f1c"]);
    let facts = ["/git_branch", "/cost_usd", "/usage/cache_read", "/started_at", "/turns/1/blocks/0/type"];
    let expected = serde_json::json!(["fix-cart", 0.002, 900, "2026-12-25T10:54:21Z", "thinking"]);
    assert_eq!(serde_json::json!(facts.map(|fact| shown.pointer(fact))), expected);
}

#[test]
fn the_template_builds_when_moved_and_works_when_dropped_in() {
    let world = World::new();
    world.stdout(&["adapter", "new", "my-agent"]);
    let folder = workshop(&world, "my-agent");
    assert_works(&world, "my-agent", &build(&folder, &[], "adapter_my_agent"), &folder.join("sample"));

    world.append(".my-agent/sessions/first-steps.jsonl", "{\"type\":\"novel\"}\n");
    assert!(world.run(&["list", "-v"]).stderr.contains("my-agent: passing over a record of the type `novel`"));
}

#[test]
fn new_refuses_a_wrong_id_and_a_folder_in_use() {
    let world = World::new();
    assert_eq!(world.run(&["adapter", "new", "My_Agent"]).status, 2);
    let kept = world.write("taken/README.md", "mine");
    assert_eq!(world.run(&["adapter", "new", "taken"]).status, 1);
    assert_eq!(fs::read_to_string(kept).unwrap(), "mine");
}

#[test]
fn pack_replaces_a_manifest_and_refuses_a_wrong_one() {
    let world = World::new();
    world.write("in.wasm", packed(EVIL));
    world.write("adapter.toml", manifest("other", "paths = ['~/.other']"));
    world.stdout(&["adapter", "pack", "in.wasm"]);
    assert!(world.rows(&["adapter", "list", "--adapter", "other.wasm"]).iter().any(|entry| entry["id"] == "other"));

    world.write("wrong.toml", manifest("wrong", "path = '~/.wrong'"));
    let outcome = world.run(&["adapter", "pack", "in.wasm", "--manifest", "wrong.toml", "-o", "out.wasm"]);
    assert!(outcome.stderr.contains("wrong.toml") && outcome.stderr.contains("line 6"), "{}", outcome.stderr);
    assert!(!world.path("out.wasm").exists());
}

#[test]
#[ignore = "needs componentize-py on the PATH, and compiles a whole Python"]
fn the_python_example_works_when_packed() {
    let (world, example) = (World::new(), checkout().join("sdk/python"));
    world.copy(&example, "example");
    let mut componentize = Command::new("componentize-py");
    componentize.arg("--wit-path").arg(checkout().join("wit/adapter.wit")).args(["--world", "adapter"]);
    componentize.args(["componentize", "app", "--output", "../app.wasm"]).current_dir(world.path("example"));
    assert!(componentize.status().expect("componentize-py is installed").success());
    world.stdout(&["adapter", "pack", "app.wasm", "--manifest", "example/adapter.toml"]);
    assert_works(&world, "notes", &world.path("notes.wasm"), &example.join("sample"));
}
