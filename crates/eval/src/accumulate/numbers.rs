//! Counts, and the sum, extremes and first of ints, longs, floats and doubles: one number for each group.

use std::sync::Arc;

use arrow::array::{ArrayRef, ArrowNativeTypeOp, ArrowPrimitiveType, BooleanArray, Int64Array, PrimitiveArray};
use arrow::buffer::NullBuffer;
use pigiron_data::layout::downcast;
use pigiron_data::{ROWS_AHEAD, Result, prefetch};
use pigiron_plan::Reducer;

use super::{Accumulator, counted, required, split_off_first};
use crate::kernel::bits;

/// With few groups, most rows would wait for the row before to update the same slot. So each group gets this many
/// partial results, which rows take turns at.
const LANES: usize = 8;
const FEW_GROUPS: usize = 32;
/// Below this the lanes cost more than they save, and doubles are added in Pig's order.
const MANY_ROWS: usize = 1024;
/// The slots of more groups than this are asked for ahead of their rows.
const CACHED_GROUPS: usize = 1 << 16;

/// Folds `value(row)` of each counted row into its group's slot. `seed` leaves a slot as it is.
#[inline]
fn fold<V: Copy, N: Copy>(
    slots: &mut [N],
    (groups, values): (&[usize], &[V]),
    counted: Option<&NullBuffer>,
    seed: N,
    number: impl Fn(V) -> N,
    step: impl Fn(N, N) -> N,
) {
    let add = |slot: &mut N, value: V| *slot = step(*slot, number(value));
    if slots.len() > CACHED_GROUPS {
        let add_row = |row: usize| {
            prefetch(slots, groups[(row + ROWS_AHEAD).min(groups.len() - 1)]);
            add(&mut slots[groups[row]], values[row]);
        };
        return match counted {
            Some(counted) => counted.valid_indices().for_each(add_row),
            None => (0..groups.len()).for_each(add_row),
        };
    }
    if let Some(counted) = counted {
        return counted.valid_indices().for_each(|row| add(&mut slots[groups[row]], values[row]));
    }
    let mut done = 0;
    if slots.len() <= FEW_GROUPS && groups.len() >= MANY_ROWS {
        let mut partials = [[seed; LANES]; FEW_GROUPS];
        for (groups, values) in groups.as_chunks::<LANES>().0.iter().zip(values.as_chunks::<LANES>().0) {
            for lane in 0..LANES {
                add(&mut partials[groups[lane] % FEW_GROUPS][lane], values[lane]);
            }
        }
        slots.iter_mut().zip(partials).for_each(|(slot, lanes)| *slot = lanes.into_iter().fold(*slot, &step));
        done = groups.len() - groups.len() % LANES;
    }
    groups[done..].iter().zip(&values[done..]).for_each(|(&group, &value)| add(&mut slots[group], value));
}

pub struct Count {
    skips_nulls: bool,
    counts: Vec<i64>,
}

impl Count {
    pub fn new(skips_nulls: bool) -> Self {
        Self { skips_nulls, counts: Vec::new() }
    }
}

impl Accumulator for Count {
    fn update(
        &mut self,
        values: Option<&ArrayRef>,
        groups: &[usize],
        filter: Option<&BooleanArray>,
        total_groups: usize,
    ) -> Result<()> {
        self.counts.resize(total_groups, 0);
        let counted = counted(values.filter(|_| self.skips_nulls), filter);
        fold(&mut self.counts, (groups, groups), counted.as_ref(), 0, |_| 1, i64::wrapping_add);
        Ok(())
    }

    fn merge(&mut self, states: &ArrayRef, groups: &[usize], total_groups: usize) -> Result<()> {
        self.counts.resize(total_groups, 0);
        let (counts, counted) = (downcast::<Int64Array>(states)?.values(), counted(Some(states), None));
        fold(&mut self.counts, (groups, counts), counted.as_ref(), 0, |count| count, i64::wrapping_add);
        Ok(())
    }

    fn emit(&mut self, first: Option<usize>) -> Result<ArrayRef> {
        Ok(Arc::new(Int64Array::from(split_off_first(&mut self.counts, first))))
    }

    fn states_of_rows(
        &self,
        values: Option<&ArrayRef>,
        filter: Option<&BooleanArray>,
        rows: usize,
    ) -> Result<ArrayRef> {
        Ok(Arc::new(match counted(values.filter(|_| self.skips_nulls), filter) {
            Some(counted) => Int64Array::from_iter_values(counted.iter().map(i64::from)),
            None => Int64Array::from_value(1, rows),
        }))
    }

    fn size(&self) -> usize {
        self.counts.capacity() * size_of::<i64>()
    }
}

