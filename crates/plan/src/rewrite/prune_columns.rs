//! Drops the columns, aggregates and picks that nothing reads, in nested plans too.

use super::{Rewriter, for_nested};
use crate::{Expr, FieldSet, Op, Plan, Reduction};

pub(super) fn apply(plan: Plan, _: &Rewriter) -> Plan {
    let wanted = plan.ids();
    prune(plan, wanted)
}

pub(super) fn prune_nested(nested: &mut Reduction) {
    nested.rows = prune(nested.rows.take(), nested.aggregate.exprs().flat_map(Expr::reads).collect());
}

fn prune(mut plan: Plan, wanted: FieldSet) -> Plan {
    match &mut plan.op {
        Op::Load { picks, .. } | Op::Use { picks, .. } | Op::Items { picks, .. } | Op::Flatten { picks, .. } => {
            picks.retain(|pick| wanted.contains(&pick.column.id));
        }
        Op::Stream { picks, .. } => picks.retain(|pick| wanted.contains(&pick.column.id)),
        Op::Project(columns) => columns.retain(|(column, _)| wanted.contains(&column.id)),
        Op::Group(group) => {
            for side in &mut group.sides {
                side.aggregates.retain(|(column, _)| wanted.contains(&column.id));
            }
        }
        Op::Window(side) => {
            side.aggregates.retain(|(column, _)| wanted.contains(&column.id));
            if side.aggregates.is_empty() {
                return prune(plan.into_input(), wanted);
            }
        }
        Op::Union(columns) => {
            for input in &mut plan.inputs {
                let pairs = input.columns().into_iter().zip(columns.iter());
                let kept: Vec<_> =
                    pairs.filter(|(_, column)| wanted.contains(&column.id)).map(|(own, _)| own).collect();
                *input = input.take().select(&kept);
            }
            columns.retain(|column| wanted.contains(&column.id));
        }
        _ => {}
    }
    for_nested(&mut plan, &mut prune_nested);
    let mut needs = plan.inputs.iter().map(|input| plan.op.needs(input, &wanted)).collect::<Vec<_>>().into_iter();
    plan.map_inputs(|input| prune(input, needs.next().unwrap_or_default()))
}
