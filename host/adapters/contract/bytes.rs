//! Handing a file's bytes to a guest: the source of a scan with no copy in between, and any other file with one.
//!
//! wasmtime would copy them byte by byte, and leave it to the optimiser to see that. Only a build for speed does, and
//! in any other that loop is a quarter of a first scan.

use std::mem::MaybeUninit;

use wasmtime::component::__internal::{CanonicalAbiInfo, ComponentVariant, InstanceType, InterfaceType, LowerContext};
use wasmtime::component::{ComponentType, Linker, Lower};
use wasmtime::{Result, StoreContextMut};

use super::Guest;
use super::bindings::agents::adapter::files::{self, FileError};
use crate::adapters::source_file::Stretch;

/// What the generated `files.read` returns.
type Generated = Result<Vec<u8>, FileError>;

enum Read {
    Done(Generated),
    Due(Stretch),
}

/// Replaces the generated `files.read` with one that differs only in how its result is copied.
pub fn add_to_linker(linker: &mut Linker<Guest>) -> Result<()> {
    let read = |mut store: StoreContextMut<Guest>, (path, offset, length): (String, u64, u32)| {
        let guest = store.data_mut();
        let stretch = guest.with_files(|files| Ok(files.stretch(&path, offset, length))).ok().flatten();
        Ok((stretch.map_or_else(|| Read::Done(files::Host::read(guest, path, offset, length)), Read::Due),))
    };
    linker.instance("agents:adapter/files@1.0.0")?.func_wrap("read", read)
}

impl Read {
    fn generated(&self) -> Generated {
        match self {
            Self::Done(done) => done.clone(),
            Self::Due(stretch) => stretch.read().map_err(|error| FileError::Other(error.to_string())),
        }
    }

    fn length(&self) -> Option<usize> {
        match self {
            Self::Done(done) => done.as_ref().ok().map(Vec::len),
            Self::Due(stretch) => Some(stretch.length),
        }
    }

    fn fill(&self, buffer: &mut [u8]) -> bool {
        match self {
            Self::Done(done) => done.as_ref().map(|bytes| buffer.copy_from_slice(bytes)).is_ok(),
            Self::Due(stretch) => stretch.fill(buffer),
        }
    }
}

// SAFETY: its layout and its check of types are those of `Generated`.
#[allow(unsafe_code)]
unsafe impl ComponentType for Read {
    type Lower = <Generated as ComponentType>::Lower;

    const ABI: CanonicalAbiInfo = Generated::ABI;

    fn typecheck(ty: &InterfaceType, types: &InstanceType) -> Result<()> {
        Generated::typecheck(ty, types)
    }
}

// SAFETY: it writes what `Generated` does, through slices of the guest's memory, which check their bounds.
#[allow(unsafe_code)]
unsafe impl Lower for Read {
    fn linear_lower_to_flat<T>(
        &self,
        context: &mut LowerContext<T>,
        ty: InterfaceType,
        to: &mut MaybeUninit<Self::Lower>,
    ) -> Result<()> {
        self.generated().linear_lower_to_flat(context, ty, to)
    }

    fn linear_lower_to_memory<T>(&self, context: &mut LowerContext<T>, ty: InterfaceType, at: usize) -> Result<()> {
        if let Some(length) = self.length() {
            // This refuses a place that the guest does not have.
            let start = context.realloc(0, 0, 1, length)?;
            if self.fill(&mut context.as_slice_mut()[start..][..length]) {
                // The case `ok`, and then the list.
                *context.get(at) = [0];
                *context.get(at + Generated::PAYLOAD_OFFSET32) = u32::try_from(start)?.to_le_bytes();
                *context.get(at + Generated::PAYLOAD_OFFSET32 + 4) = u32::try_from(length)?.to_le_bytes();
                return Ok(());
            }
        }
        self.generated().linear_lower_to_memory(context, ty, at)
    }
}
