//! The formats whose files carry their own types: [`parquet`] and [`orc`] by column, [`avro`] and [`bin_storage`] by
//! row. All give their columns to [`crate::Task::scan_typed`].
//!
//! Inside, a damaged file is a [`Failure`] that says what is wrong. The file's name is added on the way out.

pub(crate) mod avro;
pub(crate) mod bin_storage;
pub(crate) mod columnar;
mod cursor;
mod foreign;
mod guard;
mod names;
pub(crate) mod orc;
pub(crate) mod parquet;
mod varint;
mod window;

use std::collections::HashSet;

use pigiron_data::{Failure, Field, Value};

pub use self::foreign::batches::{from_arrow, to_arrow};
pub use self::guard::is_panic_caught;
use crate::{Error, InputFile, Place, Result, Rows};

/// Types and values that nest deeper are taken for damage, before they can overflow the stack.
const MAX_DEPTH: usize = 200;

fn failure(cause: impl ToString) -> Failure {
    Failure::new(cause.to_string())
}

fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// The last entry for each key.
fn distinct_keys(mut entries: Vec<(String, Value)>) -> Vec<(String, Value)> {
    let mut seen = HashSet::with_capacity(entries.len());
    let mut is_last: Vec<bool> = entries.iter().rev().map(|(key, _)| seen.insert(key)).collect();
    entries.retain(|_| is_last.pop().unwrap_or(true));
    entries
}

/// The files to take a schema from. With AS they need not exist yet, as a command may make them before the scan.
fn files_for_schema(place: &Place, declared: Option<&[Field]>) -> Result<Vec<InputFile>> {
    match place.files() {
        Err(Error::MissingInput { .. }) if declared.is_some() => Ok(Vec::new()),
        files => files,
    }
}

/// One row as a tuple.
fn row_of(Rows { shape, columns, .. }: Rows, row: usize) -> Value {
    let mut values = shape.fields.iter().zip(columns).map(|(field, column)| Value::at(column, &field.ty, row));
    match shape.is_ragged.then(|| values.next()) {
        Some(Some(tuple @ Value::Tuple(_))) => tuple,
        _ => Value::Tuple(values.collect()),
    }
}

/// A format with a fixed schema cannot store a relation that has none.
fn known_schema<'a>(schema: Option<&'a [Field]>, storer: &str) -> Result<&'a [Field]> {
    schema.ok_or_else(|| Error::Invalid(format!("{storer} needs a relation with a schema; declare one with AS")))
}

fn cannot_store(format: &str, cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("cannot store as {format}: {cause}"))
}
