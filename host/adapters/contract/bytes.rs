//! Handing a file's bytes to a guest in one copy.
//!
//! wasmtime copies a `list<u8>` byte by byte, and leaves it to the optimiser to see that. In a build for size or for a
//! short wait it does not, and the loop is then a quarter of a first scan.

use std::mem::MaybeUninit;

use wasmtime::component::__internal::{CanonicalAbiInfo, InstanceType, InterfaceType, LowerContext};
use wasmtime::component::{ComponentType, Linker, Lower};
use wasmtime::{Result, StoreContextMut, ValRaw};

use super::Guest;
use super::bindings::agents::adapter::files;

struct Bytes(Vec<u8>);

/// Replaces the generated `files.read` with one that differs only in how its result is copied.
pub fn add_to_linker(linker: &mut Linker<Guest>) -> Result<()> {
    linker.instance("agents:adapter/files@1.0.0")?.func_wrap(
        "read",
        |mut store: StoreContextMut<Guest>, (path, offset, length): (String, u64, u32)| {
            Ok((files::Host::read(store.data_mut(), path, offset, length).map(Bytes),))
        },
    )
}

// SAFETY: its layout and its check of types are those of `[u8]`.
#[allow(unsafe_code)]
unsafe impl ComponentType for Bytes {
    type Lower = [ValRaw; 2];

    const ABI: CanonicalAbiInfo = <[u8]>::ABI;

    fn typecheck(ty: &InterfaceType, types: &InstanceType) -> Result<()> {
        <[u8]>::typecheck(ty, types)
    }
}

// SAFETY: it writes what `[u8]` does, through slices of the guest's memory, which check their bounds.
#[allow(unsafe_code)]
unsafe impl Lower for Bytes {
    fn linear_lower_to_flat<T>(
        &self,
        context: &mut LowerContext<T>,
        ty: InterfaceType,
        to: &mut MaybeUninit<Self::Lower>,
    ) -> Result<()> {
        self.0.linear_lower_to_flat(context, ty, to)
    }

    fn linear_lower_to_memory<T>(&self, context: &mut LowerContext<T>, _: InterfaceType, offset: usize) -> Result<()> {
        // This refuses a place that the guest does not have.
        let start = context.realloc(0, 0, 1, self.0.len())?;
        context.as_slice_mut()[start..][..self.0.len()].copy_from_slice(&self.0);
        *context.get(offset) = u32::try_from(start)?.to_le_bytes();
        *context.get(offset + 4) = u32::try_from(self.0.len())?.to_le_bytes();
        Ok(())
    }
}
