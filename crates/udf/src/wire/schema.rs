//! Fields as values, for the header of a message: a map of `name`, `type` and `fields`.
//!
//! `type` is Pig's keyword. `fields` is null where there is no inner schema; a bag's is its tuple, and a map's is its
//! value.

use pigiron_data::{Failure, Field, Result, Type, Value};

use super::{Entry, Message};

const SCALARS: [Type; 10] = [
    Type::Any,
    Type::Boolean,
    Type::Int,
    Type::Long,
    Type::Float,
    Type::Double,
    Type::BigInteger,
    Type::BigDecimal,
    Type::DateTime,
    Type::CharArray,
];

pub fn to_value(field: &Field) -> Value {
    let fields = match &field.ty {
        Type::Tuple(fields) => Some(fields.iter().map(to_value).collect()),
        // A bag that DESCRIBE prints as `{}` has no schema.
        Type::Bag(tuple) if tuple.ty != Type::Null && tuple.name.as_deref() != Some("") => Some(vec![to_value(tuple)]),
        Type::Map(value) if !value.is_untyped() => Some(vec![to_value(&Field::unnamed(Type::clone(value)))]),
        _ => None,
    };
    Value::Map(vec![
        ("name".to_owned(), field.name.clone().into_value()),
        ("type".to_owned(), field.ty.keyword().into_value()),
        ("fields".to_owned(), fields.into_value()),
    ])
}

/// What the field calls a bytearray, or leaves without a schema, can be any value.
pub fn from_value(value: &Value) -> Result<Field> {
    let described = Message::nested(value);
    let fields = described.items("fields").iter().map(from_value).collect::<Result<Vec<_>>>()?;
    let ty = match (described.text("type").unwrap_or_default(), fields.as_slice()) {
        ("tuple", []) => Type::open_tuple(Type::Any),
        ("tuple", _) => Type::tuple(fields),
        ("bag", []) => Type::bare_bag(Type::Any),
        ("bag", [tuple]) if tuple.ty.is_tuple() => Type::Bag(tuple.clone().into()),
        ("bag", _) => Type::bag(Type::tuple(fields)),
        ("map", fields) => Type::map(fields.first().map_or(Type::Any, |value| value.ty.clone())),
        (keyword, _) => (SCALARS.into_iter().find(|ty| ty.keyword() == keyword))
            .ok_or_else(|| Failure::new(format!("the schema has the unknown type `{keyword}`")))?,
    };
    Ok(Field { name: described.text("name").map(str::to_owned), ty })
}
