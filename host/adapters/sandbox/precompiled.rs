//! Native code for the built-ins, which a package's binary carries so that its first run has nothing to compile.
//!
//! It is compiled with the engine's own settings, and wasmtime refuses code with any others, so every limit holds.

use wasmtime::component::Component as Compiled;
use wasmtime::{Config, Engine, Result};
use zstd::zstd_safe;

use super::engine::{config, engine};
use crate::adapters::{BuiltIns, Component};

pub fn precompile(wasm: &[u8], platform: &str) -> Result<Vec<u8>> {
    Engine::new(&portable_config(platform)?)?.precompile_component(wasm)
}

#[allow(unsafe_code)]
fn portable_config(platform: &str) -> Result<Config> {
    let mut config = config();
    // Naming a target stops Cranelift from using all that this machine's processor has.
    config.target(platform)?;
    #[cfg(not(windows))]
    config.native_unwind_info(platform.contains("windows"));
    if platform.starts_with("x86_64") {
        // SAFETY: this only allows instructions, and wasmtime checks that a processor has them before it loads the code.
        // The level is that of AVX2, from 2013; at the default, the adapters' vector code would be emulated.
        unsafe { config.cranelift_flag_enable("x86-64-v3") };
    }
    Ok(config)
}

/// None if the component has no such code, or this processor cannot run it.
#[allow(unsafe_code)]
pub fn load(component: &Component) -> Option<Compiled> {
    let packed = component.code?;
    let mut code = Vec::with_capacity(zstd_safe::get_frame_content_size(packed).ok()?? as usize);
    zstd_safe::DCtx::create().decompress_using_dict(&mut code, packed, BuiltIns::get().dictionary).ok()?;
    // SAFETY: this runs native code, so it must be what `precompile` gave. It is part of this binary.
    match unsafe { Compiled::deserialize(engine(), code) } {
        Ok(compiled) => Some(compiled),
        Err(error) => {
            tracing::debug!("the precompiled code of {} does not fit here: {error:#}", &component.hash[..12]);
            None
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use crate::adapters::Embedded;
    use crate::adapters::sandbox::{Sandbox, Stalled, compile, linker};

    const LOOP: &str =
        r#"(component (core module $m (func $f (loop br 0)) (start $f)) (core instance (instantiate $m)))"#;

    fn platform() -> String {
        format!("{}-unknown-linux-gnu", std::env::consts::ARCH)
    }

    /// Runs an endless built-in that comes with this code, which must be stopped, and says whether it was compiled.
    fn is_compiled_and_stopped(wasm: Vec<u8>, code: Vec<u8>) -> bool {
        let code = zstd::bulk::compress(&code, 1).unwrap();
        let frame = zstd::bulk::compress(&[b"other", &wasm[..]].concat(), 1).unwrap();
        let packed = Some((&*frame.leak(), 5..5 + wasm.len()));
        let embedded = Embedded { name: "loop", hash: "0123456789abcdef", wasm: &[], packed, code: Some(code.leak()) };
        let cache = tempfile::tempdir().unwrap();
        let compiled = compile(&Component::embedded(&embedded), cache.path()).unwrap();
        let outcome = linker().unwrap().instantiate(Sandbox::store("loop", [], ()), &compiled);
        assert!(outcome.is_err_and(|error| error.is::<Stalled>()));
        cache.path().join("compiled").exists()
    }

    #[test]
    fn code_that_fits_is_not_compiled_again_and_has_the_same_limits() {
        let wasm = wat::parse_str(LOOP).unwrap();
        let code = precompile(&wasm, &platform()).unwrap();
        assert!(!is_compiled_and_stopped(wasm, code));
    }

    #[test]
    fn code_for_another_system_or_without_the_limits_is_replaced() {
        let wasm = wat::parse_str(LOOP).unwrap();
        let foreign = precompile(&wasm, &platform().replace("linux-gnu", "freebsd")).unwrap();
        assert!(is_compiled_and_stopped(wasm.clone(), foreign));
        let unlimited = Engine::new(portable_config(&platform()).unwrap().epoch_interruption(false)).unwrap();
        assert!(is_compiled_and_stopped(wasm.clone(), unlimited.precompile_component(&wasm).unwrap()));
    }
}
