//! An aggregation in one step, over rows that are sorted by their keys. It holds only the group in hand, and so is
//! what a user's streaming aggregate runs in.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::compute::{concat_batches, partition, take_record_batch};
use arrow::datatypes::SchemaRef;
use datafusion_execution::SendableRecordBatchStream;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use pigiron_eval::Accumulator;

use super::Combine;
use crate::error::Result;
use crate::physical::{batch, schema_of};

struct Runs {
    spec: Combine,
    schema: SchemaRef,
    /// They start with the first row, so that an empty partition starts no worker.
    accumulators: Vec<Box<dyn Accumulator>>,
    /// The keys of the group in hand, as one row.
    open: Option<RecordBatch>,
}

pub fn run(
    spec: Combine,
    input: SendableRecordBatchStream,
) -> impl Stream<Item = datafusion_common::Result<RecordBatch>> {
    let mut runs = Runs { schema: schema_of(&spec.columns), spec, accumulators: Vec::new(), open: None };
    let then_the_end = input.map_ok(Some).chain(stream::iter([Ok(None)]));
    let step = move |rows: datafusion_common::Result<Option<RecordBatch>>| -> datafusion_common::Result<_> {
        let ended = match rows? {
            Some(rows) => runs.add(&rows)?,
            None => runs.open.take().map(|keys| runs.emit(&keys, None)).transpose()?,
        };
        Ok(stream::iter(ended).map(Ok))
    };
    then_the_end.map(step).try_flatten()
}

impl Runs {
    /// The groups that these rows end.
    fn add(&mut self, rows: &RecordBatch) -> Result<Option<RecordBatch>> {
        if rows.num_rows() == 0 {
            return Ok(None);
        }
        if self.open.is_none() {
            let started = self.spec.aggregates.iter().map(|aggregate| aggregate.function.streaming_accumulator());
            self.accumulators = started.collect::<Result<_>>()?;
        }
        let own = rows.project(&self.spec.keys)?;
        let keys = concat_batches(&own.schema(), self.open.iter().chain([&own]))?;
        let runs = partition(keys.columns())?.ranges();
        let numbers = runs.iter().enumerate().flat_map(|(group, run)| run.clone().map(move |_| group));
        let groups: Vec<usize> = numbers.skip(keys.num_rows() - rows.num_rows()).collect();
        for (aggregate, accumulator) in self.spec.aggregates.iter().zip(&mut self.accumulators) {
            let (values, filter) = aggregate.inputs(rows)?;
            accumulator.update(values, &groups, filter, runs.len()).map_err(aggregate.function.blame())?;
        }
        let firsts = arrow::array::UInt64Array::from_iter_values(runs.iter().map(|run| run.start as u64));
        let (keys, ended) = (take_record_batch(&keys, &firsts)?, runs.len() - 1);
        self.open = Some(keys.slice(ended, 1));
        (ended > 0).then(|| self.emit(&keys.slice(0, ended), Some(ended))).transpose()
    }

    fn emit(&mut self, keys: &RecordBatch, first: Option<usize>) -> Result<RecordBatch> {
        let mut columns: Vec<ArrayRef> = keys.columns().iter().map(Arc::clone).collect();
        for (aggregate, accumulator) in self.spec.aggregates.iter().zip(&mut self.accumulators) {
            columns.push(accumulator.emit(first).map_err(aggregate.function.blame())?);
        }
        batch(&self.schema, columns, keys.num_rows())
    }
}
