//! One partition of a stage, on an executor: its orders and its ticket in, rows on a shelf and a report out.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use arrow::array::RecordBatch;
use datafusion_execution::TaskContext;
use datafusion_physical_plan::stream::RecordBatchStreamAdapter;
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt, TryStreamExt, future, stream};
use parking_lot::Mutex;
use pigiron_plan::Column;

use super::orders::{Block, Feed, Orders, Output, Packed, Report, Source, Spout, Ticket, Unread};
use super::tap::{Tap, picked};
use super::{Blocks, Host, gauges};
use crate::error::{Error, Result, external};
use crate::memory::Memory;
use crate::physical::codec::Codec;
use crate::physical::on_a_worker;
use crate::physical::operator::Inlet;
use crate::reports::Reports;
use crate::{Config, task_context};

/// How many blocks are asked for before their turn.
const BLOCKS_AHEAD: usize = 4;

/// What a task's operators find in their session's configuration.
pub struct Feeds {
    feeds: HashMap<Spout, Feed>,
    sources: Vec<Source>,
    host: Arc<dyn Host>,
}

/// Gives the report, for [`super::Event::Report`], and whether that fails the job. It computes on the thread that polls it, which needs a deep stack.
pub async fn run_task(orders: &[u8], ticket: &[u8], host: Arc<dyn Host>) -> (Vec<u8>, bool) {
    let report = AssertUnwindSafe(attempt(orders, ticket, host)).catch_unwind().await;
    let report = report.unwrap_or_else(|_| Err(Error::bug("a task panicked; its executor's log says where")));
    let has_failed = report.is_err();
    (postcard::to_stdvec(&report.unwrap_or_else(|error| Report::Failed(error.0))).unwrap_or_default(), has_failed)
}

async fn attempt(orders: &[u8], ticket: &[u8], host: Arc<dyn Host>) -> Result<Report> {
    Column::keep_clear_of_other_processes();
    let Orders { work, batch_rows, spill_bytes, feeds: shared, sources } = postcard::from_bytes(orders)?;
    let Ticket { partition, feeds: own } = postcard::from_bytes(ticket)?;
    let feeds = shared.into_iter().chain(own).collect();
    let feeds = Arc::new(Feeds { feeds, sources, host: Arc::clone(&host) });
    let (cancel, progress, memory_limit) = (host.cancel().clone(), Some(Arc::default()), Some(host.memory()));
    let config = Config { threads: 1, batch_rows, spill_bytes, memory_limit, cancel, progress, ..Config::default() };
    let tasks = task_context(&config, Arc::new(Memory::new(&config)?), feeds)?;
    let seed = Some(AtomicU64::new(work.seed.wrapping_add((partition as u64) << 40)));
    let reports = Arc::new(Reports::new(&config).with_seed(seed));
    let codec = Codec { reports: Arc::clone(&reports), task_folder: Some(host.folder().to_owned()) };
    let plan = host.common().with_shared_tables(codec.decode(&work.plan, &tasks)?)?;

    let tap = Tap::new(&work, &plan.schema(), partition)?;
    let (schema, lanes, tap) = (Arc::clone(&tap.schema), tap.lanes(), Arc::new(Mutex::new(tap)));
    // The shuffle's writer would keep only the words of an error.
    let (failure, cancel) = (Arc::new(OnceLock::new()), config.cancel.clone());
    let (passing, failing) = (Arc::clone(&tap), Arc::clone(&failure));
    let rows = plan.execute(partition, Arc::clone(&tasks))?.take_until(cancel.cancelled_owned());
    let rows = rows.try_filter(|rows| future::ready(rows.num_rows() > 0)).map(move |rows| passing.lock().pass(&rows?));
    let rows = rows.inspect_err(move |error| _ = failing.set(error.clone())).map_err(external);
    let written = host.write(Box::pin(RecordBatchStreamAdapter::new(schema, rows)), lanes, tasks).await;
    Error::check(&config.cancel)?;
    if let Some(unread) = host.common().unread.lock().clone().filter(|_| written.is_err()) {
        return Ok(Report::Unread(unread));
    }
    let unwritten = |cause| Error::run_time(format!("an executor cannot write a shuffle file: {cause}"));
    let (shelf, rows) = written.map_err(|cause| failure.get().cloned().unwrap_or_else(|| unwritten(cause)))?;
    let visit = Arc::clone(host.visit());
    let finished = on_a_worker(async move { visit.finish_job() }).await?;
    finished.map_err(|cause| Error::run_time(format!("a function failed as its task ended: {cause}")))?;
    let output = Output { shelf, rows, summary: tap.lock().summary()? };
    Ok(Report::Done { partition, output, readings: gauges::read(&plan)?, warnings: reports.expressions.take() })
}

