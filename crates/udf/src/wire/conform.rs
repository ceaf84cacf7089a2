//! Gives what a user's code returned the type that it was declared with.
//!
//! Pig passes on a value of another type, to be printed as it is or to fail further down. A column has one type, so
//! such a value is converted if nothing is lost by that, and is an error if something would be.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray};
use pigiron_data::{ColumnBuilder, Failure, Result, Type, Value, Zone, cast, layout};

use super::value::as_tuple;

/// The most characters of a value that an error quotes.
const QUOTED_CHARS: usize = 120;

/// A column of `from` as one of `to`. Times with no offset are in `zone`. An error has the row.
pub fn conform(array: &ArrayRef, from: &Type, to: &Type, zone: Zone) -> Result<ArrayRef> {
    match (from, to) {
        _ if from.same_layout(to) => Ok(Arc::clone(array)),
        (Type::Tuple(from), Type::Tuple(to)) if from.len() == to.len() => {
            let field =
                |position| conform(&layout::field(array, position)?, &from[position].ty, &to[position].ty, zone);
            layout::tuples((0..to.len()).map(field).collect::<Result<_>>()?, array.nulls().cloned(), array.len())
        }
        (Type::Bag(_), Type::Bag(_)) | (Type::Map(_), Type::Map(_)) | (Type::OpenTuple(_), Type::OpenTuple(_)) => {
            let (offsets, items) = layout::items(array.as_list())?;
            let [from, to] = [from, to].map(|ty| ty.item().unwrap_or(Type::Any));
            let outer = |failure: Failure| Failure {
                row: failure.row.map(|item| layout::row_of_item(&offsets, item)),
                ..failure
            };
            let items = conform(&items, &from, &to, zone).map_err(outer)?;
            layout::lists(offsets, items, array.nulls().cloned())
        }
        _ => {
            let mut column = ColumnBuilder::new(to);
            for row in 0..array.len() {
                column.push(&fit(Value::at(array, from, row), to, zone).map_err(|failure| failure.at(row))?);
            }
            column.finish()
        }
    }
}

fn fit(value: Value, to: &Type, zone: Zone) -> Result<Value> {
    Ok(match (value, to) {
        (value @ Value::Null, _) | (value, Type::Any) => value,
        (Value::Tuple(values), Type::Tuple(fields)) if values.len() <= fields.len() => {
            let fitted = values.into_iter().zip(fields.iter()).map(|(value, field)| fit(value, &field.ty, zone));
            Value::Tuple(fitted.collect::<Result<_>>()?)
        }
        (Value::Tuple(values), Type::OpenTuple(item)) => {
            Value::Tuple(values.into_iter().map(|value| fit(value, item, zone)).collect::<Result<_>>()?)
        }
        (Value::Bag(items), Type::Bag(tuple)) => {
            Value::Bag(items.into_iter().map(|item| fit(as_tuple(item), &tuple.ty, zone)).collect::<Result<_>>()?)
        }
        (Value::Map(entries), Type::Map(ty)) => {
            let entry = |(key, value)| Ok((key, fit(value, ty, zone)?));
            Value::Map(entries.into_iter().map(entry).collect::<Result<_>>()?)
        }
        (value, to) if !to.is_complex() && value.loose_type() == *to => value,
        (value, to) => converted(&value, to, zone).ok_or_else(|| misfit(&value, to))?,
    })
}

fn converted(value: &Value, to: &Type, zone: Zone) -> Option<Value> {
    let from = value.loose_type();
    if to.is_complex() && from != Type::ByteArray {
        return None;
    }
    let mut lost = false;
    let result = cast::value(value.clone(), to, zone, &mut lost).ok()?;
    let must_be_exact = from.is_numeric() && matches!(to, Type::Boolean | Type::Int | Type::Long | Type::BigInteger);
    let is_exact = || cast::value(result.clone(), &from, zone, &mut false).is_ok_and(|back| same_number(&back, value));
    (!lost && (!must_be_exact || is_exact())).then_some(result)
}

fn same_number(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Float(a), Value::Float(b)) => a == b,
        (Value::Double(a), Value::Double(b)) => a == b,
        _ => a.compare(b).is_eq(),
    }
}

fn misfit(value: &Value, to: &Type) -> Failure {
    let text: String = value.to_string().chars().take(QUOTED_CHARS).collect();
    Failure::new(format!("the {} `{text}` does not fit the declared type, {to}", value.loose_type().keyword()))
}
