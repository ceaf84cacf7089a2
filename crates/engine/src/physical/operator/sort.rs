//! A sort of any number of rows: runs that are sorted in memory, written to disk if more follow, and merged.
//!
//! DataFusion's sort and top-k count their batches in rows and fail when the pool is short. This one counts bytes, and
//! gets by with whatever the pool gives it. The merge is DataFusion's.

mod bound;
mod merge_ranges;
mod range;
mod run;

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, RecordBatch};
use arrow::compute::{SortOptions, concat, filter, filter_record_batch};
use arrow::datatypes::SchemaRef;
use datafusion_execution::memory_pool::{MemoryConsumer, MemoryPool, MemoryReservation, UnboundedMemoryPool};
use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use datafusion_physical_expr::{LexOrdering, PhysicalSortExpr};
use datafusion_physical_plan::metrics::{BaselineMetrics, ExecutionPlanMetricsSet};
use datafusion_physical_plan::sorts::streaming_merge::StreamingMergeBuilder;
use datafusion_physical_plan::stream::{EmptyRecordBatchStream, RecordBatchStreamAdapter};
use futures::future::try_join_all;
use futures::{TryStreamExt, stream};
pub use merge_ranges::MergeRanges;
use pigiron_data::{Gatherer, Type};
use pigiron_eval::sorted_order;
use pigiron_plan::{Column, Expr};
pub use range::SortRange;
use run::Run;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::memory::Memory;
use crate::physical::{BATCH_BYTES, batch, column_at, on_a_worker};
use crate::spill::{Held, PIECE_BYTES, Spill, compact, weight};

