//! Finds the FLATTENs that can read a side's rows instead of its bag.

use std::collections::HashMap;

use pigiron_data::Value;

use crate::rewrite::Rewriter;
use crate::{Aggregate, Comparison, Expr, FieldId, Group, Kind, Op, Pick, Plan, Presence};

/// How often each column is read.
pub(super) type Reads = HashMap<FieldId, usize>;

/// A FLATTEN of a bag, or of `(IsEmpty(bag) ? {(...)} : bag)`, which is how scripts write an outer join.
pub(super) struct Flattened {
    pub bag: FieldId,
    pub picks: Vec<Pick>,
    /// The column that counts the bag's tuples, and the tuple that stands in for an empty bag.
    pub padding: Option<(FieldId, Value)>,
}

impl Flattened {
    fn of(list: &Expr, picks: &[Pick]) -> Option<Self> {
        let (Kind::If, [test, first, second]) = (&list.kind, list.args.as_slice()) else {
            return Some(Self { bag: list.as_column()?.id, picks: picks.to_vec(), padding: None });
        };
        let (default, bag) = match test.kind {
            Kind::Compare(Comparison::Equal) => (first, second),
            Kind::Compare(Comparison::NotEqual | Comparison::Greater) => (second, first),
            _ => return None,
        };
        let tuple = match default.as_literal()? {
            Value::Null => Value::Null,
            Value::Bag(tuples) if tuples.len() == 1 => tuples[0].clone(),
            _ => return None,
        };
        let count = test.args[0].as_column().filter(|_| test.args[1].as_literal() == Some(&Value::Long(0)))?;
        Some(Self { bag: bag.as_column()?.id, picks: picks.to_vec(), padding: Some((count.id, tuple)) })
    }

    /// A GROUP with nothing else to do stays: it is how a script brings the rows of each key together.
    fn needs_no_bag(&self, group: &Group, reads: &Reads) -> bool {
        let is_read_once = |id| reads.get(&id) == Some(&1);
        let side = group.sides.iter().find(|side| side.bags().eq([self.bag]) && is_read_once(self.bag));
        side.is_some_and(|side| match &self.padding {
            None => side.presence == Presence::Required && group.sides.len() + side.aggregates.len() > 2,
            Some((count, _)) => {
                let fits = |(column, aggregate): &(crate::Column, Aggregate)| {
                    aggregate.filter.is_none()
                        && (column.id == self.bag || (column.id == *count && *aggregate == Aggregate::count_rows()))
                };
                let is_alone = side.aggregates.len() == 2 && side.aggregates.iter().all(fits) && is_read_once(*count);
                is_alone && side.presence == Presence::Optional && group.sides.len() > 1
            }
        })
    }
}

/// Moves each FLATTEN that is the only reader of a bag down onto its Group, where [`take_flattens`] finds it.
pub(in crate::rewrite) fn sink_flattens(mut plan: Plan, _: &Rewriter) -> Plan {
    let reads = count_reads(&plan);
    sink_all(&mut plan, &reads);
    plan
}

pub(super) fn count_reads(plan: &Plan) -> Reads {
    let mut read: Vec<FieldId> = plan.ids().into_iter().collect();
    plan.visit(&mut |plan| match &plan.op {
        Op::Project(columns) => {
            let computed = columns.iter().filter(|(column, expr)| expr.as_column() != Some(column));
            read.extend(computed.flat_map(|(_, expr)| expr.reads()));
        }
        op if op.takes_whole_rows() => read.extend(plan.inputs.iter().flat_map(Plan::ids)),
        op => read.extend(op.reads()),
    });
    let mut counts = HashMap::new();
    read.into_iter().for_each(|id| *counts.entry(id).or_default() += 1);
    counts
}

fn sink_all(plan: &mut Plan, reads: &Reads) {
    plan.inputs.iter_mut().for_each(|input| sink_all(input, reads));
    if let Op::Flatten { list, picks } = &plan.op
        && sink(&mut plan.inputs[0], list, picks, reads)
    {
        *plan = plan.take().into_input();
    } else {
        super::rescan::join_with_groups(plan, reads);
    }
}

fn sink(plan: &mut Plan, list: &Expr, picks: &[Pick], reads: &Reads) -> bool {
    if plan.op.exprs().into_iter().any(Expr::is_volatile) {
        return false;
    }
    match &mut plan.op {
        Op::Group(group) => {
            let Some(flattened) = Flattened::of(list, picks) else { return false };
            // FLATTEN drops a group whose bag is empty, so the side is required even when the FLATTEN cannot move.
            for side in
                group.sides.iter_mut().filter(|side| side.presence == Presence::Optional && flattened.padding.is_none())
            {
                if side.bags().any(|bag| bag == flattened.bag) {
                    side.presence = Presence::Required;
                }
            }
            let moves = flattened.needs_no_bag(group, reads);
            if moves {
                *plan = plan.take().then(Op::Flatten { list: list.clone(), picks: picks.to_vec() });
            }
            moves
        }
        Op::Project(columns) => {
            let (used, mut below) = (list.reads(), list.clone());
            below.substitute(columns);
            let is_free = below.reads() == used || used.iter().all(|id| reads.get(id) == Some(&1));
            let moves =
                is_free && Flattened::of(&below, picks).is_some() && sink(&mut plan.inputs[0], &below, picks, reads);
            if moves {
                columns.retain(|(column, _)| !used.contains(&column.id));
                columns.extend(picks.iter().map(|pick| pick.column.passed()));
            }
            moves
        }
        Op::Filter(_) | Op::Flatten { .. } => sink(&mut plan.inputs[0], list, picks, reads),
        _ => false,
    }
}

/// If the plan is FLATTENs on a Group that need none of their bags built, removes them and gives them.
pub(super) fn take_flattens(plan: &mut Plan, reads: &Reads) -> Vec<Flattened> {
    let (mut all, mut below) = (Vec::new(), &*plan);
    while let Op::Flatten { list, picks } = &below.op
        && let Some(flattened) = Flattened::of(list, picks)
    {
        all.push(flattened);
        below = &below.inputs[0];
    }
    if !matches!(&below.op, Op::Group(group) if all.iter().all(|flattened| flattened.needs_no_bag(group, reads))) {
        return Vec::new();
    }
    (0..all.len()).for_each(|_| *plan = plan.take().into_input());
    all
}
