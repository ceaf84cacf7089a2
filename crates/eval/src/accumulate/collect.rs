//! Builds each group's bag. Batches are kept as they come, and one counting sort and one gather order them at the end.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray};
use arrow::buffer::OffsetBuffer;
use arrow::compute::filter;
use pigiron_data::footprint::Footprint;
use pigiron_data::layout::{self, downcast};
use pigiron_data::{Gatherer, ROWS_AHEAD, Result, Type, prefetch};

use super::{Accumulator, counted, required};
use crate::rows::run_numbers;

pub struct Collect {
    item: Type,
    total_groups: usize,
    /// Items, and the group of each.
    batches: Vec<(ArrayRef, Vec<usize>)>,
    /// The bags that a partial emit left, so that emitting them a few at a time orders them once. There are then no
    /// batches.
    ordered: Option<ArrayRef>,
    footprint: Footprint,
    /// Of the lists of groups.
    bytes: usize,
}

impl Collect {
    pub fn new(item: &Type) -> Self {
        let (batches, footprint) = Default::default();
        Self { item: item.clone(), total_groups: 0, batches, ordered: None, footprint, bytes: 0 }
    }

    fn count_memory(&mut self, array: &ArrayRef) {
        self.footprint.add(self.footprint.addition(std::slice::from_ref(array)));
    }

    fn push(&mut self, items: ArrayRef, groups: Vec<usize>) {
        if !groups.is_empty() {
            self.count_memory(&items);
            self.bytes += size_of_val(groups.as_slice());
            self.batches.push((items, groups));
        }
    }

    fn push_bags(&mut self, bags: &ArrayRef, group: impl Fn(usize) -> usize) -> Result<()> {
        let (offsets, items) = layout::items(downcast(bags)?)?;
        self.push(items, run_numbers(&offsets, group));
        Ok(())
    }

    /// Gets ready for more rows.
    fn reopen(&mut self, total_groups: usize) -> Result<()> {
        self.total_groups = total_groups;
        self.ordered.take().map_or(Ok(()), |bags| self.push_bags(&bags, |group| group))
    }

    fn order(&self) -> Result<ArrayRef> {
        // `ends[group + 1]` starts as where the group's items start, and moves to where they end.
        let mut ends = vec![0_i64; self.total_groups + 2];
        self.batches.iter().flat_map(|(_, groups)| groups).for_each(|&group| ends[group + 2] += 1);
        (2..ends.len()).for_each(|group| ends[group] += ends[group - 1]);
        let mut picks = vec![(0, 0); ends.pop().unwrap_or_default() as usize];
        for (batch, (_, groups)) in self.batches.iter().enumerate() {
            for (row, &group) in groups.iter().enumerate() {
                // A group's place is needed a step earlier than what is at that place.
                let ahead = |rows: usize| groups[(row + rows).min(groups.len() - 1)] + 1;
                prefetch(&ends, ahead(ROWS_AHEAD));
                prefetch(&picks, ends[ahead(ROWS_AHEAD / 2)] as usize);
                picks[ends[group + 1] as usize] = (batch, row);
                ends[group + 1] += 1;
            }
        }
        let batches: Vec<_> = self.batches.iter().map(|(items, _)| Arc::clone(items)).collect();
        let items =
            if batches.is_empty() { layout::nulls(&self.item, 0) } else { Gatherer::new(batches)?.gather(&picks)? };
        layout::lists(OffsetBuffer::new(ends.into()), items, None)
    }
}

impl Accumulator for Collect {
    fn update(
        &mut self,
        values: Option<&ArrayRef>,
        groups: &[usize],
        passed: Option<&BooleanArray>,
        total_groups: usize,
    ) -> Result<()> {
        self.reopen(total_groups)?;
        let items = required(values)?;
        match counted(None, passed) {
            Some(kept) => {
                let groups = kept.valid_indices().map(|row| groups[row]).collect();
                self.push(filter(items, &kept.into_inner().into())?, groups);
            }
            None => self.push(Arc::clone(items), groups.to_vec()),
        }
        Ok(())
    }

    fn merge(&mut self, states: &ArrayRef, groups: &[usize], total_groups: usize) -> Result<()> {
        self.reopen(total_groups)?;
        self.push_bags(states, |row| groups[row])
    }

    fn emit(&mut self, first: Option<usize>) -> Result<ArrayRef> {
        let bags = self.ordered.take().map_or_else(|| self.order(), Ok)?;
        let count = first.map_or(bags.len(), |first| first.min(bags.len()));
        *self = Self { total_groups: bags.len() - count, ..Self::new(&self.item) };
        if self.total_groups > 0 {
            self.count_memory(&bags);
            self.ordered = Some(bags.slice(count, self.total_groups));
        }
        Ok(bags.slice(0, count))
    }

    fn states_of_rows(
        &self,
        values: Option<&ArrayRef>,
        passed: Option<&BooleanArray>,
        rows: usize,
    ) -> Result<ArrayRef> {
        let items = required(values)?;
        let Some(kept) = counted(None, passed) else {
            return layout::lists(OffsetBuffer::from_repeated_length(1, rows), Arc::clone(items), None);
        };
        let offsets = OffsetBuffer::from_lengths(kept.iter().map(usize::from));
        layout::lists(offsets, filter(items, &kept.into_inner().into())?, None)
    }

    fn size(&self) -> usize {
        self.footprint.bytes() + self.bytes
    }
}
