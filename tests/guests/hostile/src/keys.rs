//! Asking a key-value table for more than was granted.

use agents::keyvalue::store;

wit_bindgen::generate!({ path: "../../../wit/keyvalue.wit", world: "keyvalue" });

pub fn get(database: &str, table: &str, key: &str) -> Vec<String> {
    match store::get(database, table, key) {
        Ok(value) => vec![format!("value {}", String::from_utf8_lossy(&value.unwrap_or_default()))],
        Err(error) => vec![format!("error {error}")],
    }
}

pub fn scan(database: &str, table: &str, prefix: &str) -> Vec<String> {
    match store::scan(database, table, prefix, Some("a")) {
        Ok(entries) => vec![format!("keys {}", Vec::from_iter(entries.into_iter().map(|it| it.key)).join(","))],
        Err(error) => vec![format!("error {error}")],
    }
}
