//! What a session says of the STOREs that it has run.

use pigiron_storage::{WrittenPart, url_of};
use serde::{Deserialize, Serialize};

use super::scope::Pending;

/// One STORE.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stored {
    /// None for a relation that is written in place.
    pub alias: Option<String>,
    /// A URL.
    pub location: String,
    /// The function after USING, and its arguments.
    pub storer: String,
    pub arguments: Vec<String>,
    /// None if it failed.
    pub written: Option<Written>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Written {
    pub rows: u64,
    /// Of the rows alone, without headers and hidden files.
    pub bytes: u64,
}

impl Stored {
    pub(super) fn new(Pending { store, path, .. }: &Pending, written: Option<Written>) -> Self {
        let (storer, arguments) = (store.storer.name.clone(), store.storer.args.clone());
        Self { alias: store.alias.clone(), location: url_of(&path.to_string_lossy()), storer, arguments, written }
    }
}

impl Written {
    pub(super) fn of(parts: &[WrittenPart]) -> Self {
        Self { rows: parts.iter().map(|part| part.rows).sum(), bytes: parts.iter().map(|part| part.bytes).sum() }
    }
}
