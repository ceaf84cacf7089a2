//! Writes each partition to an attempt file of its own, and gives the file's description for the driver to commit.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arrow::array::{BinaryArray, RecordBatch};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion_execution::memory_pool::MemoryConsumer;
use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use futures::TryStreamExt;
use pigiron_data::layout;
use pigiron_storage::{PartSpec, PartWriter, Rows, WrittenPart};
use pigiron_syntax::Span;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, external};
use crate::physical::{batch, on_a_worker};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Write {
    pub part: PartSpec,
    /// How many batches of one partition are formatted at once. More than one lets a sorted result use every core.
    pub lanes: usize,
}

pub fn schema() -> SchemaRef {
    Arc::new(Schema::new(vec![Field::new("part", DataType::Binary, false)]))
}

/// Reads the rows that [`Write`] gives.
pub fn written_parts(rows: &RecordBatch) -> Result<Vec<WrittenPart>> {
    let parts: &BinaryArray = layout::downcast(rows.column(0))?;
    parts.iter().flatten().map(|part| Ok(postcard::from_bytes(part)?)).collect()
}

impl Write {
    pub async fn run(
        self,
        input: SendableRecordBatchStream,
        tasks: Arc<TaskContext>,
    ) -> datafusion_common::Result<RecordBatch> {
        let failed = |error| external(Error::storage(error, Span::default()));
        let (lanes, mut file) = (self.lanes, PartWriter::create(&self.part).map_err(failed)?);
        let write = Arc::new(self);
        let format = |rows: RecordBatch| {
            let write = Arc::clone(&write);
            let text = async move {
                let PartSpec { storer, shape, .. } = &write.part;
                storer.encode(Rows { shape, columns: rows.columns(), count: rows.num_rows() }).map_err(failed)
            };
            async move {
                if lanes == 1 {
                    return text.await;
                }
                on_a_worker(text).await?
            }
        };
        let count = AtomicU64::new(0);
        let input = input.inspect_ok(|rows| _ = count.fetch_add(rows.num_rows() as u64, Ordering::Relaxed));
        let memory = MemoryConsumer::new("writer").with_can_spill(true).register(tasks.memory_pool());
        let mut chunks = std::pin::pin!(input.map_ok(format).try_buffered(lanes));
        while let Some(chunk) = chunks.try_next().await? {
            file.append(chunk).map_err(failed)?;
            if memory.try_resize(file.held_bytes()).is_err() {
                file.write_held().map_err(failed)?;
                memory.resize(file.held_bytes());
            }
        }
        let part = WrittenPart { rows: count.load(Ordering::Relaxed), ..file.finish().map_err(failed)? };
        let part = postcard::to_stdvec(&part).map_err(external)?;
        Ok(batch(&schema(), vec![Arc::new(BinaryArray::from_iter_values([part]))], 1)?)
    }
}
