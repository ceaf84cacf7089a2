//! The calls of a function that takes and returns Arrow arrays. They travel in Arrow's own stream format, as the
//! entry `arrow` of a header.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, StructArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, FieldRef};
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use pigiron_data::{Failure, Field, Result, Type, Value, Vector, Zone, layout};

use crate::wire::conform;

/// Whether a function can be given arguments of these types.
pub(super) fn check(parameters: &[Type]) -> Result<()> {
    let none: Vec<_> = parameters.iter().map(|ty| Vector::column(layout::nulls(ty, 0))).collect();
    if none.is_empty() {
        return Err(Failure::new("a vectorized function needs an argument"));
    }
    arguments(parameters, &none, 0).map(drop)
}

pub(super) fn arguments(parameters: &[Type], args: &[Vector], rows: usize) -> Result<Value> {
    let field = |(position, ty): (usize, &Type)| Field::named(format!("argument {}", position + 1), ty.clone());
    let fields: Vec<_> = parameters.iter().enumerate().map(field).collect();
    let columns = args.iter().map(|values| values.expand(rows)).collect::<Result<_>>()?;
    let all: ArrayRef = Arc::new(StructArray::from(pigiron_storage::to_arrow(&fields, columns, rows)?));
    let batch = RecordBatch::from(cast(&all, &without_views(all.data_type()))?.as_struct());
    let mut writer = StreamWriter::try_new(Vec::new(), &batch.schema())?;
    writer.write(&batch)?;
    Ok(Value::ByteArray(writer.into_inner()?))
}

pub(super) fn result(stream: &[u8], ty: &Type, zone: Zone) -> Result<ArrayRef> {
    let batch = StreamReader::try_new(stream, None)?.next().transpose()?;
    let array = batch.and_then(|batch| batch.columns().first().cloned());
    let (values, own) = pigiron_storage::from_arrow(&array.ok_or_else(|| Failure::new("it gave no array"))?, zone)?;
    conform(&values, &own, ty, zone)
}

/// Few of pyarrow's kernels take views, and a view would bring along all of the block that it points into.
fn without_views(ty: &DataType) -> DataType {
    let field = |field: &FieldRef| Arc::new(field.as_ref().clone().with_data_type(without_views(field.data_type())));
    match ty {
        DataType::Utf8View => DataType::Utf8,
        DataType::BinaryView => DataType::Binary,
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(field).collect()),
        DataType::LargeList(item) => DataType::LargeList(field(item)),
        DataType::Map(entry, is_sorted) => DataType::Map(field(entry), *is_sorted),
        other => other.clone(),
    }
}
