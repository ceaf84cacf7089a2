//! One error for the whole engine. It can pass through DataFusion and come out with its place in the script.

use std::error::Error as StdError;

use arrow::error::ArrowError;
use datafusion_common::DataFusionError;
use pigiron_data::Failure;
use pigiron_eval::EvalError;
use pigiron_syntax::{Diagnostic, Span};
use tokio_util::sync::CancellationToken;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", .0.message())]
pub(crate) struct Error(pub Diagnostic);

impl Error {
    pub fn run_time(message: impl Into<String>) -> Self {
        Self(Diagnostic::invalid(Span::default(), message))
    }

    pub fn cancelled() -> Self {
        Self::run_time("the job is cancelled")
    }

    /// For a thread that computes, and so is never told to stop.
    pub fn check(cancel: &CancellationToken) -> Result<()> {
        if cancel.is_cancelled() { Err(Self::cancelled()) } else { Ok(()) }
    }

    /// A cluster has been given a path that only some of its machines have.
    pub fn unshared(message: impl Into<String>, span: Span) -> Self {
        let hint = "on a cluster, files have to be on S3 or HDFS, or in a folder that every machine shares";
        Self(Diagnostic::invalid(span, message).hint(hint))
    }

    pub fn bug(message: impl Into<String>) -> Self {
        Self(Diagnostic::bug(Span::default(), message))
    }

    /// A failure to read the files that the script names at `span`.
    pub fn storage(error: pigiron_storage::Error, span: Span) -> Self {
        match &error {
            pigiron_storage::Error::Filter(inner) => Self::within(inner.as_ref()),
            pigiron_storage::Error::Unsupported { .. } => Some(Self(Diagnostic::unsupported(span, error.to_string()))),
            pigiron_storage::Error::WrongSeparator { .. } => {
                let hint = "to load it as it is, put `SET pigiron.check.separator false;` before the LOAD";
                Some(Self(Diagnostic::invalid(span, error.to_string()).hint(hint)))
            }
            _ => None,
        }
        .unwrap_or_else(|| Self(Diagnostic::invalid(span, error.to_string())))
    }

    fn within(error: &(dyn StdError + 'static)) -> Option<Self> {
        std::iter::successors(Some(error), |&error| error.source()).find_map(|error| error.downcast_ref().cloned())
    }
}

impl From<EvalError> for Error {
    fn from(EvalError { message, span, row }: EvalError) -> Self {
        let diagnostic = Diagnostic::invalid(span, message);
        Self(match row {
            Some(row) => diagnostic.note(format!("in the row with {row}")),
            None => diagnostic,
        })
    }
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        Self::within(&error).unwrap_or_else(|| match error.find_root() {
            DataFusionError::ResourcesExhausted(cause) => Self::run_time(format!("the job is out of room: {cause}")),
            DataFusionError::IoError(cause) => Self::run_time(format!("cannot spill to disk: {cause}")),
            _ => Self::bug(error.strip_backtrace()),
        })
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::run_time(failure.message)
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        DataFusionError::from(error).into()
    }
}

impl From<postcard::Error> for Error {
    fn from(error: postcard::Error) -> Self {
        Self::bug(format!("cannot encode or decode a plan: {error}"))
    }
}

impl From<Error> for DataFusionError {
    fn from(error: Error) -> Self {
        Self::External(Box::new(error))
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        error.0
    }
}

/// Any of our errors as one of DataFusion's.
pub(crate) fn external(error: impl Into<Error>) -> DataFusionError {
    error.into().into()
}
