//! Between Arrow's many types and Pig's few: the type that a column of a file has to a script, and its values in
//! Pig's layout. [`export`] goes the other way.

pub(super) mod batches;
mod dates;
mod decimals;
pub(super) mod export;

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Date32Type, FieldRef, Fields, Int64Type, TimeUnit};
use pigiron_data::calendar::MILLIS_PER_DAY;
use pigiron_data::{Field, Losses, Result, Type, Value, Zone, layout};

use self::dates::PLAIN_DAYS;

pub(super) fn fields_of(fields: &Fields) -> Vec<Field> {
    fields.iter().map(field_of).collect()
}

fn field_of(field: &FieldRef) -> Field {
    Field { name: Some(field.name().clone()).filter(|name| !name.is_empty()), ty: type_of(field.data_type()) }
}

pub(super) fn type_of(ty: &DataType) -> Type {
    use DataType::*;
    match ty {
        Boolean => Type::Boolean,
        Int8 | Int16 | Int32 | UInt8 | UInt16 | Time32(_) => Type::Int,
        Int64 | UInt32 | Time64(_) | Duration(_) => Type::Long,
        UInt64 => Type::BigInteger,
        Float16 | Float32 => Type::Float,
        Float64 => Type::Double,
        Decimal32(..) | Decimal64(..) | Decimal128(..) | Decimal256(..) => Type::BigDecimal,
        Date32 | Date64 | Timestamp(..) => Type::DateTime,
        Null | Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Type::ByteArray,
        Utf8 | LargeUtf8 | Utf8View | Interval(_) | Union(..) => Type::CharArray,
        Struct(fields) => Type::tuple(fields_of(fields)),
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) | FixedSizeList(item, _) => {
            Type::bag(if is_struct(item) { type_of(item.data_type()) } else { Type::tuple([field_of(item)]) })
        }
        Map(entries, _) => match entries.data_type() {
            Struct(parts) if parts.len() == 2 => Type::map(type_of(parts[1].data_type())),
            _ => Type::map(Type::ByteArray),
        },
        Dictionary(_, values) => type_of(values),
        RunEndEncoded(_, values) => type_of(values.data_type()),
    }
}

fn is_struct(field: &FieldRef) -> bool {
    matches!(field.data_type(), DataType::Struct(_))
}

/// Converts the columns of one file.
pub(super) struct Importer {
    /// Of dates and of times that have none, and the one that instants are shown in.
    pub zone: Zone,
    /// Whether decimals lose their trailing zeros, as they do in Hive.
    pub trims_decimals: bool,
}

impl Importer {
    /// The values and their type. That is [`type_of`] the array, except where the script has `wanted` another that is
    /// quicker or better made from the file's values than from Pig's.
    pub fn import(&self, array: &ArrayRef, wanted: &Type) -> Result<(ArrayRef, Type)> {
        use DataType::*;
        let values: ArrayRef = match (array.data_type(), wanted) {
            (Null, _) => layout::nulls(wanted, array.len()),
            (Dictionary(_, values), _) => return self.import(&cast(array, values)?, wanted),
            (RunEndEncoded(_, values), _) => return self.import(&cast(array, values.data_type())?, wanted),
            (Struct(_), _) => return self.tuples(array, wanted, array.nulls().cloned()),
            (Map(..), _) => return self.maps(array, wanted),
            (List(item) | LargeList(item) | ListView(item) | LargeListView(item) | FixedSizeList(item, _), _) => {
                return self.bags(&cast(array, &LargeList(Arc::clone(item)))?, is_struct(item), wanted);
            }
            (Date32, Type::CharArray) => Arc::new(dates::texts(array.as_primitive())),
            (Date32, Type::ByteArray) => Arc::new(dates::texts(array.as_primitive()).to_binary_view()),
            (Date32, Type::Int) => cast(array, &Int32)?,
            (own, _) => match decimals::quickly(array, wanted) {
                Some(numbers) => numbers,
                None => return Ok((self.scalars(array)?, type_of(own))),
            },
        };
        Ok((values, wanted.clone()))
    }

    /// Least or greatest values as bounds of the values once they are `wanted`; null where they are no longer bounds.
    pub fn bounds(&self, array: &ArrayRef, wanted: &Type) -> Result<Vec<Value>> {
        let (values, ty) = self.import(array, wanted)?;
        let values = pigiron_data::cast::column(&values, &ty, wanted, self.zone, &mut Losses::default())?;
        let days = array.as_primitive_opt::<Date32Type>();
        let is_bound = |row| days.is_none_or(|days| PLAIN_DAYS.contains(&days.value(row)));
        Ok((0..array.len())
            .map(|row| if is_bound(row) { Value::at(&values, wanted, row) } else { Value::Null })
            .collect())
    }

