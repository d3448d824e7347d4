//! The host's `sqlite` and `keyvalue` interfaces, for native tests.

use crate::keyvalue::bindings::agents::keyvalue::store::Entry;
use crate::sqlite::Value;

#[cfg(not(feature = "test-sqlite"))]
pub fn query(_: &str, _: &str, _: &[Value]) -> Result<Vec<Vec<Value>>, String> {
    Err("to run SQL in a native test, add agents-sdk with the feature `test-sqlite` to [dev-dependencies]".into())
}

#[cfg(feature = "test-sqlite")]
pub fn query(path: &str, sql: &str, parameters: &[Value]) -> Result<Vec<Vec<Value>>, String> {
    use rusqlite::types::{Value as Parameter, ValueRef};
    use rusqlite::{Connection, OpenFlags, params_from_iter};

    let parameters = parameters.iter().cloned().map(|value| match value {
        Value::Null => Parameter::Null,
        Value::Integer(integer) => Parameter::Integer(integer),
        Value::Real(real) => Parameter::Real(real),
        Value::Text(text) => Parameter::Text(text),
        Value::Blob(bytes) => Parameter::Blob(bytes),
    });
    let owned = |value: ValueRef| match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(integer) => Value::Integer(integer),
        ValueRef::Real(real) => Value::Real(real),
        ValueRef::Text(text) => Value::Text(String::from_utf8_lossy(text).into_owned()),
        ValueRef::Blob(bytes) => Value::Blob(bytes.to_vec()),
    };
    let rows = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).and_then(|connection| {
        let mut statement = connection.prepare(sql)?;
        let width = statement.column_count();
        let values = |row: &rusqlite::Row| (0..width).map(|column| row.get_ref(column).map(owned)).collect();
        statement.query_map(params_from_iter(parameters), values)?.collect()
    });
    rows.map_err(|error| error.to_string())
}

pub fn get(path: &str, table: &str, key: &str) -> Result<Option<Vec<u8>>, String> {
    let rows = query(path, &format!("SELECT CAST(value AS BLOB) FROM {table} WHERE key = ?1"), &[key.into()])?;
    Ok(rows.into_iter().flatten().find_map(|value| if let Value::Blob(bytes) = value { Some(bytes) } else { None }))
}

pub fn scan(path: &str, table: &str, prefix: &str, after: Option<&str>) -> Result<Vec<Entry>, String> {
    let sql =
        format!("SELECT key, (rowid << 32) + coalesce(length(value), 0) FROM {table} WHERE key > ?1 ORDER BY key");
    let entry = |row: Vec<Value>| match &row[..] {
        [Value::Text(key), Value::Integer(stamp)] if key.starts_with(prefix) => {
            Some(Entry { key: key.clone(), stamp: *stamp as u64 })
        }
        _ => None,
    };
    Ok(query(path, &sql, &[after.unwrap_or_default().into()])?.into_iter().filter_map(entry).collect())
}
