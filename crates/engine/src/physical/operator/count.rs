//! Counts the batch that an operator has in hand against the memory limit, so that those that can spill make room.

use arrow::array::RecordBatch;
use datafusion_common::Result;
use datafusion_execution::TaskContext;
use datafusion_execution::memory_pool::MemoryConsumer;
use futures::{Stream, TryStreamExt};
use pigiron_data::footprint::Footprint;

pub fn run<S: Stream<Item = Result<RecordBatch>>>(
    batches: S,
    tasks: &TaskContext,
) -> impl Stream<Item = Result<RecordBatch>> + use<S> {
    let memory = MemoryConsumer::new("batch").with_can_spill(true).register(tasks.memory_pool());
    batches.inspect_ok(move |rows| memory.resize(Footprint::default().addition(rows.columns()).bytes()))
}
