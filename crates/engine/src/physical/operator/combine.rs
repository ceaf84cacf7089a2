//! The first step of an aggregation, in each partition. It gives the same columns as DataFusion's partial aggregation.
//!
//! That one keeps every group until the end, and then most of its time goes on cache misses. This one keeps groups
//! only while later batches come back to them. When they do not, it hands the groups on and starts again, so that its
//! table stays in the cache; and when keys hardly repeat at all, it stops hashing.

mod buckets;
mod merge;

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, RecordBatch};
use arrow::datatypes::SchemaRef;
use datafusion_execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use pigiron_data::layout;
use pigiron_eval::Accumulator;
use pigiron_plan::{Column, Reducer};
use serde::{Deserialize, Serialize};

pub use self::merge::Merge;
use super::keys::Keys;
use crate::error::Result;
use crate::memory::Memory;
use crate::physical::aggregate::AggregateSpec;
use crate::physical::{BATCH_BYTES, batch, schema_of};
use crate::spill::pieces;

/// The table is kept if at least one row in this many belongs to a group of an earlier batch.
const ROWS_PER_RETURN: usize = 20;
/// A table of this many batches has left the cache, and is kept only if one row in so many does.
const LARGE_TABLE_BATCHES: usize = 8;
const ROWS_PER_RETURN_TO_A_LARGE_TABLE: usize = 3;
/// Hashing stops if more than this share of the rows were groups of their own.
const HARDLY_REPEATING: f64 = 0.7;
/// Keys can repeat in a later part of the input, so hashing is tried again after this many batches, and then
/// after twice as many.
const BATCHES_UNHASHED: usize = 64;
const LONGEST_PAUSE: usize = 16 * BATCHES_UNHASHED;
const MOST_GROUPS: usize = 1 << 30;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Combine {
    /// Positions in the input.
    pub keys: Vec<usize>,
    pub aggregates: Vec<Combined>,
    /// The keys, then the aggregates.
    pub columns: Vec<Column>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Combined {
    pub function: AggregateSpec,
    pub argument: usize,
    pub filter: Option<usize>,
}

impl Combined {
    pub(super) fn inputs<'a>(&self, rows: &'a RecordBatch) -> Result<(Option<&'a ArrayRef>, Option<&'a BooleanArray>)> {
        let values = (self.function.reducer != Reducer::CountRows).then(|| rows.column(self.argument));
        Ok((values, self.filter.map(|filter| layout::downcast(rows.column(filter))).transpose()?))
    }
}

struct Table {
    spec: Combine,
    schema: SchemaRef,
    batch_rows: usize,
    keys: Keys,
    accumulators: Vec<Box<dyn Accumulator>>,
    memory: MemoryReservation,
    most_bytes: usize,
    groups_of_rows: Vec<usize>,
    /// Since the table was last emptied.
    rows: usize,
    batches_unhashed: usize,
    next_pause: usize,
}

impl Combine {
    pub fn run(
        self,
        input: SendableRecordBatchStream,
        tasks: &TaskContext,
    ) -> Result<impl Stream<Item = datafusion_common::Result<RecordBatch>> + use<>> {
        let mut table = Table::new(self, tasks)?;
        let then_the_end = input.map_ok(Some).chain(stream::iter([Ok(None)]));
        let step = move |rows: datafusion_common::Result<Option<RecordBatch>>| -> datafusion_common::Result<_> {
            let states = match rows? {
                Some(rows) => table.add(&rows)?,
                None => table.empty()?.collect(),
            };
            Ok(stream::iter(states).map(Ok))
        };
        Ok(then_the_end.map(step).try_flatten())
    }
}

impl Table {
    fn new(spec: Combine, tasks: &TaskContext) -> Result<Self> {
        Ok(Self {
            schema: schema_of(&spec.columns),
            batch_rows: tasks.session_config().batch_size(),
            keys: Keys::new(&spec.columns[..spec.keys.len()]),
            accumulators: spec.aggregates.iter().map(|aggregate| aggregate.function.accumulator()).collect(),
            memory: MemoryConsumer::new("aggregation").with_can_spill(true).register(tasks.memory_pool()),
            most_bytes: Memory::of(tasks)?.spill_above,
            groups_of_rows: Vec::new(),
            rows: 0,
            batches_unhashed: 0,
            next_pause: BATCHES_UNHASHED,
            spec,
        })
    }

