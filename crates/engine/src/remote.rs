//! Runs a job on a cluster: a DataFusion plan in, its rows on the executors' disks out. Knows nothing of the network.
//!
//! [`cut`] divides the plan at its exchanges into [`stage`]s, which are submitted as their inputs become ready, so that
//! what follows is planned with true sizes. A [`task`] runs one partition of a stage. Its leaves are inlets, and its
//! ticket says what they give.

mod common;
mod cut;
mod gauges;
mod orders;
mod ranges;
mod shuffled;
mod stage;
mod tap;
mod task;

use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use arrow::array::RecordBatch;
use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use datafusion_physical_expr::Partitioning;
use futures::future::BoxFuture;
use futures::stream::BoxStream;
use parking_lot::Mutex;
use pigiron_udf::{PackingList, Visit};
use serde::{Deserialize, Serialize};

pub use self::common::Common;
pub(crate) use self::cut::answers_for_build;
pub(crate) use self::orders::Route;
pub(crate) use self::shuffled::Shuffled;
pub(crate) use self::task::Feeds;
pub use self::task::run_task;
use crate::error::Result;
use crate::reports::Reports;
use crate::{CancellationToken, Config};

/// A task's input, in splits. By default this is 256 MiB.
const SPLITS_FOR_A_TASK: u64 = 64;
/// A shuffle has a block for each task on one side and each on the other, so tasks grow instead of multiplying.
const MOST_TASKS_FOR_A_CORE: usize = 4;
const MOST_BYTES_TO_BROADCAST: u64 = 64 << 20;

/// A scheduler and its executors, as the driver sees them.
pub trait Cluster: Blocks + fmt::Debug {
    /// The least memory that a task has.
    fn task_memory(&self) -> usize;

    /// Runs [`run_task`] for each ticket. Dropping the stream cancels the tasks, and deletes what they wrote.
    fn submit(&self, tasks: Tasks) -> BoxStream<'static, Event>;
}

pub struct Tasks {
    pub orders: Vec<u8>,
    /// For [`Visit::begin`].
    pub luggage: Arc<[u8]>,
    pub tickets: Vec<Vec<u8>>,
}

pub enum Event {
    /// What [`run_task`] gave. A task can run more than once.
    Report(Vec<u8>),
    /// This executor is lost, and all that it held.
    Gone(String),
    /// Each task has reported.
    Finished,
    /// The scheduler has gone, and with it all that any task has written. It is worth submitting again.
    Lost(String),
    Failed(String),
}

pub trait Blocks: Send + Sync {
    fn read(&self, shelf: &Shelf, lane: usize) -> BoxStream<'static, Result<RecordBatch, String>>;
}

/// Where one task has left its rows: a block for each lane.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Shelf {
    /// Another name each time that an executor joins.
    pub executor: String,
    /// Only the cluster knows what it means.
    pub address: Vec<u8>,
}

/// The executor that a task runs on.
pub trait Host: Blocks {
    fn memory(&self) -> usize;

    /// For the task's own files. It need not exist, and goes when the task's rows do.
    fn folder(&self) -> &Path;

    fn cancel(&self) -> &CancellationToken;

    /// The same for all the tasks of one submission.
    fn common(&self) -> &Common;

    fn visit(&self) -> &Arc<Visit>;

    /// Without a partitioning, there is one lane. Gives the rows in each.
    fn write(
        &self,
        rows: SendableRecordBatchStream,
        lanes: Option<Partitioning>,
        tasks: Arc<TaskContext>,
    ) -> BoxFuture<'_, datafusion_common::Result<(Shelf, Vec<u64>)>>;
}

/// What the stages of one run share.
pub(crate) struct Remote {
    cluster: Arc<dyn Cluster>,
    config: Config,
    tasks: Arc<TaskContext>,
    reports: Arc<Reports>,
    packing: PackingList,
    luggage: OnceLock<Result<Arc<[u8]>>>,
    /// The executors that could not be read from, in order. `None` stands for them all.
    losses: Mutex<Vec<Option<String>>>,
    is_spoiled: AtomicBool,
}

impl Remote {
    pub fn new(
        config: &Config,
        tasks: &Arc<TaskContext>,
        reports: &Arc<Reports>,
        packing: impl FnOnce() -> PackingList,
    ) -> Option<Arc<Self>> {
        Some(Arc::new(Self {
            cluster: config.cluster.clone()?,
            config: config.clone(),
            tasks: Arc::clone(tasks),
            reports: Arc::clone(reports),
            packing: packing(),
            luggage: OnceLock::new(),
            losses: Mutex::default(),
            is_spoiled: AtomicBool::new(false),
        }))
    }

    /// Whether lost work has come out differently when it was redone, so that the stages no longer agree.
    pub fn is_spoiled(&self) -> bool {
        self.is_spoiled.load(Ordering::Relaxed)
    }

    /// How many tasks should share this much input. Whole waves of them keep every core busy.
    pub fn tasks_for(&self, bytes: u64) -> usize {
        let for_a_wave = self.config.split_bytes.saturating_mul(SPLITS_FOR_A_TASK * self.config.threads as u64);
        self.config.threads * ((bytes / for_a_wave) as usize).clamp(1, MOST_TASKS_FOR_A_CORE)
    }

    /// The most rows that one task should hold, in bytes.
    pub fn held_bytes(&self) -> u64 {
        (self.cluster.task_memory() / 6).min(self.config.spill_bytes.unwrap_or(usize::MAX)) as u64
    }

    /// What the tables of one task's joins together may take.
    pub fn room_for_tables(&self) -> u64 {
        3 * self.held_bytes()
    }

    /// A kept result of this size is read whole by each executor that joins it.
    pub fn broadcast_bytes(&self) -> u64 {
        self.held_bytes().min(MOST_BYTES_TO_BROADCAST)
    }

    /// A kept result of this size travels inside the plans that read it.
    pub fn embedded_bytes(&self) -> u64 {
        self.config.split_bytes / 16
    }

    fn luggage(&self) -> Result<Arc<[u8]>> {
        self.luggage.get_or_init(|| Ok(self.packing.pack()?.into())).clone()
    }

    /// Whether what was put on the shelf after that many losses has gone since.
    fn has_lost(&self, shelf: &Shelf, earlier_losses: usize) -> bool {
        self.losses.lock()[earlier_losses..].iter().any(|lost| lost.as_ref().is_none_or(|name| *name == shelf.executor))
    }
}
