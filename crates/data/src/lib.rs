//! Pig's data model: types, values, their Arrow layout, text to value and back, casts and keys.
//! Knows nothing of scripts or DataFusion.

pub mod big;
mod builder;
pub mod cast;
mod datetime;
mod failure;
pub mod footprint;
mod gather;
pub mod key;
mod key_set;
pub mod layout;
mod marks;
pub mod parse;
mod prefetch;
pub mod print;
pub mod tagged;
mod types;
mod value;
mod vector;
pub mod views;

pub use builder::{ColumnBuilder, column_of};
pub use datetime::{DateTime, Zone, calendar};
pub use failure::{Failure, Losses, Result};
pub use gather::Gatherer;
pub use key_set::{KeyList, KeySet};
pub use marks::{Marks, mask_of_block};
pub use prefetch::{ROWS_AHEAD, prefetch};
pub use types::{Field, Type, describe_fields};
pub use value::Value;
pub use vector::{Reader, Vector};

#[cfg(test)]
mod tests;
