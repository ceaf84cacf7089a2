//! Sorts one range of keys out of rows that are all in memory. One of these for each core, side by side, is a whole
//! ORDER with no merge at the end, which is where DataFusion's sort spends most of its time, and on one core.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::interleave;
use datafusion_execution::memory_pool::MemoryConsumer;
use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use futures::{Stream, TryStreamExt, stream};
use pigiron_plan::{Expr, Kind};
use serde::{Deserialize, Serialize};

use super::bound::within;
use super::{Chosen, SortColumn, bytes_to_sort_a_row, count_of, range_bounds, sorted};
use crate::error::Result;

const SAMPLES_PER_RANGE: usize = 256;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SortRange {
    pub keys: Vec<SortColumn>,
    pub range: usize,
    pub ranges: usize,
}

impl SortRange {
    pub async fn run(
        self,
        input: SendableRecordBatchStream,
        tasks: Arc<TaskContext>,
    ) -> datafusion_common::Result<impl Stream<Item = datafusion_common::Result<RecordBatch>>> {
        let schema = input.schema();
        let rows = self.own_rows(input.try_collect().await?)?;
        // The driver has seen that the rows fit, with room for this.
        let memory = MemoryConsumer::new("sort").with_can_spill(true).register(tasks.memory_pool());
        let count: usize = rows.iter().map(count_of).sum();
        memory.grow(count * bytes_to_sort_a_row(&self.keys));
        Ok(stream::iter(sorted(&self.keys, &schema, rows, None, memory, &tasks)?.into_batches()).err_into())
    }

    /// Every range takes the same sample, and so finds the same bounds.
    fn own_rows(&self, all: Vec<RecordBatch>) -> Result<Vec<Chosen>> {
        let total: usize = all.iter().map(RecordBatch::num_rows).sum();
        if self.ranges == 1 || total == 0 {
            return Ok(all.into_iter().map(|rows| (rows, None)).collect());
        }
        let (step, mut before, mut picks) = (total.div_ceil(SAMPLES_PER_RANGE * self.ranges), 0_usize, Vec::new());
        for (batch, rows) in all.iter().enumerate() {
            picks.extend(
                (before.next_multiple_of(step) - before..rows.num_rows()).step_by(step).map(|row| (batch, row)),
            );
            before += rows.num_rows();
        }
        let sample = |key: &SortColumn| {
            interleave(&all.iter().map(|rows| rows.column(key.position).as_ref()).collect::<Vec<_>>(), &picks)
        };
        let sample = self.keys.iter().map(sample).collect::<Result<Vec<_>, _>>()?;
        let bounds = range_bounds(&self.keys, &sample, self.ranges)?;
        let lower = self.range.checked_sub(1).map(|at| Expr::test(Kind::Not, vec![bounds[at].clone()]));
        let upper = bounds.get(self.range).cloned();
        let is_own = Expr::all(lower.into_iter().chain(upper).collect());
        all.iter().map(|rows| Ok((rows.clone(), Some(within(&self.keys, &is_own, rows)?)))).collect()
    }
}