    /// Whether values keep their order on their way to being `wanted`.
    pub fn keeps_order(&self, from: &DataType, wanted: &Type) -> bool {
        match (type_of(from), wanted) {
            // A time that the clocks skip moves past later ones.
            (Type::DateTime, Type::DateTime) => self.zone.is_fixed() || !matches!(from, DataType::Timestamp(_, None)),
            (Type::DateTime, Type::CharArray | Type::ByteArray | Type::Int) => *from == DataType::Date32,
            (Type::Int, Type::Long) => true,
            (own, Type::Float | Type::Double) => own.is_numeric(),
            (own, wanted) => own == *wanted && !own.is_complex() && !matches!(from, DataType::Interval(_)),
        }
    }

    fn scalars(&self, array: &ArrayRef) -> Result<ArrayRef> {
        let local = |millis| self.zone.instant_near(millis);
        let millis = match (array.data_type(), type_of(array.data_type())) {
            (DataType::Date32, _) => {
                array.as_primitive::<Date32Type>().unary(|day| local(i64::from(day) * MILLIS_PER_DAY))
            }
            (DataType::Date64, _) => millis_of(array, TimeUnit::Millisecond)?.unary(local),
            (DataType::Timestamp(unit, None), _) => millis_of(array, *unit)?.unary(local),
            (DataType::Timestamp(unit, Some(_)), _) => millis_of(array, *unit)?,
            (DataType::FixedSizeBinary(_), _) => {
                return Ok(cast(&cast(array, &DataType::LargeBinary)?, &DataType::BinaryView)?);
            }
            (_, own @ (Type::BigInteger | Type::BigDecimal)) => {
                return decimals::exact(array, &own, self.trims_decimals);
            }
            (_, own) => return Ok(cast(array, &own.arrow())?),
        };
        layout::datetimes(millis, vec![self.zone.0; array.len()].into())
    }

    fn tuples(&self, structs: &ArrayRef, wanted: &Type, nulls: Option<NullBuffer>) -> Result<(ArrayRef, Type)> {
        let wanted: &[Field] = if let Type::Tuple(fields) = wanted { fields } else { &[] };
        let import = |(position, own): (usize, &FieldRef)| {
            let wanted = wanted.get(position).map_or_else(|| type_of(own.data_type()), |field| field.ty.clone());
            let (values, ty) = self.import(structs.as_struct().column(position), &wanted)?;
            Ok((layout::with_nulls(&values, structs.nulls())?, Field { ty, ..field_of(own) }))
        };
        let (columns, fields): (Vec<_>, Vec<_>) =
            structs.as_struct().fields().iter().enumerate().map(import).collect::<Result<_>>()?;
        Ok((layout::tuples(columns, nulls, structs.len())?, Type::tuple(fields)))
    }

    /// A bag holds tuples and no nulls: an item that is not a struct becomes the only field of one.
    fn bags(&self, lists: &ArrayRef, has_structs: bool, wanted: &Type) -> Result<(ArrayRef, Type)> {
        let (offsets, items) = layout::items(lists.as_list())?;
        let rows = items.len();
        let structs = if has_structs { items } else { layout::tuples(vec![items], None, rows)? };
        let (tuples, ty) = self.tuples(&structs, &wanted.item().unwrap_or(Type::Null), None)?;
        Ok((layout::lists(offsets, tuples, lists.nulls().cloned())?, Type::bag(ty)))
    }

    /// Keys of any type become text.
    fn maps(&self, array: &ArrayRef, wanted: &Type) -> Result<(ArrayRef, Type)> {
        let (maps, nulls) = (array.as_map(), array.nulls());
        let offsets = OffsetBuffer::new(maps.offsets().iter().map(|&offset| i64::from(offset)).collect());
        let (keys, key_type) = self.import(maps.keys(), &Type::CharArray)?;
        let keys = pigiron_data::cast::column(&keys, &key_type, &Type::CharArray, self.zone, &mut Losses::default())?;
        let wanted = if let Type::Map(value) = wanted { Type::clone(value) } else { type_of(maps.value_type()) };
        let (values, ty) = self.import(maps.values(), &wanted)?;
        let entries = layout::tuples(vec![keys, values], None, maps.entries().len())?;
        Ok((layout::lists(offsets, entries, nulls.cloned())?, Type::map(ty)))
    }
}

fn millis_of(array: &ArrayRef, unit: TimeUnit) -> Result<Int64Array> {
    let ticks = cast(array, &DataType::Int64)?;
    let ticks = ticks.as_primitive::<Int64Type>();
    Ok(match unit {
        TimeUnit::Second => ticks.unary(|seconds| seconds.saturating_mul(1000)),
        TimeUnit::Millisecond => ticks.clone(),
        TimeUnit::Microsecond => ticks.unary(|micros| micros.div_euclid(1000)),
        TimeUnit::Nanosecond => ticks.unary(|nanos| nanos.div_euclid(1_000_000)),
    })
}
