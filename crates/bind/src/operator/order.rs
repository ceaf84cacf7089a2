//! ORDER, LIMIT and RANK.

use pigiron_data::Type;
use pigiron_plan::{Column, Expr, Op, SortKey};
use pigiron_syntax::{Diagnostic, Result, ast};

use crate::context::Context;
use crate::expr::Scope;
use crate::names::check_distinct;
use crate::row::{Item, Named, Rows};

pub(super) fn sort(scope: &Scope<'_>, keys: &[ast::SortKey], using: Option<&ast::FunctionSpec>) -> Result<Op> {
    if let Some(using) = using {
        return Err(Diagnostic::unsupported(using.span, format!("the Java comparator `{}`", using.name.value)));
    }
    sort_keys(scope, keys).map(Op::Sort)
}

fn sort_keys(scope: &Scope<'_>, keys: &[ast::SortKey]) -> Result<Vec<SortKey>> {
    let mut bound = Vec::new();
    for &ast::SortKey { ref key, descending } in keys {
        bound.extend(scope.items(key)?.into_iter().map(|item| SortKey { expr: item.into_named().expr, descending }));
    }
    Ok(bound)
}

/// In a block, the count can read the row that the bag belongs to.
pub(super) fn limit(scope: &Scope<'_>, count: &ast::Expr, is_top_level: bool) -> Result<Op> {
    let rows = if is_top_level { same_for_all_rows(scope, "LIMIT", count)? } else { scope.expr(count)? };
    if !matches!(rows.ty, Type::Int | Type::Long) && !rows.ty.is_untyped() {
        return Err(scope.wrong_type("LIMIT needs an int or a long", &rows.ty, count.span));
    }
    Ok(Op::Limit(scope.context.cast(rows, &Type::Long, count.span)))
}

pub(super) fn same_for_all_rows(scope: &Scope<'_>, operator: &str, amount: &ast::Expr) -> Result<Expr> {
    let expr = scope.expr(amount)?;
    if expr.reads().is_empty() {
        return Ok(expr);
    }
    Err(Diagnostic::invalid(
        amount.span,
        format!("{operator} cannot depend on a field of {}", scope.row.schema().called()),
    )
    .hint("use a constant, or a field of a relation that has one row, as in `totals.n`"))
}

pub(super) fn rank(context: &Context<'_>, rows: Rows, keys: &[ast::SortKey], dense: bool) -> Result<Rows> {
    let keys = sort_keys(&Scope::new(context, &rows.row), keys)?;
    let name = format!("rank_{}", rows.row.name);
    let others = rows.row.schema.iter().flatten().filter_map(|field| field.name.as_deref());
    check_distinct(others.chain([name.as_str()]).map(|name| (name, context.origin.span)))?;

    let rank = Column::new(Some(&name), Type::Long);
    let items = std::iter::once(Item::One(Named::new(name, Expr::from(&rank)))).chain(rows.row.items()).collect();
    Ok(context.project(rows.plan.then(Op::Rank { keys, dense, rank }), items))
}
