//! Groups rows before the joins that only look something up by the group's keys.
//!
//! A *lookup* is an input of a join that no aggregate reads and that has at most one row for each key. If the GROUP's
//! keys include those of the join, each group meets one such row or none, so the join can as well come after it: for
//! each group instead of each row, and after any FILTER of the groups. A window is moved in the same way.
//!
//! Only the data can say that a key is unique, so the engine applies this as the script runs.

use pigiron_data::{Type, Value};

use crate::join_graph::is_movable;
use crate::{
    Aggregate, Column, Expr, FieldSet, Group, JoinGraph, JoinKind, Kind, Op, Origin, Plan, Presence, Reducer, Side,
    Trim,
};

/// A plan that gives the same rows as another, if its lookups are what they seem.
pub struct Regrouped {
    pub plan: Plan,
    /// The inputs that are now grouped without the others.
    pub grouped: Vec<Plan>,
    /// Each of the others, and the keys whose values no two of its rows may share. Nulls count as equal.
    pub lookups: Vec<(Plan, Vec<Expr>)>,
}

/// Pairs of keys: one of the rows so far, and one of the lookup.
type Keys = Vec<(Expr, Expr)>;

/// For a plan whose top operator is a GROUP or a window.
pub fn group_before_join(plan: &Plan) -> Option<Regrouped> {
    let (side, joins) = match (&plan.op, plan.inputs.as_slice()) {
        (Op::Group(group), [joins]) => (&group.sides[0], joins),
        (Op::Window(side), [joins]) => (side, joins),
        _ => return None,
    };
    // The rows that find nothing to look up are now grouped too.
    let calls_user = side.aggregates.iter().any(|(_, aggregate)| matches!(aggregate.trim, Some(Trim::Fold(..))));
    if calls_user || !side.exprs().all(Expr::is_pure) {
        return None;
    }
    match (&plan.op, &joins.op) {
        (Op::Group(group), Op::Join { kind: JoinKind::Left | JoinKind::Right, .. }) => {
            before_outer_join(group, joins, &plan.origin.0)
        }
        _ if is_movable(joins) => before_inner_joins(plan, side, &JoinGraph::of(joins.clone())),
        _ => None,
    }
}

fn aggregated(side: &Side) -> FieldSet {
    side.aggregates.iter().flat_map(|(_, aggregate)| aggregate.exprs()).flat_map(Expr::reads).collect()
}

fn columns_of<'a>(inputs: impl IntoIterator<Item = &'a Plan>) -> FieldSet {
    inputs.into_iter().flat_map(Plan::ids).collect()
}

fn before_inner_joins(plan: &Plan, side: &Side, graph: &JoinGraph) -> Option<Regrouped> {
    let fixed = &aggregated(side) | &graph.tested();
    let is_fixed = |input: &&Plan| !input.ids().is_disjoint(&fixed);
    let (mut grouped, mut lookups): (Vec<&Plan>, _) = (graph.inputs.iter().collect(), None);
    for candidate in graph.inputs.iter().filter(|input| !is_fixed(input)) {
        // What is joined only through a lookup is one too.
        let (first, others) = grouped.iter().filter(|&&input| input != candidate).partition(|input| is_fixed(input));
        let (fewer, _) = connect(graph, first, others);
        let after = graph.inputs.iter().filter(|input| !fewer.contains(input)).collect::<Vec<_>>();
        let (columns, count) = (columns_of(fewer.iter().copied()), after.len());
        let (_, joined) = connect(graph, fewer.clone(), after);
        let is_key = |key: &Expr| side.keys.iter().any(|own| graph.are_equal(own, key));
        let mut keys = joined.iter().flat_map(|(_, keys)| keys).filter(|(key, _)| key.reads().is_subset(&columns));
        let is_on_one_side = |key: &Expr| key.reads().is_subset(&columns) || key.reads().is_disjoint(&columns);
        if joined.len() == count && keys.all(|(key, _)| is_key(key)) && side.keys.iter().all(is_on_one_side) {
            (grouped, lookups) = (fewer, Some(joined));
        }
    }
    let mut lookups = lookups?;
    let (rows, columns) = (graph.join(&grouped)?, columns_of(grouped.iter().copied()));
    let looked_up_by = lookups.iter_mut().flat_map(|(_, keys)| keys).map(|(key, _)| key);
    let looked_up_by = looked_up_by.filter(|key| key.reads().is_subset(&columns));
    let is_own = |key: &Expr| key.reads().is_subset(&columns);
    let (first, later) = match &plan.op {
        Op::Group(group) => {
            let (mut keys, later): (Vec<_>, Vec<_>) =
                group.keys.iter().cloned().zip(side.keys.iter().cloned()).partition(|(_, key)| is_own(key));
            looked_up_by.for_each(|key| *key = (&column_for(key, &mut keys)).into());
            (grouping(keys, side.aggregates.clone()), later)
        }
        _ => {
            let mut keys: Vec<_> = side.keys.iter().filter(|key| is_own(key)).cloned().collect();
            looked_up_by.for_each(|key| keys.extend((!keys.contains(key)).then(|| key.clone())));
            (Op::Window(Side { keys, ..side.clone() }), Vec::new())
        }
    };
    let join =
        |rows: Plan, (lookup, keys): &(&Plan, Keys)| rows.join(JoinKind::Inner, keys.clone(), Plan::clone(lookup));
    let own_keys = |keys: Keys| keys.into_iter().map(|(_, own)| own).collect();
    Some(Regrouped {
        plan: lookups.iter().fold(Plan::new(first, vec![rows], plan.origin.0.clone()), join).extend(later),
        grouped: grouped.into_iter().cloned().collect(),
        lookups: lookups.into_iter().map(|(lookup, keys)| (lookup.clone(), own_keys(keys))).collect(),
    })
}

