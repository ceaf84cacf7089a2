//! Folds values into one result for each group, for hash aggregation and for reductions of bags alike.

mod bytes;
mod collect;
mod datetimes;
mod numbers;
mod slots;
mod streamed;
mod trimmed;

use arrow::array::{Array, ArrayRef, BooleanArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{Float32Type, Float64Type, Int32Type, Int64Type};
use pigiron_data::{Failure, Result, Type};
use pigiron_functions::Streaming;
use pigiron_plan::{Reducer, Trim};

use crate::kernel::arithmetic::by_primitive;
use crate::kernel::where_valid;

/// The running results of groups numbered from 0. A partial result, or state, has the type of a final one.
pub trait Accumulator: Send + Sync {
    /// Adds each row for which `filter` is true to its group. `values` is absent only for [`Reducer::CountRows`].
    /// There are now `total_groups` groups, with or without rows.
    fn update(
        &mut self,
        values: Option<&ArrayRef>,
        groups: &[usize],
        filter: Option<&BooleanArray>,
        total_groups: usize,
    ) -> Result<()>;

    /// Adds the results of other accumulators of this kind.
    fn merge(&mut self, states: &ArrayRef, groups: &[usize], total_groups: usize) -> Result<()>;

    /// Gives and forgets the results of all groups, or of the `first` few; the rest are then numbered from 0.
    fn emit(&mut self, first: Option<usize>) -> Result<ArrayRef>;

    /// The result of each row as a group of its own.
    fn states_of_rows(&self, values: Option<&ArrayRef>, filter: Option<&BooleanArray>, rows: usize)
    -> Result<ArrayRef>;

    /// The bytes that it holds. Takes constant time.
    fn size(&self) -> usize;
}

/// `argument` is the type of the values; the counts ignore it.
pub fn accumulator(reducer: Reducer, argument: &Type) -> Box<dyn Accumulator> {
    match reducer {
        Reducer::CountRows | Reducer::Count => Box::new(numbers::Count::new(reducer == Reducer::Count)),
        Reducer::Collect => Box::new(collect::Collect::new(argument)),
        _ if *argument == Type::DateTime => Box::new(datetimes::DateTimes::new(reducer)),
        _ => {
            by_primitive!(argument, T => numbers::of::<T>(reducer), _ => Box::new(bytes::Fold::new(reducer, argument)))
        }
    }
}

/// Like the accumulator of [`Reducer::Collect`], but its bags may lack the tuples that `trim` lets go.
pub fn trimming_accumulator(tuple: &Type, trim: &Trim) -> Box<dyn Accumulator> {
    match trimmed::Trimmed::new(tuple, trim) {
        Some(trimmed) => Box::new(trimmed),
        None => accumulator(Reducer::Collect, tuple),
    }
}

/// For mixed bags of these items, when the groups come one after another. It emits only those that have ended.
pub fn streaming_accumulator(item: &Type, aggregate: &dyn Streaming) -> Result<Box<dyn Accumulator>> {
    Ok(Box::new(streamed::Streamed::new(item, aggregate.start()?)))
}

/// The type of the tuples among the items of a mixed bag.
fn tuple_of_mixed(item: &Type) -> &Type {
    if let Type::Tuple(halves) = item { &halves[0].ty } else { item }
}

fn required(values: Option<&ArrayRef>) -> Result<&ArrayRef> {
    values.ok_or_else(|| Failure::new("internal error: an aggregate has no argument"))
}

/// The rows that pass the filter and have a value; nothing if that is all of them.
fn counted(values: Option<&ArrayRef>, filter: Option<&BooleanArray>) -> Option<NullBuffer> {
    let passed = filter.map(|filter| NullBuffer::new(where_valid(filter.values().clone(), filter.nulls())));
    NullBuffer::union(values.and_then(Array::nulls), passed.as_ref()).filter(|rows| rows.null_count() > 0)
}

/// Removes the first items, or all.
fn split_off_first<T>(items: &mut Vec<T>, first: Option<usize>) -> Vec<T> {
    match first {
        Some(first) if first < items.len() => items.drain(..first).collect(),
        _ => std::mem::take(items),
    }
}
