//! The bodies of the fuzz targets: any bytes in, and out an error if a parser breaks one of its promises.
//!
//! Refusing an input is no error. `fuzz/` calls these under libFuzzer, and this crate's tests call them with the
//! [`seeds`].

mod dates;
mod files;
mod nested;
mod scripts;
mod seeds;

use anyhow::Result;
use arrow::array::ArrayRef;
pub use dates::dates;
pub use files::{bin_storage, csv};
pub use nested::nested;
use pigiron_data::{Type, Value};
pub use scripts::{parameters, script};
pub use seeds::seeds;

pub type Target = fn(&[u8]) -> Result<()>;

pub const TARGETS: [(&str, Target); 6] = [
    ("script", script),
    ("parameters", parameters),
    ("nested", nested),
    ("csv", csv),
    ("bin_storage", bin_storage),
    ("dates", dates),
];

/// The column's values as DUMP prints them, once it has proved to be sound.
fn printed(column: &ArrayRef, ty: &Type) -> Result<Vec<String>> {
    column.to_data().validate_full()?;
    Ok((0..column.len()).map(|row| Value::at(column, ty, row).to_string()).collect())
}