    fn keys_of(&self, rows: &RecordBatch) -> Vec<ArrayRef> {
        self.spec.keys.iter().map(|&key| Arc::clone(rows.column(key))).collect()
    }

    fn size(&self) -> usize {
        self.keys.size() + self.accumulators.iter().map(|accumulator| accumulator.size()).sum::<usize>()
    }

    /// Reserves the memory that the table has come to hold, and that for a copy as it grows or is emptied, if the pool
    /// allows.
    fn fits(&mut self) -> bool {
        let bytes = 2 * self.size();
        self.keys.len() < MOST_GROUPS && bytes <= self.most_bytes && self.memory.try_resize(bytes).is_ok()
    }

    fn update(&mut self, rows: &RecordBatch) -> Result<()> {
        self.keys.number(&self.keys_of(rows), &mut self.groups_of_rows)?;
        self.spec.aggregates.iter().zip(&mut self.accumulators).try_for_each(|(aggregate, accumulator)| {
            let (values, filter) = aggregate.inputs(rows)?;
            accumulator
                .update(values, &self.groups_of_rows, filter, self.keys.len())
                .map_err(aggregate.function.blame())
        })
    }

    /// Adds rows of the kind that the table itself gives.
    fn merge(&mut self, states: &RecordBatch) -> Result<()> {
        let (keys, states) = states.columns().split_at(self.spec.keys.len());
        self.keys.number(keys, &mut self.groups_of_rows)?;
        for ((aggregate, accumulator), states) in self.spec.aggregates.iter().zip(&mut self.accumulators).zip(states) {
            accumulator.merge(states, &self.groups_of_rows, self.keys.len()).map_err(aggregate.function.blame())?;
        }
        Ok(())
    }

    /// Each row as a group of its own.
    fn states_of(&self, rows: &RecordBatch) -> Result<RecordBatch> {
        let mut columns = self.keys_of(rows);
        for (aggregate, accumulator) in self.spec.aggregates.iter().zip(&self.accumulators) {
            let (values, filter) = aggregate.inputs(rows)?;
            columns.push(accumulator.states_of_rows(values, filter, rows.num_rows())?);
        }
        batch(&self.schema, columns, rows.num_rows())
    }

    fn add(&mut self, rows: &RecordBatch) -> Result<Vec<RecordBatch>> {
        if self.batches_unhashed > 0 {
            self.batches_unhashed -= 1;
            return Ok(vec![self.states_of(rows)?]);
        }
        let earlier = self.keys.len();
        self.update(rows)?;
        self.rows += rows.num_rows();
        let returns = || self.groups_of_rows.iter().filter(|&&group| group < earlier).count();
        let is_large = earlier >= LARGE_TABLE_BATCHES * self.batch_rows;
        let rows_per_return = if is_large { ROWS_PER_RETURN_TO_A_LARGE_TABLE } else { ROWS_PER_RETURN };
        let is_stale = earlier >= self.batch_rows && returns() * rows_per_return < rows.num_rows();
        if !is_stale && self.fits() {
            return Ok(Vec::new());
        }
        if self.keys.len() as f64 > HARDLY_REPEATING * self.rows as f64 {
            (self.batches_unhashed, self.next_pause) = (self.next_pause, (2 * self.next_pause).min(LONGEST_PAUSE));
        }
        Ok(self.empty()?.collect())
    }

    /// The memory stays reserved until the last of the groups has been taken.
    fn empty(&mut self) -> Result<impl Iterator<Item = RecordBatch> + Send + use<>> {
        let (groups, mut all) = (self.keys.len(), RecordBatch::new_empty(Arc::clone(&self.schema)));
        if groups > 0 {
            let mut columns = self.keys.take()?;
            for (aggregate, accumulator) in self.spec.aggregates.iter().zip(&mut self.accumulators) {
                columns.push(accumulator.emit(None).map_err(aggregate.function.blame())?);
            }
            all = batch(&self.schema, columns, groups)?;
        }
        self.rows = 0;
        let memory = self.memory.take();
        memory.resize(memory.size() / 2);
        Ok(pieces(all, self.batch_rows, BATCH_BYTES).inspect(move |_| _ = &memory))
    }
}
