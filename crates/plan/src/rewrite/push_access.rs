//! Moves what reads part of a column down to the operator that makes the column, which then makes only that part.
//!
//! - `$2` of a row with no schema, and a cast of a loaded bytearray, become columns of the LOAD.
//! - An aggregate of a GROUP's bag becomes an aggregate of the GROUP, so the bag is never built.
//! - A bag that is still needed is built of only the fields and the rows that its reader uses.
//! - A field of a tuple, a value of a map or an aggregate of a loaded bag goes through a join, a sort or a UNION alone.

mod narrow;
mod provide;

use self::provide::request;
use super::Rewriter;
use super::prune_columns::prune_nested;
use crate::{Expr, Kind, Op, Plan, Reduction};

pub(super) fn apply(plan: Plan, _: &Rewriter) -> Plan {
    push(plan)
}

fn push(mut plan: Plan) -> Plan {
    let Plan { op, inputs, .. } = &mut plan;
    match op {
        Op::Flatten { list, picks } => {
            extract(list, inputs, false);
            narrow::flattened(list, picks, inputs);
        }
        // The scan tests each of these on its own.
        Op::Filter(Expr { kind: Kind::And, args, .. }) => {
            for (position, condition) in args.iter_mut().enumerate() {
                extract(condition, inputs, position > 0 && condition.can_fail());
            }
        }
        op => op.exprs_mut().into_iter().for_each(|expr| extract(expr, inputs, false)),
    }
    plan.map_inputs(push)
}

/// What `is_guarded` by a condition must not start to fail or warn for the rows that the condition keeps from it.
fn extract(expr: &mut Expr, inputs: &mut [Plan], is_guarded: bool) {
    for position in 0..expr.args.len() {
        let is_guarded = is_guarded || expr.is_lazy_in(position);
        extract(&mut expr.args[position], inputs, is_guarded);
    }
    if let Kind::Reduce(nested) = &mut expr.kind {
        let Reduction { rows, aggregate } = &mut **nested;
        let is_filtered = aggregate.filter.is_some();
        aggregate.exprs_mut().for_each(|expr| extract(expr, std::slice::from_mut(rows), is_filtered));
        *rows = push(rows.take());
        prune_nested(nested);
    }
    let may_move = !is_guarded || (!matches!(expr.kind, Kind::Cast(_)) && !expr.can_fail());
    if may_move && let Some(column) = request(expr, inputs) {
        *expr = Expr { ty: expr.ty.clone(), ..(&column).into() };
    } else {
        narrow::bags_of(expr, inputs, is_guarded);
    }
}
