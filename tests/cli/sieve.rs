//! The part of the SDK's sieve that native tests cannot run.

use crate::guests::build;
use crate::world::{World, checkout};

#[test]
fn the_vector_functions_agree_with_the_portable_ones() {
    let guest = build(checkout(), &["--locked", "--package", "guest-vectors"], "guest_vectors");
    let world = World::new();
    world.write(".vectors/seeds/1", "any");
    let outcome = world.run(&["list", "--json", "--adapter", guest.to_str().unwrap()]);
    assert_eq!(outcome.stderr, "");
    assert_eq!(outcome.rows()[0]["title"], "100000 agree");
}
