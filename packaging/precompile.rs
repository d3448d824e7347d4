//! Compiles the built-ins to native code for a package: `precompile TARGET_TRIPLE FOLDER`.
//!
//! `app/build.rs` embeds the result. Doing this there would make every build compile Cranelift twice.

use std::path::Path;

use agents::{BUILT_INS, Component};
use anyhow::{Context, Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [platform, folder] = &arguments[..] else { bail!("give a target triple and a folder") };
    std::fs::create_dir_all(folder)?;
    for embedded in BUILT_INS.adapters.iter().chain(BUILT_INS.composers) {
        let code = Component::embedded(embedded).precompile(platform).context(embedded.name)?;
        let path = Path::new(folder).join(embedded.hash).with_extension("code");
        // Left alone if it is the same, since a newer file costs minutes of linking.
        if !std::fs::read(&path).is_ok_and(|old| old == code) {
            std::fs::write(path, code)?;
        }
    }
    Ok(())
}
