//! Moves a FOREACH from between two inner joins to above them, so that they are one run and can be reordered.
//!
//! It may then be computed for more rows, so one that can fail or is volatile stays.

use super::Rewriter;
use super::fuse_projections::can_inline;
use crate::join_graph::{is_movable, is_of_one_input};
use crate::{Expr, JoinKind, Op, Plan};

/// Projections pile up on their way. A taller pile stays where it is, or a long script would take quadratic time.
const TALLEST_PILE: usize = 6;

pub(super) fn apply(plan: Plan, _: &Rewriter) -> Plan {
    lift_all(plan, false)
}

fn lift_all(plan: Plan, is_below_join: bool) -> Plan {
    let is_in_run = match &plan.op {
        Op::Join { kind, .. } => *kind == JoinKind::Inner,
        Op::Filter(_) | Op::Project(_) => is_below_join,
        _ => false,
    };
    let plan = plan.map_inputs(|input| lift_all(input, is_in_run));
    if is_in_run && !matches!(plan.op, Op::Project(_)) { lift(plan) } else { plan }
}

/// The top operator is a join or a filter.
fn lift(mut plan: Plan) -> Plan {
    let Some((side, op)) = (0..plan.inputs.len()).find_map(|side| Some((side, below(&plan.op, &plan.inputs[side])?)))
    else {
        return plan;
    };
    let mut projection = plan.inputs[side].take();
    if let Op::Project(columns) = &mut projection.op {
        columns.extend(plan.inputs.iter().flat_map(Plan::columns).map(|column| column.passed()));
    }
    (plan.op, plan.inputs[side]) = (op, projection.inputs.remove(0));
    Plan { inputs: vec![lift(plan)], ..projection }
}

/// What `op` would be below its input, if that is a projection of joins and the two can change places.
fn below(op: &Op, input: &Plan) -> Option<Op> {
    let Op::Project(definitions) = &input.op else { return None };
    let mut pile = std::iter::successors(Some(input), |plan| plan.inputs.first()).take(TALLEST_PILE + 1);
    let joins = pile.find(|plan| !matches!(plan.op, Op::Project(_))).filter(|plan| is_movable(plan))?;
    let is_pure = |op: &Op| op.exprs().into_iter().all(Expr::is_pure);
    if !is_pure(op) || !is_pure(&input.op) || !can_inline(definitions, op.exprs()) {
        return None;
    }
    let mut op = op.clone();
    op.exprs_mut().into_iter().for_each(|expr| expr.substitute(definitions));
    let joined = joins.ids();
    let ends_the_run = |key: &&Expr| key.reads().is_subset(&joined) && !is_of_one_input(key, joins);
    (matches!(op, Op::Filter(_)) || !op.exprs().iter().any(ends_the_run)).then_some(op)
}
