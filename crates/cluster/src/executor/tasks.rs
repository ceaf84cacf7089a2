//! Ballista's task in, which is a row with a job's name and a ticket; the engine's task run, and its report sent.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use arrow::array::{AsArray, RecordBatch};
use async_trait::async_trait;
use ballista_core::JobId;
use ballista_core::config::{BALLISTA_SHUFFLE_COMPRESSION_CODEC, BallistaConfig};
use ballista_core::serde::protobuf::ShuffleWritePartition;
use ballista_executor::execution_engine::{ExecutionEngine, QueryStageExecutor};
use datafusion::error::DataFusionError;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::metrics::MetricsSet;
use datafusion::physical_plan::{ExecutionPlan, Partitioning, collect};
use datafusion::prelude::SessionConfig;
use futures::future::BoxFuture;
use futures::stream::BoxStream;
use futures::{FutureExt, TryStreamExt};
use pigiron_engine::CancellationToken;
use pigiron_engine::remote::{Blocks, Common, Host, Shelf, run_task};
use pigiron_udf::Visit;
use tokio::runtime::Handle;
use tokio::sync::Notify;

use super::jobs::{Briefing, Job, Jobs};
use crate::protocol::{Member, Request, ask};
use crate::shuffle::{Address, Peers, read_own};
use crate::{Context, Error, Result};

const TIME_TO_BE_STOPPED: Duration = Duration::from_millis(100);

pub struct Membership {
    pub member: Member,
    pub jobs: Jobs,
    pub peers: Arc<Peers>,
    /// The threads that compute.
    pub workers: Handle,
    /// Has Ballista's loop poll now.
    pub wake: Arc<Notify>,
}

pub struct Engine(pub Arc<Membership>);

impl ExecutionEngine for Engine {
    fn create_query_stage_exec(
        &self,
        _: JobId,
        _: usize,
        _: usize,
        _: Vec<usize>,
        plan: Arc<dyn ExecutionPlan>,
        _: &str,
        _: &SessionConfig,
    ) -> datafusion::error::Result<Arc<dyn QueryStageExecutor>> {
        let tickets =
            plan.children().pop().cloned().ok_or_else(|| DataFusionError::Plan("a task has no ticket".into()))?;
        Ok(Arc::new(Assignment { membership: Arc::clone(&self.0), tickets }))
    }
}

struct Assignment {
    membership: Arc<Membership>,
    tickets: Arc<dyn ExecutionPlan>,
}

#[async_trait]
impl QueryStageExecutor for Assignment {
    async fn execute_query_stage(
        &self,
        _: usize,
        context: Arc<TaskContext>,
    ) -> datafusion::error::Result<Vec<ShuffleWritePartition>> {
        for row in collect(Arc::clone(&self.tickets), context).await? {
            let running = self.membership.workers.spawn(Arc::clone(&self.membership).run(row));
            // Ballista gives a task that fails in this way to another executor.
            running.await.cannot("run a task").flatten().map_err(std::io::Error::other)?;
        }
        // The driver has the blocks' addresses from the report, and the scheduler no use for them.
        Ok(Vec::new())
    }

    fn collect_plan_metrics(&self) -> Vec<MetricsSet> {
        Vec::new()
    }
}

/// Ballista drops it just after it has queued the task's status, which would otherwise wait for the next poll.
impl Drop for Assignment {
    fn drop(&mut self) {
        self.membership.wake.notify_one();
    }
}

impl fmt::Debug for Assignment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Assignment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a task of pigiron's")
    }
}

