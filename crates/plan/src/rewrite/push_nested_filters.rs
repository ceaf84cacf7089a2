//! Moves a nested FILTER that all the aggregates of a GROUP ALL share into the scan.
//!
//! The one group is there if the input has any row, even one that fails the test. So a second scan adds the first
//! row, marked so that no aggregate counts it. With keys, every failing row could be a group, and nothing is gained.

use pigiron_data::{Type, Value};

use super::Rewriter;
use crate::expand::copy;
use crate::{Column, Expr, Op, Plan, Side};

pub(super) fn apply(mut plan: Plan, _: &Rewriter) -> Plan {
    plan.visit_mut(&mut |plan| {
        if let (Op::Group(group), [input]) = (&mut plan.op, plan.inputs.as_mut_slice()) {
            push(&mut group.sides[0], input);
        }
    });
    plan
}

fn push(side: &mut Side, input: &mut Plan) {
    if !side.keys.iter().all(|key| key.as_literal().is_some()) || !input.is_plain_scan() {
        return;
    }
    let shared = side.take_shared_conditions();
    if shared.is_empty() {
        return;
    }
    let (columns, counts) = (input.columns(), Column::new(None, Type::Boolean));
    let united: Vec<_> = columns.iter().map(|column| (column.clone(), Expr::from(&column.twin()))).collect();
    for (_, aggregate) in &mut side.aggregates {
        aggregate.filter = Some(Expr::all([Expr::from(&counts)].into_iter().chain(aggregate.filter.take()).collect()));
    }
    side.exprs_mut().for_each(|expr| expr.substitute(&united));
    let nulls = columns.iter().map(|column| (column.twin(), Expr::literal(Value::Null, column.ty.clone())));
    let first = copy(input).then(Op::Limit(Expr::long(1)));
    let first = first.then(Op::Project(nulls.chain([(counts.twin(), Expr::boolean(false))]).collect()));
    let passing = input.take().filter(shared).extend(vec![(counts.twin(), Expr::boolean(true))]);
    let columns = united.iter().filter_map(|(_, column)| column.as_column().cloned()).chain([counts]).collect();
    *input = Plan { op: Op::Union(columns), origin: passing.origin.clone(), inputs: vec![passing, first] };
}
