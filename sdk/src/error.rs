//! Why a source, or one record of it, could not be read.

use std::fmt;

/// The result of most things in the SDK.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a source, or one record of it, could not be read.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// There is no file at this path.
    NotFound(String),
    /// A document ends too early, as one does while it is being written.
    Unfinished,
    /// A record is of a kind that the adapter does not know.
    UnknownRecord,
    /// Text is not JSON, or not of the shape that was asked for.
    Json(serde_json::Error),
    /// Anything else, in words for the user.
    Other(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotFound(path) => write!(f, "{path} does not exist"),
            Self::Unfinished => f.write_str("the file ends too early"),
            Self::UnknownRecord => f.write_str("a record of an unknown kind"),
            Self::Json(error) => error.fmt(f),
            Self::Other(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for Error {}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Json(error)
    }
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::Other(message)
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Self {
        Self::Other(message.to_owned())
    }
}
