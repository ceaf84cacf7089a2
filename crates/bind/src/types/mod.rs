//! Pig's rules about types: what a script declares, which casts it may write, and what two types combine to.

mod combine;
mod declare;

pub(crate) use combine::{common_item, either, item_of, widen};
pub(crate) use declare::{cast_target, check_cast, declared_fields, redeclare};
pub use declare::{result_fields, written_fields};

use pigiron_data::{Field, Type};

/// The type of a column that holds values of `ty`: a `null` that nothing has given a type is a `bytearray`.
pub(crate) fn settled(ty: &Type) -> Type {
    match ty {
        Type::Null => Type::ByteArray,
        Type::Tuple(fields) => Type::tuple(fields.iter().map(|field| retyped(field, settled(&field.ty)))),
        Type::OpenTuple(item) => Type::open_tuple(settled(item)),
        Type::Bag(tuple) if tuple.ty != Type::Null => Type::Bag(retyped(tuple, settled(&tuple.ty)).into()),
        Type::Map(value) => Type::map(settled(value)),
        _ => ty.clone(),
    }
}

pub(crate) fn retyped(field: &Field, ty: Type) -> Field {
    Field { name: field.name.clone(), ty }
}

/// A type for a sentence: "an int", "a bag {(x: int)}".
pub(crate) fn a(ty: &Type) -> String {
    match ty {
        Type::Int => "an int".to_owned(),
        Type::Tuple(_) | Type::Bag(_) => format!("a {} {ty}", ty.keyword()),
        Type::Map(_) => format!("a {ty}"),
        _ => format!("a {}", ty.keyword()),
    }
}
