//! Looking at many bytes at once: with vector instructions in a component, and one by one in native tests.

#[cfg_attr(target_feature = "simd128", allow(dead_code))]
mod portable;
#[cfg(target_feature = "simd128")]
mod simd;

pub use portable::{LONG, SHORT, is_stop};
#[cfg(not(target_feature = "simd128"))]
pub use portable::{common_length, first_stop, plain_length};
#[cfg(target_feature = "simd128")]
pub use simd::{common_length, first_stop, plain_length};
