//! Compiles each folder of `plugins/` and `composers/` to a component, and writes the tables that embed them.
//!
//! A packaged crate cannot hold other packages, so it brings its components and the SDK in `prebuilt/`. The variable
//! `AGENTS_PREBUILT` names another folder of components. In either, the composers lie in `composers/`.
//! Native code that `packaging/precompile.rs` has left beside a component is embedded too, with its `dictionary`.
//! Where it has left a `.stub` and a `.place`, the component itself is embedded only as a part of `packed`.

mod recipe;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use sha2::{Digest, Sha256};

/// What a new adapter is made of, besides the contract. scripts/package stages the same.
const KIT: [&str; 4] = ["sdk/Cargo.toml", "sdk/src", "sdk/template", "Cargo.lock"];

fn main() {
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets this"));
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets this"));
    println!("cargo::rerun-if-env-changed=AGENTS_PREBUILT");
    let is_checkout = root.join("sdk/Cargo.toml").exists();
    embed_kit(&root, is_checkout, &out);
    let prebuilt = env::var_os("AGENTS_PREBUILT").map(PathBuf::from).or((!is_checkout).then(|| root.join("prebuilt")));
    // The `release` profile, whose user is waiting.
    let is_quick = env::var("OPT_LEVEL").is_ok_and(|level| level == "z");
    let guests_dir = target_dir(&out).join(if is_quick { "quick-guests" } else { "guests" });
    // For the tests, which build more guests there.
    println!("cargo::rustc-env=AGENTS_GUESTS_DIR={}", guests_dir.display());
    let dictionary = prebuilt.as_ref().and_then(|folder| fs::read(folder.join("dictionary")).ok());
    fs::write(out.join("dictionary"), dictionary.unwrap_or_default()).expect("a writable build folder");
    let packed = prebuilt.as_ref().and_then(|folder| fs::read(folder.join("packed")).ok());
    fs::write(out.join("packed"), packed.unwrap_or_default()).expect("a writable build folder");
    let [adapters, composers] = match prebuilt {
        Some(folder) => {
            println!("cargo::rerun-if-changed={}", folder.display());
            [components_in(&folder), components_in(&folder.join("composers"))]
        }
        None => compile(&root, &guests_dir, is_quick),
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
        let code = Some(path.with_extension("code")).filter(|code| code.exists());
        let code = code.map_or("None".to_owned(), |code| format!("Some(include_bytes!({code:?}))"));
        let (wasm, packed) = match fs::read_to_string(path.with_extension("place")) {
            Ok(place) => (path.with_extension("stub"), format!("Some((PACKED, {place}))")),
            Err(_) => (path.clone(), "None".to_owned()),
        };
        let fields = format!(
            "name: {name:?}, hash: \"{hash:x}\", wasm: include_bytes!({wasm:?}), packed: {packed}, code: {code}"
        );
        writeln!(table, "    Embedded {{ {fields} }},").expect("a string takes any text");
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

/// The folder that builds of every profile and for every platform share.
fn target_dir(out: &Path) -> &Path {
    // `out` is TARGET_DIR/[PLATFORM/]PROFILE/build/PACKAGE/out.
    let platform = env::var_os("TARGET").expect("cargo sets this");
    out.ancestors().skip(4).find(|folder| !folder.ends_with(&platform)).unwrap_or(out)
}

/// Builds the adapters and the composers. A quick build does not optimise the libraries again for each of them.
fn compile(root: &Path, guests_dir: &Path, is_quick: bool) -> [Vec<PathBuf>; 2] {
    for input in ["plugins", "composers", "sdk/src", "sdk/Cargo.toml", "wit", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let groups = [packages(&root.join("plugins"), "adapter"), packages(&root.join("composers"), "composer")];
    let status = recipe::cargo_build(root, guests_dir)
        .envs(is_quick.then_some(("CARGO_PROFILE_GUEST_LTO", "off")))
        .arg("--locked")
        .args(groups.iter().flatten().flat_map(|package| ["--package", package]))
        .status()
        .expect("cargo runs");
    assert!(status.success(), "the packages in plugins/ and composers/ did not build");
    groups.map(|packages| packages.iter().map(|package| recipe::component(guests_dir, package)).collect())
}

/// The names of the packages in a folder, which start with `kind`.
fn packages(folder: &Path, kind: &str) -> Vec<String> {
    let packages = entries(folder).into_iter().filter(|folder| folder.join("Cargo.toml").exists());
    packages.filter_map(|folder| Some(format!("{kind}-{}", folder.file_name()?.to_str()?))).collect()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("cannot read {}: {error}", folder.display()));
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