impl Membership {
    async fn run(self: Arc<Self>, row: RecordBatch) -> Result<()> {
        let cell = |position: usize| row.columns().get(position)?.as_binary_opt::<i32>()?.iter().next()?;
        let job = cell(0).and_then(|name| self.jobs.get(&String::from_utf8_lossy(name), &self.workers));
        let Some((job, ticket)) = job.zip(cell(1)) else { return Ok(()) };
        let Some(briefing) = self.jobs.briefing(&job).await? else { return Ok(()) };
        let (start, (file, folder)) = (Instant::now(), job.next_run());
        let task = Task {
            membership: Arc::clone(&self),
            job: Arc::clone(&job),
            briefing: Arc::clone(&briefing),
            file,
            folder,
        };
        let (report, has_failed) = {
            let _running = self.stop_workers_if_cancelled(&job, &briefing.visit);
            run_task(&briefing.orders, ticket, Arc::new(task)).await
        };
        // A signal that stops the executor removes its files, and often reaches its children first. Whatever fails then
        // is not the job's fault.
        if has_failed {
            tokio::time::sleep(TIME_TO_BE_STOPPED).await;
        }
        let is_cut_short = job.cancel.is_cancelled() || !Path::new(&self.jobs.folder).exists();
        let fate = if is_cut_short { "was stopped after" } else { "took" };
        (self.jobs.log)(&format!("a task of job {} {fate} {:.3} s", job.name, start.elapsed().as_secs_f64()));
        if is_cut_short {
            return Err(Error("the task was stopped".to_owned()));
        }
        let report =
            Request::Report { job: job.name.clone(), executor: self.member.name.clone(), report: report.into() };
        ask(&self.jobs.scheduler, &report).await?.try_next().await.map(drop)
    }

    /// A thread that waits for a user's function sees no token. This holds until what it gives is dropped.
    fn stop_workers_if_cancelled(self: &Arc<Self>, job: &Job, visit: &Arc<Visit>) -> impl Send + use<> {
        let (membership, visit, cancel) = (Arc::clone(self), Arc::clone(visit), job.cancel.clone());
        let ((running, ended), is_over) = (mpsc::channel::<()>(), CancellationToken::new());
        let guard = is_over.clone().drop_guard();
        self.peers.threads.spawn(async move {
            if is_over.run_until_cancelled(cancel.cancelled()).await.is_some() && !membership.jobs.need(&visit) {
                tokio::task::spawn_blocking(move || visit.owner.interrupting(|| _ = ended.recv()));
            }
        });
        (running, guard)
    }
}

struct Task {
    membership: Arc<Membership>,
    job: Arc<Job>,
    briefing: Arc<Briefing>,
    file: usize,
    folder: PathBuf,
}

impl Blocks for Task {
    fn read(&self, shelf: &Shelf, lane: usize) -> BoxStream<'static, Result<RecordBatch, String>> {
        let Membership { member, jobs, peers, .. } = self.membership.as_ref();
        if shelf.executor == member.name { read_own(&jobs.folder, shelf, lane) } else { peers.read(shelf, lane) }
    }
}

impl Host for Task {
    fn memory(&self) -> usize {
        self.membership.member.memory / self.membership.member.cores
    }

    fn folder(&self) -> &Path {
        &self.folder
    }

    fn cancel(&self) -> &CancellationToken {
        &self.job.cancel
    }

    fn visit(&self) -> &Arc<Visit> {
        &self.briefing.visit
    }

    fn common(&self) -> &Common {
        &self.briefing.common
    }

    fn write(
        &self,
        rows: SendableRecordBatchStream,
        lanes: Option<Partitioning>,
        tasks: Arc<TaskContext>,
    ) -> BoxFuture<'_, datafusion::error::Result<(Shelf, Vec<u64>)>> {
        let write = async move {
            let Member { name, host, port, .. } = self.membership.member.clone();
            // Compression pays only where there is a network to cross.
            let codec = if host.starts_with("127.") || host == "[::1]" { "none" } else { "lz4" };
            let config = tasks.session_config().clone().with_option_extension(BallistaConfig::default());
            let config = config.set_str(BALLISTA_SHUFFLE_COMPRESSION_CODEC, codec);
            let tasks = TaskContext::default().with_session_config(config).with_runtime(tasks.runtime_env());
            let address =
                Address { host, port, job: self.job.name.clone(), file: self.file, has_lanes: lanes.is_some() };
            let counts = address.write(&self.membership.jobs.folder, rows, lanes, Arc::new(tasks)).await?;
            let address = postcard::to_stdvec(&address).map_err(std::io::Error::other)?;
            Ok((Shelf { executor: name, address }, counts))
        };
        write.boxed()
    }
}
