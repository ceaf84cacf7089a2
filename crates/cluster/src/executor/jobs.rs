//! What an executor holds for each job that it has had a task of: its orders, its user's files, and its shuffle files.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures::TryStreamExt;
use parking_lot::Mutex;
use pigiron_engine::CancellationToken;
use pigiron_engine::remote::Common;
use pigiron_udf::Visit;
use serde_bytes::ByteBuf;
use tokio::runtime::Handle;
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
    /// Locked while orders are asked for, so that they come once, and luggage is unpacked once.
    visits: tokio::sync::Mutex<Vec<(Digest, Weak<Visit>)>>,
}

pub struct Job {
    pub name: String,
    pub cancel: CancellationToken,
    /// From its first task here until its last anywhere.
    briefing: Mutex<Option<Arc<Briefing>>>,
    folder: PathBuf,
    runs: AtomicUsize,
    threads: Handle,
}

/// What a job's tasks share.
pub struct Briefing {
    pub orders: ByteBuf,
    pub visit: Arc<Visit>,
    pub common: Common,
    threads: Handle,
}

impl Jobs {
    pub fn new(folder: &str, scheduler: Channel, log: Log) -> Self {
        let live = Mutex::new(Some(HashMap::new()));
        Self { folder: folder.to_owned(), scheduler, log, live, visits: Default::default() }
    }

    pub fn get(&self, name: &str, threads: &Handle) -> Option<Arc<Job>> {
        let new = || {
            let (cancel, briefing, runs) = Default::default();
            let folder = PathBuf::from(&self.folder).join(name);
            Arc::new(Job { name: name.to_owned(), cancel, briefing, folder, runs, threads: threads.clone() })
        };
        Some(Arc::clone(self.live.lock().as_mut()?.entry(name.to_owned()).or_insert_with(new)))
    }

    /// Frees all but its shuffle files.
    pub fn finish(&self, name: &str) {
        _ = self.live.lock().as_ref().and_then(|live| live.get(name)?.briefing.lock().take());
    }

    pub fn end(&self, name: &str) {
        let ended = self.live.lock().as_mut().and_then(|live| live.remove(name));
        ended.iter().for_each(|job| job.cancel.cancel());
    }

    pub fn end_all(&self) {
        self.live.lock().take().iter().flatten().for_each(|(_, job)| job.cancel.cancel());
    }

    /// Whether a job that is under way may be using the visit's workers.
    pub fn need(&self, visit: &Arc<Visit>) -> bool {
        let uses = |job: &Arc<Job>| job.briefing.lock().as_ref().is_some_and(|own| Arc::ptr_eq(&own.visit, visit));
        self.live.lock().iter().flat_map(HashMap::values).any(uses)
    }

    /// `None` if the job has no more use for its tasks.
    pub async fn briefing(&self, job: &Job) -> Result<Option<Arc<Briefing>>> {
        let mut visits = self.visits.lock().await;
        if let Some(known) = job.briefing.lock().clone() {
            return Ok(Some(known));
        }
        visits.retain(|(_, visit)| visit.strong_count() > 0);
        let held: HashMap<_, _> = visits.iter().filter_map(|(digest, it)| Some((*digest, it.upgrade()?))).collect();
        let request = Request::Orders { job: job.name.clone(), unpacked: held.keys().copied().collect() };
        let reply = ask(&self.scheduler, &request).await?.try_next().await?;
        let Some(Reply::Orders(orders, Luggage { digest, contents })) = reply else {
            // No word of its end may be coming.
            _ = (job.runs.load(Ordering::Relaxed) == 0).then(|| self.end(&job.name));
            return Ok(None);
        };
        let visit = match (held.get(&digest), contents) {
            (Some(visit), _) => Arc::clone(visit),
            (None, Some(contents)) => {
                let visit = Visit::begin(&contents).cannot("unpack the job's files")?;
                visits.push((digest, Arc::downgrade(&visit)));
                visit
            }
            (None, None) => return Err(Error("the scheduler has not sent the job's files".to_owned())),
        };
        visit.resume();
        let briefing = Briefing { orders, visit, common: Common::default(), threads: job.threads.clone() };
        Ok(Some(Arc::clone(job.briefing.lock().insert(Arc::new(briefing)))))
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
        let folder = std::mem::take(&mut self.folder);
        self.threads.spawn_blocking(|| std::fs::remove_dir_all(folder));
    }
}

impl Drop for Briefing {
    fn drop(&mut self) {
        let visit = Arc::clone(&self.visit);
        self.threads.spawn(async move {
            tokio::time::sleep(LINGERING).await;
            tokio::task::spawn_blocking(|| drop(visit));
        });
    }
}
