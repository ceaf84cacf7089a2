//! The first step of an aggregation, in each partition. It gives the same columns as DataFusion's partial aggregation.
//!
//! That one keeps every group until the end, and then most of its time goes on cache misses. This one keeps groups
//! only while later batches come back to them. When they do not, it hands the groups on and starts again, so that its
//! table stays in the cache; and when keys hardly repeat at all, it stops hashing.

mod integers;
mod keys;
mod merge;
mod recent;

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

use self::keys::Keys;
use crate::error::Result;
use crate::physical::aggregate::AggregateSpec;
use crate::physical::{batch, schema_of};

/// The table is kept if at least one row in this many belongs to a group of an earlier batch.
const ROWS_PER_RETURN: usize = 20;
/// Hashing stops if more than this share of the rows were groups of their own.
const HARDLY_REPEATING: f64 = 0.85;
/// Keys can repeat in a later part of the input, so hashing is tried again after this many batches.
const BATCHES_UNHASHED: usize = 64;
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
    groups_of_rows: Vec<usize>,
    /// Since the table was last emptied.
    rows: usize,
    batches_unhashed: usize,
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
                None => table.empty()?,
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
            keys: Keys::new(&spec.columns[..spec.keys.len()])?,
            accumulators: spec.aggregates.iter().map(|aggregate| aggregate.function.accumulator()).collect(),
            memory: MemoryConsumer::new("aggregation").with_can_spill(true).register(tasks.memory_pool()),
            groups_of_rows: Vec::new(),
            rows: 0,
            batches_unhashed: 0,
            spec,
        })
    }

    fn keys_of(&self, rows: &RecordBatch) -> Vec<ArrayRef> {
        self.spec.keys.iter().map(|&key| Arc::clone(rows.column(key))).collect()
    }

    /// Reserves the memory that the table has come to hold, if the pool allows.
    fn fits(&mut self) -> bool {
        let bytes = self.keys.size() + self.accumulators.iter().map(|accumulator| accumulator.size()).sum::<usize>();
        self.keys.len() < MOST_GROUPS && self.memory.try_resize(bytes).is_ok()
    }

    fn add(&mut self, rows: &RecordBatch) -> Result<Vec<RecordBatch>> {
        let mut columns = self.keys_of(rows);
        if self.batches_unhashed > 0 {
            self.batches_unhashed -= 1;
            for (aggregate, accumulator) in self.spec.aggregates.iter().zip(&self.accumulators) {
                let (values, filter) = aggregate.inputs(rows)?;
                columns.push(accumulator.states_of_rows(values, filter, rows.num_rows())?);
            }
            return Ok(vec![batch(&self.schema, columns, rows.num_rows())?]);
        }
        let earlier = self.keys.len();
        self.keys.number(&columns, &mut self.groups_of_rows)?;
        for (aggregate, accumulator) in self.spec.aggregates.iter().zip(&mut self.accumulators) {
            let (values, filter) = aggregate.inputs(rows)?;
            accumulator
                .update(values, &self.groups_of_rows, filter, self.keys.len())
                .map_err(aggregate.function.blame())?;
        }
        self.rows += rows.num_rows();
        let returns = || self.groups_of_rows.iter().filter(|&&group| group < earlier).count();
        let is_stale = earlier >= self.batch_rows && returns() * ROWS_PER_RETURN < rows.num_rows();
        if !is_stale && self.fits() {
            return Ok(Vec::new());
        }
        if self.keys.len() as f64 > HARDLY_REPEATING * self.rows as f64 {
            self.batches_unhashed = BATCHES_UNHASHED;
        }
        self.empty()
    }

    fn empty(&mut self) -> Result<Vec<RecordBatch>> {
        let groups = self.keys.len();
        if groups == 0 {
            return Ok(Vec::new());
        }
        let mut columns = self.keys.take(self.batch_rows)?;
        for (aggregate, accumulator) in self.spec.aggregates.iter().zip(&mut self.accumulators) {
            columns.push(accumulator.emit(None).map_err(aggregate.function.blame())?);
        }
        self.rows = 0;
        self.memory.free();
        let all = batch(&self.schema, columns, groups)?;
        Ok((0..groups)
            .step_by(self.batch_rows)
            .map(|start| all.slice(start, self.batch_rows.min(groups - start)))
            .collect())
    }
}
