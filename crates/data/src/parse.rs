//! Text to values, by the rules of Pig's text loaders. What does not convert is null.

mod nested;
mod number;

use std::sync::Arc;

use arrow::array::{
    ArrayRef, ArrowPrimitiveType, BinaryViewArray, BooleanArray, NullBufferBuilder, PrimitiveArray, StringViewArray,
};
use arrow::datatypes::{Float32Type, Float64Type, Int32Type, Int64Type};
pub use number::{big_decimal, big_integer, double, float, int, int_of_chararray, long, long_of_chararray, trim};

use crate::{ColumnBuilder, DateTime, Losses, Result, Type, Value, Zone, layout, views};

pub fn boolean(text: &[u8]) -> Option<bool> {
    [false, true].into_iter().find(|&value| text.eq_ignore_ascii_case(if value { b"true" } else { b"false" }))
}

/// The text as a value of type `ty`, or `None` if it is not one. Times with no offset are in `zone`.
/// `lost` is set if something inside a tuple, bag or map became null.
pub fn value(text: &[u8], ty: &Type, zone: Zone, lost: &mut bool) -> Option<Value> {
    Some(match ty {
        Type::Null | Type::ByteArray | Type::Any => Value::ByteArray(text.to_vec()),
        Type::Boolean => Value::Boolean(boolean(text)?),
        Type::Int => Value::Int(int(text)?),
        Type::Long => Value::Long(long(text)?),
        Type::Float => Value::Float(float(text)?),
        Type::Double => Value::Double(double(text)?),
        Type::BigInteger => Value::BigInteger(big_integer(text)?),
        Type::BigDecimal => Value::BigDecimal(big_decimal(text)?),
        Type::DateTime => Value::DateTime(DateTime::parse_iso(text, zone)?),
        Type::CharArray => Value::CharArray(String::from_utf8_lossy(text).into_owned()),
        Type::Tuple(_) | Type::OpenTuple(_) | Type::Bag(_) | Type::Map(_) => {
            let mut losses = Losses::default();
            let column = nested::column([Some(text)].into_iter(), ty, None, zone, &mut losses).ok()?;
            *lost |= losses.count > 0;
            Some(Value::at(&column, ty, 0)).filter(|value| !value.is_null())?
        }
    })
}

/// One text for each row as a column of type `ty`.
pub fn column<'a>(
    texts: impl Iterator<Item = Option<&'a [u8]>>,
    ty: &Type,
    zone: Zone,
    losses: &mut Losses,
) -> Result<ArrayRef> {
    Ok(match ty {
        Type::Null | Type::ByteArray => Arc::new(views::of(texts)),
        Type::CharArray => Arc::new(chararrays(views::of(texts))),
        Type::Boolean => {
            let parsed = texts.enumerate().map(|(row, text)| noting_loss(row, text?, boolean, losses));
            Arc::new(BooleanArray::from(parsed.collect::<Vec<_>>()))
        }
        Type::Int => numbers::<Int32Type>(texts, int, losses),
        Type::Long => numbers::<Int64Type>(texts, long, losses),
        Type::Float => numbers::<Float32Type>(texts, float, losses),
        Type::Double => numbers::<Float64Type>(texts, double, losses),
        Type::DateTime => datetimes(texts, zone, losses)?,
        _ if ty.is_complex() => nested::column(texts, ty, None, zone, losses)?,
        _ => {
            let mut column = ColumnBuilder::new(ty);
            for (row, text) in texts.enumerate() {
                let parsed =
                    text.and_then(|text| noting_loss(row, text, |text| value(text, ty, zone, &mut false), losses));
                column.push(&parsed.unwrap_or_default());
            }
            column.finish()?
        }
    })
}

/// Like [`column`] for a value whose maps are all of atoms, but with only the entries that have one of these keys.
pub fn entries<'a>(
    texts: impl Iterator<Item = Option<&'a [u8]>>,
    ty: &Type,
    keys: &[String],
    zone: Zone,
    losses: &mut Losses,
) -> Result<ArrayRef> {
    nested::column(texts, ty, Some(keys), zone, losses)
}

/// Bytes as text. As in Java, what is not UTF-8 becomes U+FFFD.
pub fn chararrays(bytes: BinaryViewArray) -> StringViewArray {
    let repaired = |_| bytes.iter().map(|text| text.map(String::from_utf8_lossy)).collect();
    views::to_text(bytes.clone()).unwrap_or_else(repaired)
}

pub(crate) fn numbers<'a, T: ArrowPrimitiveType>(
    texts: impl Iterator<Item = Option<&'a [u8]>>,
    parse: impl Fn(&[u8]) -> Option<T::Native>,
    losses: &mut Losses,
) -> ArrayRef {
    let mut nulls = NullBufferBuilder::new(texts.size_hint().0);
    let number = |(row, text): (usize, Option<&[u8]>)| {
        let number = text.and_then(|text| noting_loss(row, text, &parse, losses));
        nulls.append(number.is_some());
        number.unwrap_or_default()
    };
    let numbers: Vec<_> = texts.enumerate().map(number).collect();
    Arc::new(PrimitiveArray::<T>::new(numbers.into(), nulls.finish()))
}

fn datetimes<'a>(texts: impl Iterator<Item = Option<&'a [u8]>>, zone: Zone, losses: &mut Losses) -> Result<ArrayRef> {
    let rows = texts.size_hint().0;
    let (mut millis, mut zones, mut nulls) =
        (Vec::with_capacity(rows), Vec::with_capacity(rows), NullBufferBuilder::new(rows));
    for (row, text) in texts.enumerate() {
        let parsed = text.and_then(|text| noting_loss(row, text, |text| DateTime::parse_iso(text, zone), losses));
        nulls.append(parsed.is_some());
        millis.push(parsed.map_or(0, |datetime| datetime.millis));
        zones.push(parsed.map_or(0, |datetime| datetime.zone.0));
    }
    layout::datetimes(PrimitiveArray::new(millis.into(), nulls.finish()), zones.into())
}

/// Empty text is a missing value, not a lost one.
#[inline]
fn noting_loss<T>(row: usize, text: &[u8], parse: impl FnOnce(&[u8]) -> Option<T>, losses: &mut Losses) -> Option<T> {
    let parsed = parse(text);
    if parsed.is_none() && !text.is_empty() {
        losses.record(row);
    }
    parsed
}
