//! What makes the built-in guests be built again.

use std::path::Path;

#[test]
fn the_guests_follow_the_manifest_that_holds_their_profile() {
    // Cargo keeps what the build script printed beside that script's own folder.
    let printed = std::fs::read_to_string(Path::new(env!("OUT_DIR")).with_file_name("output")).unwrap();
    let watches = |input| printed.lines().any(|line| line.strip_prefix("cargo::rerun-if-changed=") == Some(input));
    assert_eq!(watches("Cargo.toml"), watches("plugins"), "{printed}");
}
