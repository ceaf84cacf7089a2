//! Writes each partition to an attempt file of its own, and gives the file's description for the driver to commit.

use std::fs::{self, File};
use std::io::{self, Read, Write as _};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arrow::array::{ArrayRef, BinaryArray, RecordBatch};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion_execution::memory_pool::MemoryConsumer;
use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use futures::{Stream, TryStreamExt, stream};
use pigiron_data::layout;
use pigiron_storage::{Depot, PartSpec, PartWriter, Rows, WrittenPart};
use pigiron_syntax::Span;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, external};
use crate::physical::{BATCH_BYTES, batch, on_a_worker};
use crate::remote::Feeds;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Write {
    pub part: PartSpec,
    /// How many batches of one partition are formatted at once. More than one lets a sorted result use every core.
    pub formatters: usize,
    pub delivery: Delivery,
}

/// How a file gets to the output.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Delivery {
    /// It is written in the staging folder.
    InPlace,
    /// Its bytes follow its description.
    Carried,
    /// It goes to the depot if it has so many bytes, and is otherwise carried.
    Sent(Depot, u64),
}

pub fn schema() -> SchemaRef {
    Arc::new(Schema::new(["part", "bytes"].map(|name| Field::new(name, DataType::Binary, true)).to_vec()))
}

fn row(cells: [Option<&[u8]>; 2]) -> Result<RecordBatch> {
    batch(&schema(), cells.map(|cell| Arc::new(BinaryArray::from_iter([cell])) as ArrayRef).into(), 1)
}

fn uncarried(cause: io::Error) -> Error {
    Error::run_time(format!("cannot bring a part of the output from an executor: {cause}"))
}

/// Takes the rows that [`Write`] gives, and puts what they carry in the staging folder.
pub fn receive_parts(rows: &RecordBatch, staging: &str, parts: &mut Vec<WrittenPart>) -> Result<()> {
    let column = |position| layout::downcast::<BinaryArray>(rows.column(position));
    for (part, bytes) in column(0)?.iter().zip(column(1)?) {
        parts.extend(part.map(postcard::from_bytes).transpose()?);
        if let Some((part, bytes)) = parts.last().zip(bytes) {
            let file = File::options().append(true).create(true).open(Path::new(staging).join(&part.name));
            file.and_then(|mut file| file.write_all(bytes)).map_err(uncarried)?;
        }
    }
    Ok(())
}

impl Write {
    pub async fn run(
        mut self,
        input: SendableRecordBatchStream,
        partition: usize,
        tasks: Arc<TaskContext>,
    ) -> datafusion_common::Result<impl Stream<Item = datafusion_common::Result<RecordBatch>>> {
        let (delivery, mut carried) = (self.delivery.clone(), None);
        if !matches!(delivery, Delivery::InPlace) {
            self.part.staging = Feeds::of(&tasks)?.folder().display().to_string();
            fs::create_dir_all(&self.part.staging).map_err(uncarried)?;
        } else if Feeds::of(&tasks).is_ok() && !Path::new(&self.part.staging).is_dir() {
            return Err(Error::unshared("an executor cannot see the output's folder", Span::default()).into());
        }
        let staging = Path::new(&self.part.staging).to_owned();
        let mut part = self.write(input, tasks).await?;
        if !matches!(delivery, Delivery::InPlace) {
            // The name was only sure to be unique in this folder.
            let written = staging.join(&part.name);
            part.name = format!("{}-{partition}", part.name);
            if let Delivery::Sent(depot, least_bytes) = delivery {
                depot
                    .offer(&mut part, &written, least_bytes)
                    .map_err(|error| Error::storage(error, Span::default()))?;
            }
            carried = (!part.is_sent).then(|| File::open(&written)).transpose().map_err(uncarried)?;
            fs::remove_file(written).map_err(uncarried)?;
        }
        let pieces = std::iter::from_fn(move || {
            let mut piece = Vec::new();
            let read = carried.as_mut()?.take(BATCH_BYTES as u64).read_to_end(&mut piece).map_err(uncarried);
            (!matches!(read, Ok(0))).then(|| read.and_then(|_| row([None, Some(&piece)])))
        });
        let description = row([Some(&postcard::to_stdvec(&part).map_err(external)?), None]);
        Ok(stream::iter(std::iter::once(description).chain(pieces)).err_into())
    }

    async fn write(
        self,
        input: SendableRecordBatchStream,
        tasks: Arc<TaskContext>,
    ) -> datafusion_common::Result<WrittenPart> {
        let failed = |error| external(Error::storage(error, Span::default()));
        let (formatters, mut file) = (self.formatters, PartWriter::create(&self.part).map_err(failed)?);
        let write = Arc::new(self);
        let format = |rows: RecordBatch| {
            let write = Arc::clone(&write);
            let text = async move {
                let PartSpec { storer, shape, .. } = &write.part;
                storer.encode(Rows { shape, columns: rows.columns(), count: rows.num_rows() }).map_err(failed)
            };
            async move {
                if formatters == 1 {
                    return text.await;
                }
                on_a_worker(text).await?
            }
        };
        let count = AtomicU64::new(0);
        let input = input.inspect_ok(|rows| _ = count.fetch_add(rows.num_rows() as u64, Ordering::Relaxed));
        let memory = MemoryConsumer::new("writer").with_can_spill(true).register(tasks.memory_pool());
        let mut chunks = std::pin::pin!(input.map_ok(format).try_buffered(formatters));
        while let Some(chunk) = chunks.try_next().await? {
            file.append(chunk).map_err(failed)?;
            if memory.try_resize(file.held_bytes()).is_err() {
                file.write_held().map_err(failed)?;
                memory.resize(file.held_bytes());
            }
        }
        Ok(WrittenPart { rows: count.load(Ordering::Relaxed), ..file.finish().map_err(failed)? })
    }
}
