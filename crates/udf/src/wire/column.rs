//! The bytes of one column, laid out for a worker to convert in bulk: its kind, a count of nulls, their rows, and then
//! what the table says. A null row holds zero or nothing.
//!
//! | Kind | Bytes |
//! |---|---|
//! | boolean, int, long, float, double | the values |
//! | bytearray, chararray | a size; the values, each followed by a 0; whether lengths follow; the lengths |
//! | tuple | a count of fields, and a column for each |
//! | bag, tuple with no schema, map | each row's count of items, and a column of all the items; for a map, two |
//! | values | each value by itself; for datetimes, big numbers and untyped values |
//! | constant | a column of one row, which stands for all; only pigiron sends it |
//!
//! A worker can leave the lengths out if no value holds a 0.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, ArrowPrimitiveType, AsArray, BinaryViewBuilder, BooleanArray, BooleanBufferBuilder, Float32Array,
    LargeListArray, PrimitiveArray,
};
use arrow::buffer::{Buffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow::datatypes::{Float32Type, Float64Type, Int32Type, Int64Type};
use pigiron_data::layout::{self, downcast};
use pigiron_data::{ColumnBuilder, Failure, Result, Type, Value, Vector, parse};

use super::cursor::Cursor;
use super::value::{self, BAG, BOOLEAN, BYTEARRAY, CHARARRAY, DOUBLE, FLOAT, INT, LONG, MAP, TUPLE, write_count};

const VALUES: u8 = value::NULL;
const OPEN_TUPLE: u8 = 14;
const CONSTANT: u8 = 15;

pub(super) struct Writer<'a> {
    pub out: &'a mut Vec<u8>,
    pub decimal_floats: bool,
}

impl Writer<'_> {
    pub fn vector(&mut self, vector: &Vector, ty: &Type) -> Result<()> {
        if vector.is_constant {
            self.start(CONSTANT, None);
        }
        self.column(&vector.array, ty)
    }

    fn column(&mut self, array: &ArrayRef, ty: &Type) -> Result<()> {
        match ty {
            Type::Boolean => {
                self.start(BOOLEAN, array.nulls());
                self.out.extend(downcast::<BooleanArray>(array)?.values().iter().map(u8::from));
            }
            Type::Int => self.numbers::<Int32Type>(INT, downcast(array)?),
            Type::Long => self.numbers::<Int64Type>(LONG, downcast(array)?),
            Type::Float if self.decimal_floats => {
                self.numbers::<Float64Type>(DOUBLE, &downcast::<Float32Array>(array)?.unary(by_digits));
            }
            Type::Float => self.numbers::<Float32Type>(FLOAT, downcast(array)?),
            Type::Double => self.numbers::<Float64Type>(DOUBLE, downcast(array)?),
            Type::ByteArray => self.texts(BYTEARRAY, array)?,
            Type::CharArray => self.texts(CHARARRAY, array)?,
            Type::Tuple(fields) => {
                self.start(TUPLE, array.nulls());
                write_count(fields.len(), self.out);
                for (position, field) in fields.iter().enumerate() {
                    self.column(&layout::field(array, position)?, &field.ty)?;
                }
            }
            Type::Bag(tuple) => self.counts(BAG, array).and_then(|items| self.column(&items, &tuple.ty))?,
            Type::OpenTuple(item) => self.counts(OPEN_TUPLE, array).and_then(|items| self.column(&items, item))?,
            Type::Map(value) => {
                let entries = self.counts(MAP, array)?;
                self.column(&layout::field(&entries, 0)?, &Type::CharArray)?;
                self.column(&layout::field(&entries, 1)?, value)?;
            }
            Type::Null | Type::Any | Type::DateTime | Type::BigInteger | Type::BigDecimal => {
                self.start(VALUES, None);
                (0..array.len()).for_each(|row| value::write(&Value::at(array, ty, row), self.out));
            }
        }
        Ok(())
    }

    fn start(&mut self, kind: u8, nulls: Option<&NullBuffer>) {
        self.out.push(kind);
        write_count(nulls.map_or(0, NullBuffer::null_count), self.out);
        if let Some(nulls) = nulls {
            (!nulls.inner()).set_indices().for_each(|row| write_count(row, self.out));
        }
    }

    fn numbers<T: ArrowPrimitiveType>(&mut self, kind: u8, numbers: &PrimitiveArray<T>) {
        self.start(kind, numbers.nulls());
        self.out.extend_from_slice(numbers.values().inner());
    }

    fn texts(&mut self, kind: u8, array: &ArrayRef) -> Result<()> {
        let texts = layout::as_bytes(array)?;
        let each = || texts.iter().map(Option::unwrap_or_default);
        self.start(kind, array.nulls());
        let size = each().map(|text| text.len() + 1).sum();
        write_count(size, self.out);
        self.out.reserve(size + 1 + 4 * texts.len());
        for text in each() {
            self.out.extend_from_slice(text);
            self.out.push(0);
        }
        self.out.push(1);
        each().for_each(|text| write_count(text.len(), self.out));
        Ok(())
    }

    /// Writes all of a list column but its items, and gives those.
    fn counts(&mut self, kind: u8, array: &ArrayRef) -> Result<ArrayRef> {
        let (offsets, items) = layout::items(downcast::<LargeListArray>(array)?)?;
        self.start(kind, array.nulls());
        offsets.lengths().for_each(|count| write_count(count, self.out));
        Ok(items)
    }
}

