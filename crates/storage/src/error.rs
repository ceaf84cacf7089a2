//! What can go wrong with files, in kinds that a caller treats differently.

use std::io;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;
pub type BoxedError = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("input path does not exist: {path}")]
    MissingInput { path: String },
    #[error("output directory {path} already exists")]
    OutputExists { path: String },
    #[error("{what} is not supported")]
    Unsupported { what: String },
    /// `role` is "loader" or "storer".
    #[error("there is no {role} named `{name}`; the known ones are {}", known.join(", "))]
    UnknownFormat { role: &'static str, name: String, known: Vec<&'static str> },
    /// A bad argument, location or schema file.
    #[error("{0}")]
    Invalid(String),
    #[error(
        "{path} does not hold the separator '{expected}', but '{found}' splits its lines into the {width} declared \
         fields; load it USING {loader}('{found}')"
    )]
    WrongSeparator { path: String, expected: String, found: String, width: usize, loader: &'static str },
    /// A container that is cut short, damaged or of another format.
    #[error("cannot read {path}: {cause}")]
    Corrupt { path: String, cause: String },
    #[error("cannot {action} {path}: {cause}")]
    Io { action: &'static str, path: String, cause: io::Error },
    /// What a user's loader or storer failed with, untouched.
    #[error(transparent)]
    User(BoxedError),
    /// What a [`crate::RowFilter`] returned, untouched.
    #[error(transparent)]
    Filter(BoxedError),
    #[error(transparent)]
    Data(#[from] pigiron_data::Failure),
}

impl Error {
    pub(crate) fn corrupt(file: &crate::InputFile, cause: impl ToString) -> Self {
        Self::Corrupt { path: file.path.clone(), cause: cause.to_string() }
    }
}

impl From<arrow::error::ArrowError> for Error {
    fn from(error: arrow::error::ArrowError) -> Self {
        Self::Data(error.into())
    }
}

pub(crate) trait IoContext<T> {
    /// Names the failure: "cannot `action` `path`".
    fn cannot(self, action: &'static str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn cannot(self, action: &'static str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| Error::Io { action, path: path.as_ref().display().to_string(), cause })
    }
}
