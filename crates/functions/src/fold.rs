//! Users' aggregates: functions of a bag that can take it in parts, so that a GROUP need not build it.
//!
//! In place of the bag, the GROUP collects a **mixed** one. Each of its items is a pair of which one half is set: a
//! tuple of the bag, or a state that stands for many. Replacing items by a state is never required, so any operator
//! that can collect a bag can collect a mixed one.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray, UInt64Array};
use arrow::buffer::OffsetBuffer;
use arrow::compute::{filter, interleave, is_not_null, not, take};
use pigiron_data::layout::{self, downcast};
use pigiron_data::{Failure, Result, Type};

use crate::{Batch, Binding, Body, Warned};

/// Says that one argument, a bag, can be taken in parts. The steps get no others, which must be constants.
#[derive(Clone)]
pub struct Fold {
    pub argument: usize,
    pub steps: Steps,
}

#[derive(Clone)]
pub enum Steps {
    Partial(Arc<dyn Partial>),
    Streaming(Arc<dyn Streaming>),
}

/// An aggregate whose partial results combine in any order, like Pig's `Algebraic`.
pub trait Partial: Send + Sync {
    /// The type of a partial result.
    fn state(&self) -> Type;

    /// One state for each group. No group is empty.
    fn combine(&self, parts: &Parts) -> Result<ArrayRef>;

    /// The result of each group. `batch` takes any warnings.
    fn finish(&self, parts: &Parts, batch: &mut Batch<'_>) -> Result<ArrayRef>;
}

/// What is known of some groups, each of which is a row of both columns.
pub struct Parts {
    /// Bags of the tuples that are in no state yet.
    pub tuples: ArrayRef,
    /// Lists of states, laid out as open tuples.
    pub states: ArrayRef,
}

/// An aggregate that takes one group after another, each in pieces, like Pig's `Accumulator`.
pub trait Streaming: Send + Sync {
    fn start(&self) -> Result<Box<dyn Feed>>;

    /// The warnings of all its feeds since the last call.
    fn warnings(&self) -> Vec<Warned> {
        Vec::new()
    }
}

pub trait Feed: Send + Sync {
    /// Takes a bag for each of some groups, and gives the result of each that has ended. If the last `goes_on`, the
    /// first bag of the next call is more of it.
    fn feed(&mut self, bags: &ArrayRef, goes_on: bool) -> Result<ArrayRef>;
}

impl Binding {
    /// A function of one bag that consists of these steps alone. A null bag gives null.
    pub fn aggregate(bag: Type, output: Type, steps: Steps) -> Self {
        let fold = Fold { argument: 0, steps: steps.clone() };
        let kernel = move |batch: &mut Batch<'_>| {
            let tuples = batch.args[0].expand(batch.rows)?;
            let results = match &steps {
                Steps::Partial(partial) => {
                    let states = layout::nulls(&partial.state(), 0);
                    let states = layout::lists(OffsetBuffer::new_zeroed(batch.rows), states, None)?;
                    partial.finish(&Parts { tuples: Arc::clone(&tuples), states }, batch)?
                }
                Steps::Streaming(streaming) => {
                    let results = streaming.start()?.feed(&tuples, false)?;
                    batch.warnings.extend(streaming.warnings());
                    results
                }
            };
            layout::with_nulls(&results, tuples.nulls())
        };
        Self { fold: Some(fold), ..Self::kernel(vec![bag], output, kernel) }
    }

    /// The same function, of only a mixed bag.
    pub(crate) fn of_mixed_bag(self) -> Result<Self, String> {
        let Some(Fold { argument, steps }) = self.fold.clone() else {
            return Err("internal error: this function cannot take its bag in parts".into());
        };
        let state = match &steps {
            Steps::Partial(partial) => partial.state(),
            // A group is streamed whole or not at all, so its state is its result.
            Steps::Streaming(_) => self.output.ty.clone(),
        };
        let tuple = self.parameters[argument].item().unwrap_or(Type::Null);
        let kernel = move |batch: &mut Batch<'_>| {
            let parts = Parts::of(&batch.args[0].expand(batch.rows)?)?;
            match &steps {
                Steps::Partial(partial) => partial.finish(&parts, batch),
                Steps::Streaming(streaming) => {
                    let results = stream_the_rest(streaming.as_ref(), &parts)?;
                    batch.warnings.extend(streaming.warnings());
                    Ok(results)
                }
            }
        };
        let parameters = vec![Type::bag(Type::tuple_of([tuple, state]))];
        Ok(Self { parameters, body: Body::Kernel(Arc::new(kernel)), ..self })
    }
}

/// The result of each group: its one state, or else what its tuples give.
fn stream_the_rest(streaming: &dyn Streaming, parts: &Parts) -> Result<ArrayRef> {
    let (offsets, results) = layout::items(downcast(&parts.states)?)?;
    let waiting: Vec<usize> = offsets.lengths().enumerate().filter(|(_, states)| *states == 0).map(|it| it.0).collect();
    if waiting.is_empty() {
        return Ok(results);
    }
    let bags = take(&parts.tuples, &UInt64Array::from_iter_values(waiting.iter().map(|&row| row as u64)), None)?;
    let in_place = |failure: Failure| Failure { row: failure.row.and_then(|row| waiting.get(row).copied()), ..failure };
    let fresh = streaming.start()?.feed(&bags, false).map_err(in_place)?;
    let mut picks: Vec<_> = offsets[..offsets.len() - 1].iter().map(|&state| (0, state as usize)).collect();
    waiting.iter().enumerate().for_each(|(position, &row)| picks[row] = (1, position));
    Ok(interleave(&[&results, &checked(fresh, waiting.len())?], &picks)?)
}

impl Parts {
    /// Takes mixed bags apart.
    pub fn of(mixed: &ArrayRef) -> Result<Self> {
        let (offsets, items) = layout::items(downcast(mixed)?)?;
        let (tuples, states) = (layout::field(&items, 0)?, layout::field(&items, 1)?);
        let only = |values: &ArrayRef, kept: &BooleanArray| {
            let count = |run: &[i64]| kept.values().slice(run[0] as usize, (run[1] - run[0]) as usize).count_set_bits();
            let offsets = OffsetBuffer::from_lengths(offsets.windows(2).map(count));
            layout::lists(offsets, filter(values, kept)?, mixed.nulls().cloned())
        };
        let is_tuple = is_not_null(&tuples)?;
        Ok(Self { tuples: only(&tuples, &is_tuple)?, states: only(&states, &not(&is_tuple)?)? })
    }
}

/// Mixed bags of `tuple`s that hold only states, as many in each as `offsets` says.
pub fn bags_of_states(tuple: &Type, offsets: OffsetBuffer<i64>, states: ArrayRef) -> Result<ArrayRef> {
    let count = offsets[offsets.len() - 1] as usize;
    let items = layout::tuples(vec![layout::nulls(tuple, count), checked(states, count)?], None, count)?;
    layout::lists(offsets, items, None)
}

fn checked(values: ArrayRef, groups: usize) -> Result<ArrayRef> {
    let refuse = || Failure::new(format!("an aggregate gave {} values for {groups} groups", values.len()));
    if values.len() == groups { Ok(values) } else { Err(refuse()) }
}