type Batches = BoxStream<'static, datafusion_common::Result<RecordBatch>>;

impl Feeds {
    pub fn of(tasks: &TaskContext) -> Result<Arc<Self>> {
        tasks
            .session_config()
            .get_extension()
            .ok_or_else(|| Error::bug("a step of a cluster's plan is run outside one"))
    }

    pub fn folder(&self) -> &Path {
        self.host.folder()
    }

    /// The rows of an inlet's partition.
    pub fn open(
        inlet: &Inlet,
        partition: usize,
        schema: arrow::datatypes::SchemaRef,
        tasks: &Arc<TaskContext>,
    ) -> Result<Batches> {
        let (feeds, picks) = (Self::of(tasks)?, inlet.picks.clone());
        let rows = match (feeds.feeds.get(&(inlet.number, partition)), &inlet.scanner) {
            (Some(Feed::Splits(splits)), Some(scanner)) => {
                splits.iter().try_for_each(|split| scanner.check_is_here(&split.file))?;
                return Ok(scanner
                    .clone()
                    .into_plan(vec![splits.clone()], true)
                    .execute(0, Arc::clone(tasks))?
                    .boxed());
            }
            (Some(Feed::Rows(rows)), _) => stream::iter(rows.batches()?).map(Ok).boxed(),
            (Some(Feed::Blocks(blocks)), _) => {
                let feeds = Arc::clone(&feeds);
                in_turn(blocks.clone().into_iter().map(move |Block { source, lane, rows }| {
                    let feeds = Arc::clone(&feeds);
                    let rows = read(feeds.host.as_ref(), &feeds.sources[source], lane, rows);
                    rows.map_err(move |unread| feeds.give_up(unread)).boxed()
                }))
            }
            _ => return Err(Error::bug("a task has no feed for one of its inlets")),
        };
        Ok(rows.map(move |rows| picked(&rows?, &picks, &schema)).map_err(external).boxed())
    }

    fn give_up(&self, unread: Unread) -> Error {
        let error = Error::run_time(unread.cause.clone());
        self.host.common().unread.lock().get_or_insert(unread);
        error
    }
}

/// A block that ends early fails like one that cannot be reached.
pub fn read(
    blocks: &dyn Blocks,
    source: &Source,
    lane: usize,
    rows: u64,
) -> BoxStream<'static, Result<RecordBatch, Unread>> {
    if let Some(Ok(batches)) = source.copy.as_ref().map(Packed::batches) {
        return stream::iter(batches).map(Ok).boxed();
    }
    let (executor, mut left) = (source.shelf.executor.clone(), rows as i64);
    let counted = blocks.read(&source.shelf, lane).map(Some).chain(stream::iter([None])).map(move |rows| match rows {
        Some(rows) => Some(rows.inspect(|rows| left -= rows.num_rows() as i64)),
        None => (left != 0).then(|| Err("a shuffle file does not have the rows that were written to it".to_owned())),
    });
    counted.filter_map(future::ready).map_err(move |cause| Unread { executor: executor.clone(), cause }).boxed()
}

/// One stream after another, so that the order of the rows is the same each time.
pub fn in_turn<T: Send + 'static>(
    streams: impl Iterator<Item = BoxStream<'static, T>> + Send + 'static,
) -> BoxStream<'static, T> {
    let begun = stream::iter(streams).map(StreamExt::into_future).buffered(BLOCKS_AHEAD);
    begun.flat_map(|(first, rest)| stream::iter(first.map(|first| stream::iter([first]).chain(rest))).flatten()).boxed()
}
