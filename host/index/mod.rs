//! The store of what is known of each source, and of the sessions that they add up to. It scans nothing itself.
//!
//! Rows belong to a *scope*: one adapter's hash and grants. Replacing or redirecting an adapter therefore shows at
//! once. The file is disposable; whatever goes wrong with it, it is rebuilt or done without.

mod archived;
mod changes;
mod file;
mod folders;
mod forks;
mod limits;
mod machines;
mod merge;
mod read;
mod records;
mod scopes;
mod sources;
#[cfg(test)]
mod tests;
mod texts;
mod write;

use std::collections::BTreeMap;
use std::sync::Arc;

use rusqlite::{Connection, Transaction, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use archived::{Holder, Standing};
pub use changes::{Changes, Milestone, Position};
pub use machines::RemoteFolder;
pub use read::{Row, Selection};
pub use records::Recorded;
pub use scopes::Scope;
pub use sources::{Comparison, Marks};
pub use write::Scanned;

/// An error of the index itself, after which it should be [recovered](Index::recover).
#[derive(Debug, thiserror::Error)]
#[error("the index failed: {0}")]
pub struct Fault(rusqlite::Error);

pub type Result<T, E = Fault> = std::result::Result<T, E>;

pub struct Index {
    db: Connection,
    place: file::Place,
    /// The scopes that are in view, by row.
    scopes: BTreeMap<i64, Arc<Scope>>,
}

impl Index {
    /// The row of an agent's scope, if that is in view.
    fn scope(&self, agent: &str) -> Option<i64> {
        self.scopes.iter().find(|(_, scope)| scope.agent == agent).map(|(&id, _)| id)
    }

    fn write(&self) -> rusqlite::Result<Transaction<'_>> {
        Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        Self(error)
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("stored types have lengths that are known")
}

/// The value that [`encode`] put in a column.
fn decode<T: DeserializeOwned>(row: &rusqlite::Row, column: usize) -> rusqlite::Result<T> {
    postcard::from_bytes(row.get_ref(column)?.as_blob()?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Blob, error.into()))
}
