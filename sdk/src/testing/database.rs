//! The host's `sqlite` interface, for native tests.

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
