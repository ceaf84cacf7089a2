//! Pig's columns as the Arrow types that other programs expect in a Parquet or ORC file.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, LargeListArray, MapArray, StructArray};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{
    DataType, Field as ArrowField, Fields, Float32Type, Float64Type, Int64Type, TimeUnit, TimestampMillisecondType,
};
use pigiron_data::{Failure, Field, Losses, Result, Type, Zone, cast, layout};

use super::decimals::{self, DEFAULT_SCALE, PRECISION};
use crate::Rows;

/// What differs between formats.
#[derive(Clone, Copy)]
pub(in crate::binary) struct Exporter {
    /// A field with no name is called this, and then its position.
    pub unnamed: &'static str,
    /// Whether a bag of one-field tuples is a list of that field.
    pub unwraps_single_fields: bool,
    /// If not, a null in a bag is stored as a tuple of nulls.
    pub has_null_items: bool,
}

impl Exporter {
    /// Fails for what a file with a fixed schema cannot hold.
    pub fn fields(self, fields: &[Field]) -> Result<Fields> {
        if fields.is_empty() {
            return Err(Failure::new("a tuple has no fields"));
        }
        let field = |(position, field): (usize, &Field)| {
            let name = field.name.clone().unwrap_or_else(|| format!("{}{position}", self.unnamed));
            let ty = self.type_of(&field.ty).map_err(|cause| Failure::new(format!("in `{name}`, {cause}")))?;
            Ok(ArrowField::new(name, ty, true))
        };
        fields.iter().enumerate().map(field).collect()
    }

    fn type_of(self, ty: &Type) -> Result<DataType> {
        Ok(match ty {
            Type::BigInteger => DataType::Decimal128(PRECISION, 0),
            Type::BigDecimal => DataType::Decimal128(PRECISION, DEFAULT_SCALE),
            Type::DateTime => DataType::Timestamp(TimeUnit::Millisecond, Some("UTC".into())),
            Type::Tuple(fields) => DataType::Struct(self.fields(fields)?),
            Type::Bag(tuple) if tuple.ty != Type::Null => {
                let item = self.type_of(self.only_field(&tuple.ty).unwrap_or(&tuple.ty))?;
                DataType::LargeList(Arc::new(ArrowField::new("element", item, self.has_null_items)))
            }
            Type::OpenTuple(_) | Type::Bag(_) => {
                return Err(Failure::new("a tuple has no schema; declare one with AS"));
            }
            Type::Map(value) => {
                let key = ArrowField::new("key", DataType::Utf8View, false);
                let parts = vec![key, ArrowField::new("value", self.type_of(value)?, true)];
                DataType::Map(Arc::new(ArrowField::new_struct("key_value", parts, false)), false)
            }
            _ => ty.arrow(),
        })
    }

    fn only_field(self, tuple: &Type) -> Option<&Type> {
        match tuple {
            Type::Tuple(fields) if self.unwraps_single_fields && fields.len() == 1 => Some(&fields[0].ty),
            _ => None,
        }
    }

    /// `to` is what [`Self::fields`] gave for the rows' schema.
    pub fn rows(self, rows: Rows, to: &Fields) -> Result<StructArray> {
        self.structs(&layout::tuples(rows.columns.to_vec(), None, rows.count)?, &rows.shape.fields, to)
    }

    fn export(self, array: &ArrayRef, from: &Type, to: &DataType) -> Result<ArrayRef> {
        let nulls = array.nulls().cloned();
        Ok(match (from, to) {
            (Type::Any, _) => cast::column(array, from, &Type::ByteArray, Zone::UTC, &mut Losses::default())?,
            (_, DataType::Decimal128(_, scale)) => decimals::fixed(array, from, *scale)?,
            (Type::DateTime, _) => {
                let millis = layout::field(array, 0)?;
                let instants = millis.as_primitive::<Int64Type>().reinterpret_cast::<TimestampMillisecondType>();
                Arc::new(instants.with_data_type(to.clone()))
            }
            (Type::Tuple(from), DataType::Struct(to)) => Arc::new(self.structs(array, from, to)?),
            (Type::Bag(tuple), DataType::LargeList(item)) => {
                let (offsets, tuples) = layout::items(array.as_list())?;
                let items = match self.only_field(&tuple.ty) {
                    Some(only) => self.export(&layout::field(&tuples, 0)?, only, item.data_type())?,
                    None if item.is_nullable() => self.export(&tuples, &tuple.ty, item.data_type())?,
                    None => {
                        let structs = self.export(&tuples, &tuple.ty, item.data_type())?;
                        let (fields, columns, _) = structs.as_struct().clone().into_parts();
                        Arc::new(StructArray::try_new(fields, columns, None)?)
                    }
                };
                Arc::new(LargeListArray::try_new(Arc::clone(item), offsets, items, nulls)?)
            }
            (Type::Map(_), DataType::Map(entry, _)) => {
                let (offsets, entries) = layout::items(array.as_list())?;
                if i32::try_from(entries.len()).is_err() {
                    return Err(Failure::new("the maps of one batch of rows have too many entries"));
                }
                let entries = self.export(&entries, &from.item().unwrap_or(Type::Null), entry.data_type())?;
                let offsets = OffsetBuffer::from_lengths(offsets.lengths());
                Arc::new(MapArray::try_new(Arc::clone(entry), offsets, entries.as_struct().clone(), nulls, false)?)
            }
            _ => Arc::clone(array),
        })
    }

    pub(super) fn structs(self, tuples: &ArrayRef, from: &[Field], to: &Fields) -> Result<StructArray> {
        let export =
            |(at, field): (usize, &Field)| self.export(&layout::field(tuples, at)?, &field.ty, to[at].data_type());
        let columns = from.iter().enumerate().map(export).collect::<Result<_>>()?;
        Ok(StructArray::try_new(to.clone(), columns, tuples.nulls().cloned())?)
    }
}

/// Whether a column is of floats or doubles and holds a NaN, which the statistics of a file cannot describe.
pub(in crate::binary) fn has_nan(values: &ArrayRef) -> bool {
    let (floats, doubles) = (values.as_primitive_opt::<Float32Type>(), values.as_primitive_opt::<Float64Type>());
    floats.into_iter().flatten().flatten().any(f32::is_nan) || doubles.into_iter().flatten().flatten().any(f64::is_nan)
}
