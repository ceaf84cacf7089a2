//! The fields of the block in hand: a column of the scan and some rows in, their values out.

use super::Decoded;
use super::column::Column;
use super::filters::Candidates;
use super::records::Columns;
use super::simd::Instructions;
use super::{Spot, Task};
use crate::Result;

pub(super) struct Fields {
    pub task: Task,
    records: Box<dyn Columns>,
    instructions: Instructions,
    /// For each column, whether a filter has read it in this block, and so has counted the losses of all live rows.
    is_counted: Vec<bool>,
}

impl Fields {
    pub fn new(task: Task, records: Box<dyn Columns>, instructions: Instructions) -> Self {
        Self { is_counted: vec![false; task.scan.columns.len()], task, records, instructions }
    }

    /// Moves to the next block, and gives its number of rows.
    pub fn next_block(&mut self) -> Result<Option<usize>> {
        self.is_counted.fill(false);
        self.records.advance()
    }

    /// An empty column for the scan's column `number`, with room for `rows`.
    pub fn new_column(&self, number: usize, rows: usize) -> Column {
        let (scan, column) = (&self.task.scan, &self.task.scan.columns[number]);
        Column::new(column, scan.zone, rows)
            .with_keys(column.position.and_then(|position| scan.map_keys.get(&position)))
    }

    /// Appends to `column` the values that the scan's column `number` has in `rows`.
    pub fn append(&mut self, number: usize, rows: &[u32], column: &mut Column) -> Result<()> {
        let misses = self.records.append(&self.task.scan.columns[number], rows, column, self.instructions)?;
        if let Some((offset, text)) = misses.first.filter(|_| !self.is_counted[number]) {
            self.task.lose_values(number, misses.count, Spot::Offset(offset), &text);
        }
        Ok(())
    }
}

impl Candidates for Fields {
    fn decoded(&mut self, number: usize, rows: &[u32]) -> Result<(Decoded, usize)> {
        let mut column = self.new_column(number, rows.len());
        self.append(number, rows, &mut column)?;
        self.is_counted[number] = true;
        let bytes = column.variable_bytes();
        Ok((column.finish()?.into(), bytes))
    }
}
