//! The bindings in `src/generated` are kept in the repository, because their generator is most of a first build.
//!
//! `make docs` writes them anew.

use std::path::Path;

use wit_bindgen_core::wit_parser::Resolve;
use wit_bindgen_core::{Files, WorldGenerator};
use wit_bindgen_rust::Opts;

fn exported(name: &str, module: &str) -> Opts {
    let (export_macro_name, default_bindings_module) = (Some(name.to_owned()), Some(module.to_owned()));
    Opts { pub_export_macro: true, export_macro_name, default_bindings_module, ..Opts::default() }
}

#[test]
fn the_bindings_are_those_of_the_contract() {
    let comparable = vec!["PartialEq".to_owned()];
    let worlds = [
        (
            "adapter",
            "live-adapter",
            Opts { additional_derive_attributes: comparable, ..exported("export_world", "agents_sdk::bindings") },
        ),
        ("composer", "composer", exported("export_hooks", "agents_sdk::composer::guest::bindings")),
        ("keyvalue", "keyvalue", Opts::default()),
    ];
    for (file, world, options) in worlds {
        let (sdk, mut resolve, mut files) =
            (Path::new(env!("CARGO_MANIFEST_DIR")), Resolve::default(), Files::default());
        let (package, _) = resolve.push_path(sdk.join(format!("../wit/{file}.wit"))).unwrap();
        let world = resolve.select_world(&[package], Some(world)).unwrap();
        Opts { format: true, ..options }.build().generate(&mut resolve, world, &mut files).unwrap();
        let (path, (_, code)) = (sdk.join(format!("src/generated/{file}.rs")), files.iter().next().unwrap());
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(&path, code).unwrap();
        }
        assert!(std::fs::read(&path).unwrap() == code, "{} is out of date; run `make docs`", path.display());
    }
}
