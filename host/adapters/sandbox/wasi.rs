//! WASI, less the two ways in which it lets a guest block the host: sleeping, and opening a FIFO or a device.

use wasmtime::component::{Linker, Resource};
use wasmtime::{Result, StoreContextMut};
use wasmtime_wasi::filesystem::WasiFilesystemView;
use wasmtime_wasi::p2::bindings::sync::filesystem::types::{
    Descriptor, DescriptorFlags, DescriptorType, Host, HostDescriptor, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynPollable, FsResult};

use super::{Sandbox, Stalled, engine};

/// The version that wasmtime-wasi defines. The hostile tests fail if an upgrade leaves this behind.
const VERSION: &str = "0.2.12";

type OpenAt = (Resource<Descriptor>, PathFlags, String, OpenFlags, DescriptorFlags);

pub fn linker<T: Send + 'static>() -> Result<Linker<Sandbox<T>>> {
    let mut linker = Linker::new(engine());
    wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
    linker.allow_shadowing(true);

    let mut clock = linker.instance(&format!("wasi:clocks/monotonic-clock@{VERSION}"))?;
    for name in ["subscribe-instant", "subscribe-duration"] {
        clock.func_wrap(name, |_, _: (u64,)| -> Result<(Resource<DynPollable>,)> { Err(Stalled::Sleeping.into()) })?;
    }

    let mut files = linker.instance(&format!("wasi:filesystem/types@{VERSION}"))?;
    files.func_wrap("[method]descriptor.open-at", |mut store: StoreContextMut<Sandbox<T>>, arguments: OpenAt| {
        Ok((match open_at(store.data_mut(), arguments) {
            Ok(descriptor) => Ok(descriptor),
            Err(error) => Err(store.data_mut().filesystem().convert_error_code(error)?),
        },))
    })?;
    Ok(linker)
}

fn open_at<T: Send>(
    sandbox: &mut Sandbox<T>,
    (folder, path_flags, path, open, flags): OpenAt,
) -> FsResult<Resource<Descriptor>> {
    let mut files = sandbox.filesystem();
    let stat = files.stat_at(Resource::new_borrow(folder.rep()), path_flags, path.clone());
    match stat.map(|stat| stat.type_) {
        Ok(DescriptorType::RegularFile | DescriptorType::Directory) | Err(_) => {
            files.open_at(folder, path_flags, path, open, flags)
        }
        Ok(_) => Err(wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode::NotPermitted.into()),
    }
}
