//! UNION: merges the schemas by position or, with ONSCHEMA, by name, and converts each input to the result.

use pigiron_data::{Field, Type, Value};
use pigiron_plan::{Column, Expr, Op, Plan};
use pigiron_syntax::{Diagnostic, Result};

use super::Input;
use crate::context::Context;
use crate::names::{has_prefix, matches, positions};
use crate::row::{Named, Row, Rows};
use crate::types::{a, common_item, either, widen};

/// A field of the result, and its position in each of the inputs so far that have it.
struct Merged {
    field: Field,
    sources: Vec<Option<usize>>,
}

pub(super) fn union(context: &Context<'_>, inputs: Vec<Input>, on_schema: bool) -> Result<Rows> {
    let width = |input: &Input| input.rows.row.schema.as_ref().map(Vec::len);
    let is_known = on_schema || inputs.iter().all(|input| width(input).is_some() && width(input) == width(&inputs[0]));
    let (fields, values): (Vec<Field>, Vec<Vec<Expr>>) = if is_known {
        let merged = merge(&inputs, on_schema)?;
        let values = inputs.iter().enumerate().map(|(index, input)| {
            let value = |merged: &Merged| match merged.sources[index] {
                Some(position) => Expr::from(&input.rows.row.columns[position]),
                None => Expr::literal(Value::Null, Type::Null),
            };
            merged.iter().map(value).collect()
        });
        (merged.iter().map(|merged| merged.field.clone()).collect(), values.collect())
    } else {
        let tuples: Vec<_> = inputs.iter().map(|input| input.rows.row.tuple()).collect();
        let ty = Type::open_tuple(common_item(tuples.iter().map(|tuple| &tuple.ty)));
        let name = context.origin.alias.as_deref().map(str::to_owned);
        (vec![Field { name, ty }], tuples.into_iter().map(|tuple| vec![tuple]).collect())
    };

    let converted = |(input, values): (Input, Vec<Expr>)| {
        let output = |(value, field): (Expr, &Field)| {
            context.computed(Named { name: field.name.clone(), expr: context.cast(value, &field.ty, input.span) })
        };
        let outputs = values.into_iter().zip(&fields).map(output).collect();
        input.rows.plan.then(Op::Project(outputs))
    };
    let inputs = inputs.into_iter().zip(values).map(converted).collect();
    let columns: Vec<_> = fields.iter().map(|field| Column::new(field.name.as_deref(), field.ty.clone())).collect();
    let plan = Plan::new(Op::Union(columns.clone()), inputs, context.origin.clone());
    Ok(Rows { plan, row: Row::of_columns(columns, is_known), part_files: Default::default() })
}

fn merge(inputs: &[Input], on_schema: bool) -> Result<Vec<Merged>> {
    let mut merged: Vec<Merged> = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        let fields =
            if on_schema { named_fields(input)? } else { input.rows.row.schema.as_deref().unwrap_or_default() };
        let mut is_used = vec![false; fields.len()];
        for (position, Merged { field, sources }) in merged.iter_mut().enumerate() {
            let source = if on_schema { namesake(field, fields, input)? } else { Some(position) };
            if let Some(source) = source {
                if std::mem::replace(&mut is_used[source], true) {
                    return Err(ambiguous(&fields[source], input));
                }
                *field = merge_field(field, &fields[source], merge_type).ok_or_else(|| clash(field, source, input))?;
            }
            sources.push(source);
        }
        for (position, field) in fields.iter().enumerate().filter(|(position, _)| !is_used[*position]) {
            let sources = std::iter::repeat_n(None, index).chain([Some(position)]).collect();
            merged.push(Merged { field: field.clone(), sources });
        }
    }
    Ok(merged)
}

fn named_fields(input: &Input) -> Result<&[Field]> {
    let schema = input.rows.row.schema();
    let lacks = |what: String| {
        Diagnostic::invalid(input.span, format!("UNION ONSCHEMA matches fields by name, and {what}"))
            .hint("name it with AS")
    };
    let fields = schema.fields.ok_or_else(|| lacks(format!("{} has no schema", schema.called())))?;
    match fields.iter().position(|field| field.name.is_none()) {
        Some(position) => Err(schema.noted(lacks(format!("${position} of {} has none", schema.called())))),
        None => Ok(fields),
    }
}

/// `x` and `a::x` are the same field, whichever input has the prefix. `a::x` and `b::x` are not.
fn namesake(field: &Field, fields: &[Field], input: &Input) -> Result<Option<usize>> {
    let name = field.name.as_deref().unwrap_or_default();
    let found = Some(matches(fields, name)).filter(|found| !found.is_empty());
    match found.unwrap_or_else(|| positions(fields, |other| has_prefix(name, other)))[..] {
        [] => Ok(None),
        [position] => Ok(Some(position)),
        _ => Err(ambiguous(field, input)),
    }
}

fn ambiguous(field: &Field, input: &Input) -> Diagnostic {
    let name = field.name.as_deref().unwrap_or_default();
    let error = Diagnostic::invalid(input.span, format!("`{name}` matches more than one field of another input"));
    input.rows.row.schema().noted(error).hint("give the fields distinct names with AS")
}

fn clash(so_far: &Field, position: usize, input: &Input) -> Diagnostic {
    let row = &input.rows.row;
    let field = so_far.name.as_ref().map_or(format!("${position}"), |name| format!("`{name}`"));
    let here = a(&row.columns[position].ty);
    let message = format!("{field} is {here} in {}, and {} in an earlier input", row.schema().called(), a(&so_far.ty));
    row.schema().noted(Diagnostic::invalid(input.span, message)).hint("cast one of them to the type of the other")
}

fn merge_field(first: &Field, second: &Field, merge: fn(&Type, &Type) -> Option<Type>) -> Option<Field> {
    let name = match (&first.name, &second.name) {
        (Some(long), Some(short)) if has_prefix(long, short) => Some(short),
        (first, second) => first.as_ref().or(second.as_ref()),
    };
    Some(Field { name: name.cloned(), ty: merge(&first.ty, &second.ty)? })
}

/// Tuples, bags and maps that differ inside lose their inner schema.
fn merge_type(first: &Type, second: &Type) -> Option<Type> {
    let widened = widen(first, second)?;
    let open = |first: &Type, second: &Type| Type::open_tuple(common_item([first, second]));
    Some(merge_equal(first, second).unwrap_or_else(|| match (first, second) {
        (Type::Bag(first), Type::Bag(second)) => Type::bag(open(&first.ty, &second.ty)),
        (Type::Map(_), Type::Map(_)) => Type::map(Type::Any),
        _ if first.is_tuple() && second.is_tuple() => open(first, second),
        _ => widened,
    }))
}

/// Merges the names inside types that Pig takes to be the same.
fn merge_equal(first: &Type, second: &Type) -> Option<Type> {
    match (first, second) {
        (Type::Tuple(first), Type::Tuple(second)) if first.len() == second.len() => {
            let fields = first.iter().zip(second.iter()).map(|(first, second)| merge_field(first, second, merge_equal));
            fields.collect::<Option<_>>().map(Type::Tuple)
        }
        (Type::Bag(first), Type::Bag(second)) => Some(Type::Bag(merge_field(first, second, merge_equal)?.into())),
        (Type::Map(first), Type::Map(second)) => merge_equal(first, second).map(Type::map),
        (Type::Tuple(_), Type::Tuple(_)) => None,
        _ => (first.keyword() == second.keyword()).then(|| either(first, second)),
    }
}
