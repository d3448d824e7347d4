//! Writes the built-ins and their native code for a package: `precompile TARGET_TRIPLE FOLDER`.
//!
//! `app/build.rs` embeds that folder. Doing this there would make every build compile Cranelift twice.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use agents::{BUILT_INS, Component};
use anyhow::{Context, Result, bail};

const LEVEL: i32 = 19;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [platform, folder] = &arguments[..] else { bail!("give a target triple and a folder") };
    let folders = [PathBuf::from(folder), Path::new(folder).join("composers")];
    let (mut files, mut compiled) = (BTreeMap::new(), Vec::new());
    for (components, kind, folder) in
        [(BUILT_INS.adapters, "adapter", &folders[0]), (BUILT_INS.composers, "composer", &folders[1])]
    {
        for embedded in components {
            let path = folder.join(format!("{kind}_{}.wasm", embedded.name));
            let code = Component::embedded(embedded).precompile(platform).context(embedded.name)?;
            compiled.push((path.with_extension("code"), code));
            files.insert(path, embedded.wasm.to_vec());
        }
    }
    // Most of each is the SDK, so they are compressed as one.
    let mut all = Vec::new();
    for embedded in BUILT_INS.adapters {
        let (path, start) = (folders[0].join(format!("adapter_{}", embedded.name)), all.len());
        all.extend(embedded.wasm);
        files.insert(path.with_extension("stub"), Component::embedded(embedded).stub()?);
        files.insert(path.with_extension("place"), format!("{start}..{}", all.len()).into_bytes());
    }
    files.insert(folders[0].join("packed"), zstd::bulk::compress(&all, LEVEL)?);
    // The largest uses the most of the SDK.
    let dictionary = compiled.iter().map(|(_, code)| code).max_by_key(|code| code.len()).cloned().unwrap_or_default();
    let mut compressor = zstd::bulk::Compressor::with_dictionary(LEVEL, &dictionary)?;
    for (path, code) in compiled {
        files.insert(path, compressor.compress(&code)?);
    }
    files.insert(folders[0].join("dictionary"), dictionary);
    write(files, &folders)
}

/// Leaves just these files in the folders. One that is the same is left alone, since a newer file costs minutes of linking.
fn write(mut files: BTreeMap<PathBuf, Vec<u8>>, folders: &[PathBuf]) -> Result<()> {
    for folder in folders {
        fs::create_dir_all(folder)?;
        for path in folder.read_dir()?.flatten().map(|entry| entry.path()).filter(|path| path.is_file()) {
            match files.get(&path) == fs::read(&path).ok().as_ref() {
                true => drop(files.remove(&path)),
                false => fs::remove_file(path)?,
            }
        }
    }
    Ok(files.into_iter().try_for_each(|(path, bytes)| fs::write(path, bytes))?)
}
