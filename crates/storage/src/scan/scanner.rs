//! Gathers the rows that pass the filters, from as many blocks as it takes, into batches.

use std::sync::Arc;

use super::blocks::BLOCK_BYTES;
use super::column::Column;
use super::fields::Fields;
use super::filters::Filters;
use super::records::Columns;
use super::simd::Instructions;
use super::{Batch, Batches, Task, until_finished};
use crate::Result;

/// A batch of long lines ends at this size, with fewer rows than were asked for.
const MAX_BATCH_BYTES: usize = 16 << 20;
/// Rows beyond this are not given room in advance.
const MAX_RESERVED_ROWS: usize = 1 << 16;

impl Task {
    /// Filters, converts and batches the fields of `records`, which must be those of the task's range.
    pub(crate) fn scan_text(self, records: impl Columns + 'static) -> Batches {
        self.scan_text_with(Box::new(records), Instructions::best())
    }

    pub(crate) fn scan_text_with(self, records: Box<dyn Columns>, instructions: Instructions) -> Batches {
        let is_small = self.file.size.min(self.range.end).saturating_sub(self.range.start) <= BLOCK_BYTES as u64;
        let (filters, fields) = (Filters::new(&self), Fields::new(self, records, instructions));
        let mut scanner = Scanner { fields, filters, survivors: Vec::new(), taken: 0, is_small };
        until_finished(move || scanner.batch())
    }
}

struct Scanner {
    fields: Fields,
    filters: Filters,
    /// The rows of the block in hand that passed, and how many of them are in a batch already.
    survivors: Vec<u32>,
    taken: usize,
    is_small: bool,
}

impl Scanner {
    fn batch(&mut self) -> Result<Option<Batch>> {
        if !self.find_survivors()? {
            return Ok(None);
        }
        let scan = Arc::clone(&self.fields.task.scan);
        let wanted = scan.batch_rows.max(1);
        let room = wanted.min(if self.is_small { self.survivors.len() - self.taken } else { MAX_RESERVED_ROWS });
        let mut columns: Vec<Column> = scan.output.iter().map(|&number| self.fields.new_column(number, room)).collect();
        let mut rows = 0;
        loop {
            let survivors = &self.survivors[self.taken..];
            let survivors = &survivors[..survivors.len().min(wanted - rows)];
            for (&number, column) in scan.output.iter().zip(&mut columns) {
                self.fields.append(number, survivors, column)?;
            }
            rows += survivors.len();
            self.taken += survivors.len();
            let is_full = rows == wanted || columns.iter().map(Column::variable_bytes).sum::<usize>() > MAX_BATCH_BYTES;
            if is_full || !self.find_survivors()? {
                return Ok(Some((columns.into_iter().map(Column::finish).collect::<Result<_>>()?, rows)));
            }
        }
    }

    /// Reads on until there are rows for a batch, if there are any more.
    fn find_survivors(&mut self) -> Result<bool> {
        while self.taken == self.survivors.len() {
            let Some(rows) = self.fields.next_block()? else { return Ok(false) };
            self.taken = 0;
            self.survivors.clear();
            self.survivors.extend(0..rows as u32);
            self.filters.apply(&mut self.fields, &mut self.survivors)?;
        }
        Ok(true)
    }
}
