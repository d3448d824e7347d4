//! A new adapter: the template, with its own copy of the SDK and the contract so that it builds anywhere.

use crate::adapters::BuiltIns;

/// The files of an adapter with this id, by their paths in its folder.
pub fn files(id: &str) -> impl Iterator<Item = (String, String)> {
    BuiltIns::get().kit.iter().map(move |&(path, text)| match path.strip_prefix("sdk/template/") {
        Some(path) => (path.to_owned(), text.replace("{{id}}", id).replace("{{crate}}", &id.replace('-', "_"))),
        // The first build cuts it down, and keeps the versions that the SDK was tested with.
        None if path == "Cargo.lock" => (path.to_owned(), text.to_owned()),
        None => (format!("vendor/{path}"), text.to_owned()),
    })
}
