//! The bytes of one value: a tag, and then what the table says. A text is its size and its UTF-8.
//!
//! | Type | Bytes |
//! |---|---|
//! | null | none |
//! | boolean, int, long, float, double | 1, 4, 8, 4 and 8 |
//! | datetime | `i64` milliseconds since the epoch, `i32` offset in milliseconds, the region as a text or an empty one |
//! | bytearray, chararray | a text |
//! | biginteger, bigdecimal | the text that Java prints |
//! | map | a count, and a text and a value for each entry |
//! | tuple, bag | a count, and the values |

use std::iter::repeat_with;

use pigiron_data::{DateTime, Failure, Result, Type, Value, Zone, big, parse};

use super::cursor::Cursor;

pub(super) const NULL: u8 = 0;
pub(super) const BOOLEAN: u8 = 1;
pub(super) const INT: u8 = 2;
pub(super) const LONG: u8 = 3;
pub(super) const FLOAT: u8 = 4;
pub(super) const DOUBLE: u8 = 5;
const DATETIME: u8 = 6;
pub(super) const BYTEARRAY: u8 = 7;
pub(super) const CHARARRAY: u8 = 8;
const BIGINTEGER: u8 = 9;
const BIGDECIMAL: u8 = 10;
pub(super) const MAP: u8 = 11;
pub(super) const TUPLE: u8 = 12;
pub(super) const BAG: u8 = 13;

const MILLIS_PER_DAY: u32 = 86_400_000;

/// A count that does not fit makes its message too large to be sent.
pub(super) fn write_count(count: usize, out: &mut Vec<u8>) {
    out.extend((count as u32).to_le_bytes());
}

fn write_sized(bytes: &[u8], out: &mut Vec<u8>) {
    write_count(bytes.len(), out);
    out.extend_from_slice(bytes);
}

pub(super) fn write_map(entries: &[(String, Value)], out: &mut Vec<u8>) {
    out.push(MAP);
    write_count(entries.len(), out);
    for (key, value) in entries {
        write_sized(key.as_bytes(), out);
        write(value, out);
    }
}

pub(super) fn write(value: &Value, out: &mut Vec<u8>) {
    let mut fixed = |tag: u8, bytes: &[u8]| {
        out.push(tag);
        out.extend_from_slice(bytes);
    };
    let sized = |tag: u8, bytes: &[u8], out: &mut Vec<u8>| {
        out.push(tag);
        write_sized(bytes, out);
    };
    match value {
        Value::Null => fixed(NULL, &[]),
        Value::Boolean(value) => fixed(BOOLEAN, &[u8::from(*value)]),
        Value::Int(number) => fixed(INT, &number.to_le_bytes()),
        Value::Long(number) => fixed(LONG, &number.to_le_bytes()),
        Value::Float(number) => fixed(FLOAT, &number.to_le_bytes()),
        Value::Double(number) => fixed(DOUBLE, &number.to_le_bytes()),
        Value::DateTime(DateTime { millis, zone }) => {
            fixed(DATETIME, &millis.to_le_bytes());
            out.extend(zone.offset_at(*millis).to_le_bytes());
            zone.with_rules(|rules| {
                write_sized(rules.iana_name().filter(|_| !zone.is_fixed()).unwrap_or_default().as_bytes(), out);
            });
        }
        Value::ByteArray(bytes) => sized(BYTEARRAY, bytes, out),
        Value::CharArray(text) => sized(CHARARRAY, text.as_bytes(), out),
        Value::BigInteger(number) => sized(BIGINTEGER, number.to_string().as_bytes(), out),
        Value::BigDecimal(number) => sized(BIGDECIMAL, big::decimal_text(number).as_bytes(), out),
        Value::Map(entries) => write_map(entries, out),
        Value::Tuple(items) | Value::Bag(items) => {
            out.push(if matches!(value, Value::Tuple(_)) { TUPLE } else { BAG });
            write_count(items.len(), out);
            items.iter().for_each(|item| write(item, out));
        }
    }
}

pub(super) fn read(bytes: &mut Cursor<'_>) -> Result<Value> {
    Ok(match bytes.byte()? {
        NULL => Value::Null,
        BOOLEAN => Value::Boolean(bytes.byte()? != 0),
        INT => Value::Int(i32::from_le_bytes(bytes.array()?)),
        LONG => Value::Long(i64::from_le_bytes(bytes.array()?)),
        FLOAT => Value::Float(f32::from_le_bytes(bytes.array()?)),
        DOUBLE => Value::Double(f64::from_le_bytes(bytes.array()?)),
        DATETIME => read_datetime(bytes)?,
        BYTEARRAY => Value::ByteArray(bytes.sized()?.to_vec()),
        CHARARRAY => Value::CharArray(bytes.text()?),
        BIGINTEGER => read_digits(bytes, &Type::BigInteger)?,
        BIGDECIMAL => read_digits(bytes, &Type::BigDecimal)?,
        MAP => Value::Map(read_many(bytes, |bytes| Ok((bytes.text()?, read(bytes)?)))?),
        TUPLE => Value::Tuple(read_many(bytes, read)?),
        BAG => Value::Bag(read_many(bytes, |bytes| read(bytes).map(as_tuple))?),
        tag => return Err(Failure::new(format!("it has a value of the unknown type {tag}"))),
    })
}

/// As in Pig, an item of a bag that is no tuple becomes the one field of a tuple.
pub(super) fn as_tuple(item: Value) -> Value {
    if matches!(item, Value::Tuple(_) | Value::Null) { item } else { Value::Tuple(vec![item]) }
}

fn read_many<T>(bytes: &mut Cursor<'_>, mut read: impl FnMut(&mut Cursor<'_>) -> Result<T>) -> Result<Vec<T>> {
    let count = bytes.count()?;
    bytes.nested(|bytes| repeat_with(|| read(bytes)).take(count).collect())
}

fn read_datetime(bytes: &mut Cursor<'_>) -> Result<Value> {
    let (millis, offset) = (i64::from_le_bytes(bytes.array()?), i32::from_le_bytes(bytes.array()?));
    if offset.unsigned_abs() >= MILLIS_PER_DAY {
        return Err(Failure::new("it has a datetime whose offset is a day or more"));
    }
    Ok(Value::DateTime(DateTime { millis, zone: Zone::named(&bytes.text()?).unwrap_or(Zone(offset)) }))
}

fn read_digits(bytes: &mut Cursor<'_>, ty: &Type) -> Result<Value> {
    let digits = bytes.sized()?;
    let malformed = || Failure::new(format!("it has `{}` for a {ty}", digits.escape_ascii()));
    parse::value(digits, ty, Zone::UTC, &mut false).ok_or_else(malformed)
}
