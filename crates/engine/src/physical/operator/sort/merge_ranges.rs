//! An ORDER of any size on every core: each sorts its own input into runs, and then merges one range of keys out of
//! all the runs.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::SchemaRef;
use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use futures::stream::BoxStream;
use futures::{StreamExt, TryFutureExt};
use parking_lot::Mutex;
use pigiron_plan::Expr;
use serde::{Deserialize, Serialize};

use super::bound::within;
use super::run::Run;
use super::{MERGE_BYTES_FOR_A_RUN, Sort, SortColumn, concatenated, range_bounds};
use crate::error::{Error, Result};
use crate::memory::Memory;
use crate::physical::common::Common;
use crate::spill::compact;

/// Each is a read from a file.
const SAMPLES_PER_RANGE: usize = 128;
/// Very long rows give fewer samples.
const SAMPLED_BYTES_PER_RANGE: usize = 1 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct MergeRanges {
    sort: Sort,
    /// Each partition takes its own, so that a run is freed once all have read it.
    #[serde(skip)]
    shares: Arc<Common<Mutex<Vec<Option<Share>>>>>,
}

/// The rows of these runs that sort before `end` and not before `start`.
#[derive(Default)]
struct Share {
    runs: Vec<Run>,
    start: Option<Expr>,
    end: Option<Expr>,
}

impl fmt::Debug for MergeRanges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.sort.fmt(f)
    }
}

impl MergeRanges {
    pub fn new(keys: Vec<SortColumn>) -> Self {
        Self { sort: Sort { keys, first: None, gathers: true }, shares: Arc::default() }
    }

    /// There is a range for each of the inputs, which are opened once.
    pub fn run(
        self,
        inputs: impl FnOnce() -> datafusion_common::Result<Vec<SendableRecordBatchStream>>,
        range: usize,
        schema: SchemaRef,
        tasks: Arc<TaskContext>,
    ) -> BoxStream<'static, datafusion_common::Result<RecordBatch>> {
        let start = || {
            let (sort, inputs, tasks) = (self.sort.clone(), inputs(), Arc::clone(&tasks));
            async move { shares(&sort, inputs?, &tasks).await.map(Mutex::new) }
        };
        let shares = self.shares.get(start);
        let merged = async move {
            let share = shares.await?.lock().get_mut(range).and_then(Option::take);
            let runs = share.ok_or_else(|| Error::bug("a range of a sort is read twice"))?.cut(&self.sort.keys)?;
            self.sort.merge(runs, &schema, &tasks)
        };
        merged.err_into().try_flatten_stream().boxed()
    }
}

async fn shares(
    sort: &Sort,
    inputs: Vec<SendableRecordBatchStream>,
    tasks: &Arc<TaskContext>,
) -> Result<Vec<Option<Share>>> {
    let partitions = inputs.len();
    let mut runs = sort.all_runs(inputs, tasks).await?;
    runs.retain(|run| run.rows > 0);
    // Every merge holds a piece of every run. If there is no room for that, the last partitions stay empty.
    let room_for = Memory::of(tasks)?.usable / 3 / (MERGE_BYTES_FOR_A_RUN * runs.len()).max(1);
    let bounds = bounds(&sort.keys, &runs, room_for.clamp(1, partitions))?;
    let share = |range: usize| match range.checked_sub(1) {
        _ if range > bounds.len() => Share::default(),
        before => {
            Share { runs: runs.clone(), start: before.map(|at| bounds[at].clone()), end: bounds.get(range).cloned() }
        }
    };
    Ok((0..partitions).map(share).map(Some).collect())
}

/// There are none if there are no rows.
fn bounds(keys: &[SortColumn], runs: &[Run], ranges: usize) -> Result<Vec<Expr>> {
    let Some(bytes_per_row) = runs.iter().map(|run| run.bytes_per_row).max().filter(|_| ranges > 1) else {
        return Ok(Vec::new());
    };
    let count = ranges * (SAMPLED_BYTES_PER_RANGE / bytes_per_row).clamp(1, SAMPLES_PER_RANGE);
    let (total, positions) =
        (runs.iter().map(|run| run.rows).sum(), Vec::from_iter(keys.iter().map(|key| key.position)));
    let mut rows = Vec::new();
    for mut place in scattered(count, total) {
        for run in runs {
            if place < run.rows {
                rows.push(compact(&(run.batch_of)(place..place + 1)?.project(&positions)?)?);
                break;
            }
            place -= run.rows;
        }
    }
    let column = |at| concatenated(rows.iter().map(|row| Arc::clone(row.column(at))).collect());
    let sample: Vec<ArrayRef> = (0..keys.len()).map(column).collect::<Result<_>>()?;
    range_bounds(keys, &sample, ranges)
}

/// Places below `total`. Evenly spaced ones could fall at the same point of every run, and steps of the golden ratio cannot.
fn scattered(count: usize, total: usize) -> impl Iterator<Item = usize> {
    const GOLDEN_FRACTION: u64 = 0x9E37_79B9_7F4A_7C15;
    (1..=count as u64)
        .map(move |step| ((u128::from(step.wrapping_mul(GOLDEN_FRACTION)) * total as u128) >> 64) as usize)
}

impl Share {
    fn cut(self, keys: &[SortColumn]) -> Result<Vec<Run>> {
        let mut parts = Vec::new();
        for run in self.runs {
            let place = |bound: &Expr| run.partition_point(|rows| Ok(within(keys, bound, rows)?.true_count()));
            let part = self.start.as_ref().map_or(Ok(0), place)?..self.end.as_ref().map_or(Ok(run.rows), place)?;
            parts.extend((!part.is_empty()).then(|| run.slice(part)));
        }
        Ok(parts)
    }
}
