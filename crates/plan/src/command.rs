//! The program that a STREAM sends its rows through, as plain data.

use pigiron_data::Zone;
use pigiron_syntax::Span;
use serde::{Deserialize, Serialize};

use crate::FuncSpec;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Command {
    /// For `bash`.
    pub line: String,
    pub input: Channel,
    pub output: Channel,
    /// More files that it writes, which go into the folders of the STOREs that depend on it.
    pub side_outputs: Vec<String>,
    /// Local files that it finds in its working folder.
    pub ship: Vec<String>,
    /// The same, from any file system: each is a location, with `#name` if it gets another name.
    pub cache: Vec<String>,
    /// The folder under the output's `_logs` for its standard error, and how many processes write theirs there.
    pub logs: Option<(String, usize)>,
    pub feed: Feed,
    /// Whether the input has no schema, so that its one column is the row.
    pub is_ragged: bool,
    /// The working folder when the STREAM was read.
    pub base: String,
    /// The zone of times that have no offset.
    pub zone: Zone,
    pub span: Span,
}

/// How rows get to or from a command.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Channel {
    /// With none, it is the standard input or output.
    pub file: Option<String>,
    pub format: FuncSpec,
}

/// What a command can count on in its input, if several processes share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Feed {
    /// Each gets some of the rows.
    Shares,
    /// The rows that come from one group go to one process, one after another.
    Groups,
    /// One process gets all the rows, in their order.
    Whole,
}
