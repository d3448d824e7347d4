//! The host's modules that the targets try, under their own names. All of the host would bring wasmtime along.

#![allow(missing_docs, clippy::should_implement_trait)]

#[path = "../host/model/mod.rs"]
pub mod model;

#[path = "../host/archive"]
pub mod archive {
    #[allow(dead_code)]
    mod name;
    pub use name::Name;
}

#[path = "../host/remote"]
pub mod remote {
    mod adoption;
    pub mod landmarks;
    pub mod marks;
    pub mod ssh {
        pub mod parts;
        pub mod wire;
    }
    pub use adoption::adopt;
}
