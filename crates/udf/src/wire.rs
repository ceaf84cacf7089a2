//! The messages between pigiron and its workers: headers and columns in, bytes out, and back.
//!
//! A message is `PIGW`, the size of the rest, a header, the number of rows, the number of columns, and the columns.
//! The header is a map, with the text `op`. Counts and sizes are `u32`, and all numbers are little-endian.
//! `value` has the bytes of one value, `column` those of a column, and [`schema`] the values that describe fields.
//! What a worker sends is checked throughout, as its process is the user's to damage.

mod column;
mod conform;
mod cursor;
pub mod schema;
#[cfg(test)]
mod tests;
mod value;

use std::io::{self, Read};

use arrow::array::ArrayRef;
pub use conform::conform;
use pigiron_data::{Failure, Result, Type, Value, Vector, Zone};
use pigiron_functions::Warned;

use self::cursor::Cursor;

const MAGIC: &[u8; 4] = b"PIGW";
/// A Java array holds no more.
const MAX_SIZE: usize = i32::MAX as usize - 16;

#[derive(Clone, Debug)]
pub struct Message {
    header: Vec<(String, Value)>,
    pub rows: usize,
    pub columns: Vec<Column>,
    /// Sends each float as the double that its shortest digits stand for, so that 0.1 stays 0.1.
    pub decimal_floats: bool,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub ty: Type,
    pub values: Vector,
}

/// What a header can hold.
pub trait Entry {
    fn into_value(self) -> Value;
}

impl Entry for Value {
    fn into_value(self) -> Value {
        self
    }
}

impl Entry for &str {
    fn into_value(self) -> Value {
        Value::CharArray(self.to_owned())
    }
}

impl Entry for String {
    fn into_value(self) -> Value {
        Value::CharArray(self)
    }
}

impl Entry for i64 {
    fn into_value(self) -> Value {
        Value::Long(self)
    }
}

impl Entry for bool {
    fn into_value(self) -> Value {
        Value::Boolean(self)
    }
}

impl<T: Entry> Entry for Vec<T> {
    fn into_value(self) -> Value {
        Value::Tuple(self.into_iter().map(T::into_value).collect())
    }
}

impl<T: Entry> Entry for Option<T> {
    fn into_value(self) -> Value {
        self.map_or(Value::Null, T::into_value)
    }
}

impl Message {
    pub fn new(op: &str) -> Self {
        Self::of(Vec::new()).with("op", op)
    }

    /// A map that is nested in a header, to be read as one.
    pub fn nested(map: &Value) -> Self {
        Self::of(if let Value::Map(entries) = map { entries.clone() } else { Vec::new() })
    }

    fn of(header: Vec<(String, Value)>) -> Self {
        Self { header, rows: 0, columns: Vec::new(), decimal_floats: false }
    }

    #[must_use]
    pub fn with(mut self, key: &str, entry: impl Entry) -> Self {
        self.header.retain(|(known, _)| known != key);
        self.header.push((key.to_owned(), entry.into_value()));
        self
    }

    #[must_use]
    pub fn with_columns(self, rows: usize, columns: Vec<Column>) -> Self {
        Self { rows, columns, ..self }
    }

    pub fn op(&self) -> &str {
        self.text("op").unwrap_or_default()
    }

    /// Null if it is absent.
    pub fn get(&self, key: &str) -> &Value {
        static ABSENT: Value = Value::Null;
        self.header.iter().find(|(known, _)| known == key).map_or(&ABSENT, |(_, value)| value)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        if let Value::CharArray(text) = self.get(key) { Some(text) } else { None }
    }

    pub fn long(&self, key: &str) -> Option<i64> {
        match *self.get(key) {
            Value::Int(number) => Some(number.into()),
            Value::Long(number) => Some(number),
            _ => None,
        }
    }

    pub fn flag(&self, key: &str) -> bool {
        matches!(self.get(key), Value::Boolean(true))
    }

    pub fn items(&self, key: &str) -> &[Value] {
        if let Value::Tuple(items) | Value::Bag(items) = self.get(key) { items } else { &[] }
    }

    /// The row of the request that this is about.
    pub fn row(&self) -> Option<usize> {
        self.long("row")?.try_into().ok()
    }

    pub fn warnings(&self) -> Vec<Warned> {
        let warned = |warning: Self| Warned {
            message: warning.text("message").unwrap_or_default().to_owned(),
            count: warning.long("count").unwrap_or(1).unsigned_abs(),
            row: warning.row(),
        };
        self.items("warnings").iter().map(Self::nested).map(warned).collect()
    }

    /// One of the columns, in the type that it is wanted in. See [`conform`].
    pub fn column(&self, index: usize, ty: &Type, zone: Zone) -> Result<ArrayRef> {
        let column = self.columns.get(index).ok_or_else(|| Failure::new("the worker's answer lacks a column"))?;
        conform(&column.values.expand(self.rows)?, &column.ty, ty, zone)
    }

    /// Replaces what `out` holds with the whole message.
    pub fn encode(&self, out: &mut Vec<u8>) -> Result<()> {
        out.clear();
        out.extend(MAGIC);
        out.extend([0; 4]);
        value::write_map(&self.header, out);
        value::write_count(self.rows, out);
        value::write_count(self.columns.len(), out);
        let mut writer = column::Writer { out, decimal_floats: self.decimal_floats };
        self.columns.iter().try_for_each(|column| writer.vector(&column.values, &column.ty))?;
        let size = out.len() - 8;
        if size > MAX_SIZE {
            return Err(Failure::new(format!("a batch of {size} bytes is more than the 2 GiB that a worker can take")));
        }
        out[4..8].copy_from_slice(&(size as u32).to_le_bytes());
        Ok(())
    }

    /// Reads one message by way of `buffer`. Bytes that are no message give [`io::ErrorKind::InvalidData`].
    pub fn read(input: &mut impl Read, buffer: &mut Vec<u8>) -> io::Result<Self> {
        let invalid = |cause: String| io::Error::new(io::ErrorKind::InvalidData, cause);
        let mut word = [0; 4];
        input.read_exact(&mut word)?;
        if word != *MAGIC {
            return Err(invalid(format!("it begins with `{}`", word.escape_ascii())));
        }
        input.read_exact(&mut word)?;
        let size = u32::from_le_bytes(word);
        buffer.clear();
        if input.take(size.into()).read_to_end(buffer)? < size as usize {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Self::decode(&mut Cursor::new(buffer)).map_err(|failure| invalid(failure.message))
    }

    fn decode(bytes: &mut Cursor<'_>) -> Result<Self> {
        let Value::Map(header) = value::read(bytes)? else { return Err(Failure::new("its header is not a map")) };
        let (rows, width) = (bytes.count()?, bytes.count()?);
        let column = |(array, ty)| Column { ty, values: Vector::column(array) };
        let columns = (0..width).map(|_| column::read(bytes, rows).map(column)).collect::<Result<_>>()?;
        bytes.end()?;
        Ok(Self::of(header).with_columns(rows, columns))
    }
}
