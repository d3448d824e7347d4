//! Only adds jobs; see `lib.rs`.

fn main() {
    println!("cargo::rerun-if-changed=Cargo.toml");
}
