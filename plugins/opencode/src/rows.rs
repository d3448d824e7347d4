//! Reading a session's rows from a table of any size, a few MB at a time.

use agents_sdk::sqlite::{self, Row};
use agents_sdk::{Error, Result, document};
use serde::de::DeserializeOwned;

/// The stored bytes and the rows that one query may cover.
const BATCH_BYTES: i64 = 4 << 20;
const BATCH_ROWS: usize = 1000;

/// A table whose rows have an `id`, a `session_id` and JSON in `data`.
pub struct Table {
    name: &'static str,
    order: &'static str,
    /// The one other column that is needed.
    label: &'static str,
    /// SQL for `data` without the long texts that a scan has no use for.
    trimmed: &'static str,
}

pub const MESSAGE: Table = Table {
    name: "message",
    order: "time_created, id",
    label: "NULL",
    trimmed: "json_remove(data, '$.summary.diffs', '$.system', '$.error')",
};

pub const PART: Table = Table {
    name: "part",
    order: "id",
    label: "message_id",
    trimmed: "iif(data ->> 'tool' = 'skill',
        json_remove(data, '$.state.output'), json_remove(data, '$.state', '$.metadata', '$.url', '$.source'))",
};

pub const SESSION_MESSAGE: Table =
    Table { name: "session_message", order: "seq", label: "type", trimmed: "json_remove(data, '$.files', '$.output')" };

pub struct Stored<T> {
    pub id: String,
    pub label: String,
    pub time_created: Option<i64>,
    pub data: Result<T>,
}

impl Table {
    /// Calls `each` with the session's rows, in order, and gives their stored size.
    pub fn read<T: DeserializeOwned>(
        &self,
        path: &str,
        session_id: &str,
        is_whole: bool,
        mut each: impl FnMut(Stored<T>),
    ) -> Result<i64> {
        let Self { name, order, label, trimmed } = self;
        let sql = format!("SELECT rowid, octet_length(data), id FROM {name} WHERE session_id = ?1 ORDER BY {order}");
        let sizes = sqlite::query(path, &sql, &[session_id.into()])?;
        // SQL's JSON functions would fail the whole query on one bad row.
        let data = if is_whole { "data".to_owned() } else { format!("iif(json_valid(data), {trimmed}, data)") };
        for batch in batches(&sizes) {
            let rowids: Vec<_> = batch.iter().filter_map(|row| row.integer(0)).map(|id| id.to_string()).collect();
            let sql = format!(
                "SELECT id, {label}, time_created, CAST({data} AS TEXT) FROM {name} WHERE rowid IN ({}) ORDER BY {order}",
                rowids.join(",")
            );
            match (sqlite::query(path, &sql, &[]), batch) {
                (Ok(rows), _) => rows.iter().map(stored).for_each(&mut each),
                (Err(error), [row]) if size(row) > BATCH_BYTES => {
                    each(Stored { id: text(row, 2), label: String::new(), time_created: None, data: Err(error) });
                }
                (Err(error), _) => return Err(error),
            }
        }
        Ok(sizes.iter().map(size).sum())
    }
}

/// A row that is over the limit by itself gets a batch of its own.
fn batches(mut rows: &[Row]) -> impl Iterator<Item = &[Row]> {
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let fitting = rows.iter().take(BATCH_ROWS).take_while(|row| {
            bytes += size(row);
            bytes <= BATCH_BYTES
        });
        let length = fitting.count().max(1);
        rows.split_off(..length)
    })
}

fn stored<T: DeserializeOwned>(row: &Row) -> Stored<T> {
    let data = document::parse(row.text(3).unwrap_or_default().as_bytes()).map_err(|error| match error {
        Error::Unfinished => "it ends too early".into(),
        other => other,
    });
    Stored { id: text(row, 0), label: text(row, 1), time_created: row.integer(2), data }
}

fn size(row: &Row) -> i64 {
    row.integer(1).unwrap_or_default()
}

fn text(row: &Row, column: usize) -> String {
    row.text(column).unwrap_or_default().to_owned()
}
