//! How a guest is built, for `build.rs` and for the tests.

use std::path::{Path, PathBuf};
use std::process::Command;

const TARGET: &str = "wasm32-wasip2";

/// The command that builds guests of a workspace. The caller may add arguments that choose them.
pub fn cargo_build(workspace: &Path, target_dir: &Path) -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo
        .args(["build", "--profile", "guest", "--target", TARGET])
        .current_dir(workspace)
        .env("CARGO_TARGET_DIR", target_dir)
        .env("CARGO_BUILD_BUILD_DIR", target_dir)
        .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128")
        .env_remove("RUSTC_WORKSPACE_WRAPPER");
    cargo
}

/// Where that command leaves the component of a package.
pub fn component(target_dir: &Path, package: &str) -> PathBuf {
    target_dir.join(TARGET).join("guest").join(package.replace('-', "_")).with_extension("wasm")
}
