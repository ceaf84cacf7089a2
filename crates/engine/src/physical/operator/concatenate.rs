//! Gives the partitions of a plan in order. All run at once, and the later ones wait once they are a little ahead.

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion_common::Result;
use datafusion_common_runtime::SpawnedTask;
use datafusion_execution::TaskContext;
use datafusion_execution::memory_pool::MemoryConsumer;
use datafusion_physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use futures::{Stream, StreamExt, stream};
use tokio::sync::Semaphore;
use tokio::sync::mpsc::unbounded_channel;

use crate::error::external;
use crate::physical::lost;
use crate::spill::weight;

const BYTES_AHEAD: usize = 8 << 20;
const MOST_BATCHES_AHEAD: usize = 32;

pub fn run(
    input: &Arc<dyn ExecutionPlan>,
    tasks: &Arc<TaskContext>,
) -> Result<impl Stream<Item = Result<RecordBatch>> + use<>> {
    let start = |partition| {
        let mut batches = input.execute(partition, Arc::clone(tasks))?;
        let (sender, mut receiver) = unbounded_channel();
        let (room, tasks) = (Arc::new(Semaphore::new(BYTES_AHEAD)), Arc::clone(tasks));
        let task = SpawnedTask::spawn(async move {
            let memory = MemoryConsumer::new("rows ahead").with_can_spill(true).register(tasks.memory_pool());
            while let Some(batch) = batches.next().await {
                let bytes = batch.as_ref().map_or(0, weight).clamp(BYTES_AHEAD / MOST_BATCHES_AHEAD, BYTES_AHEAD);
                let (place, held) = (Arc::clone(&room).acquire_many_owned(bytes as u32).await, memory.new_empty());
                held.grow(bytes);
                _ = sender.send((batch, place, held));
            }
        });
        let batches = stream::poll_fn(move |waker| receiver.poll_recv(waker)).map(|(batch, ..)| Some(batch));
        // A panic must not look like the end of the rows.
        let ended = stream::once(async { task.join_unwind().await.err().map(|cause| Err(external(lost(cause)))) });
        Ok(batches.chain(ended).filter_map(std::future::ready))
    };
    let partitions = (0..input.output_partitioning().partition_count()).map(start).collect::<Result<Vec<_>>>()?;
    Ok(stream::iter(partitions).flatten())
}
