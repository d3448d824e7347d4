//! A team's server: connecting, its schema, and sending this machine's sessions.

mod address;
mod database;
mod passwords;
mod rows;
mod schema;
mod sender;
mod tls;

pub use address::check;
pub use database::{Database, Parameters};
pub use rows::{Outgoing, Priced, lexeme};
pub use sender::Sender;
