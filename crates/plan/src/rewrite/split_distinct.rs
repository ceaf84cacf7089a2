//! Computes a nested DISTINCT by grouping twice: first by the keys and the distinct fields, then by the keys alone.
//!
//! No group then has to fit in memory or on one core, and `COUNT` of the result needs no bag at all. Several may
//! share the first grouping if they are of the same fields. A GROUP that builds any other bag stays as it is, and trims its bags as they grow.

use super::{Rewriter, for_nested};
use crate::{Aggregate, Column, Comparison, Expr, FieldSet, Group, Kind, Op, Plan, Presence, Reducer, Side, Trim};

pub(super) fn apply(plan: Plan, _: &Rewriter) -> Plan {
    split_all(plan, &mut FieldSet::new())
}

/// `distinct` gathers the bags that are known to hold no tuple twice.
fn split_all(plan: Plan, distinct: &mut FieldSet) -> Plan {
    let mut plan = plan.map_inputs(|input| split_all(input, distinct));
    for_nested(&mut plan, &mut |nested| {
        // A bag that is shown has to be sorted all the same, as Pig's is.
        if nested.aggregate.reducer != Reducer::Collect {
            skip_distinct(&mut nested.rows, distinct);
        }
    });
    if let Op::Group(Group { keys, sides }) = &mut plan.op
        && let [side] = sides.as_mut_slice()
        && let Some((bags, first)) = first_level(keys, side)
    {
        distinct.extend(bags);
        plan.inputs[0] = Plan::new(Op::Group(first), vec![plan.inputs[0].take()], plan.origin.0.clone());
    }
    plan
}

fn skip_distinct(rows: &mut Plan, distinct: &FieldSet) {
    match (&rows.op, rows.inputs.as_mut_slice()) {
        (Op::Distinct, [Plan { op: Op::Items { bag: Expr { kind: Kind::Column(bag), .. }, .. }, .. }])
            if distinct.contains(&bag.id) =>
        {
            *rows = rows.take().into_input();
        }
        (Op::Filter(_) | Op::Project(_), [input]) => skip_distinct(input, distinct),
        _ => {}
    }
}

/// If the side's bags are all for DISTINCTs of the same fields, turns the side into the second level, and gives the bags
/// and the first.
fn first_level(keys: &[Column], side: &mut Side) -> Option<(FieldSet, Group)> {
    let bags: Vec<_> = side.aggregates.iter().filter(|(_, it)| it.reducer == Reducer::Collect).cloned().collect();
    let tuple = bags.first()?.1.argument.clone().filter(|tuple| tuple.kind == Kind::Tuple)?;
    if !bags.iter().all(|(_, bag)| bag.trim == Some(Trim::Distinct) && bag.argument.as_ref() == Some(&tuple)) {
        return None;
    }
    let filters: Option<Vec<Expr>> = bags.iter().map(|(_, bag)| bag.filter.clone()).collect();
    let filter = filters.and_then(|filters| filters.into_iter().reduce(|a, b| Expr::test(Kind::Or, vec![a, b])));
    let mut first = Side { keys: std::mem::take(&mut side.keys), presence: Presence::Optional, aggregates: Vec::new() };
    let mut first_keys: Vec<Column> = keys.iter().map(Column::twin).collect();
    let again = |(key, own): (&Column, &Expr)| if own.as_literal().is_some() { own.clone() } else { key.into() };
    side.keys = first_keys.iter().zip(&first.keys).map(again).collect();
    let fields: Vec<Column> = tuple.args.iter().map(|field| Column::new(None, field.ty.clone())).collect();
    first_keys.extend(fields.iter().cloned());
    first.keys.extend(tuple.args.into_iter().map(|field| match &filter {
        Some(filter) => field.only_where(filter.clone()),
        None => field,
    }));
    let mut partial = |aggregate: Aggregate| {
        let column = Column::new(None, aggregate.ty());
        first.aggregates.push((column.clone(), aggregate));
        Expr::from(&column)
    };
    for (_, aggregate) in &mut side.aggregates {
        *aggregate = match aggregate.reducer {
            Reducer::Collect => {
                let count = |filter| partial(Aggregate { filter: Some(filter), ..Aggregate::count_rows() });
                let passed = aggregate.filter.clone().map(count);
                let filter =
                    passed.map(|count| Expr::test(Kind::Compare(Comparison::Greater), vec![count, Expr::long(0)]));
                Aggregate {
                    filter,
                    ..Aggregate::new(Reducer::Collect, Expr::tuple(fields.iter().map(Expr::from).collect()))
                }
            }
            Reducer::CountRows | Reducer::Count => Aggregate::new(Reducer::Sum, partial(aggregate.clone())),
            reducer => Aggregate::new(reducer, partial(aggregate.clone())),
        };
    }
    Some((bags.iter().map(|(bag, _)| bag.id).collect(), Group { keys: first_keys, sides: vec![first] }))
}
