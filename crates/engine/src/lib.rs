//! Runs plans on DataFusion. Knows nothing of script text or the terminal.
//!
//! [`driver`] cuts the work into jobs and runs them one after another, so that each is planned with the true sizes of
//! those before it. [`lower`] turns a job into a DataFusion plan, out of stock operators and those in [`physical`].
//! It runs in this process, or [`remote`] runs it on a cluster.

mod driver;
mod error;
pub mod explanation;
mod inputs;
mod kept;
mod lower;
mod memory;
mod physical;
mod progress;
pub mod remote;
mod reports;
mod side_files;
mod spill;
mod spill_folder;

use std::num::NonZeroUsize;
use std::sync::Arc;

use datafusion_execution::TaskContext;
use datafusion_execution::config::SessionConfig;
use datafusion_execution::runtime_env::RuntimeEnvBuilder;
pub use driver::{Run, Saved, Store};
pub use lower::key_of;
pub use memory::{LEAST_MEMORY_LIMIT, default_memory_limit};
use pigiron_plan::rewrite::Rewriter;
use pigiron_plan::{Dataflow, RelationId};
pub use pigiron_sql::describe as describe_query;
use pigiron_storage::Access;
use pigiron_syntax::Diagnostic;
use pigiron_udf::PackingList;
pub use progress::{Progress, Reading};
pub use reports::Findings;
use tokio::runtime::Runtime;
pub use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};
use crate::explanation::Explanation;
use crate::memory::Memory;
use crate::physical::operator::Forks;
use crate::remote::Cluster;

/// Expressions are evaluated by recursion, and a script may nest them deeply. Untouched stack costs nothing.
pub const STACK_BYTES: usize = 64 << 20;
/// SQL's sort merges one spilled file at a time for each such part of its thread's memory.
const BYTES_FOR_A_MERGED_FILE: usize = 32 << 20;

#[derive(Clone, Debug)]
pub struct Config {
    /// On a cluster, how many tasks can run at once.
    pub threads: usize,
    /// The rows in a batch from a scan.
    pub batch_rows: usize,
    /// The bytes of a file that one thread scans at a time. Less input than this runs on one thread.
    pub split_bytes: u64,
    /// For the whole process. By default, a share of what the machine or its container has.
    pub memory_limit: Option<usize>,
    /// What any one operator may hold before it spills, however much memory is free.
    pub spill_bytes: Option<usize>,
    /// Names from [`pigiron_plan::rewrite::RULES`], Pig's names for them, or `All`.
    pub disabled_rewrites: Vec<String>,
    /// Whether a LOAD with plainly the wrong separator is refused.
    pub checks_separator: bool,
    /// Whether each plan is encoded and decoded before it runs, as it would be on its way to a cluster.
    pub through_protobuf: bool,
    /// Whether each run counts its rows and its time, as EXPLAIN ANALYZE does.
    pub measures: bool,
    /// How remote file systems are reached.
    pub access: Access,
    /// Variables that are added to the environment of each STREAM's command.
    pub command_environment: Vec<(String, String)>,
    /// Once it is cancelled, every job fails within a batch of rows.
    pub cancel: CancellationToken,
    /// Where scans say how far they have got.
    pub progress: Option<Arc<Progress>>,
    pub cluster: Option<Arc<dyn Cluster>>,
    /// What users' functions need there.
    pub packing: PackingList,
}

impl Config {
    /// So many rows are not worth dividing.
    fn few_rows(&self) -> usize {
        4 * self.batch_rows
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            threads: std::thread::available_parallelism().map_or(1, NonZeroUsize::get),
            batch_rows: 8192,
            split_bytes: 4 << 20,
            memory_limit: None,
            spill_bytes: None,
            disabled_rewrites: Vec::new(),
            checks_separator: true,
            through_protobuf: false,
            measures: false,
            access: Access::default(),
            command_environment: Vec::new(),
            cancel: CancellationToken::new(),
            progress: None,
            cluster: None,
            packing: PackingList::default(),
        }
    }
}