/// What sorting takes for each row, beside a copy of each key's fixed part.
const BYTES_TO_SORT_A_ROW: usize = 40;
const BYTES_TO_COPY_A_VALUE: usize = 16;
/// For all threads together. Each such run is an open file and a piece in memory.
const MOST_RUNS_IN_A_MERGE: usize = 64;
const MERGE_BYTES_FOR_A_RUN: usize = 2 * PIECE_BYTES;
/// Rows are numbered with 32 bits.
const MOST_ROWS_IN_A_RUN: usize = 1 << 31;
/// A sort for a LIMIT drops the other rows when it holds this many times as many as it needs.
const ROWS_PER_NEEDED_ROW: usize = 32;
/// The size of a row is estimated from at most this many batches.
const WEIGHED_BATCHES: usize = 64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sort {
    pub keys: Vec<SortColumn>,
    /// Set if only the first few rows are wanted.
    pub first: Option<usize>,
    /// Whether all partitions become one. Otherwise each is sorted alone.
    pub gathers: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SortColumn {
    pub position: usize,
    pub column: Column,
    pub descending: bool,
}

impl SortColumn {
    /// Null is the smallest value.
    pub fn options(&self) -> SortOptions {
        SortOptions::new(self.descending, !self.descending)
    }
}

fn ordering(keys: &[SortColumn], schema: &SchemaRef) -> Result<LexOrdering> {
    let keys = keys.iter().map(|key| PhysicalSortExpr::new(column_at(schema, key.position), key.options()));
    LexOrdering::new(keys).ok_or_else(|| Error::bug("a sort has no keys"))
}

impl Sort {
    pub async fn run(
        self,
        inputs: Vec<SendableRecordBatchStream>,
        schema: SchemaRef,
        tasks: Arc<TaskContext>,
    ) -> datafusion_common::Result<SendableRecordBatchStream> {
        Ok(self.merge(self.all_runs(inputs, &tasks).await?, &schema, &tasks)?)
    }

    async fn all_runs(&self, inputs: Vec<SendableRecordBatchStream>, tasks: &Arc<TaskContext>) -> Result<Vec<Run>> {
        let runs = inputs.into_iter().map(|input| on_a_worker(self.clone().runs(input, Arc::clone(tasks))));
        Ok(try_join_all(runs.map(async |runs| runs.await?)).await?.into_iter().flatten().collect())
    }

    async fn runs(self, mut input: SendableRecordBatchStream, tasks: Arc<TaskContext>) -> Result<Vec<Run>> {
        let (schema, mut runs, mut count) = (input.schema(), Vec::new(), 0);
        let mut held = Held::new(MemoryConsumer::new("sort").with_can_spill(true), &tasks);
        let most = Memory::of(&tasks)?.spill_above;
        // Once there are enough rows for the LIMIT, only those that sort before the last of them count.
        let mut bound = None;
        while let Some(rows) = input.try_next().await? {
            let Some(rows) = self.contenders(rows, bound.as_ref())? else { continue };
            count += rows.num_rows();
            let mut fits = self.hold(&mut held, rows, most)?;
            if let Some(first) = self.first.filter(|&first| count / if fits { ROWS_PER_NEEDED_ROW } else { 2 } > first)
            {
                (count, fits) = (first, true);
                let best = self.sorted(&mut held, &schema, &tasks)?.into_batches().collect::<Result<Vec<_>>>()?;
                bound = best.last().map(|rows| self.before_last_of(rows));
                for rows in best {
                    fits &= self.hold(&mut held, rows, most)?;
                }
            }
            if !fits || count > MOST_ROWS_IN_A_RUN {
                count = 0;
                self.spill(self.sorted(&mut held, &schema, &tasks)?, &mut runs, &schema, &tasks).await?;
            }
        }
        let last = self.sorted(&mut held, &schema, &tasks)?;
        // Once memory is short, the operators that read these rows need it more.
        if runs.is_empty() {
            runs.push(last);
        } else {
            self.spill(last, &mut runs, &schema, &tasks).await?;
        }
        Ok(runs)
    }

    fn before_last_of(&self, rows: &RecordBatch) -> Expr {
        let keys: Vec<_> = self.keys.iter().map(|key| Arc::clone(rows.column(key.position))).collect();
        bound::comes_before(&self.keys, &keys, rows.num_rows() - 1)
    }

    fn contenders(&self, rows: RecordBatch, bound: Option<&Expr>) -> Result<Option<RecordBatch>> {
        let Some(bound) = bound else { return Ok(Some(rows)) };
        let chosen = bound::within(&self.keys, bound, &rows)?;
        Ok(match chosen.true_count() {
            0 => None,
            count if 2 * count > rows.num_rows() => Some(rows),
            _ => Some(compact(&filter_record_batch(&rows, &chosen)?)?),
        })
    }

    fn hold(&self, held: &mut Held, rows: RecordBatch, most: usize) -> Result<bool> {
        let extra = rows.num_rows() * bytes_to_sort_a_row(&self.keys);
        held.push(rows, extra, most)
    }

    fn sorted(&self, held: &mut Held, schema: &SchemaRef, tasks: &TaskContext) -> Result<Run> {
        let (batches, memory) = held.take();
        sorted(&self.keys, schema, batches.into_iter().map(|rows| (rows, None)).collect(), self.first, memory, tasks)
    }

    /// Writes the run after the others. Whenever enough of one level have piled up, they become one of the next.
    async fn spill(&self, run: Run, runs: &mut Vec<Run>, schema: &SchemaRef, tasks: &TaskContext) -> Result<()> {
        let fan_in = (MOST_RUNS_IN_A_MERGE / Memory::of(tasks)?.threads).max(4);
        let (mut level, mut merged) = (0, vec![run]);
        while !merged.is_empty() {
            let bytes_per_row = merged.iter().map(|run| run.bytes_per_row).max().unwrap_or(1);
            let (mut file, mut rows) = (Spill::create(schema, tasks)?, self.merge(merged, schema, tasks)?);
            while let Some(rows) = rows.try_next().await? {
                file.append(rows)?;
            }
            let file = file.finish()?;
            runs.push(Run { rows: file.rows, bytes_per_row, level, batch_of: Arc::new(file.at_random()) });
            let peers = runs.iter().filter(|run| run.level == level).count();
            (level, merged) = (level + 1, runs.split_off(runs.len() - if peers == fan_in { peers } else { 0 }));
        }
        Ok(())
    }

    fn merge(&self, runs: Vec<Run>, schema: &SchemaRef, tasks: &TaskContext) -> Result<SendableRecordBatchStream> {
        let batch_rows = batch_rows(runs.iter().map(|run| run.bytes_per_row).max().unwrap_or(1), tasks);
        let memory = MemoryConsumer::new("merge").with_can_spill(true).register(tasks.memory_pool());
        memory.grow(MERGE_BYTES_FOR_A_RUN * runs.len());
        let memory = Arc::new(memory);
        let stream = |run: Run| -> SendableRecordBatchStream {
            let memory = Arc::clone(&memory);
            let batches = stream::iter(run.into_batches().inspect(move |_| _ = &memory)).err_into();
            Box::pin(RecordBatchStreamAdapter::new(Arc::clone(schema), batches))
        };
        let mut streams: Vec<_> = runs.into_iter().map(stream).collect();
        if streams.len() < 2 {
            return Ok(streams.pop().unwrap_or_else(|| Box::pin(EmptyRecordBatchStream::new(Arc::clone(schema)))));
        }
        // What it holds is counted above, and refusing it could only fail the job.
        let unlimited: Arc<dyn MemoryPool> = Arc::new(UnboundedMemoryPool::default());
        Ok(StreamingMergeBuilder::new()
            .with_streams(streams)
            .with_schema(Arc::clone(schema))
            .with_expressions(&ordering(&self.keys, schema)?)
            .with_metrics(BaselineMetrics::new(&ExecutionPlanMetricsSet::new(), 0))
            .with_batch_size(batch_rows)
            .with_fetch(self.first)
            .with_reservation(MemoryConsumer::new("merge").register(&unlimited))
            .with_round_robin_tie_breaker(false)
            .build()?)
    }
}

fn bytes_to_sort_a_row(keys: &[SortColumn]) -> usize {
    BYTES_TO_SORT_A_ROW + BYTES_TO_COPY_A_VALUE * keys.len()
}

fn batch_rows(bytes_per_row: usize, tasks: &TaskContext) -> usize {
    (BATCH_BYTES / bytes_per_row).clamp(1, tasks.session_config().batch_size())
}

/// Text is compared by its bytes, as the merge and DataFusion's join compare it.
fn order_of(keys: &[SortColumn], columns: &[ArrayRef]) -> Result<Vec<u32>> {
    let ty = |key: &SortColumn| if key.column.ty == Type::CharArray { Type::ByteArray } else { key.column.ty.clone() };
    let types: Vec<_> = keys.iter().map(ty).collect();
    Ok(sorted_order(columns.iter().zip(&types).zip(keys).map(|((values, ty), key)| (values, ty, key.descending)))?)
}

/// For each range but the first, whether a row sorts before it. The ranges have equal parts of the sample of keys.
fn range_bounds(keys: &[SortColumn], sample: &[ArrayRef], ranges: usize) -> Result<Vec<Expr>> {
    let order = order_of(keys, sample)?;
    let before = |range| bound::comes_before(keys, sample, order[order.len() * range / ranges] as usize);
    Ok((1..ranges).map(before).collect())
}

fn concatenated(pieces: Vec<ArrayRef>) -> Result<ArrayRef> {
    Ok(concat(&pieces.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
}

/// A batch, and which of its rows count if not all.
type Chosen = (RecordBatch, Option<BooleanArray>);

fn count_of((rows, chosen): &Chosen) -> usize {
    chosen.as_ref().map_or(rows.num_rows(), BooleanArray::true_count)
}

/// The batch and the row of each chosen row.
fn places_of(input: &[Chosen]) -> Vec<(u32, u32)> {
    let mut places = Vec::with_capacity(input.iter().map(count_of).sum());
    for (batch, (rows, chosen)) in (0..).zip(input) {
        match chosen {
            Some(chosen) => places.extend(chosen.values().set_indices_u32().map(|row| (batch, row))),
            None => places.extend((0..rows.num_rows() as u32).map(|row| (batch, row))),
        }
    }
    places
}

/// Only the keys are copied to be sorted. `memory` is held until the run has been read.
fn sorted(
    keys: &[SortColumn],
    schema: &SchemaRef,
    mut input: Vec<Chosen>,
    first: Option<usize>,
    memory: MemoryReservation,
    tasks: &TaskContext,
) -> Result<Run> {
    if input.is_empty() {
        input.push((RecordBatch::new_empty(Arc::clone(schema)), None));
    }
    let key_column = |key: &SortColumn| {
        let piece = |(rows, chosen): &Chosen| {
            let values = rows.column(key.position);
            chosen.as_ref().map_or_else(|| Ok(Arc::clone(values)), |chosen| filter(values, chosen))
        };
        concatenated(input.iter().map(piece).collect::<Result<_, _>>()?)
    };
    let mut order = order_of(keys, &keys.iter().map(key_column).collect::<Result<Vec<_>, _>>()?)?;
    order.truncate(first.unwrap_or(usize::MAX));
    let all = || input.iter().map(|(rows, _)| rows);
    let sample = || all().step_by(input.len().div_ceil(WEIGHED_BATCHES));
    let bytes_per_row =
        sample().map(weight).sum::<usize>() / sample().map(RecordBatch::num_rows).sum::<usize>().max(1) + 1;
    let column = |at: usize| Gatherer::new(all().map(|rows| Arc::clone(rows.column(at))).collect());
    let columns = (0..schema.fields().len()).map(column).collect::<Result<Vec<_>, _>>()?;
    let (places, batch_rows, schema) = (places_of(&input), batch_rows(bytes_per_row, tasks), Arc::clone(schema));
    let rows = order.len();
    let batch_of = move |rows: Range<usize>| {
        let _held = &memory;
        let picks = order[rows].iter().take(batch_rows).map(|&row| places[row as usize]);
        let picks: Vec<_> = picks.map(|(batch, row)| (batch as usize, row as usize)).collect();
        batch(&schema, columns.iter().map(|column| column.gather(&picks)).collect::<Result<_, _>>()?, picks.len())
    };
    Ok(Run { rows, bytes_per_row, level: 0, batch_of: Arc::new(batch_of) })
}
