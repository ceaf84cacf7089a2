//! Types as a script spells them, after AS or in a cast, in; checked types out.

use std::collections::HashMap;

use pigiron_data::{Field, Type};
use pigiron_syntax::{Diagnostic, Result, Span, ast};

use super::{a, common_item, item_of};
use crate::names::check_distinct;

/// The fields that AS declares for values whose types are unknown. `untyped` is the type of each such value.
pub(crate) fn declared_fields(definitions: &[ast::FieldDef], untyped: &Type) -> Result<Vec<Field>> {
    redeclare(definitions, &vec![Field::unnamed(untyped.clone()); definitions.len()], Span::default())
}

/// The fields of a schema that is given as text, such as the argument of a loader.
pub fn written_fields(text: &str) -> Result<Vec<Field>> {
    declared_fields(&pigiron_syntax::parse_schema(text)?, &Type::ByteArray)
}

/// The fields of the schema that a user's function declares. Where it gives no type, a value can be of any.
pub fn result_fields(text: &str) -> Result<Vec<Field>> {
    declared_fields(&pigiron_syntax::parse_schema(text)?, &Type::Any)
}

/// The fields that `actual` become under AS. Where it gives no type, or `bytearray`, they keep theirs.
pub(crate) fn redeclare(definitions: &[ast::FieldDef], actual: &[Field], span: Span) -> Result<Vec<Field>> {
    if definitions.len() != actual.len() {
        let count = |fields: usize| format!("{fields} field{}", if fields == 1 { "" } else { "s" });
        let message = format!("AS names {}, for a value with {}", count(definitions.len()), count(actual.len()));
        return Err(Diagnostic::invalid(span, message).note(format!("the value is {}", Type::tuple(actual.to_vec()))));
    }
    let names = names(definitions);
    check_distinct(names.iter().zip(definitions).map(|(name, definition)| (name.as_str(), definition.span)))?;
    let field = |((name, definition), actual): ((String, &ast::FieldDef), &Field)| {
        Ok(Field::named(name, redeclare_type(definition, &actual.ty)?))
    };
    names.into_iter().zip(definitions).zip(actual).map(field).collect()
}

/// Pig numbers the fields that have only a type: `val_0`, `val_1`, `tuple_0`.
fn names(definitions: &[ast::FieldDef]) -> Vec<String> {
    let mut counts = HashMap::new();
    let name = |definition: &ast::FieldDef| {
        let kind = match (&definition.name, &definition.data_type) {
            (Some(name), _) => return name.value.clone(),
            (_, Some(ast::Type::Tuple(_))) => "tuple",
            (_, Some(ast::Type::Bag { .. })) => "bag",
            (_, Some(ast::Type::Map(_))) => "map",
            _ => "val",
        };
        format!("{kind}_{}", counts.entry(kind).and_modify(|count| *count += 1).or_insert(0))
    };
    definitions.iter().map(name).collect()
}

fn redeclare_type(definition: &ast::FieldDef, actual: &Type) -> Result<Type> {
    let span = definition.span;
    let inside = item_of(actual);
    let tuple = |definitions: &[ast::FieldDef], actual: &Type| match (definitions, actual) {
        ([], _) if actual.is_tuple() => Ok(actual.clone()),
        ([], _) => Ok(Type::open_tuple(item_of(actual))),
        (_, Type::Tuple(fields)) => redeclare(definitions, fields, span).map(Type::tuple),
        _ => declared_fields(definitions, &item_of(actual)).map(Type::tuple),
    };
    let ty = match &definition.data_type {
        None | Some(ast::Type::Bytearray) => return Ok(actual.clone()),
        Some(ast::Type::Tuple(fields)) => tuple(fields, actual)?,
        Some(ast::Type::Bag { tuple_name, fields }) => {
            let before = if let Type::Bag(tuple) = actual { Field::clone(tuple) } else { Field::unnamed(inside) };
            let ty = tuple(fields.as_deref().unwrap_or_default(), &before.ty)?;
            // The tuple's name survives a renaming of its fields, but not a cast.
            let kept = before.name.filter(|_| before.ty.same_layout(&ty));
            Type::Bag(Field { name: tuple_name.as_ref().map(|name| name.value.clone()).or(kept), ty }.into())
        }
        Some(ast::Type::Map(value)) => {
            let before = if let Type::Map(value) = actual { Type::clone(value) } else { inside };
            Type::map(value.as_ref().map_or(Ok(before.clone()), |value| redeclare_type(value, &before))?)
        }
        Some(simple) => cast_target(simple, actual),
    };
    check_cast(actual, &ty, span)?;
    Ok(ty)
}

