//! Compiles each folder of `plugins/` and `composers/` to a component, and writes the tables that embed them.
//!
//! A packaged crate cannot hold other packages, so it brings its components and the SDK in `prebuilt/`. The variable
//! `AGENTS_PREBUILT` names another folder of components. In either, the composers lie in `composers/`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sha2::{Digest, Sha256};

const TARGET: &str = "wasm32-wasip2";

/// What a new adapter is made of, besides the contract. scripts/package stages the same.
const KIT: [&str; 4] = ["sdk/Cargo.toml", "sdk/src", "sdk/template", "Cargo.lock"];

fn main() {
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets this"));
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets this"));
    println!("cargo::rerun-if-env-changed=AGENTS_PREBUILT");
    let is_checkout = root.join("sdk/Cargo.toml").exists();
    embed_kit(&root, is_checkout, &out);
    let prebuilt = env::var_os("AGENTS_PREBUILT").map(PathBuf::from).or((!is_checkout).then(|| root.join("prebuilt")));
    let (adapters, composers) = match prebuilt {
        Some(folder) => {
            println!("cargo::rerun-if-changed={}", folder.display());
            (components_in(&folder), components_in(&folder.join("composers")))
        }
        None => (compile(&root, &out, "plugins", "adapter"), compile(&root, &out, "composers", "composer")),
    };
    embed(adapters, &out.join("adapters.rs"));
    embed(composers, &out.join("composers.rs"));
}

fn components_in(folder: &Path) -> Vec<PathBuf> {
    let paths = entries(folder);
    paths.into_iter().filter(|path| path.extension().is_some_and(|end| end == "wasm")).collect()
}

fn embed(components: Vec<PathBuf>, file: &Path) {
    let mut table = String::from("&[\n");
    for path in components {
        // Hashed here, so that no run has to.
        let hash = Sha256::digest(fs::read(&path).expect("a built component"));
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.split_once('_').map_or(&*stem, |(_, name)| name);
        writeln!(table, "    ({name:?}, \"{hash:x}\", include_bytes!({path:?})),").expect("a string takes any text");
    }
    fs::write(file, table + "]").expect("a writable build folder");
}

/// Writes the table of the files that `agents adapter new` gives an author, by their paths in a checkout.
///
/// A name may end in `.in`, which hides the file from cargo and git.
fn embed_kit(root: &Path, is_checkout: bool, out: &Path) {
    let kit = if is_checkout { root.to_owned() } else { root.join("prebuilt") };
    let mut table = String::from("&[\n");
    for (base, input) in KIT.iter().map(|input| (&*kit, *input)).chain([(root, "wit")]) {
        let path = Some(base.join(input)).filter(|path| path.exists()).unwrap_or(base.join(format!("{input}.in")));
        println!("cargo::rerun-if-changed={}", path.display());
        for file in files(path) {
            let name = file.strip_prefix(base).expect("a file below it").to_string_lossy().replace('\\', "/");
            writeln!(table, "    ({:?}, include_str!({file:?})),", name.trim_end_matches(".in")).expect("any text");
        }
    }
    fs::write(out.join("kit.rs"), table + "]").expect("a writable build folder");
}

/// The files at or below a path, but for the hidden ones that editors and file managers leave.
fn files(path: PathBuf) -> Vec<PathBuf> {
    let is_litter = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        && path.extension().is_none_or(|end| end != "in");
    match path.is_dir() {
        _ if is_litter => Vec::new(),
        true => entries(&path).into_iter().flat_map(files).collect(),
        false => vec![path],
    }
}

/// Builds the packages in `folder`, whose names start with `kind`.
fn compile(root: &Path, out: &Path, folder: &str, kind: &str) -> Vec<PathBuf> {
    for input in [folder, "sdk/src", "sdk/Cargo.toml", "wit", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={input}");
    }
    require_target();
    // Beside the profile folders, so that debug and release builds share it.
    let target_dir = out.ancestors().nth(4).unwrap_or(out).join("guests");
    let plugins = entries(&root.join(folder)).into_iter().filter(|folder| folder.join("Cargo.toml").exists());
    let packages: Vec<_> =
        plugins.filter_map(|folder| Some(format!("{kind}-{}", folder.file_name()?.to_str()?))).collect();
    let status = Command::new(env::var_os("CARGO").expect("cargo sets this"))
        .args(["build", "--locked", "--profile", "guest", "--target", TARGET])
        .args(packages.iter().flat_map(|package| ["--package", package]))
        .current_dir(root)
        .env("CARGO_TARGET_DIR", &target_dir)
        .env("CARGO_BUILD_BUILD_DIR", &target_dir)
        .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()
        .expect("cargo runs");
    assert!(status.success(), "the packages in {folder}/ did not build");
    let built = target_dir.join(TARGET).join("guest");
    packages.iter().map(|package| built.join(package.replace('-', "_")).with_extension("wasm")).collect()
}

fn require_target() {
    let rustc = env::var_os("RUSTC").expect("cargo sets this");
    let output =
        Command::new(rustc).args(["--print", "target-libdir", "--target", TARGET]).output().expect("rustc runs");
    if !Path::new(String::from_utf8_lossy(&output.stdout).trim()).exists() {
        eprintln!("The adapters need Rust's wasm target. Install it with:\n\n    rustup target add {TARGET}\n");
        std::process::exit(1);
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("cannot read {}: {error}", folder.display()));
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