/// Threads, a memory pool and a place to spill.
pub struct Engine {
    config: Config,
    rewriter: Rewriter,
    runtime: Runtime,
    tasks: Arc<TaskContext>,
    forks: Arc<Forks>,
    memory: Arc<Memory>,
}

impl Engine {
    pub fn new(config: Config) -> Result<Self, Diagnostic> {
        Ok(Self::build(config)?)
    }

    fn build(config: Config) -> Result<Self> {
        let memory = Arc::new(Memory::new(&config)?);
        let (threads, batch_rows) = (memory.threads, config.batch_rows.max(1));
        // The driver of a cluster only waits, and takes in small results.
        let (width, threads) = if config.cluster.is_some() { (config.threads, 1) } else { (threads, threads) };
        let config = Config { threads: width, batch_rows, split_bytes: config.split_bytes.max(1), ..config };
        let forks = Arc::new(Forks::default());
        let tasks = task_context(&config, Arc::clone(&memory), Arc::clone(&forks))?;
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(threads)
            .thread_stack_size(STACK_BYTES)
            .build()
            .map_err(|cause| Error::run_time(format!("cannot start {threads} threads: {cause}")))?;
        let mut rewriter = Rewriter::new(|expr| pigiron_eval::constant(expr).ok(), config.disabled_rewrites.clone());
        if config.measures {
            rewriter.keep_notes();
        }
        Ok(Self { config, rewriter, runtime, tasks, forks, memory })
    }

    /// The jobs of a batch of outputs. To `analyze` them is to run them, without storing anything.
    pub fn explain(
        mut self,
        dataflow: &Dataflow,
        outputs: &[RelationId],
        analyze: bool,
    ) -> Result<Explanation, Diagnostic> {
        self.rewriter.keep_notes();
        let mut run = self.start(dataflow, outputs);
        if analyze { run.analyze(outputs) } else { Ok(run.explain(outputs)) }
    }

    /// Plans a batch of outputs, so that the work that they share is done once. Nothing runs until one is asked for.
    pub fn start(&self, dataflow: &Dataflow, outputs: &[RelationId]) -> Run<'_> {
        self.resume(dataflow, outputs, &[])
    }

    /// Like [`Self::start`], but these relations are read from what earlier runs have saved.
    pub fn resume(&self, dataflow: &Dataflow, outputs: &[RelationId], saved: &[(RelationId, &Saved)]) -> Run<'_> {
        Run::new(self, dataflow, outputs, saved)
    }

    /// Waits for a job, or drops it when it is cancelled.
    fn wait<T>(&self, job: impl Future<Output = Result<T>>) -> Result<T> {
        self.runtime.block_on(self.unless_cancelled(job))
    }

    async fn unless_cancelled<T>(&self, job: impl Future<Output = Result<T>>) -> Result<T> {
        self.config.cancel.run_until_cancelled(job).await.unwrap_or_else(|| Err(Error::cancelled()))
    }
}

/// Operators find the memory, the cancellation token and `more` in its configuration.
fn task_context<T: Send + Sync + 'static>(
    config: &Config,
    memory: Arc<Memory>,
    more: Arc<T>,
) -> Result<Arc<TaskContext>> {
    let (limit, threads) = (memory.usable, memory.threads);
    // A scan's batch can be somewhat over its size, and DataFusion would cut the excess off as a batch of its own.
    let session = SessionConfig::new().with_batch_size(2 * config.batch_rows).with_target_partitions(threads);
    // Each of SQL's sorts holds this much back for its merge.
    let session = session.with_sort_spill_reservation_bytes((limit / 32 / threads).min(10 << 20));
    // Unchecked, one sort's merge takes the whole pool, and leaves nothing for the other side of a join.
    let fan_in = (limit / threads / BYTES_FOR_A_MERGED_FILE).max(2);
    let environment = RuntimeEnvBuilder::new().with_disk_manager_builder(spill_folder::disk_manager());
    let environment = environment.with_memory_pool(Arc::clone(&memory) as _).with_max_spill_merge_fan_in(fan_in);
    let session = session.with_extension(Arc::new(config.cancel.clone())).with_extension(more).with_extension(memory);
    Ok(Arc::new(TaskContext::default().with_session_config(session).with_runtime(environment.build_arc()?)))
}
