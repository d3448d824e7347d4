//! The one engine of the process, and the cache of what it has compiled.

use std::fs::{File, TryLockError};
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use wasmtime::component::Component as Compiled;
use wasmtime::{Config, Engine};
use xxhash_rust::xxh3::xxh3_64;

use super::precompiled;
use crate::adapters::Component;
use crate::config::store;
use crate::model::text::{first_chars, one_line};

/// How often a running guest is interrupted to have its budget checked.
const TICK: Duration = Duration::from_millis(100);

/// Code compiled longer ago than this is cleared out when something new is compiled; it is probably a replaced adapter's.
const KEPT_FOR: Duration = Duration::from_secs(30 * 86_400);

/// How long to wait for another process that is compiling the same component.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

pub(super) fn config() -> Config {
    let mut config = Config::new();
    // A trap is explained by the guest's own message, so nothing is spent on backtraces.
    config.epoch_interruption(true).generate_address_map(false).wasm_backtrace_max_frames(None);
    config.debug_symbols(false);
    #[cfg(not(windows))]
    config.native_unwind_info(false);
    config
}

pub fn engine() -> &'static Engine {
    static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
        let engine = Engine::new(&config()).expect("these settings suit every platform that Cranelift has");
        let ticking = engine.clone();
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(TICK);
                ticking.increment_epoch();
            }
        });
        engine
    });
    &ENGINE
}

/// Compiles a component, unless its code is in the binary or the cache. A failure is cached too, so that it is not
/// repeated on each run.
pub fn compile(component: &Component, cache_dir: &Path) -> Result<Compiled, String> {
    if let Some(compiled) = precompiled::load(component) {
        return Ok(compiled);
    }
    let path = cache_path(component, cache_dir);
    let _turn = (!path.exists()).then(|| wait_for_others(&path));
    if let Some(compiled) = load(&path) {
        return Ok(compiled);
    }
    if let Some(error) = known_error(component, cache_dir) {
        return Err(error);
    }
    let start = Instant::now();
    let result = Compiled::new(engine(), component.bytes()).map_err(|error| {
        first_chars(one_line(&format!("does not compile ({}); build it again", error.root_cause())), 400)
    });
    tracing::debug!("compiled {} in {:.0?}", &component.hash[..12], start.elapsed());
    let stored = match &result {
        Ok(compiled) => compiled.serialize().map_err(std::io::Error::other).and_then(|code| save(&path, code)),
        Err(error) => store::write(&path.with_extension("error"), error.as_bytes()),
    };
    if let Err(error) = stored {
        tracing::debug!("cannot write {}: {error}", path.display());
    }
    result
}

/// Lets one process compile what several need at once. The wait is bounded, since that one may be suspended.
fn wait_for_others(path: &Path) -> Option<File> {
    store::create_private_dir(path.parent()?).ok()?;
    let (lock, start) = (File::create(path.with_extension("lock")).ok()?, Instant::now());
    while matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) && start.elapsed() < LONGEST_WAIT {
        std::thread::sleep(Duration::from_millis(20));
    }
    Some(lock)
}

/// Why the component did not compile when that was last tried.
pub fn known_error(component: &Component, cache_dir: &Path) -> Option<String> {
    std::fs::read_to_string(cache_path(component, cache_dir).with_extension("error")).ok().map(|error| one_line(&error))
}

fn cache_path(component: &Component, cache_dir: &Path) -> PathBuf {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    engine().precompile_compatibility_hash().hash(&mut hasher);
    cache_dir.join("compiled").join(format!("{}-{:016x}.code", component.hash, hasher.finish()))
}

/// The code is followed by its checksum: wasmtime would run damaged code as it found it.
fn save(path: &Path, mut code: Vec<u8>) -> std::io::Result<()> {
    for entry in path.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten() {
        if entry.metadata()?.modified()?.elapsed().is_ok_and(|age| age > KEPT_FOR) {
            std::fs::remove_file(entry.path())?;
        }
    }
    code.extend(xxh3_64(&code).to_le_bytes());
    store::write(path, &code)
}

#[allow(unsafe_code)]
fn load(path: &Path) -> Option<Compiled> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let metadata = path.metadata().ok()?;
        if metadata.uid() != rustix::process::geteuid().as_raw() || metadata.mode() & 0o022 != 0 {
            return None;
        }
    }
    let bytes = std::fs::read(path).ok()?;
    let (code, checksum) = bytes.split_last_chunk()?;
    if xxh3_64(code).to_le_bytes() != *checksum {
        return None;
    }
    // SAFETY: this runs native code, so it must be what `save` wrote. The file is the user's own and nobody else can
    // write it, no guest can write any file, and the checksum rules out damage.
    unsafe { Compiled::deserialize(engine(), code) }.ok()
}
