//! Pig's columns as Arrow data for other code to compute with, and back. The types are those of a Parquet file.

use arrow::array::{ArrayRef, RecordBatch};
use pigiron_data::{Field, Result, Type, Zone, layout};

use super::Importer;
use super::export::Exporter;

const EXPORTER: Exporter = Exporter { unnamed: "val_", unwraps_single_fields: false, has_null_items: true };

/// Fails if there are no fields, or if a tuple has no schema.
pub fn to_arrow(fields: &[Field], columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    Ok(EXPORTER.structs(&layout::tuples(columns, None, rows)?, fields, &EXPORTER.fields(fields)?)?.into())
}

/// The values of any Arrow array in Pig's layout, and their type. Times that have no zone are in `zone`.
pub fn from_arrow(array: &ArrayRef, zone: Zone) -> Result<(ArrayRef, Type)> {
    Importer { zone, trims_decimals: false }.import(array, &super::type_of(array.data_type()))
}
