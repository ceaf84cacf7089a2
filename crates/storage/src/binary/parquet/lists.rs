//! Apache Pig takes a list's repeated group for the bag's tuple, where the standard has the item one level further down.
//! The name `array` tells any reader to do as Pig does, even if the tuple has only one field.

use std::sync::Arc;

use parquet::basic::{ConvertedType, Repetition};
use parquet::errors::Result;
use parquet::schema::types::{SchemaDescriptor, Type as Node, TypePtr};

/// Each list of `schema` has a struct for its item.
pub(super) fn as_pig_writes(schema: &SchemaDescriptor) -> Result<SchemaDescriptor> {
    with_tuples(&schema.root_schema_ptr(), |repeated| &repeated.get_fields()[0]).map(SchemaDescriptor::new)
}

pub(super) fn as_pig_reads(schema: &SchemaDescriptor) -> Result<SchemaDescriptor> {
    with_tuples(&schema.root_schema_ptr(), |repeated| repeated).map(SchemaDescriptor::new)
}

fn with_tuples(node: &TypePtr, tuple_of: fn(&TypePtr) -> &TypePtr) -> Result<TypePtr> {
    if node.is_primitive() {
        return Ok(Arc::clone(node));
    }
    let info = node.get_basic_info();
    let inner =
        |group: &TypePtr| group.get_fields().iter().map(|field| with_tuples(field, tuple_of)).collect::<Result<_>>();
    let fields = match node.get_fields() {
        [repeated] if info.converted_type() == ConvertedType::LIST && repeated.is_group() => {
            let tuple = Node::group_type_builder("array").with_repetition(Repetition::REPEATED);
            vec![Arc::new(tuple.with_fields(inner(tuple_of(repeated))?).build()?)]
        }
        _ => inner(node)?,
    };
    let group = Node::group_type_builder(node.name()).with_converted_type(info.converted_type());
    let group = group.with_logical_type(info.logical_type_ref().cloned());
    let group = if info.has_repetition() { group.with_repetition(info.repetition()) } else { group };
    Ok(Arc::new(group.with_fields(fields).build()?))
}
