//! GROUP and DISTINCT as hash aggregation: first within each partition, then across them.

use pigiron_data::{Type, key};
use pigiron_plan::{Aggregate, Column, Expr, FieldId, Group, Kind, Op, Origin, Plan, Reducer};

use super::order::sort_partitions;
use super::stream::stand_in;
use super::{Demand, Lowering, Stream, key_of};
use crate::error::{Error, Result};
use crate::physical::aggregate::AggregateSpec;
use crate::physical::operator::{Combine, Combined, Merge, Operator};

impl Lowering<'_> {
    pub(super) fn group(&mut self, group: &Group, input: &Plan, origin: &Origin, demand: &Demand) -> Result<Stream> {
        let [side] = group.sides.as_slice() else { return Err(Error::bug("a COGROUP was not turned into joins")) };
        let keys = group.keys.iter().cloned().zip(side.keys.iter().cloned()).collect();
        let aggregates = side.aggregates.iter().filter(|(column, _)| demand.wants(column)).cloned().collect();
        self.aggregate(keys, aggregates, input, origin, demand)
    }

    pub(super) fn distinct(&mut self, input: &Plan, origin: &Origin) -> Result<Stream> {
        let keys = input.columns().iter().map(|column| (column.twin(), column.into())).collect::<Vec<_>>();
        let renamed =
            input.columns().into_iter().zip(keys.iter().map(|(twin, _)| Expr::from(twin))).collect::<Vec<_>>();
        let demand = Demand::unordered(keys.iter().map(|(twin, _)| twin.id).collect());
        self.aggregate(keys, Vec::new(), input, origin, &demand)?.project(renamed)
    }

    fn aggregate(
        &mut self,
        keys: Vec<(Column, Expr)>,
        mut aggregates: Vec<(Column, Aggregate)>,
        input: &Plan,
        origin: &Origin,
        demand: &Demand,
    ) -> Result<Stream> {
        let exprs =
            keys.iter().map(|(_, key)| key).chain(aggregates.iter().flat_map(|(_, aggregate)| aggregate.exprs()));
        let mut rows = self.lower(input, &Demand::unordered(exprs.flat_map(Expr::reads).collect()))?;
        let shown =
            |(column, key): &(Column, Expr)| if key.as_literal().is_some() { key.clone() } else { column.into() };
        let mut shown: Vec<Expr> = keys.iter().map(shown).collect();
        let key = if shown.len() == 1 { shown.remove(0) } else { Expr::tuple(shown) };
        let is_sorted = matches!(&input.op, Op::Sort(by) if by.iter().map(|key| &key.expr).take(keys.len()).eq(keys.iter().map(|(_, key)| key)));
        let builds_bags = aggregates.iter().any(|(_, aggregate)| aggregate.reducer == Reducer::Collect);
        let (constants, keys): (Vec<_>, Vec<_>) = keys.into_iter().partition(|(_, key)| key.as_literal().is_some());
        let positions = rows.compute(keys.iter().map(|(_, key)| key.clone()))?;
        let mut hashed = Vec::new();
        for ((column, _), position) in keys.into_iter().zip(positions) {
            let value = Expr::from(&rows.columns[position]);
            if key::is_identity(&column.ty) {
                hashed.push((column, value));
            } else {
                hashed.push((Column::new(None, key::type_of(&column.ty)), key_of(&value)));
                // The key of a bag that does not fit is shown.
                let is_needed = builds_bags || demand.wants(&column);
                aggregates.extend(is_needed.then(|| (column, Aggregate::new(Reducer::First, value))));
            }
        }
        // With no key at all DataFusion gives a row even for no input, and Pig does not.
        let is_one_group = hashed.is_empty();
        hashed.extend(is_one_group.then(stand_in));
        let usual = if rows.is_large { self.config.threads } else { 1 };
        let partitions = if is_one_group { 1 } else { self.remote.and(origin.parallel).unwrap_or(usual) };
        // Rows that were sorted stay so inside their bags.
        let keeps_order = rows.in_order && builds_bags;
        // A cluster's shuffle keeps their order.
        let rows = if keeps_order && self.remote.is_none() { rows.gathered() } else { self.spread(rows)? };
        // Sorting by the keys would not keep that order, so then a streaming aggregate reads whole bags.
        let is_in_runs = is_one_group || (is_sorted && keeps_order);
        let streams = aggregates.iter().any(|(_, aggregate)| aggregate.streams()) && (is_in_runs || !keeps_order);
        let (rows, step) = inputs_of(rows, &hashed, &aggregates)?;
        let groups = if streams {
            aggregate_runs(rows, step, partitions, is_in_runs)?
        } else {
            let last = Merge { step, of_states: false, key, origin: origin.clone() };
            hash_aggregate(rows, last, partitions, builds_whole_bags(&aggregates))?
        };
        let columns: Vec<_> = groups.columns.iter().map(Column::passed).chain(constants).collect();
        groups.project(columns)
    }
}

