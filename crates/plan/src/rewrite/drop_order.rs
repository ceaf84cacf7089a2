//! Drops an ORDER whose result goes only to operators that do not keep or look at the order of their rows.

use super::Rewriter;
use crate::{Op, Plan, Reducer};

pub(super) fn apply(plan: Plan, _: &Rewriter) -> Plan {
    drop_unseen(plan, true)
}

fn drop_unseen(plan: Plan, is_seen: bool) -> Plan {
    let input_is_seen = match &plan.op {
        Op::Sort(_) if !is_seen => return drop_unseen(plan.into_input(), false),
        Op::Limit(_) | Op::Stream { .. } => true,
        Op::Rank { keys, .. } => keys.is_empty(),
        // Pig promises no order inside a bag, but scripts sort before they group all the same.
        Op::Group(group) => {
            group.sides.iter().flat_map(|side| &side.aggregates).any(|(_, a)| a.reducer == Reducer::Collect)
        }
        Op::Sort(_) | Op::Distinct | Op::Join { .. } | Op::Window(_) | Op::Sql(_) => false,
        op => is_seen || op.exprs().into_iter().any(|expr| expr.is_volatile()),
    };
    plan.map_inputs(|input| drop_unseen(input, input_is_seen))
}