/// The type that a cast of a `from` gives. A typed value that it calls `bytearray` keeps its type at run time.
pub(crate) fn cast_target(written: &ast::Type, from: &Type) -> Type {
    let inner = |definition: &ast::FieldDef, from: &Type| {
        cast_target(definition.data_type.as_ref().unwrap_or(&ast::Type::Bytearray), from)
    };
    let tuple = |definitions: &[ast::FieldDef], from: &Type| {
        let field = |(position, definition): (usize, &ast::FieldDef)| {
            let before = if let Type::Tuple(fields) = from { fields.get(position) } else { None };
            let ty = inner(definition, &before.map_or_else(|| item_of(from), |field| field.ty.clone()));
            Field { name: definition.name.as_ref().map(|name| name.value.clone()), ty }
        };
        match definitions {
            [] if from.is_tuple() => Type::open_tuple(common_item([from])),
            [] => Type::open_tuple(item_of(from)),
            _ => Type::tuple(definitions.iter().enumerate().map(field)),
        }
    };
    match written {
        ast::Type::Boolean => Type::Boolean,
        ast::Type::Int => Type::Int,
        ast::Type::Long => Type::Long,
        ast::Type::Float => Type::Float,
        ast::Type::Double => Type::Double,
        ast::Type::BigInteger => Type::BigInteger,
        ast::Type::BigDecimal => Type::BigDecimal,
        ast::Type::DateTime => Type::DateTime,
        ast::Type::Chararray => Type::CharArray,
        ast::Type::Bytearray if matches!(from, Type::Null | Type::ByteArray) => Type::ByteArray,
        ast::Type::Bytearray => Type::Any,
        ast::Type::Tuple(fields) => tuple(fields, from),
        ast::Type::Bag { tuple_name, fields } => {
            let before = if let Type::Bag(tuple) = from { &tuple.ty } else { from };
            let name = tuple_name.as_ref().map(|name| name.value.clone());
            Type::Bag(Field { name, ty: tuple(fields.as_deref().unwrap_or_default(), before) }.into())
        }
        ast::Type::Map(value) => {
            let before = if let Type::Map(value) = from { value } else { from };
            Type::map(value.as_ref().map_or_else(|| item_of(from), |value| inner(value, before)))
        }
    }
}

pub(crate) fn check_cast(from: &Type, to: &Type, span: Span) -> Result<()> {
    if can_cast(from, to) && (from.is_untyped() || !to.is_untyped()) {
        return Ok(());
    }
    let error = Diagnostic::invalid(span, format!("cannot cast {} to {}", a(from), a(to)));
    Err(match (from, to) {
        (Type::Long, Type::DateTime) => error.hint("ToDate reads a number of milliseconds"),
        (Type::DateTime, Type::Long) => error.hint("ToMilliSeconds and ToUnixTime give a datetime as a number"),
        (Type::Bag(_), _) if !to.is_complex() => {
            error.hint("FLATTEN the bag, or reduce it with a function such as MAX")
        }
        _ => error,
    })
}

fn can_cast(from: &Type, to: &Type) -> bool {
    let is_plain = |ty: &Type| ty.is_numeric() || matches!(ty, Type::Boolean | Type::CharArray);
    match (from, to) {
        _ if from.is_untyped() || to.is_untyped() => true,
        (Type::Tuple(from), Type::Tuple(to)) => {
            to.len() <= from.len() && from.iter().zip(to.iter()).all(|(from, to)| can_cast(&from.ty, &to.ty))
        }
        (Type::Bag(from), Type::Bag(to)) => can_cast(&from.ty, &to.ty),
        (Type::Map(from), Type::Map(to)) => can_cast(from, to),
        (Type::CharArray, Type::DateTime) | (Type::DateTime, Type::CharArray) => true,
        _ => from.keyword() == to.keyword() || is_plain(from) && is_plain(to),
    }
}
