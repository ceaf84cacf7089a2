//! Conditions on rows: how they are built, moved to an operator's input, and tested on a few rows.

use std::collections::HashSet;
use std::sync::Arc;

use pigiron_data::{KeyList, KeySet, Value, column_of, key};
use pigiron_engine::key_of;
use pigiron_eval::{Rows, Warnings};
use pigiron_plan::{Aggregate, Column, Comparison, Expr, Kind, Op, Origin, Pick, Plan};

/// More keys than this are looked up in a set.
const LONGEST_LIST: usize = 16;
/// A condition can double in size with each FOREACH that it moves through.
const MOST_PARTS: usize = 2_000;

pub(crate) fn is_random(expr: &Expr) -> bool {
    is_built_in(expr, "RANDOM")
}

/// The condition of an ASSERT.
pub(crate) fn asserted(expr: &Expr) -> Option<&Expr> {
    expr.args.first().filter(|_| is_built_in(expr, "Assert"))
}

fn is_built_in(expr: &Expr, name: &str) -> bool {
    let Kind::Call(call) = &expr.kind else { return false };
    call.site().home.is_none() && call.site().name.rsplit('.').next() == Some(name)
}

pub(crate) fn has_scalar(expr: &Expr) -> bool {
    expr.any(&mut |expr| matches!(expr.kind, Kind::Scalar { .. }))
}

/// The value of an expression that is the same for all rows and all data.
pub(crate) fn constant(expr: &Expr) -> Option<Value> {
    let is_constant = expr.reads().is_empty() && !expr.is_volatile() && !has_scalar(expr);
    is_constant.then(|| pigiron_eval::constant(expr).ok()).flatten()
}

pub(crate) fn not(condition: Expr) -> Expr {
    Expr::test(Kind::Not, vec![condition])
}

pub(crate) fn is_null(expr: &Expr) -> Expr {
    Expr::test(Kind::IsNull, vec![expr.clone()])
}

/// True where the condition is false or null.
pub(crate) fn fails(condition: &Expr) -> Expr {
    not(Expr::test(Kind::Coalesce, vec![condition.clone(), Expr::boolean(false)]))
}

/// True for these values, other than null, and if they are many then also for a few others.
pub(crate) fn among<'a>(expr: &Expr, values: impl Iterator<Item = &'a Value>) -> Expr {
    let mut seen = HashSet::new();
    let values: Vec<_> = values.filter(|value| !value.is_null() && seen.insert(*value)).collect();
    let set = || {
        let keys = column_of(&expr.ty, values.iter().copied()).and_then(|column| key::of(&column, &expr.ty));
        keys.and_then(|keys| KeyList::of(&keys)).ok().map(|keys| KeySet::new(&keys))
    };
    if values.is_empty() {
        is_null(expr)
    } else if let Some(set) = (values.len() > LONGEST_LIST).then(set).flatten() {
        Expr::test(Kind::MayJoin(Arc::new(set)), vec![key_of(expr)])
    } else {
        let literals = values.into_iter().map(|value| Expr::literal(value.clone(), expr.ty.clone()));
        Expr::test(Kind::In, std::iter::once(expr.clone()).chain(literals).collect())
    }
}

/// For each key that reads the row, that it has one of the values at its position in these rows.
pub(crate) fn keyed_by(keys: &[Expr], rows: &[Vec<Value>]) -> Vec<Expr> {
    let varying = keys.iter().enumerate().filter(|(_, key)| !key.reads().is_empty() && !rows.is_empty());
    varying.map(|(position, key)| among(key, rows.iter().map(|row| &row[position]))).collect()
}

/// That more than `count` of a bag's tuples meet the conditions, which read the picks.
pub(crate) fn has_more_than(count: i64, bag: Expr, picks: Vec<Pick>, conditions: Vec<Expr>) -> Expr {
    let items = Plan::new(Op::Items { bag, picks, keeps_null: false }, Vec::new(), Origin::default());
    let counted = Expr::reduce(items.filter(conditions), Aggregate::count_rows());
    Expr::test(Kind::Compare(Comparison::Greater), vec![counted, Expr::long(count)])
}

/// The conditions with each of these columns replaced by its definition, less any that grow too large.
pub(crate) fn substituted(conditions: impl IntoIterator<Item = Expr>, definitions: &[(Column, Expr)]) -> Vec<Expr> {
    let substitute = |mut condition: Expr| {
        condition.substitute(definitions);
        condition.rewrite(&mut |expr| {
            if let (Kind::Field(position), [tuple @ Expr { kind: Kind::Tuple, .. }]) = (&expr.kind, &*expr.args)
                && let Some(field) = tuple.args.get(*position)
            {
                *expr = field.clone();
            }
        });
        let mut parts = 0..MOST_PARTS;
        let is_too_large = condition.any(&mut |_| parts.next().is_none());
        if is_too_large { Vec::new() } else { condition.conjuncts() }
    };
    conditions.into_iter().flat_map(substitute).collect()
}

/// Conditions on the first columns, as conditions on the second at the same positions.
pub(crate) fn renamed(conditions: impl IntoIterator<Item = Expr>, from: &[Column], to: &[Column]) -> Vec<Expr> {
    substituted(conditions, &from.iter().cloned().zip(to.iter().map(Expr::from)).collect::<Vec<_>>())
}

/// For each row, whether the condition is true of it. If it cannot be worked out for one, it is true of none.
pub(crate) fn holds(condition: &Expr, columns: &[Column], rows: &[Vec<Value>]) -> Vec<bool> {
    let reads = condition.reads();
    let array = |(position, column): (usize, &Column)| {
        Some((column.id, column_of(&column.ty, rows.iter().map(|row| &row[position])).ok()?))
    };
    let arrays = columns.iter().enumerate().filter(|(_, column)| reads.contains(&column.id)).map(array);
    let selected = arrays
        .collect::<Option<_>>()
        .filter(|_| !rows.is_empty())
        .and_then(|arrays| pigiron_eval::select(condition, &Rows::new(arrays, rows.len()), &Warnings::default()).ok());
    selected.map_or_else(|| vec![false; rows.len()], |selected| selected.iter().collect())
}

/// The first `most` of the rows that meet all the conditions.
pub(crate) fn meeting(conditions: &[Expr], columns: &[Column], rows: &[Vec<Value>], most: usize) -> Vec<Vec<Value>> {
    let passes = holds(&Expr::all(conditions.to_vec()), columns, rows);
    rows.iter().zip(passes).filter(|(_, passes)| *passes).map(|(row, _)| row.clone()).take(most).collect()
}
