//! JOIN and CROSS: a chain of joins of two inputs, whose fields get the name of their input as a prefix.

use pigiron_plan::{Expr, JoinKind, Op, Plan};
use pigiron_syntax::{Diagnostic, Result, ast};

use super::keys::Keys;
use super::{Input, check_distinct_inputs};
use crate::context::Context;
use crate::expr::Scope;
use crate::row::Rows;

pub(super) fn join(
    context: &Context<'_>,
    mut inputs: Vec<Input>,
    sides: &[ast::JoinInput],
    kind: ast::JoinKind,
) -> Result<Rows> {
    check_distinct_inputs("JOIN", &inputs)?;
    let (kind, padded) = match kind {
        ast::JoinKind::Inner => (JoinKind::Inner, 0..0),
        ast::JoinKind::Left => (JoinKind::Left, 1..2),
        ast::JoinKind::Right => (JoinKind::Right, 0..1),
        ast::JoinKind::Full => (JoinKind::Full, 0..2),
    };
    if let Some(Input { rows, span }) = inputs[padded].iter().find(|input| input.rows.row.schema.is_none()) {
        return Err(Diagnostic::invalid(
            *span,
            format!("this outer join needs a schema for {}", rows.row.schema().called()),
        )
        .label("a missing row of it becomes one null for each field")
        .hint("name its fields with AS"));
    }
    let written = |(input, side): (&Input, &ast::JoinInput)| {
        Ok((Scope::new(context, &input.rows.row).keys(&side.keys)?, side.span))
    };
    let mut keys = Keys::unify(context, inputs.iter().zip(sides).map(written).collect::<Result<_>>()?)?;
    keys.compute_volatile(inputs.iter_mut().map(|input| &mut input.rows.plan));
    Ok(chain(context, inputs, kind, &keys.expanded(context)))
}

pub(super) fn cross(context: &Context<'_>, inputs: Vec<Input>) -> Result<Rows> {
    check_distinct_inputs("CROSS", &inputs)?;
    let keys = vec![Vec::new(); inputs.len()];
    Ok(chain(context, inputs, JoinKind::Inner, &keys))
}

/// Joins each later input to the first one's key.
fn chain(context: &Context<'_>, mut inputs: Vec<Input>, kind: JoinKind, keys: &[Vec<Expr>]) -> Rows {
    let rows = inputs.iter().map(|input| &input.rows.row);
    let items = rows.flat_map(|row| row.items().into_iter().map(|item| item.prefixed(&row.name))).collect();
    let first = inputs.remove(0).rows.plan;
    let plan = inputs.into_iter().zip(&keys[1..]).fold(first, |left, (right, right_keys)| {
        let keys = keys[0].iter().cloned().zip(right_keys.iter().cloned()).collect();
        Plan::new(Op::Join { kind, keys }, vec![left, right.rows.plan], context.origin.clone())
    });
    context.project(plan, items)
}
