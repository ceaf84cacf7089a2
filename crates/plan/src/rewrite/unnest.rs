//! A nested block on a GROUP as ordinary operators on the GROUP's input, all of which can spill. No bag is built, so
//! one can be larger than memory.
//!
//! A nested ORDER becomes a sort by the group's keys and its own, DISTINCT takes in the keys, and LIMIT numbers the
//! rows. An aggregate of the result is a second GROUP, joined to the first; FLATTEN is a join with the rows. This is
//! slower than bags that fit, so the engine applies it only to an input that has spilled.

mod nested;

use pigiron_data::Value;

use self::nested::{Bags, Flat, numbered};
use super::fuse_nested::fuse;
use crate::{
    Aggregate, Column, Expr, FieldSet, Group, JoinKind, Kind, Op, Pick, Plan, Presence, Reducer, Side, SortKey, Trim,
};

/// The GROUP at the bottom of some FOREACHes and FILTERs, if it builds bags of any size.
pub fn groups_under(plan: &Plan) -> Option<&Plan> {
    let group = steps(plan).last()?.inputs.first()?;
    let Op::Group(Group { sides, .. }) = &group.op else { return None };
    sides[0].aggregates.iter().any(|(_, aggregate)| is_unbounded(aggregate)).then_some(group)
}

/// From the top down. A longer run is not one block, and looking down it from each step would take quadratic time.
fn steps(plan: &Plan) -> impl Iterator<Item = &Plan> {
    const MOST_STEPS: usize = 16;
    let below = std::iter::successors(Some(plan), |plan| plan.inputs.first());
    below.take_while(|plan| matches!(plan.op, Op::Project(_) | Op::Filter(_) | Op::Flatten { .. })).take(MOST_STEPS)
}

fn is_unbounded(aggregate: &Aggregate) -> bool {
    aggregate.reducer == Reducer::Collect && matches!(aggregate.trim, None | Some(Trim::Distinct))
}

/// A plan with the `wanted` columns of this one, unless a bag is needed whole. The GROUP's input is read several times.
/// If it `is_sorted`, bags keep its order.
pub fn unnest(plan: &Plan, wanted: &FieldSet, is_sorted: bool) -> Option<Plan> {
    let mut groups = groups_under(plan)?.clone();
    let Op::Group(Group { keys, sides }) = &mut groups.op else { return None };
    let side = &mut sides[0];
    if side.exprs().any(Expr::is_volatile) {
        return None;
    }
    let bags = side.aggregates.extract_if(.., |(_, aggregate)| is_unbounded(aggregate)).collect();
    let bags = Bags { input: groups.inputs[0].clone(), keys: side.keys.clone(), bags, is_sorted };
    let has_several_flattens = steps(plan).filter(|step| matches!(step.op, Op::Flatten { .. })).count() > 1;
    let mut block = Block {
        bags,
        keys: keys.clone(),
        plan: groups,
        aliases: Vec::new(),
        order: None,
        has_dropped_groups: false,
        has_several_flattens,
    };
    steps(plan).collect::<Vec<_>>().into_iter().rev().try_for_each(|step| block.step(step))?;
    let mut columns = plan.columns();
    columns.retain(|column| wanted.contains(&column.id));
    let mut last = Op::Project(columns.iter().map(Column::passed).collect());
    last.exprs_mut().into_iter().try_for_each(|expr| block.resolve(expr))?;
    let rows = match block.order {
        Some(order) => block.plan.then(Op::Sort(ascending(&block.keys).chain(order).collect())),
        None => block.plan,
    };
    Some(rows.then(last))
}

fn ascending(columns: &[Column]) -> impl Iterator<Item = SortKey> {
    columns.iter().map(|column| SortKey { expr: column.into(), descending: false })
}

/// The steps so far.
struct Block {
    bags: Bags,
    /// It has the group's keys and the columns that `order` reads, and none that is a large bag.
    plan: Plan,
    keys: Vec<Column>,
    /// Columns that stand for large bags, and how each is made from the group's own.
    aliases: Vec<(Column, Expr)>,
    /// Once a bag is flattened: the order of the rows of one group.
    order: Option<Vec<SortKey>>,
    /// Nested plans run on the rows of all groups, so from here on they must not be able to fail.
    has_dropped_groups: bool,
    has_several_flattens: bool,
}

