//! The rows of a key-value table that a source's `key_prefixes` grant. Such a table is closed to [`sqlite`](crate::sqlite).

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

#[cfg(not(target_family = "wasm"))]
use crate::testing::database as host;
use crate::{Result, document};
#[cfg(target_family = "wasm")]
use bindings::agents::keyvalue::store as host;

#[allow(missing_docs, dead_code)]
#[path = "generated/keyvalue.rs"]
#[rustfmt::skip]
pub(crate) mod bindings;

/// The JSON under a key, if there is any.
pub fn get<T: DeserializeOwned>(path: &str, table: &str, key: &str) -> Result<Option<T>> {
    host::get(path, table, key)?.map(|bytes| document::parse(&bytes)).transpose()
}

/// What follows `prefix` in each key that has it, with a number that changes when the row is replaced or changes its length.
pub fn revisions(path: &str, table: &str, prefix: &str) -> Result<BTreeMap<String, u64>> {
    let (mut revisions, mut after) = (BTreeMap::new(), None);
    loop {
        let page = host::scan(path, table, prefix, after.as_deref())?;
        let Some(last) = page.last() else { return Ok(revisions) };
        after = Some(last.key.clone());
        revisions
            .extend(page.iter().filter_map(|entry| Some((entry.key.strip_prefix(prefix)?.to_owned(), entry.stamp))));
    }
}
