//! Hands each group's tuples to a user's aggregate as they come, and keeps only its results.

use arrow::array::{Array, ArrayRef, BooleanArray};
use arrow::buffer::OffsetBuffer;
use arrow::compute::concat;
use pigiron_data::{Failure, Result, Type};
use pigiron_functions::{Feed, Parts, bags_of_states};

use super::Accumulator;
use super::collect::Collect;

/// Takes only groups that come one after another, and emits exactly those that have ended.
pub struct Streamed {
    feed: Box<dyn Feed>,
    /// The type of the items of a mixed bag.
    item: Type,
    ended: Vec<ArrayRef>,
    /// An empty bag, with which to end the group that goes on, if one does.
    ending: Option<ArrayRef>,
}

impl Streamed {
    pub fn new(item: &Type, feed: Box<dyn Feed>) -> Self {
        Self { feed, item: item.clone(), ended: Vec::new(), ending: None }
    }

    fn tuples(&self, update: impl FnOnce(&mut Collect) -> Result<()>) -> Result<ArrayRef> {
        let mut bags = Collect::new(&self.item);
        update(&mut bags)?;
        Ok(Parts::of(&bags.emit(None)?)?.tuples)
    }
}

fn misused() -> Failure {
    Failure::new("internal error: a streaming aggregate is used in two steps")
}

impl Accumulator for Streamed {
    fn update(
        &mut self,
        values: Option<&ArrayRef>,
        groups: &[usize],
        filter: Option<&BooleanArray>,
        total: usize,
    ) -> Result<()> {
        let bags = self.tuples(|bags| bags.update(values, groups, filter, total))?;
        self.ended.push(self.feed.feed(&bags, true)?);
        let nothing = values.map(|values| values.slice(0, 0));
        self.ending = Some(self.tuples(|bags| bags.update(nothing.as_ref(), &[], None, 1))?);
        Ok(())
    }

    fn merge(&mut self, _: &ArrayRef, _: &[usize], _: usize) -> Result<()> {
        Err(misused())
    }

    fn emit(&mut self, first: Option<usize>) -> Result<ArrayRef> {
        if let Some(bag) = self.ending.take_if(|_| first.is_none()) {
            self.ended.push(self.feed.feed(&bag, false)?);
        }
        let ended = std::mem::take(&mut self.ended);
        let results = concat(&ended.iter().map(AsRef::as_ref).collect::<Vec<_>>())?;
        let offsets = OffsetBuffer::from_repeated_length(1, first.unwrap_or(results.len()));
        bags_of_states(super::tuple_of_mixed(&self.item), offsets, results)
    }

    fn states_of_rows(&self, _: Option<&ArrayRef>, _: Option<&BooleanArray>, _: usize) -> Result<ArrayRef> {
        Err(misused())
    }

    fn size(&self) -> usize {
        0
    }
}
