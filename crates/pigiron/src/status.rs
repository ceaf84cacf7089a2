//! How a run ends: Pig's exit statuses, and the errors that stop a script.

use pigiron_storage as storage;
use pigiron_syntax::{Diagnostic, DiagnosticKind, Span};

/// How a run went. The numbers are Pig's exit statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Status {
    Success = 0,
    /// Every STORE failed.
    Failure = 2,
    /// Some STOREs failed, and some succeeded.
    PartialFailure = 3,
    /// Options that do not go together.
    IllegalArguments = 4,
    /// A missing script or parameter, or a failed file or shell command.
    IoError = 5,
    /// An invalid script, an output that exists, a failed DUMP, or a failed STORE under `stop.on.failure`.
    ScriptError = 6,
    /// An unknown option, or one that lacks its value.
    UnknownOption = 7,
    /// A bad setting, or a bug in pigiron.
    Other = 8,
}

impl Status {
    pub fn code(self) -> u8 {
        self as u8
    }
}

/// Why a call of the library did not succeed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub status: Status,
    /// As the command line prints it, with the place in the script.
    pub message: String,
}

pub(crate) type Result<T, E = Stop> = std::result::Result<T, E>;

/// An error that ends the script.
#[derive(Debug)]
pub(crate) struct Stop {
    pub diagnostic: Diagnostic,
    pub status: Status,
}

impl Stop {
    pub fn io(span: Span, message: impl Into<String>) -> Self {
        Self { diagnostic: Diagnostic::invalid(span, message), status: Status::IoError }
    }
}

impl From<Diagnostic> for Stop {
    fn from(diagnostic: Diagnostic) -> Self {
        let status = match diagnostic.kind() {
            DiagnosticKind::Parameter => Status::IoError,
            DiagnosticKind::Bug => Status::Other,
            _ => Status::ScriptError,
        };
        Self { diagnostic, status }
    }
}

/// Places a storage error in the script.
pub(crate) fn storage_error(error: storage::Error, span: Span) -> Diagnostic {
    let message = error.to_string();
    match error {
        storage::Error::Unsupported { what } => Diagnostic::unsupported(span, what),
        storage::Error::UnknownFormat { role, name, .. } if name.contains('.') => {
            Diagnostic::invalid(span, format!("there is no {role} `{name}`"))
                .note("a class runs against Pig's jars, which PIG_HOME or `--fetch-pig` provides")
                .hint("REGISTER the jar that holds the class, or the Python file that holds the function")
        }
        storage::Error::UnknownFormat { name, known, .. } => Diagnostic::invalid(span, message).suggest(&name, known),
        storage::Error::OutputExists { .. } => Diagnostic::invalid(span, message)
            .hint("remove it first with `rmf`, or give PigStorage the option '-overwrite true'"),
        _ => Diagnostic::invalid(span, message),
    }
}