impl Block {
    fn step(&mut self, step: &Plan) -> Option<()> {
        let mut op = step.op.clone();
        for expr in op.exprs_mut() {
            expr.substitute(&self.aliases);
            fuse(expr);
        }
        match &mut op {
            Op::Flatten { list, picks } if self.bags.is_large(list) => {
                self.flatten(list, picks)?;
                self.has_dropped_groups = true;
                return Some(());
            }
            Op::Project(columns) => {
                self.aliases
                    .extend(columns.extract_if(.., |(_, expr)| self.bags.is_large(expr) && !expr.is_volatile()));
                let ordered_by = self.order.iter().flatten().filter_map(|key| key.expr.as_column());
                let carried: Vec<_> = self.keys.iter().chain(ordered_by).collect();
                columns.retain(|(column, _)| !carried.contains(&column));
                columns.extend(carried.into_iter().map(Column::passed));
            }
            _ => {}
        }
        op.exprs_mut().into_iter().try_for_each(|expr| self.lift_reductions(expr))?;
        self.plan = Plan { op, inputs: vec![self.plan.take()], origin: step.origin.clone() };
        self.has_dropped_groups |= !matches!(step.op, Op::Project(_));
        if self.has_several_flattens && matches!(step.op, Op::Flatten { .. }) {
            let (plan, place) = numbered(self.plan.take());
            self.plan = plan;
            self.order.get_or_insert_default().extend(ascending(&[place]));
        }
        Some(())
    }

    fn resolve(&mut self, expr: &mut Expr) -> Option<()> {
        expr.substitute(&self.aliases);
        self.lift_reductions(expr)
    }

    /// Replaces each reduction of a large bag by a column that is joined on.
    fn lift_reductions(&mut self, expr: &mut Expr) -> Option<()> {
        if !self.bags.are_read_by(expr) {
            return Some(());
        }
        if let (Kind::Call(call), [Expr { kind: Kind::Reduce(nested), .. }]) = (&expr.kind, expr.args.as_mut_slice())
            && call.site().is_folded
        {
            nested.aggregate.trim = Some(Trim::Fold(call.clone(), expr.span));
        }
        let nested = match &expr.kind {
            Kind::Reduce(_) if self.has_dropped_groups && expr.can_fail() => return None,
            Kind::Reduce(nested) => nested,
            Kind::Column(_) => return None,
            _ => {
                // What a condition guards must not fail for the groups that it keeps from it.
                let is_guarded = |at: usize| expr.is_lazy_in(at) && self.bags.are_read_by(&expr.args[at]);
                if (0..expr.args.len()).any(|at| is_guarded(at) && !expr.args[at].is_pure()) {
                    return None;
                }
                return expr.args.iter_mut().try_for_each(|argument| self.lift_reductions(argument));
            }
        };
        let aggregate = Aggregate::clone(&nested.aggregate);
        if is_unbounded(&aggregate) && !nested.rows.has(|op| matches!(op, Op::Limit(_))) {
            return None;
        }
        let Flat { mut plan, keys, order } = self.bags.flatten(&nested.rows, aggregate.exprs())?;
        if aggregate.reducer == Reducer::Collect && !order.is_empty() {
            plan = plan.then(Op::Sort(ascending(&keys).chain(order).collect()));
        }
        let (result, nothing) = (Column::new(None, expr.ty.clone()), aggregate.of_nothing());
        let side = Side {
            keys: keys.iter().map(Expr::from).collect(),
            presence: Presence::Optional,
            aggregates: vec![(result.clone(), aggregate)],
        };
        let own = side.key_columns();
        // A tuple of nulls matches another.
        let on = [&self.keys, &own].map(|keys| Expr::tuple(keys.iter().map(Expr::from).collect()));
        let groups = plan.then(Op::Group(Group { keys: own, sides: vec![side] }));
        self.plan = self.plan.take().join(JoinKind::Left, vec![on.into()], groups);
        *expr = match nothing {
            Value::Null => (&result).into(),
            _ => {
                Expr::new(Kind::Coalesce, vec![(&result).into(), Expr::literal(nothing, result.ty.clone())], result.ty)
            }
        };
        Some(())
    }

    fn flatten(&mut self, list: &Expr, picks: &[Pick]) -> Option<()> {
        if self.has_dropped_groups && list.can_fail() {
            return None;
        }
        let items = Op::Items { bag: list.clone(), picks: picks.to_vec(), keeps_null: false };
        let tuple = Expr::tuple(picks.iter().map(|pick| (&pick.column).into()).collect());
        let rows = Plan::new(items, Vec::new(), self.plan.origin.0.clone());
        let mut whole = Expr::reduce(rows, Aggregate::new(Reducer::Collect, tuple));
        fuse(&mut whole);
        let Kind::Reduce(nested) = whole.kind else { return None };
        let Flat { plan, keys, order } = self.bags.flatten(&nested.rows, nested.aggregate.exprs())?;
        let Aggregate { argument, filter, .. } = nested.aggregate;
        let fields = picks.iter().map(|pick| pick.column.clone()).zip(argument?.args);
        let carried = keys.iter().chain(order.iter().filter_map(|key| key.expr.as_column())).map(Column::passed);
        let rows = plan.filter(filter.into_iter().collect()).then(Op::Project(carried.chain(fields).collect()));
        let on = self.keys.iter().zip(&keys).map(|(own, other)| (own.into(), other.into())).collect();
        self.plan = self.plan.take().join(JoinKind::NullsMatch, on, rows);
        self.order.get_or_insert_default().extend(order);
        Some(())
    }
}