fn by_digits(number: f32) -> f64 {
    ryu::Buffer::new().format(number).parse().unwrap_or(number.into())
}

/// A column of so many rows, and the type that it says it has.
pub(super) fn read(bytes: &mut Cursor<'_>, rows: usize) -> Result<(ArrayRef, Type)> {
    let kind = bytes.byte()?;
    let nulls = read_nulls(bytes, rows)?;
    Ok(match kind {
        VALUES => {
            let mut column = ColumnBuilder::new(&Type::Any);
            (0..rows).try_for_each(|_| value::read(bytes).map(|value| column.push(&value)))?;
            (column.finish()?, Type::Any)
        }
        BOOLEAN => {
            let values = bytes.bytes(rows)?.iter().map(|&byte| byte != 0).collect();
            (Arc::new(BooleanArray::new(values, nulls)), Type::Boolean)
        }
        INT => (read_numbers::<Int32Type>(bytes, rows, nulls)?, Type::Int),
        LONG => (read_numbers::<Int64Type>(bytes, rows, nulls)?, Type::Long),
        FLOAT => (read_numbers::<Float32Type>(bytes, rows, nulls)?, Type::Float),
        DOUBLE => (read_numbers::<Float64Type>(bytes, rows, nulls)?, Type::Double),
        BYTEARRAY => (read_texts(bytes, rows, nulls.as_ref())?, Type::ByteArray),
        CHARARRAY => {
            let texts = read_texts(bytes, rows, nulls.as_ref())?;
            (Arc::new(parse::chararrays(texts.as_binary_view().clone())), Type::CharArray)
        }
        TUPLE => {
            let width = bytes.count()?;
            let (fields, types): (Vec<_>, Vec<_>) =
                bytes.nested(|bytes| (0..width).map(|_| read(bytes, rows)).collect())?;
            (layout::tuples(fields, nulls, rows)?, Type::tuple_of(types))
        }
        BAG | OPEN_TUPLE | MAP => {
            let offsets = OffsetBuffer::<i64>::from_lengths(bytes.counts(rows)?);
            let count = offsets[rows] as usize;
            let (items, ty) = bytes.nested(|bytes| read_items(bytes, kind, count))?;
            (layout::lists(offsets, items, nulls)?, ty)
        }
        _ => return Err(Failure::new(format!("it has a column of the unknown kind {kind}"))),
    })
}

/// The items of a list column, and the type of that column.
fn read_items(bytes: &mut Cursor<'_>, kind: u8, count: usize) -> Result<(ArrayRef, Type)> {
    let (items, ty) = read(bytes, count)?;
    Ok(match (kind, &ty) {
        (OPEN_TUPLE, _) => (items, Type::open_tuple(ty)),
        (BAG, Type::Tuple(_) | Type::OpenTuple(_) | Type::Any) => (items, Type::bag(ty)),
        (MAP, Type::CharArray) if items.null_count() == 0 => {
            let (values, ty) = read(bytes, count)?;
            (layout::tuples(vec![items, values], None, count)?, Type::map(ty))
        }
        _ => return Err(Failure::new(format!("it has {ty} for the tuples of a bag or the keys of a map"))),
    })
}

fn read_nulls(bytes: &mut Cursor<'_>, rows: usize) -> Result<Option<NullBuffer>> {
    let count = bytes.count()?;
    let nulls = bytes.counts(count)?;
    if count == 0 {
        return Ok(None);
    }
    if rows > super::MAX_SIZE || nulls.clone().any(|row| row >= rows) {
        return Err(Failure::new("it has a null past the end of a column"));
    }
    let mut valid = BooleanBufferBuilder::new(rows);
    valid.append_n(rows, true);
    nulls.for_each(|row| valid.set_bit(row, false));
    Ok(Some(valid.finish().into()))
}

fn read_numbers<T: ArrowPrimitiveType>(
    bytes: &mut Cursor<'_>,
    rows: usize,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let aligned = Buffer::from_slice_ref(bytes.bytes(rows.saturating_mul(size_of::<T::Native>()))?);
    Ok(Arc::new(PrimitiveArray::<T>::new(ScalarBuffer::new(aligned, 0, rows), nulls)))
}

fn read_texts(bytes: &mut Cursor<'_>, rows: usize, nulls: Option<&NullBuffer>) -> Result<ArrayRef> {
    let joined = bytes.sized()?;
    let mut texts = BinaryViewBuilder::with_capacity(rows.min(joined.len()));
    let block = texts.append_block(Buffer::from_slice_ref(joined));
    let (mut start, mut count) = (0, 0);
    let mut push = |length: usize| {
        let pushed = texts.try_append_view(block, start as u32, length as u32);
        (start, count) = (start + length + 1, count + 1);
        pushed
    };
    if bytes.byte()? == 0 {
        joined.split_inclusive(|&byte| byte == 0).try_for_each(|text| push(text.len() - 1))?;
    } else {
        bytes.counts(rows)?.try_for_each(push)?;
    }
    if (start, count) != (joined.len(), rows) {
        return Err(Failure::new("it has a column with the wrong number of texts"));
    }
    layout::with_nulls(&(Arc::new(texts.finish()) as ArrayRef), nulls)
}
