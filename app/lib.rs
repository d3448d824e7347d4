//! The `agents` program: the host, with the built-ins that `build.rs` embeds. This library promises no stable API.

use agents_host::{BuiltIns, Embedded};
pub use agents_host::{Cli, Component};

#[allow(dead_code, reason = "only a package's binary has it")]
static PACKED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/packed"));

#[doc(hidden)]
pub static BUILT_INS: BuiltIns = BuiltIns {
    adapters: include!(concat!(env!("OUT_DIR"), "/adapters.rs")),
    composers: include!(concat!(env!("OUT_DIR"), "/composers.rs")),
    dictionary: include_bytes!(concat!(env!("OUT_DIR"), "/dictionary")),
    kit: include!(concat!(env!("OUT_DIR"), "/kit.rs")),
};

pub fn main() -> std::process::ExitCode {
    agents_host::main(&BUILT_INS)
}
