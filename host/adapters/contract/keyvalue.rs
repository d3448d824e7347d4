//! The host's side of `agents:keyvalue`.

use rusqlite::types::Value;

use super::Guest;
use bindings::agents::keyvalue::store::{self, Entry};

pub mod bindings {
    wasmtime::component::bindgen!({ path: "../wit/keyvalue.wit", world: "keyvalue", imports: { default: trappable } });
}

/// A column's own collation could make another key equal.
const ONE: [&str; 2] = ["CAST(value AS BLOB)", "key = ?1 COLLATE BINARY"];

/// `octet_length` is known without reading a value. The largest character sorts after every key that starts with `?1`.
const PAGE: [&str; 2] = [
    "key, (rowid << 32) + coalesce(octet_length(value), 0)",
    "key >= max(?1, ?2) COLLATE BINARY AND key < ?1 || char(1114111) COLLATE BINARY AND key <> ?2 \
     ORDER BY key COLLATE BINARY LIMIT 10000",
];

impl store::Host for Guest {
    fn get(&mut self, path: String, table: String, key: String) -> wasmtime::Result<Result<Option<Vec<u8>>, String>> {
        let rows = self.select(path, |database, budget| database.query_keys(&table, &key, ONE, Vec::new(), budget))?;
        let bytes = |value| if let Value::Blob(bytes) = value { Some(bytes) } else { None };
        Ok(rows.map(|rows| rows.into_iter().flatten().find_map(bytes)))
    }

    fn scan(
        &mut self,
        path: String,
        table: String,
        prefix: String,
        after: Option<String>,
    ) -> wasmtime::Result<Result<Vec<Entry>, String>> {
        let after = vec![after.unwrap_or_default().into()];
        let rows = self.select(path, |database, budget| database.query_keys(&table, &prefix, PAGE, after, budget))?;
        let entry = |row: Vec<Value>| match <[Value; 2]>::try_from(row) {
            Ok([Value::Text(key), Value::Integer(stamp)]) if key.starts_with(&prefix) => {
                Some(Entry { key, stamp: stamp as u64 })
            }
            _ => None,
        };
        Ok(rows.map(|rows| rows.into_iter().filter_map(entry).collect()))
    }
}