/// For `Sum`, `Min`, `Max` or `First`.
pub fn of<T: ArrowPrimitiveType>(reducer: Reducer) -> Box<dyn Accumulator> {
    // Arrow's total order has -0.0 below 0.0, as Java does, and NaNs at both ends.
    let is_nan = |number: T::Native| number.partial_cmp(&number).is_none();
    let (least, greatest) = (T::Native::MIN_TOTAL_ORDER, T::Native::MAX_TOTAL_ORDER);
    let infinity = |sign: T::Native| sign.div_wrapping(T::Native::ZERO);
    let (least, greatest) = match is_nan(greatest) {
        true => (infinity(T::Native::ONE.neg_wrapping()), infinity(T::Native::ONE)),
        false => (least, greatest),
    };
    match reducer {
        // Pig's sum starts from 0.0, so that of -0.0 is 0.0.
        Reducer::Sum => Fold::<T, _>::boxed(T::Native::ZERO, false, |sum, number| sum.add_wrapping(number)),
        Reducer::Min => {
            Fold::<T, _>::boxed(
                greatest,
                false,
                move |old, new| {
                    if is_nan(new) | (!is_nan(old) & new.is_lt(old)) { new } else { old }
                },
            )
        }
        Reducer::Max => {
            Fold::<T, _>::boxed(
                least,
                false,
                move |old, new| {
                    if is_nan(new) | (!is_nan(old) & new.is_gt(old)) { new } else { old }
                },
            )
        }
        _ => Fold::<T, _>::boxed(T::Native::ZERO, true, |_, number| number),
    }
}

struct Fold<T: ArrowPrimitiveType, F> {
    seed: T::Native,
    step: F,
    /// Whether only a group's first value counts.
    is_first: bool,
    slots: Vec<T::Native>,
    has_value: Vec<bool>,
    /// Every group before this one has a value. Without nulls that is all but the newest.
    settled: usize,
}

impl<T: ArrowPrimitiveType, F: Fn(T::Native, T::Native) -> T::Native + Send + Sync + 'static> Fold<T, F> {
    fn boxed(seed: T::Native, is_first: bool, step: F) -> Box<dyn Accumulator> {
        Box::new(Self { seed, step, is_first, slots: Vec::new(), has_value: Vec::new(), settled: 0 })
    }

    /// Notes the groups that these rows give their first value.
    fn mark(&mut self, groups: &[usize], values: &[T::Native], counted: Option<&NullBuffer>) {
        // Settled groups all share one flag, which saves a cache miss for each of their rows.
        let floor = self.settled.saturating_sub(1);
        let (has_value, slots) = (self.has_value.as_mut_slice(), self.slots.as_mut_slice());
        if self.is_first {
            for_each_row(groups.len(), counted, |row| {
                if !std::mem::replace(&mut has_value[groups[row].max(floor)], true) {
                    slots[groups[row]] = values[row];
                }
            });
        } else {
            for_each_row(groups.len(), counted, |row| has_value[groups[row].max(floor)] = true);
        }
        self.settled += has_value[self.settled..].iter().take_while(|&&has_value| has_value).count();
    }
}

#[inline]
pub fn for_each_row(rows: usize, counted: Option<&NullBuffer>, visit: impl FnMut(usize)) {
    match counted {
        Some(counted) => counted.valid_indices().for_each(visit),
        None => (0..rows).for_each(visit),
    }
}

impl<T: ArrowPrimitiveType, F: Fn(T::Native, T::Native) -> T::Native + Send + Sync + 'static> Accumulator
    for Fold<T, F>
{
    fn update(
        &mut self,
        values: Option<&ArrayRef>,
        groups: &[usize],
        filter: Option<&BooleanArray>,
        total_groups: usize,
    ) -> Result<()> {
        let counted = counted(values, filter);
        let values = downcast::<PrimitiveArray<T>>(required(values)?)?.values();
        self.slots.resize(total_groups, self.seed);
        self.has_value.resize(total_groups, false);
        if !self.is_first {
            fold(&mut self.slots, (groups, values), counted.as_ref(), self.seed, |number| number, &self.step);
        }
        if self.settled < total_groups {
            self.mark(groups, values, counted.as_ref());
        }
        Ok(())
    }

    fn merge(&mut self, states: &ArrayRef, groups: &[usize], total_groups: usize) -> Result<()> {
        self.update(Some(states), groups, None, total_groups)
    }

    fn emit(&mut self, first: Option<usize>) -> Result<ArrayRef> {
        let (slots, has_value) = (split_off_first(&mut self.slots, first), split_off_first(&mut self.has_value, first));
        let nulls = (self.settled < slots.len()).then(|| NullBuffer::new(bits::mask(&has_value, |has| has)));
        self.settled = self.settled.saturating_sub(slots.len());
        Ok(Arc::new(PrimitiveArray::<T>::try_new(slots.into(), nulls)?))
    }

    fn states_of_rows(&self, values: Option<&ArrayRef>, filter: Option<&BooleanArray>, _: usize) -> Result<ArrayRef> {
        let numbers = downcast::<PrimitiveArray<T>>(required(values)?)?.values();
        let states = numbers.iter().map(|&number| (self.step)(self.seed, number)).collect();
        Ok(Arc::new(PrimitiveArray::<T>::try_new(states, counted(values, filter))?))
    }

    fn size(&self) -> usize {
        self.slots.capacity() * size_of::<T::Native>() + self.has_value.capacity()
    }
}
