//! Sorted rows, in memory or in a file, of which any stretch can be read.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::RecordBatch;

use crate::error::Result;
use crate::spill::Batches;

#[derive(Clone)]
pub struct Run {
    pub rows: usize,
    pub bytes_per_row: usize,
    /// How many merges it has been through.
    pub level: usize,
    /// As many of these rows as make a batch, from the first on. There is at least one.
    pub batch_of: Arc<dyn Fn(Range<usize>) -> Result<RecordBatch> + Send + Sync>,
}

impl Run {
    pub fn into_batches(self) -> Batches {
        let mut left = 0..self.rows;
        Box::new(std::iter::from_fn(move || {
            let batch = (!left.is_empty()).then(|| (self.batch_of)(left.clone()))?;
            left.start += batch.as_ref().map_or(left.len(), RecordBatch::num_rows);
            Some(batch)
        }))
    }

    pub fn slice(self, part: Range<usize>) -> Self {
        let Self { batch_of, .. } = self;
        let (rows, start) = (part.len(), part.start);
        Self { rows, batch_of: Arc::new(move |rows| batch_of(start + rows.start..start + rows.end)), ..self }
    }

    /// How many rows pass a test that, as the rows go on, first holds and then does not. `passing` counts in a batch.
    pub fn partition_point(&self, passing: impl Fn(&RecordBatch) -> Result<usize>) -> Result<usize> {
        let mut unknown = 0..self.rows;
        while !unknown.is_empty() {
            let middle = unknown.start.midpoint(unknown.end);
            let rows = (self.batch_of)(middle..unknown.end)?;
            match passing(&rows)? {
                0 => unknown.end = middle,
                count if count == rows.num_rows() => unknown.start = middle + count,
                count => return Ok(middle + count),
            }
        }
        Ok(unknown.start)
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::{ArrayRef, AsArray, UInt64Array};
    use arrow::datatypes::UInt64Type;

    use super::*;

    fn numbers_of(rows: &RecordBatch) -> Vec<u64> {
        rows.column(0).as_primitive::<UInt64Type>().values().to_vec()
    }

    #[test]
    fn a_run_is_cut_where_the_test_stops_holding() {
        for batch_rows in [1, 3, 100] {
            let batch_of = move |rows: Range<usize>| {
                let numbers = UInt64Array::from_iter_values(rows.take(batch_rows).map(|row| row as u64));
                Ok(RecordBatch::try_from_iter([("n", Arc::new(numbers) as ArrayRef)])?)
            };
            let run = Run { rows: 20, bytes_per_row: 8, level: 0, batch_of: Arc::new(batch_of) };
            for bound in 0..=20 {
                let cut = run.partition_point(|rows| Ok(numbers_of(rows).partition_point(|&n| n < bound))).unwrap();
                let rest = run.clone().slice(cut..20).into_batches().flat_map(|rows| numbers_of(&rows.unwrap()));
                assert!(rest.eq(bound..20), "{bound} in batches of {batch_rows}");
            }
        }
    }
}