/// The value to aggregate. DataFusion computes it for every row, so here it is kept from the rows that do not count.
fn argument_of(aggregate: &Aggregate, anything: &Expr) -> Expr {
    match (&aggregate.argument, &aggregate.filter) {
        (None, _) => anything.clone(),
        (Some(argument), Some(filter)) if needs_guard(argument) => argument.clone().only_where(filter.clone()),
        (Some(argument), _) => argument.clone(),
    }
}

/// Whether it could fail or warn.
fn needs_guard(argument: &Expr) -> bool {
    argument.any(&mut |expr| match &expr.kind {
        Kind::Cast(_) => !expr.args[0].ty.is_numeric(),
        Kind::Arithmetic(operator) => {
            matches!(operator, pigiron_plan::Arithmetic::Divide | pigiron_plan::Arithmetic::Remainder)
        }
        kind => matches!(kind, Kind::Call(_)),
    })
}

/// A part of such a bag is no smaller than its rows, so there is nothing to gain from aggregating in two steps.
fn builds_whole_bags(aggregates: &[(Column, Aggregate)]) -> bool {
    aggregates.iter().any(|(_, aggregate)| {
        aggregate.reducer == Reducer::Collect && (aggregate.trim.is_none() || aggregate.streams())
    })
}

/// The keys, arguments and filters as columns, and the aggregation of those.
fn inputs_of(
    mut rows: Stream,
    keys: &[(Column, Expr)],
    aggregates: &[(Column, Aggregate)],
) -> Result<(Stream, Combine)> {
    let arguments = aggregates.iter().map(|(_, aggregate)| argument_of(aggregate, &keys[0].1));
    let filters = aggregates.iter().filter_map(|(_, aggregate)| aggregate.filter.clone());
    let positions = rows.compute_only(keys.iter().map(|(_, key)| key.clone()).chain(arguments).chain(filters))?;
    let (key_positions, rest) = positions.split_at(keys.len());
    let (argument_positions, filter_positions) = rest.split_at(aggregates.len());
    let mut filter_positions = filter_positions.iter().copied();
    let combined = |((_, aggregate), &argument): (&(Column, Aggregate), &usize)| {
        let Aggregate { reducer, trim, .. } = aggregate.clone();
        let ty = aggregate.argument.as_ref().map_or(Type::Long, |argument| argument.ty.clone());
        let filter = aggregate.filter.as_ref().and_then(|_| filter_positions.next());
        Combined { function: AggregateSpec { reducer, argument: ty, trim }, argument, filter }
    };
    let whole = Combine {
        keys: key_positions.to_vec(),
        aggregates: aggregates.iter().zip(argument_positions).map(combined).collect(),
        columns: keys.iter().map(|(c, _)| c).chain(aggregates.iter().map(|(c, _)| c)).cloned().collect(),
    };
    Ok((rows, whole))
}

/// Brings each group's rows together with a sort, which can spill, so that no group has to fit in memory.
fn aggregate_runs(rows: Stream, whole: Combine, partitions: usize, is_in_runs: bool) -> Result<Stream> {
    let rows = match is_in_runs {
        true => rows.gathered(),
        false => sort_partitions(rows.by_hash(&whole.keys, partitions)?, &whole.keys),
    };
    let columns = whole.columns.clone();
    Stream::leaf(Operator::Runs(whole).on(rows.exec), columns, false, rows.is_large, &rows.reports)
}

fn hash_aggregate(mut rows: Stream, mut last: Merge, partitions: usize, builds_whole_bags: bool) -> Result<Stream> {
    let (mut keys, columns) = (last.step.keys.clone(), last.step.columns.clone());
    if !rows.is_clustered_by(&rows.ids_at(&keys)) {
        last.of_states = !builds_whole_bags && (rows.partitions() > 1 || partitions > 1);
        if last.of_states {
            let states = Operator::Combine(last.step.clone()).on(rows.exec);
            rows = Stream::leaf(states, columns.clone(), false, rows.is_large, &rows.reports)?;
            keys = (0..keys.len()).collect();
        }
        rows = rows.by_hash(&keys, partitions)?;
    }
    let grouped = |id: &FieldId| Some(columns[rows.ids_at(&keys).iter().position(|key| key == id)?].id);
    let hashed_by = rows.hashed_by.iter().filter_map(|hashed| hashed.iter().map(grouped).collect()).collect();
    Ok(Stream { exec: Operator::Merge(Box::new(last)).on(rows.exec), columns, in_order: false, hashed_by, ..rows })
}