/// Adds to `joined` all of `others` that keys lead to. Also gives each that it added, with those keys.
fn connect<'a>(
    graph: &JoinGraph,
    mut joined: Vec<&'a Plan>,
    mut others: Vec<&'a Plan>,
) -> (Vec<&'a Plan>, Vec<(&'a Plan, Keys)>) {
    let mut added = Vec::new();
    loop {
        let columns = columns_of(joined.iter().copied());
        let mut keys = others.iter().map(|other| graph.keys_between(&columns, &other.ids())).enumerate();
        let Some((position, keys)) = keys.find(|(_, keys)| !keys.is_empty()) else { return (joined, added) };
        joined.push(others[position]);
        added.push((others.remove(position), keys));
    }
}

fn column_for(key: &Expr, keys: &mut Vec<(Column, Expr)>) -> Column {
    if let Some((column, _)) = keys.iter().find(|(_, known)| known == key) {
        return column.clone();
    }
    let column = key.as_column().map_or_else(|| Column::new(None, key.ty.clone()), Column::twin);
    keys.push((column.clone(), key.clone()));
    column
}

fn grouping(keys: Vec<(Column, Expr)>, aggregates: Vec<(Column, Aggregate)>) -> Op {
    let (columns, keys) = keys.into_iter().unzip();
    Op::Group(Group { keys: columns, sides: vec![Side { keys, presence: Presence::Optional, aggregates }] })
}

/// The lookup is the side whose rows are all kept. One with no match is a group of one row, padded with nulls.
fn before_outer_join(group: &Group, join: &Plan, origin: &Origin) -> Option<Regrouped> {
    let (Op::Join { kind, keys }, [left, right], side) = (&join.op, join.inputs.as_slice(), &group.sides[0]) else {
        return None;
    };
    let (lookup, rows, mut keys): (_, _, Keys) = match kind {
        JoinKind::Left => (left, right, keys.clone()),
        _ => (right, left, keys.iter().map(|(left, right)| (right.clone(), left.clone())).collect()),
    };
    let own = lookup.ids();
    if !aggregated(side).is_disjoint(&own)
        || !side.keys.iter().all(|key| key.reads().is_subset(&own))
        || !keys.iter().all(|(key, other)| side.keys.contains(key) && other.is_pure())
    {
        return None;
    }
    let mut first_keys = Vec::new();
    keys.iter_mut().for_each(|(_, key)| *key = (&column_for(key, &mut first_keys)).into());
    let is_unmatched = Expr::test(Kind::IsNull, vec![keys.first()?.1.clone()]);
    let nulls: Vec<_> = rows.columns().into_iter().map(|it| (it.clone(), Expr::literal(Value::Null, it.ty))).collect();
    let mut columns: Vec<_> = group.keys.iter().cloned().zip(side.keys.iter().cloned()).collect();
    let mut aggregates = side.aggregates.clone();
    for (column, aggregate) in &mut aggregates {
        let (result, mut padded) = (std::mem::replace(column, column.twin()), of_one_row(aggregate)?);
        padded.substitute(&nulls);
        let choices = vec![is_unmatched.clone(), padded, (&*column).into()];
        columns.push((result, Expr::new(Kind::If, choices, column.ty.clone())));
    }
    let groups = Plan::new(grouping(first_keys, aggregates), vec![rows.clone()], origin.clone());
    Some(Regrouped {
        lookups: vec![(lookup.clone(), keys.iter().map(|(own, _)| own.clone()).collect())],
        plan: lookup.clone().join(JoinKind::Left, keys, groups).then(Op::Project(columns)),
        grouped: vec![rows.clone()],
    })
}

fn of_one_row(aggregate: &Aggregate) -> Option<Expr> {
    let value = aggregate.argument.clone().unwrap_or_else(|| Expr::boolean(true));
    let value = aggregate.filter.iter().cloned().fold(value, Expr::only_where);
    match aggregate.reducer {
        Reducer::CountRows | Reducer::Count => {
            let choices = vec![Expr::test(Kind::IsNull, vec![value]), Expr::long(0), Expr::long(1)];
            Some(Expr::new(Kind::If, choices, Type::Long))
        }
        Reducer::Sum | Reducer::Min | Reducer::Max | Reducer::First => Some(value),
        _ => None,
    }
}
