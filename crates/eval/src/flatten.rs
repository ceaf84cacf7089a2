//! FLATTEN: a column of bags or maps in, one row for each item out.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, LargeListArray, UInt32Array, UInt64Array};
use arrow::buffer::NullBuffer;
use pigiron_data::layout::{self, downcast, item_range};
use pigiron_data::{Result, Type};
use pigiron_plan::{Part, Pick};

use crate::kernel::tuples;

const SHORT_LIST: usize = 32;

/// Gives chunks of output rows: the input row of each, and the picks. A null list gives one row of nulls, and an
/// empty one gives none. No chunk is empty.
pub struct Flattening {
    list: ArrayRef,
    item: Type,
    picks: Vec<Pick>,
    max_rows: usize,
    /// The next input row, and how many of its items have been given.
    row: usize,
    given: usize,
}

impl Flattening {
    /// `ty` is the type of `list`.
    pub fn new(list: &ArrayRef, ty: &Type, picks: &[Pick], max_rows: usize) -> Self {
        let (list, item) = (typed_list(list, ty), ty.item().unwrap_or(Type::Null));
        Self { list, item, picks: picks.to_vec(), max_rows: max_rows.max(1), row: 0, given: 0 }
    }

    fn chunk(&mut self) -> Result<Option<(UInt32Array, Vec<ArrayRef>)>> {
        let list: &LargeListArray = downcast(&self.list)?;
        let offsets = list.value_offsets();
        let (first_row, start) = (self.row, offsets[self.row] as usize + self.given);
        let left = offsets[list.len()] as usize - start + list.null_count();
        let mut parents = Vec::with_capacity(left.min(self.max_rows) + SHORT_LIST);
        let mut has_nulls = false;
        while self.row < list.len() && parents.len() < self.max_rows {
            let is_null = list.is_null(self.row);
            let length = if is_null { 1 } else { list.value_length(self.row) as usize };
            let count = (length - self.given).min(self.max_rows - parents.len());
            // Writing a fixed number first spares most lists a loop whose length cannot be predicted.
            let end = parents.len() + count;
            parents.extend_from_slice(&[self.row as u32; SHORT_LIST]);
            parents.resize(end, self.row as u32);
            has_nulls |= is_null;
            self.given += count;
            if self.given == length {
                (self.row, self.given) = (self.row + 1, 0);
            }
        }
        if parents.is_empty() {
            return Ok(None);
        }
        let items = list.values().slice(start, offsets[self.row] as usize + self.given - start);
        let mut columns = pick_parts(&items, &self.item, &self.picks)?;
        if has_nulls {
            let positions = positions(list, &parents, first_row, start);
            columns = columns.iter().map(|column| layout::pick(column, &positions)).collect::<Result<_>>()?;
        }
        Ok(Some((parents.into(), columns)))
    }
}

/// Where each output row's item is, counting from `start`; null for the row of a null list.
fn positions(list: &LargeListArray, parents: &[u32], first_row: usize, start: usize) -> UInt64Array {
    let mut positions = Vec::with_capacity(parents.len());
    for run in parents.chunk_by(|a, b| a == b) {
        let row = run[0] as usize;
        let first = if row == first_row || list.is_null(row) { 0 } else { item_range(list, row).start - start };
        positions.extend((first..first + run.len()).map(|position| position as u64));
    }
    let valid: NullBuffer = parents.iter().map(|&row| list.is_valid(row as usize)).collect();
    UInt64Array::new(positions.into(), Some(valid))
}

impl Iterator for Flattening {
    type Item = Result<(UInt32Array, Vec<ArrayRef>)>;

    fn next(&mut self) -> Option<Self::Item> {
        self.chunk().transpose()
    }
}

/// The picked parts of a column of items of type `item`.
pub(crate) fn pick_parts(items: &ArrayRef, item: &Type, picks: &[Pick]) -> Result<Vec<ArrayRef>> {
    let part = |pick: &Pick| match pick.part {
        Part::Whole if *item == Type::Null => Ok(layout::nulls(&pick.column.ty, items.len())),
        Part::Whole => Ok(Arc::clone(items)),
        Part::Field(position) => tuples::field(items, item, position, &pick.column.ty),
    };
    picks.iter().map(part).collect()
}

/// The column as lists, which the literal `null` is not laid out as.
pub(crate) fn typed_list(list: &ArrayRef, ty: &Type) -> ArrayRef {
    if *ty == Type::Null { layout::nulls(&Type::bag(Type::Null), list.len()) } else { Arc::clone(list) }
}
