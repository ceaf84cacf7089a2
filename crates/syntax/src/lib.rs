//! The front end: Pig Latin text in, statements with spans out. It knows nothing of types or data, and does no I/O.
//!
//! A text has its parameters substituted, and is then parsed. A macro's body takes the same way at each call. Spans
//! point into the texts as they were written.
//!
//! ```
//! use pigiron_syntax::{NoHost, Reader};
//!
//! let mut reader = Reader::default();
//! reader.set_parameter("day=3", &mut NoHost)?;
//! let mut script = reader.open("daily.pig", "a = LOAD 'logs/$day'; DUMP a; b = FILTR a;", &mut NoHost)?;
//! assert!(reader.next_statement(&mut script, &mut NoHost)?.is_some());
//! assert!(reader.next_statement(&mut script, &mut NoHost)?.is_some());
//!
//! let error = reader.next_statement(&mut script, &mut NoHost).unwrap_err();
//! assert!(error.render(reader.sources(), false).contains("did you mean `FILTER`?"));
//! # Ok::<(), pigiron_syntax::Diagnostic>(())
//! ```

pub mod ast;
mod command_line;
mod diagnostic;
mod host;
mod lexer;
pub mod limits;
mod macros;
mod mapped;
mod parameters;
mod parser;
pub mod pieces;
mod print;
mod reader;
mod scan;
mod source;

pub use command_line::command_words;
pub use diagnostic::{Diagnostic, DiagnosticKind, nearest};
pub use host::{Host, NoHost};
pub use reader::{Reader, Script};
pub use source::{Location, Sources, Span, Substitution};

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// Parses a schema that a function or a loader is given as a string, such as `a: int, b: {(c: long)}`.
///
/// Its spans point nowhere, so the caller reports an error's message at the string.
pub fn parse_schema(text: &str) -> Result<Vec<ast::FieldDef>> {
    parser::parse_fields(&unplaced(text))
}

/// Parses a loader or a storer that a setting names, such as `PigStorage(',')`. Its spans point nowhere.
pub fn parse_function(text: &str) -> Result<ast::FunctionSpec> {
    parser::parse_function(&unplaced(text))
}

fn unplaced(text: &str) -> mapped::Mapped {
    let mut input = mapped::Mapped::default();
    input.push_replacement(text, Span::default());
    input
}
