//! One column of one row group, decoded as far as it is asked for.

use std::ops::Range;

use arrow::array::{ArrayRef, new_empty_array};
use arrow::compute::concat;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder, RowSelection, RowSelectionPolicy,
};
use pigiron_data::{Failure, Result};

use super::RowGroup;
use super::codes::Codes;
use super::source::Source;
use crate::binary::columnar::{Column, RowRanges};
use crate::binary::failure;
use crate::scan::Decoded;

/// A new decoder passes over whole pages unread, but decodes the dictionary again. That pays for this many rows.
const LONG_GAP: usize = 48 << 10;

pub(super) struct Chunk {
    group: RowGroup,
    column: usize,
    selected: RowRanges,
    batch_rows: usize,
    /// Tried first, and given up at the first page that it cannot read.
    codes: Option<Codes>,
    decoder: Option<ParquetRecordBatchReader>,
    /// Values that are decoded and not yet asked for, and how many selected rows come before them.
    held: ArrayRef,
    passed: usize,
}

impl Chunk {
    pub fn new(group: RowGroup, column: usize, selected: RowRanges, batch_rows: usize) -> Result<Self> {
        let held = new_empty_array(group.footer.schema().field(column).data_type());
        // Only the crate's decoder uses the index of pages to leave some unread.
        let is_whole = matches!(selected.as_slice(), [only] if only.len() == group.rows());
        let codes = if is_whole { Codes::open(&group, column)? } else { None };
        Ok(Self { group, column, selected, batch_rows, codes, decoder: None, held, passed: 0 })
    }

    fn decoder_from(&self, row: usize) -> Result<ParquetRecordBatchReader> {
        let (group, schema) = (&self.group, self.group.footer.parquet_schema());
        let leaves = (0..schema.num_columns()).filter(|&leaf| schema.get_column_root_idx(leaf) == self.column);
        let chunks = leaves.map(|leaf| group.metadata().column(leaf).byte_range());
        let source = Source::new(&group.reader, chunks.map(|(start, length)| start..start + length));
        let ranges = self.selected.iter().filter(|range| range.end > row).map(|range| range.start.max(row)..range.end);
        ParquetRecordBatchReaderBuilder::new_with_metadata(source, group.footer.clone())
            .with_row_groups(vec![group.number])
            .with_projection(ProjectionMask::roots(schema, [self.column]))
            .with_row_selection(RowSelection::from_consecutive_ranges(ranges, group.rows()))
            .with_row_selection_policy(RowSelectionPolicy::Selectors)
            .with_batch_size(self.batch_rows)
            .build()
            .map_err(failure)
    }
}

impl Column for Chunk {
    fn read(&mut self, rows: Range<usize>) -> Result<Decoded> {
        match self.codes.as_mut().map(|codes| codes.read(rows.clone(), self.group.rows())).transpose()?.flatten() {
            Some(decoded) => return Ok(decoded),
            None => self.codes = None,
        }
        let start: usize = self.selected.iter().map(|range| (range.start..range.end.min(rows.start)).len()).sum();
        let mut decoder = match self.decoder.take().filter(|_| start - self.passed < LONG_GAP) {
            Some(decoder) => decoder,
            None => {
                (self.held, self.passed) = (self.held.slice(0, 0), start);
                self.decoder_from(rows.start)?
            }
        };
        let (end, mut pieces) = (start + rows.len(), Vec::new());
        while self.passed < end {
            if self.held.is_empty() {
                let batch = decoder.next().ok_or_else(|| Failure::new("a column has fewer rows than its row group"))?;
                self.held = batch?.remove_column(0);
            }
            let (skipped, used) = (start.saturating_sub(self.passed), self.held.len().min(end - self.passed));
            pieces.extend((skipped < used).then(|| self.held.slice(skipped, used - skipped)));
            (self.held, self.passed) = (self.held.slice(used, self.held.len() - used), self.passed + used);
        }
        self.decoder = Some(decoder);
        Ok(concat(&pieces.iter().map(AsRef::as_ref).collect::<Vec<_>>())?.into())
    }
}
