//! CUBE and ROLLUP: each row is repeated once for each choice of dimensions, with the others null, and then grouped.

use pigiron_data::{Type, Value};
use pigiron_plan::{Expr, Kind, Op, Presence};
use pigiron_syntax::{Diagnostic, Result, ast};

use super::group::{Member, grouped};
use super::keys::Keys;
use crate::context::Context;
use crate::expr::Scope;
use crate::names::check_distinct;
use crate::row::{Item, Named, Row, Rows, tuple};

/// How many times a row can be repeated.
const CHOICES: usize = 1 << 16;

pub(super) fn cube(context: &Context<'_>, rows: Rows, clauses: &[ast::CubeClause]) -> Result<Rows> {
    let Rows { mut plan, row, .. } = rows;
    let scope = Scope::new(context, &row);
    let Some(mut others) = Item::all_known(&row.items()) else {
        return Err(Diagnostic::invalid(
            context.origin.span,
            format!("CUBE needs a schema, and {} has none", row.schema().called()),
        )
        .hint("name its fields with AS"));
    };
    let (mut written, mut choices) = (Vec::new(), vec![Vec::new()]);
    for clause in clauses {
        let dimensions = scope.keys(&clause.dimensions)?;
        choices = extend(choices, clause, dimensions.len())?;
        written.extend(dimensions);
    }
    check_distinct(written.iter().filter_map(|(key, span)| Some((key.name.as_deref()?, *span))))?;
    others.retain(|other| {
        !written.iter().any(|(key, _)| key.expr == other.expr || key.name.is_some() && key.name == other.name)
    });
    let mut keys = Keys::unify(context, vec![(written, context.origin.span)])?;
    keys.compute_volatile([&mut plan]);
    let Keys { parts, mut sides } = keys;

    let choice = Type::tuple_of(vec![Type::Boolean; parts.len()]);
    let (kept, picks) = Row::unpack("", &choice);
    let list = Expr::literal(Value::Bag(choices.into_iter().map(Value::Tuple).collect()), Type::bag(choice));
    let list = context.computed(list.into());
    let flatten = Op::Flatten { list: Expr::from(&list.0), picks };
    let passed = plan.columns().into_iter().map(|column| column.passed());
    let plan = plan.then(Op::Project(passed.chain([list]).collect())).then(flatten);

    let (mut dimensions, mut missing) = (Vec::new(), Vec::new());
    for ((part, value), is_kept) in parts.iter().zip(sides.remove(0)).zip(&kept.columns) {
        let ty = part.ty.clone();
        let value = match unknown(&ty) {
            Some(unknown) => Expr::new(Kind::Coalesce, vec![value, Expr::literal(unknown, ty.clone())], ty.clone()),
            None => {
                // A number cannot be 'unknown', so a hidden key keeps its nulls from being counted twice in the total.
                missing.push(Expr::all(vec![is_kept.into(), Expr::test(Kind::IsNull, vec![value.clone()])]));
                value
            }
        };
        let args = vec![is_kept.into(), value, Expr::literal(Value::Null, ty.clone())];
        dimensions.push(Named { name: part.name.clone(), expr: Expr::new(Kind::If, args, ty) });
    }

    let (width, shown) = (parts.len(), parts.len() + others.len());
    let fields = dimensions.into_iter().chain(others).chain(missing.into_iter().map(Named::from));
    let Rows { plan, row, .. } = context.project(plan, fields.map(Item::One).collect());
    let keys = row.columns[..width].iter().chain(&row.columns[shown..]).map(Expr::from).collect();
    let in_bag = tuple((0..shown).map(|position| context.column(&row, position)).collect());
    let member = Member { plan, keys, tuple: Named::new("cube", in_bag), presence: Presence::Optional };
    Ok(grouped(
        context,
        vec![member],
        &parts,
        |mut parts, _| if width == 1 { parts.remove(0).expr } else { tuple(parts) },
    ))
}

/// Pig replaces a null dimension, since null stands for "all values".
fn unknown(ty: &Type) -> Option<Value> {
    match ty {
        Type::CharArray | Type::Any => Some(Value::CharArray("unknown".to_owned())),
        Type::ByteArray => Some(Value::ByteArray(b"unknown".to_vec())),
        _ => None,
    }
}

/// Each choice so far, followed by each choice of which of the clause's dimensions to keep.
fn extend(choices: Vec<Vec<Value>>, clause: &ast::CubeClause, width: usize) -> Result<Vec<Vec<Value>>> {
    let count = if clause.rollup { width + 1 } else { 2_usize.saturating_pow(width as u32) };
    if count.saturating_mul(choices.len()).max(count.saturating_mul(width) / 16) > CHOICES {
        return Err(Diagnostic::unsupported(clause.span, "a CUBE with this many combinations of dimensions")
            .note(format!("each row is repeated once for each, and the limit is {CHOICES}")));
    }
    let is_kept = |choice: usize, dimension: usize| {
        Value::Boolean(if clause.rollup {
            dimension < width - choice
        } else {
            choice >> (width - 1 - dimension) & 1 == 0
        })
    };
    let longer = |before: &Vec<Value>, choice| {
        before.iter().cloned().chain((0..width).map(|dimension| is_kept(choice, dimension))).collect()
    };
    Ok(choices.iter().flat_map(|before| (0..count).map(|choice| longer(before, choice))).collect())
}
