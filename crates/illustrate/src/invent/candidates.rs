//! The values that are worth trying in one place of a row, the most lifelike first.

use std::collections::HashSet;

use pigiron_data::{DateTime, Field, Type, Value, Zone, cast};
use pigiron_plan::{Expr, Kind};

use super::pattern;
use crate::conditions::constant;

const MOST_CANDIDATES: usize = 400;
const MOST_REAL_VALUES: usize = 16;
/// So many of a condition's numbers are combined in pairs.
const MOST_PAIRED: usize = 5;
const DAY_MILLIS: i64 = 24 * 60 * 60 * 1000;

/// The constants in a condition. A regular expression stands for texts that it matches.
pub(super) fn constants(expr: &Expr) -> Vec<Value> {
    if let Some(value) = constant(expr) {
        return vec![value];
    }
    if let (Kind::Call(call), [text, regex, ..]) = (&expr.kind, expr.args.as_slice())
        && ["MATCHES", "REGEX"].iter().any(|word| call.site().name.contains(word))
        && let Some(Value::CharArray(regex)) = constant(regex)
    {
        return pattern::examples(&regex).into_iter().map(Value::CharArray).chain(constants(text)).collect();
    }
    expr.children().into_iter().flat_map(constants).collect()
}

/// `real` has this place's values in real rows, and `beside` the other values that the conditions read in this one.
pub(super) fn candidates(
    ty: &Type,
    now: &Value,
    mut real: Vec<Value>,
    constants: &[Value],
    beside: &[Value],
) -> impl Iterator<Item = Value> + use<> {
    let mut seen = HashSet::new();
    real.retain(|value| seen.insert(value.clone()));
    real.truncate(MOST_REAL_VALUES);
    let fallback = plain(ty, None);
    let near = constants.iter().chain(beside).chain([&fallback]);
    let all = (real.into_iter())
        .chain(constants.iter().flat_map(|constant| blends(now, constant)))
        .chain(near.flat_map(|value| std::iter::once(value.clone()).chain(neighbours(value))))
        .chain(combinations(constants))
        .chain(constants.iter().filter_map(|constant| Some(Value::CharArray(text_of(constant)?.to_lowercase()))))
        .flat_map(|value| as_type(value, ty, now));
    let mut seen = HashSet::new();
    let new = all.filter(|value| !value.is_null() && seen.insert(value.clone()));
    new.take(MOST_CANDIDATES).collect::<Vec<_>>().into_iter().chain([Value::Null])
}

/// A value of the type, for when there is no real one to go by.
pub(super) fn plain(ty: &Type, name: Option<&str>) -> Value {
    let field = |field: &Field| plain(&field.ty, field.name.as_deref());
    match ty {
        Type::Boolean => Value::Boolean(true),
        Type::CharArray => Value::CharArray(name.unwrap_or("text").to_owned()),
        Type::DateTime => Value::DateTime(DateTime { millis: 0, zone: Zone::UTC }),
        Type::Tuple(fields) => Value::Tuple(fields.iter().map(field).collect()),
        Type::OpenTuple(item) => Value::Tuple(vec![plain(item, None)]),
        Type::Bag(tuple) => Value::Bag(vec![field(tuple)]),
        Type::Map(value) => Value::Map(vec![("key".to_owned(), plain(value, None))]),
        _ => converted(Value::Int(1), ty).unwrap_or_default(),
    }
}

fn converted(value: Value, ty: &Type) -> Option<Value> {
    cast::value(value, ty, Zone::UTC, &mut false).ok()
}

/// The value as one of the type. A plain value gives bags that have it in each field of their one tuple in turn.
fn as_type(value: Value, ty: &Type, now: &Value) -> Vec<Value> {
    let (Type::Bag(tuple), false) = (ty, value.loose_type().is_complex()) else {
        return converted(value, ty).into_iter().collect();
    };
    let first = if let Value::Bag(items) = now { items.first().cloned() } else { None };
    let Value::Tuple(model) = first.unwrap_or_else(|| plain(&tuple.ty, None)) else { return Vec::new() };
    let with_value_at = |position: usize| {
        let mut fields = model.clone();
        fields[position] = value.clone();
        Some(Value::Bag(vec![converted(Value::Tuple(fields), &tuple.ty)?]))
    };
    (0..model.len()).filter_map(with_value_at).collect()
}

fn text_of(value: &Value) -> Option<&str> {
    match value {
        Value::CharArray(text) => Some(text),
        Value::ByteArray(bytes) => str::from_utf8(bytes).ok(),
        _ => None,
    }
}

/// A real text that starts or ends with the constant.
fn blends(now: &Value, constant: &Value) -> Vec<Value> {
    let Some((now, constant)) = text_of(now).zip(text_of(constant)) else { return Vec::new() };
    let rest: String = now.chars().skip(constant.chars().count()).collect();
    let kept: String = now.chars().take(rest.chars().count()).collect();
    [format!("{constant}{rest}"), format!("{kept}{constant}")].map(Value::CharArray).into()
}

fn number_of(value: &Value) -> Option<f64> {
    let is_number = value.loose_type().is_numeric() || matches!(value, Value::ByteArray(_));
    if let Value::Double(number) = converted(value.clone(), &Type::Double).filter(|_| is_number)? {
        Some(number)
    } else {
        None
    }
}

/// Whole numbers stay whole, and others lose the noise that arithmetic leaves in their last digits.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 {
        Value::Long(value as i64)
    } else {
        Value::Double(format!("{value:.9e}").parse().unwrap_or(value))
    }
}

/// Values a little above and below.
fn neighbours(value: &Value) -> Vec<Value> {
    if let Value::Long(whole) = value {
        return vec![Value::Long(whole.saturating_add(1)), Value::Long(whole.saturating_sub(1))];
    }
    if let Some(value) = number_of(value) {
        return [1.0, -1.0, 0.01, -0.01].map(|step| number(value + step)).into();
    }
    if let Some(text) = text_of(value) {
        let (mut start, mut texts) = (text.chars(), Vec::new());
        let last = start.next_back().map_or(0, u32::from);
        let others = [last + 1, last.wrapping_sub(1)].into_iter().filter_map(char::from_u32);
        texts.extend(others.filter(|it| it.is_alphanumeric()).map(|other| format!("{}{other}", start.as_str())));
        texts.extend([format!("{text}x"), start.as_str().to_owned()]);
        return texts.into_iter().map(Value::CharArray).collect();
    }
    match value {
        Value::Boolean(truth) => vec![Value::Boolean(!truth)],
        Value::DateTime(time) => [DAY_MILLIS, -DAY_MILLIS, 1, -1]
            .map(|step| Value::DateTime(DateTime { millis: time.millis.saturating_add(step), ..*time }))
            .into(),
        Value::Bag(items) => vec![Value::Bag(Vec::new()), Value::Bag([&items[..], items].concat())],
        _ => Vec::new(),
    }
}

/// The middle of each range, and what would solve `x + a == b` and its like.
fn combinations(constants: &[Value]) -> Vec<Value> {
    let numbers: Vec<_> = constants.iter().filter_map(number_of).take(MOST_PAIRED).collect();
    let pairs = numbers.iter().flat_map(|a| numbers.iter().map(move |b| (a, b)));
    let results = pairs.flat_map(|(a, b)| [a.midpoint(*b), a - b, a + b, a / b, a * b]).filter(|it| it.is_finite());
    results.flat_map(|result| [result, result + 1.0, result - 1.0]).map(number).collect()
}
