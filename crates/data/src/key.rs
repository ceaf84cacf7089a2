//! One order-preserving key for GROUP, JOIN, DISTINCT and ORDER.
//!
//! Two values are equal to Pig exactly when their keys are equal to Arrow, and they sort the same way. That takes
//! work for floats (NaN is one value and the largest, -0.0 is below 0.0), datetimes (only the instant counts),
//! decimals (1.0 is 1.00), bags and maps (entries have no order), and tuples (shorter first).

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BinaryViewArray, BinaryViewBuilder, Float32Array, Float64Array};
use arrow::datatypes::{Int32Type, Int64Type};
use bigdecimal::num_bigint::Sign;

use crate::big::BigDecimal;
use crate::layout::{self, downcast};
use crate::{Result, Type, Value, views};

/// Whether a column of this type is its own key. Chararrays then sort by code point; see [`utf16_order`].
pub fn is_identity(ty: &Type) -> bool {
    matches!(ty, Type::Null | Type::ByteArray | Type::Boolean | Type::Int | Type::Long | Type::CharArray)
}

/// The type of the keys of a column of type `ty`.
pub fn type_of(ty: &Type) -> Type {
    match ty {
        _ if is_identity(ty) => ty.clone(),
        Type::Float => Type::Int,
        Type::Double | Type::DateTime => Type::Long,
        _ => Type::ByteArray,
    }
}

/// The key of each row; null where the row is.
pub fn of(array: &ArrayRef, ty: &Type) -> Result<ArrayRef> {
    Ok(match ty {
        _ if is_identity(ty) => Arc::clone(array),
        Type::Float => Arc::new(downcast::<Float32Array>(array)?.unary::<_, Int32Type>(of_float)),
        Type::Double => Arc::new(downcast::<Float64Array>(array)?.unary::<_, Int64Type>(of_double)),
        Type::DateTime => layout::field(array, 0)?,
        _ => {
            let mut keys = BinaryViewBuilder::with_capacity(array.len());
            let mut key = Vec::new();
            for row in 0..array.len() {
                key.clear();
                append(&Value::at(array, ty, row), &mut key);
                keys.append_option(array.is_valid(row).then_some(&key));
            }
            Arc::new(keys.finish())
        }
    })
}

/// An integer that compares as Java's `Double.compare` does.
#[inline]
pub fn of_double(value: f64) -> i64 {
    let bits = if value.is_nan() { i64::MAX } else { value.to_bits() as i64 };
    bits ^ ((bits >> 63) & i64::MAX)
}

/// An integer that compares as Java's `Float.compare` does.
#[inline]
pub fn of_float(value: f32) -> i32 {
    let bits = if value.is_nan() { i32::MAX } else { value.to_bits() as i32 };
    bits ^ ((bits >> 31) & i32::MAX)
}

/// Moves the lead bytes of U+E000..=U+FFFF above those of the supplementary planes, where UTF-16 has them.
#[inline]
pub fn utf16_rank(byte: u8) -> u8 {
    if byte & 0xFE == 0xEE { byte + 8 } else { byte }
}

/// A chararray column as bytes that sort as Java's strings do. Nearly always these are the same bytes.
pub fn utf16_order(text: &dyn Array) -> Result<BinaryViewArray> {
    let bytes = layout::as_bytes(text)?;
    let moves = |text: &[u8]| !text.is_ascii() && text.iter().any(|&byte| utf16_rank(byte) != byte);
    if views::are_ascii(&bytes) || !bytes.bytes_iter().any(moves) {
        return Ok(bytes);
    }
    Ok(bytes.iter().map(|text| Some(text?.iter().copied().map(utf16_rank).collect::<Vec<_>>())).collect())
}

/// Bytes that compare as the value does with any other; values of different types sort in Pig's order of types.
pub fn of_value(value: &Value) -> Vec<u8> {
    let mut key = Vec::new();
    append(value, &mut key);
    key
}

fn append(value: &Value, key: &mut Vec<u8>) {
    let mut tagged = |tag: u8, number: i64| {
        key.push(tag);
        append_number(number, key);
    };
    match value {
        Value::Null => key.push(0),
        Value::Boolean(value) => tagged(1, (*value).into()),
        Value::Int(value) => tagged(2, (*value).into()),
        Value::Long(value) => tagged(3, *value),
        Value::Float(value) => tagged(4, of_float(*value).into()),
        Value::Double(value) => tagged(5, of_double(*value)),
        Value::DateTime(value) => tagged(6, value.millis),
        Value::ByteArray(bytes) => append_bytes(7, bytes.iter().copied(), key),
        Value::CharArray(text) => append_text(text, key),
        Value::BigInteger(value) => append_decimal(9, &value.clone().into(), key),
        Value::BigDecimal(value) => append_decimal(10, value, key),
        Value::Map(entries) => {
            tagged(11, entries.len() as i64);
            let entry_key = |(name, value): &(String, Value)| {
                let mut key = Vec::new();
                append_text(name, &mut key);
                append(value, &mut key);
                key
            };
            append_sorted(entries.iter().map(entry_key).collect(), key);
        }
        Value::Tuple(values) => {
            tagged(12, values.len() as i64);
            values.iter().for_each(|value| append(value, key));
        }
        Value::Bag(tuples) => {
            tagged(13, tuples.len() as i64);
            append_sorted(tuples.iter().map(of_value).collect(), key);
        }
    }
}

/// A length byte that sorts by magnitude, then only the bytes that carry information.
fn append_number(number: i64, key: &mut Vec<u8>) {
    let length = 8 - (number ^ (number >> 63)).leading_zeros() as u8 / 8;
    key.push(if number < 0 { 0x7F - length } else { 0x80 + length });
    key.extend_from_slice(&number.to_be_bytes()[usize::from(8 - length)..]);
}

fn append_text(text: &str, key: &mut Vec<u8>) {
    append_bytes(8, text.bytes().map(utf16_rank), key);
}

/// Ends with 0, so 0 and 1 inside are escaped.
fn append_bytes(tag: u8, bytes: impl Iterator<Item = u8>, key: &mut Vec<u8>) {
    key.push(tag);
    for byte in bytes {
        if byte <= 1 { key.extend([1, byte + 1]) } else { key.push(byte) }
    }
    key.push(0);
}

fn append_decimal(tag: u8, value: &BigDecimal, key: &mut Vec<u8>) {
    let (unscaled, scale) = value.as_bigint_and_scale();
    key.extend([tag, value.sign() as u8]);
    if value.sign() == Sign::NoSign {
        return;
    }
    let (start, digits) = (key.len(), unscaled.magnitude().to_string());
    append_number(digits.len() as i64 - scale, key);
    key.extend(digits.trim_end_matches('0').bytes().chain([0]));
    if value.sign() == Sign::Minus {
        key[start..].iter_mut().for_each(|byte| *byte = !*byte);
    }
}

fn append_sorted(mut parts: Vec<Vec<u8>>, key: &mut Vec<u8>) {
    parts.sort_unstable();
    key.extend(parts.into_iter().flatten());
}
