//! Ballista's shuffle: a task's rows into its files, and a block back from this machine's disk or from another's.

use std::collections::HashMap;
use std::fs::File;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use arrow::ipc::reader::StreamReader;
use ballista_core::JobId;
use ballista_core::client::BallistaClient;
use ballista_core::execution_plans::sort_shuffle::{SortShuffleConfig, get_index_path, stream_sort_shuffle_partition};
use ballista_core::execution_plans::{ShuffleWriterExec, SortShuffleWriterExec, create_shuffle_path};
use ballista_core::extension::BallistaConfigGrpcEndpoint;
use ballista_core::serde::scheduler::{PartitionId, ShuffleLayout};
use ballista_executor::execution_engine::{DefaultQueryStageExec, QueryStageExecutor, ShuffleWriterVariant};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::Partitioning;
use datafusion::physical_plan::stream::EmptyRecordBatchStream;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use futures::future::{BoxFuture, Shared};
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt, TryFutureExt, TryStreamExt, stream};
use parking_lot::Mutex;
use pigiron_engine::remote::Shelf;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;

use crate::network::{self, CONNECTION_WINDOW, MOST_BYTES, STREAM_WINDOW};
use crate::{Context, Error, Keys, Result};

/// Each job has one stage.
const STAGE: usize = 1;

type Batches = BoxStream<'static, Result<RecordBatch, String>>;

/// The address in a [`Shelf`].
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Address {
    pub host: String,
    pub port: u16,
    pub job: String,
    /// No two runs of a task on one executor have the same.
    pub file: usize,
    pub has_lanes: bool,
}

impl Address {
    fn of(shelf: &Shelf) -> Result<Self> {
        postcard::from_bytes(&shelf.address).cannot("read a block's address")
    }

    /// Gives the rows in each lane.
    pub async fn write(
        &self,
        folder: &str,
        rows: SendableRecordBatchStream,
        lanes: Option<Partitioning>,
        tasks: Arc<TaskContext>,
    ) -> datafusion::error::Result<Vec<u64>> {
        let (job, folder, schema) = (JobId::from(self.job.clone()), folder.to_owned(), rows.schema());
        let once = Arc::new(Once(Arc::clone(&schema), Mutex::new(Some(rows))));
        let plan = Arc::new(StreamingTableExec::try_new(schema, vec![once], None, [], false, None)?);
        let mut counts = vec![0; lanes.as_ref().map_or(1, Partitioning::partition_count)];
        let writer = match lanes {
            None => ShuffleWriterVariant::Passthrough(
                ShuffleWriterExec::try_new(job, STAGE, plan, folder)?.with_task_id(self.file),
            ),
            Some(lanes) => {
                let config = SortShuffleConfig::new(true, tasks.session_config().batch_size() / 2);
                ShuffleWriterVariant::Sort(
                    SortShuffleWriterExec::try_new(job, STAGE, plan, folder, lanes, config)?.with_task_id(self.file),
                )
            }
        };
        for block in DefaultQueryStageExec::new(writer).execute_query_stage(self.file, tasks).await? {
            counts[block.partition_id as usize] = block.num_rows;
        }
        Ok(counts)
    }
}

/// A stream as the plan that Ballista's writers take.
struct Once(SchemaRef, Mutex<Option<SendableRecordBatchStream>>);

impl PartitionStream for Once {
    fn schema(&self) -> &SchemaRef {
        &self.0
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        self.1.lock().take().unwrap_or_else(|| Box::pin(EmptyRecordBatchStream::new(Arc::clone(&self.0))))
    }
}

impl std::fmt::Debug for Once {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a task's rows")
    }
}

/// For a shelf of the executor whose files are in `folder`.
pub(crate) fn read_own(folder: &str, shelf: &Shelf, lane: usize) -> Batches {
    const ACTION: &str = "read a shuffle file";
    let open = || -> Result<BoxStream<'static, Result<RecordBatch>>> {
        let Address { job, file, has_lanes, .. } = Address::of(shelf)?;
        let path =
            create_shuffle_path(folder, &job.into(), STAGE, lane, Some(file as u64), has_lanes).cannot(ACTION)?;
        if has_lanes {
            let rows = stream_sort_shuffle_partition(&path, &get_index_path(&path), lane).cannot(ACTION)?;
            return Ok(rows.map(|rows| rows.cannot(ACTION)).boxed());
        }
        let rows = StreamReader::try_new_buffered(File::open(path).cannot(ACTION)?, None).cannot(ACTION)?;
        Ok(stream::iter(rows).map(|rows| rows.cannot(ACTION)).boxed())
    };
    stream::iter([open()]).try_flatten().map_err(|error| error.0).boxed()
}

type Connection = Shared<BoxFuture<'static, Result<BallistaClient>>>;

/// One connection to each executor, by its address.
pub(crate) struct Peers {
    connections: Mutex<HashMap<(String, u16), Connection>>,
    secure: Arc<BallistaConfigGrpcEndpoint>,
    pub threads: Handle,
}

impl Peers {
    pub fn new(keys: &Keys, threads: &Handle) -> Arc<Self> {
        let keys = keys.clone();
        let secure = BallistaConfigGrpcEndpoint::new(Arc::new(move |endpoint| Ok(network::secured(endpoint, &keys)?)));
        Arc::new(Self { connections: Mutex::default(), secure: Arc::new(secure), threads: threads.clone() })
    }

    pub fn read(self: &Arc<Self>, shelf: &Shelf, lane: usize) -> Batches {
        let (peers, shelf) = (Arc::clone(self), shelf.clone());
        let open = async move {
            let Address { host, port, job, file, has_lanes } = Address::of(&shelf).map_err(|error| error.0)?;
            let connection = peers.connection(&host, port);
            let failed = move |cause: String| {
                peers.connections.lock().remove(&(host.clone(), port));
                format!("cannot read from the executor at {host}:{port}: {cause}")
            };
            let mut client = connection.await.map_err(|error| failed(error.0))?;
            let layout = if has_lanes { ShuffleLayout::Sort } else { ShuffleLayout::Passthrough };
            let block = PartitionId::new(&job.into(), STAGE, lane);
            let rows = client.fetch_partition(&shelf.executor, &block, Some(file as u64), layout, false).await;
            Ok::<_, String>(
                rows.map_err(|cause| failed(cause.to_string()))?.map_err(move |cause| failed(cause.to_string())),
            )
        };
        open.try_flatten_stream().boxed()
    }

    fn connection(&self, host: &str, port: u16) -> Connection {
        let connect = || {
            let (host, secure) = (host.to_owned(), Some(Arc::clone(&self.secure)));
            let connecting = self.threads.spawn(async move {
                BallistaClient::try_new(&host, port, MOST_BYTES, true, secure, 1, 0, CONNECTION_WINDOW, STREAM_WINDOW)
                    .await
            });
            connecting
                .map(|client| client.cannot("connect")?.map_err(|cause| Error(cause.to_string())))
                .boxed()
                .shared()
        };
        self.connections.lock().entry((host.to_owned(), port)).or_insert_with(connect).clone()
    }
}
