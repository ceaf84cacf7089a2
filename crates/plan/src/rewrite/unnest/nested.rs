//! A nested plan in, a plan of the same rows for all groups together out.

use pigiron_data::Type;

use super::{ascending, is_unbounded};
use crate::{Aggregate, Arithmetic, Column, Comparison, Expr, Kind, Op, Plan, Presence, Reducer, Side, SortKey};

/// The large bags of a GROUP, and what they would be made from.
pub(super) struct Bags {
    pub input: Plan,
    pub keys: Vec<Expr>,
    pub bags: Vec<(Column, Aggregate)>,
    pub is_sorted: bool,
}

/// Rows with the keys of their groups. They are not sorted yet: `order` has columns for how they should be in a group.
pub(super) struct Flat {
    pub plan: Plan,
    pub keys: Vec<Column>,
    pub order: Vec<SortKey>,
}

impl Bags {
    pub fn are_read_by(&self, expr: &Expr) -> bool {
        let reads = expr.reads();
        self.bags.iter().any(|(bag, _)| reads.contains(&bag.id))
    }

    /// Whether it is one of the bags, or a nested alias of one.
    pub fn is_large(&self, expr: &Expr) -> bool {
        match &expr.kind {
            Kind::Column(_) => self.are_read_by(expr),
            Kind::Reduce(nested) => is_unbounded(&nested.aggregate) && self.are_read_by(expr),
            _ => false,
        }
    }

    /// `None` if the plan or its `readers` use a value from outside the bag, or if it has a CROSS.
    pub fn flatten<'a>(&self, rows: &Plan, mut readers: impl Iterator<Item = &'a Expr>) -> Option<Flat> {
        let columns = rows.ids();
        readers.all(|reader| reader.reads().is_subset(&columns)).then_some(())?;
        let input = match (&rows.op, rows.inputs.as_slice()) {
            (Op::Items { bag, picks, .. }, _) => {
                let (_, collect) = self.bags.iter().find(|(column, _)| Some(column) == bag.as_column())?;
                let tuple = collect.argument.as_ref()?;
                return Some(self.rows(collect, picks.iter().map(|pick| (pick.column.clone(), pick.of(tuple)))));
            }
            (_, [input]) => input,
            _ => return None,
        };
        let Flat { plan, keys, order } = self.flatten(input, rows.op.exprs().into_iter())?;
        let (plan, order) = match &rows.op {
            Op::Filter(_) | Op::Flatten { .. } => (plan.then(rows.op.clone()), order),
            Op::Project(columns) => {
                let carried = keys.iter().chain(order.iter().filter_map(|key| key.expr.as_column()));
                (plan.then(Op::Project(carried.map(Column::passed).chain(columns.clone()).collect())), order)
            }
            Op::Sort(by) => sorted(plan, by.clone(), order),
            Op::Distinct => {
                let columns = input.columns();
                let distinct = plan.select(&[keys.as_slice(), &columns].concat()).then(Op::Distinct);
                sorted(distinct, ascending(&columns).collect(), Vec::new())
            }
            Op::Limit(count @ Expr { kind: Kind::Literal(pigiron_data::Value::Long(0..)), .. }) => {
                first_rows(plan.then(Op::Sort(ascending(&keys).chain(order).collect())), &keys, count)
            }
            _ => return None,
        };
        Some(Flat { plan, keys, order })
    }

    fn rows(&self, collect: &Aggregate, fields: impl Iterator<Item = (Column, Expr)>) -> Flat {
        let (mut plan, mut places) = (self.input.clone(), Vec::new());
        if self.is_sorted {
            let (numbered, place) = numbered(plan);
            (plan, places) = (numbered, vec![place]);
        }
        let keys: Vec<_> = self.keys.iter().map(|key| Column::new(None, key.ty.clone())).collect();
        let columns =
            keys.iter().cloned().zip(self.keys.clone()).chain(places.iter().map(Column::passed)).chain(fields);
        let plan = plan.filter(collect.filter.iter().cloned().collect()).then(Op::Project(columns.collect()));
        Flat { plan, keys, order: ascending(&places).collect() }
    }
}

/// A nested ORDER keeps the `earlier` order of rows that tie.
fn sorted(plan: Plan, mut by: Vec<SortKey>, earlier: Vec<SortKey>) -> (Plan, Vec<SortKey>) {
    let as_column = |key: &mut SortKey| {
        let column = Column::new(None, key.expr.ty.clone());
        (column.clone(), std::mem::replace(&mut key.expr, (&column).into()))
    };
    let plan = plan.extend(by.iter_mut().map(as_column).collect());
    (plan, [by, earlier].concat())
}

pub(super) fn numbered(plan: Plan) -> (Plan, Column) {
    let rank = Column::new(None, Type::Long);
    (plan.then(Op::Rank { keys: Vec::new(), dense: false, rank: rank.clone() }), rank)
}

/// The rows that come fewer than `count` places after the first of their group.
fn first_rows(sorted: Plan, keys: &[Column], count: &Expr) -> (Plan, Vec<SortKey>) {
    let (plan, place) = numbered(sorted);
    let first = Column::new(None, Type::Long);
    let aggregates = vec![(first.clone(), Aggregate::new(Reducer::Min, (&place).into()))];
    let window = Side { keys: keys.iter().map(Expr::from).collect(), presence: Presence::Optional, aggregates };
    let distance =
        Expr::new(Kind::Arithmetic(Arithmetic::Subtract), vec![(&place).into(), (&first).into()], Type::Long);
    let is_near = Expr::test(Kind::Compare(Comparison::Less), vec![distance, count.clone()]);
    (plan.then(Op::Window(window)).filter(vec![is_near]), ascending(&[place]).collect())
}
