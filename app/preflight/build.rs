//! Adds Rust's wasm target if it is missing, or stops the build and says how to. `../ballast` makes this run early.

use std::env;
use std::path::Path;
use std::process::Command;

const TARGET: &str = "wasm32-wasip2";

fn main() {
    println!("cargo::rerun-if-env-changed=AGENTS_PREBUILT");
    if env::var_os("AGENTS_PREBUILT").is_some() || has_target() {
        return;
    }
    // Set by rustup for the toolchain that is building this, to which it then adds.
    let added =
        env::var_os("RUSTUP_TOOLCHAIN").map(|_| Command::new("rustup").args(["target", "add", TARGET]).status());
    if !has_target() {
        let tried = if added.is_some() { ", which rustup did not manage to add" } else { "" };
        eprintln!("The adapters need Rust's wasm target{tried}. Install it with:\n\n    rustup target add {TARGET}\n");
        std::process::exit(1);
    }
    println!("cargo::warning=added Rust's target {TARGET}, which the adapters need");
}

fn has_target() -> bool {
    let mut rustc = Command::new(env::var_os("RUSTC").expect("cargo sets this"));
    let output = rustc.args(["--print", "target-libdir", "--target", TARGET]).output().expect("rustc runs");
    Path::new(String::from_utf8_lossy(&output.stdout).trim()).exists()
}
