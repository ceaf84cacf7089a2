//! RANK, over rows that are already in order.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch};
use arrow::buffer::BooleanBuffer;
use arrow::compute::kernels::cmp::distinct;
use datafusion_execution::SendableRecordBatchStream;
use futures::{Stream, StreamExt};
use pigiron_plan::Column;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::physical::{batch, schema_of};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rank {
    /// The positions of the sort keys in the input. With none, every row has a rank of its own.
    pub keys: Vec<usize>,
    pub dense: bool,
    /// The rank, then the input's columns.
    pub columns: Vec<Column>,
    /// For each partition, the last rank before it. There need be none for one alone.
    pub starts: Vec<i64>,
}

struct Progress {
    rows: i64,
    rank: i64,
    last_row: Option<RecordBatch>,
}

impl Rank {
    pub fn run(
        self,
        input: SendableRecordBatchStream,
        partition: usize,
    ) -> impl Stream<Item = datafusion_common::Result<RecordBatch>> {
        let start = self.starts.get(partition).copied().unwrap_or(0);
        let (schema, mut progress) = (schema_of(&self.columns), Progress { rows: start, rank: start, last_row: None });
        input.map(move |rows| {
            let rows = rows?;
            let ranks = self.ranks(&rows, &mut progress)?;
            Ok(batch(&schema, [ranks].into_iter().chain(rows.columns().iter().cloned()).collect(), rows.num_rows())?)
        })
    }

    fn ranks(&self, rows: &RecordBatch, progress: &mut Progress) -> Result<ArrayRef> {
        let mut changes = Vec::new();
        if let Some(last) = rows.num_rows().checked_sub(1) {
            changes.push(match progress.last_row.replace(rows.slice(last, 1)) {
                Some(before) => self.differ(&before, &rows.slice(0, 1))?.value(0),
                None => true,
            });
            changes.extend(&self.differ(&rows.slice(0, last), &rows.slice(1, last))?);
        }
        let ranks = changes.into_iter().map(|changes| {
            progress.rows += 1;
            if changes {
                progress.rank = if self.dense { progress.rank + 1 } else { progress.rows };
            }
            progress.rank
        });
        Ok(Arc::new(Int64Array::from_iter_values(ranks)))
    }

    fn differ(&self, a: &RecordBatch, b: &RecordBatch) -> Result<BooleanBuffer> {
        let mut differ = BooleanBuffer::collect_bool(a.num_rows(), |_| self.keys.is_empty());
        for &key in &self.keys {
            differ = &differ | distinct(a.column(key), b.column(key))?.values();
        }
        Ok(differ)
    }
}
