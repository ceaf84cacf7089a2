//! Builds bags whose reader needs only the first few tuples, the distinct ones or a partial aggregate, and shrinks them
//! to that whenever tuples pile up.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray};
use arrow::buffer::OffsetBuffer;
use pigiron_data::{Failure, Result, Type, layout};
use pigiron_functions::{Partial, Parts, Steps, bags_of_states};
use pigiron_plan::{Aggregate, Column, Expr, Kind, Op, Origin, Part, Pick, Plan, Reducer, SortKey, Trim};

use super::Accumulator;
use super::collect::Collect;
use crate::{Rows, Warnings, evaluate};

/// Few enough that a trim works in the cache, and enough that it is rare.
const LEAST_NEW_TUPLES: usize = 1 << 15;

pub struct Trimmed {
    bags: Collect,
    trim: Shrink,
    tuples: usize,
    next_trim: usize,
    /// Whether the last trim dropped enough to be worth its time.
    pays: bool,
}

/// Bags in, bags with the same meaning for their reader out.
type Shrink = Box<dyn Fn(ArrayRef) -> Result<ArrayRef> + Send + Sync>;

/// Keeps the tuples that a nested plan does.
fn keeping(tuple: &Type, plan: impl FnOnce(Plan, &Column) -> Plan) -> Shrink {
    let (column, whole) = (Column::new(None, Type::bag(tuple.clone())), Column::new(None, tuple.clone()));
    let picks = vec![Pick { column: whole.clone(), part: Part::Whole }];
    let items = Plan::new(Op::Items { bag: (&column).into(), picks, keeps_null: false }, Vec::new(), Origin::default());
    let kept = Expr::reduce(plan(items, &whole), Aggregate::new(Reducer::Collect, (&whole).into()));
    Box::new(move |bags| {
        let groups = bags.len();
        let kept = evaluate(&kept, &Rows::new(vec![(column.id, bags)], groups), &Warnings::default());
        layout::compact(&kept.map_err(|error| Failure::new(error.message))?.expand(groups)?)
    })
}

/// Leaves one state in each mixed bag that holds anything.
fn combining(item: &Type, aggregate: Arc<dyn Partial>) -> Shrink {
    let tuple = super::tuple_of_mixed(item).clone();
    Box::new(move |bags| {
        let (offsets, _) = layout::items(layout::downcast(&bags)?)?;
        let is_used: BooleanArray = offsets.lengths().map(|length| Some(length > 0)).collect();
        let states = aggregate.combine(&Parts::of(&arrow::compute::filter(&bags, &is_used)?)?)?;
        bags_of_states(&tuple, OffsetBuffer::from_lengths(offsets.lengths().map(|length| length.min(1))), states)
    })
}

impl Trimmed {
    /// There is none for an aggregate that streams, which cannot take groups side by side.
    pub fn new(tuple: &Type, trim: &Trim) -> Option<Self> {
        let key = |whole: &Column, &(position, descending): &(usize, bool)| {
            let ty = match tuple {
                Type::Tuple(fields) => fields[position].ty.clone(),
                _ => tuple.item().unwrap_or(Type::Null),
            };
            SortKey { expr: Expr::new(Kind::Field(position), vec![whole.into()], ty), descending }
        };
        let trim = match (trim, trim.steps()) {
            (Trim::Distinct, _) => keeping(tuple, |items, _| items.then(Op::Distinct)),
            (Trim::Top { keys, count }, _) => keeping(tuple, |items, whole| {
                let sorted = items.then(Op::Sort(keys.iter().map(|it| key(whole, it)).collect()));
                sorted.then(Op::Limit(Expr::long(*count as i64)))
            }),
            (Trim::Fold(..), Some(Steps::Partial(aggregate))) => combining(tuple, Arc::clone(aggregate)),
            (Trim::Fold(..), _) => return None,
        };
        Some(Self { bags: Collect::new(tuple), trim, tuples: 0, next_trim: LEAST_NEW_TUPLES, pays: true })
    }

    fn added(&mut self, tuples: usize, groups: usize) -> Result<()> {
        self.tuples += tuples;
        // A trim also takes time for every group.
        if self.tuples < self.next_trim + 4 * groups {
            return Ok(());
        }
        let bags = self.bags.emit(None)?;
        let bags = (self.trim)(bags)?;
        let kept = count_tuples(&bags)?;
        self.pays = kept < self.tuples / 2;
        self.next_trim = LEAST_NEW_TUPLES + kept * if self.pays { 4 } else { 16 };
        self.tuples = kept;
        self.bags.merge(&bags, &(0..groups).collect::<Vec<_>>(), groups)
    }
}

fn count_tuples(bags: &ArrayRef) -> Result<usize> {
    Ok(layout::items(layout::downcast(bags)?)?.1.len())
}

impl Accumulator for Trimmed {
    fn update(
        &mut self,
        values: Option<&ArrayRef>,
        groups: &[usize],
        filter: Option<&BooleanArray>,
        total: usize,
    ) -> Result<()> {
        self.bags.update(values, groups, filter, total)?;
        self.added(filter.map_or(groups.len(), BooleanArray::true_count), total)
    }

    fn merge(&mut self, states: &ArrayRef, groups: &[usize], total: usize) -> Result<()> {
        self.bags.merge(states, groups, total)?;
        self.added(count_tuples(states)?, total)
    }

    fn emit(&mut self, first: Option<usize>) -> Result<ArrayRef> {
        let bags = self.bags.emit(first)?;
        let tuples = count_tuples(&bags)?;
        self.tuples = self.tuples.saturating_sub(tuples);
        if self.pays && tuples > 8 * bags.len() { (self.trim)(bags) } else { Ok(bags) }
    }

    fn states_of_rows(
        &self,
        values: Option<&ArrayRef>,
        filter: Option<&BooleanArray>,
        rows: usize,
    ) -> Result<ArrayRef> {
        self.bags.states_of_rows(values, filter, rows)
    }

    fn size(&self) -> usize {
        self.bags.size()
    }
}
