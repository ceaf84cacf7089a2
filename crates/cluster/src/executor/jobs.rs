//! What an executor holds for each job that it has had a task of: its orders, its user's files, and its shuffle files.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures::TryStreamExt;
use parking_lot::Mutex;
use pigiron_engine::CancellationToken;
use pigiron_udf::Visit;
use serde_bytes::ByteBuf;
use tokio::runtime::Handle;
use tokio::sync::OnceCell;
use tonic::transport::Channel;

use crate::protocol::{Digest, Luggage, Reply, Request, ask};
use crate::{Context, Error, Log, Result};

/// A script's next job is likely to want the same workers.
const LINGERING: Duration = Duration::from_secs(2);

pub struct Jobs {
    pub folder: String,
    pub scheduler: Channel,
    pub log: Log,
    /// `None` once the membership has ended.
    live: Mutex<Option<HashMap<String, Arc<Job>>>>,
    visits: tokio::sync::Mutex<Vec<(Digest, Weak<Visit>)>>,
}

pub struct Job {
    pub name: String,
    pub cancel: CancellationToken,
    /// `None` if the job had ended.
    orders: OnceCell<Option<(ByteBuf, Arc<Visit>)>>,
    folder: PathBuf,
    runs: AtomicUsize,
    threads: Handle,
}

impl Jobs {
    pub fn new(folder: &str, scheduler: Channel, log: Log) -> Self {
        Self {
            folder: folder.to_owned(),
            scheduler,
            log,
            live: Mutex::new(Some(HashMap::new())),
            visits: Default::default(),
        }
    }

    pub fn get(&self, name: &str, threads: &Handle) -> Option<Arc<Job>> {
        let new = || {
            let (cancel, orders, runs) = Default::default();
            let folder = PathBuf::from(&self.folder).join(name);
            Arc::new(Job { name: name.to_owned(), cancel, orders, folder, runs, threads: threads.clone() })
        };
        Some(Arc::clone(self.live.lock().as_mut()?.entry(name.to_owned()).or_insert_with(new)))
    }

    pub fn end(&self, name: &str) {
        let ended = self.live.lock().as_mut().and_then(|live| live.remove(name));
        ended.iter().for_each(|job| job.cancel.cancel());
    }

    pub fn end_all(&self) {
        self.live.lock().take().iter().flatten().for_each(|(_, job)| job.cancel.cancel());
    }

    /// Whether a job that has not ended may be using the visit's workers.
    pub fn need(&self, visit: &Arc<Visit>) -> bool {
        let is_running = |job: &&Arc<Job>| Arc::strong_count(job) > 1;
        let uses =
            |job: &Arc<Job>| job.orders.get().and_then(Option::as_ref).is_some_and(|(_, own)| Arc::ptr_eq(own, visit));
        self.live.lock().iter().flat_map(HashMap::values).filter(is_running).any(uses)
    }

    /// The first task of a job asks for them. `None` if it has ended.
    pub async fn orders<'a>(&self, job: &'a Job) -> Result<Option<&'a (ByteBuf, Arc<Visit>)>> {
        let orders = job.orders.get_or_try_init(|| self.ask_for_orders(&job.name)).await?;
        if orders.is_none() {
            self.end(&job.name);
        }
        Ok(orders.as_ref())
    }

    async fn ask_for_orders(&self, job: &str) -> Result<Option<(ByteBuf, Arc<Visit>)>> {
        // Held throughout, so that luggage is unpacked once.
        let mut visits = self.visits.lock().await;
        visits.retain(|(_, visit)| visit.strong_count() > 0);
        let held: HashMap<_, _> =
            visits.iter().filter_map(|(digest, visit)| Some((*digest, visit.upgrade()?))).collect();
        let request = Request::Orders { job: job.to_owned(), unpacked: held.keys().copied().collect() };
        let Some(Reply::Orders(orders, Luggage { digest, contents })) =
            ask(&self.scheduler, &request).await?.try_next().await?
        else {
            return Ok(None);
        };
        if let Some(visit) = held.get(&digest) {
            return Ok(Some((orders, Arc::clone(visit))));
        }
        let contents = contents.ok_or_else(|| Error("the scheduler has not sent the job's files".to_owned()))?;
        let visit = Visit::begin(&contents).cannot("unpack the job's files")?;
        visits.push((digest, Arc::downgrade(&visit)));
        Ok(Some((orders, visit)))
    }
}

impl Job {
    /// A number for one run of a task, and a folder for its own files.
    pub fn next_run(&self) -> (usize, PathBuf) {
        let number = self.runs.fetch_add(1, Ordering::Relaxed);
        (number, self.folder.join(format!("task-{number}")))
    }
}

/// By then it has ended, and so have its tasks.
impl Drop for Job {
    fn drop(&mut self) {
        let (folder, visit) = (std::mem::take(&mut self.folder), self.orders.take().flatten().map(|(_, visit)| visit));
        self.threads.spawn(async move {
            _ = tokio::task::spawn_blocking(|| std::fs::remove_dir_all(folder)).await;
            tokio::time::sleep(LINGERING).await;
            tokio::task::spawn_blocking(|| drop(visit));
        });
    }
}
