//! A driver's connection to a cluster: stages in, their events and their rows out.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use arrow::array::RecordBatch;
use datafusion::common::runtime::SpawnedTask;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use pigiron_engine::CancellationToken;
use pigiron_engine::remote::{Blocks, Cluster, Event, Shelf, Tasks};
use serde_bytes::ByteBuf;
use sha2::{Digest as _, Sha256};
use tokio::runtime::Runtime;
use tokio::sync::mpsc::{self, UnboundedSender};
use tonic::transport::Channel;

use crate::protocol::{Digest, Luggage, Member, Replies, Reply, Request, Submission, ask};
use crate::shuffle::Peers;
use crate::{Error, Keys, Result, network};

/// How long a job waits for a scheduler that is restarting, or for any executor.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);
pub(crate) const PAUSE: Duration = Duration::from_millis(100);
/// Sending so little costs less than asking whether it is needed.
const SMALL_LUGGAGE: usize = 64 << 10;

pub struct Client {
    scheduler: Scheduler,
    peers: Arc<Peers>,
    /// Zero until the scheduler has first answered.
    task_memory: AtomicUsize,
    last_luggage: Mutex<Option<(Arc<[u8]>, Digest)>>,
    runtime: Option<Runtime>,
    threads: tokio::runtime::Handle,
}

#[derive(Clone)]
struct Scheduler {
    url: String,
    channel: Channel,
}

impl Client {
    /// Nothing is contacted yet.
    pub fn new(url: &str, keys: &Keys) -> Result<Self> {
        let runtime = network::threads(1)?;
        let channel = runtime.block_on(async { network::channel_to_scheduler(url, keys) })?;
        let (scheduler, threads) = (Scheduler { url: url.to_owned(), channel }, runtime.handle().clone());
        let (peers, (task_memory, last_luggage)) = (Peers::new(keys, &threads), Default::default());
        Ok(Self { scheduler, peers, task_memory, last_luggage, runtime: Some(runtime), threads })
    }

    pub fn members(&self) -> Result<Vec<Member>> {
        self.threads.block_on(self.scheduler.members())
    }

    /// How many tasks can run at once. A cluster that has answered before is given time to come back.
    pub fn cores(&self, cancel: &CancellationToken) -> Result<usize> {
        let patience = if self.task_memory() == 0 { Duration::ZERO } else { PATIENCE };
        let any = async || {
            Some(self.scheduler.members().await?).filter(|all| !all.is_empty()).ok_or_else(|| self.scheduler.idle())
        };
        let members = self.threads.block_on(cancel.run_until_cancelled(patiently(patience, any)));
        let members = members.ok_or_else(|| Error("the job is cancelled".to_owned()))??;
        let least = members.iter().map(|member| member.memory / member.cores.max(1)).min();
        self.task_memory.store(least.unwrap_or_default(), Ordering::Relaxed);
        Ok(members.iter().map(|member| member.cores).sum())
    }

    /// All the stages of a run have the same luggage.
    fn digest(&self, luggage: &Arc<[u8]>) -> Digest {
        let mut last = self.last_luggage.lock();
        last.take_if(|(known, _)| !Arc::ptr_eq(known, luggage));
        last.get_or_insert_with(|| (Arc::clone(luggage), Sha256::digest(luggage).into())).1
    }
}

/// Without waiting for its threads, so that it can be dropped anywhere.
impl Drop for Client {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

async fn patiently<T, F: Future<Output = Result<T>>>(patience: Duration, attempt: impl Fn() -> F) -> Result<T> {
    let start = Instant::now();
    loop {
        match attempt().await {
            Err(_) if start.elapsed() < patience => tokio::time::sleep(PAUSE).await,
            outcome => return outcome,
        }
    }
}

impl Scheduler {
    /// Gives the first reply, and the rest.
    async fn ask(&self, request: &Request) -> Result<(Option<Reply>, Replies)> {
        let asked = async {
            let mut replies = ask(&self.channel, request).await?;
            Ok((replies.try_next().await?, replies))
        };
        asked.await.map_err(|Error(cause)| Error(format!("cannot use the scheduler at {}: {cause}", self.url)))
    }

    fn idle(&self) -> Error {
        Error(format!("no executor has joined the scheduler at {}; `pigiron executor` starts one", self.url))
    }

    async fn members(&self) -> Result<Vec<Member>> {
        Ok(if let (Some(Reply::Members(all)), _) = self.ask(&Request::Members).await? { all } else { Vec::new() })
    }

    async fn queue(&self, tasks: &Tasks, digest: Digest) -> Result<Replies> {
        for is_wanted in [tasks.luggage.len() < SMALL_LUGGAGE, true] {
            let luggage = Luggage { digest, contents: is_wanted.then(|| tasks.luggage.to_vec().into()) };
            let tickets = tasks.tickets.iter().cloned().map(ByteBuf::from).collect();
            match self
                .ask(&Request::Submit(Submission { orders: tasks.orders.clone().into(), luggage, tickets }))
                .await?
            {
                (Some(Reply::Queued), replies) => return Ok(replies),
                (Some(Reply::NoLuggage), _) => {}
                _ => break,
            }
        }
        Err(self.idle())
    }

    async fn run(self, tasks: Tasks, digest: Digest, events: UnboundedSender<Event>) {
        let mut replies = match patiently(PATIENCE, || self.queue(&tasks, digest)).await {
            Ok(replies) => replies,
            Err(Error(why)) => return events.send(Event::Failed(why)).unwrap_or_default(),
        };
        drop(tasks);
        while let Some(reply) = replies.next().await {
            _ = events.send(match reply {
                Ok(Reply::Report(report)) => Event::Report(report.into_vec()),
                Ok(Reply::Gone(executor)) => Event::Gone(executor),
                Ok(Reply::Finished) => Event::Finished,
                Ok(Reply::Failed(why)) => Event::Failed(why),
                Ok(_) => continue,
                Err(Error(why)) => Event::Lost(format!("the scheduler at {} has gone: {why}", self.url)),
            });
        }
    }
}

impl Cluster for Client {
    fn task_memory(&self) -> usize {
        self.task_memory.load(Ordering::Relaxed)
    }

    fn submit(&self, tasks: Tasks) -> BoxStream<'static, Event> {
        let ((sender, mut events), digest) = (mpsc::unbounded_channel(), self.digest(&tasks.luggage));
        let _inside = self.threads.enter();
        let running = SpawnedTask::spawn(self.scheduler.clone().run(tasks, digest, sender));
        stream::poll_fn(move |waker| {
            let _kept = &running;
            events.poll_recv(waker)
        })
        .boxed()
    }
}

impl Blocks for Client {
    fn read(&self, shelf: &Shelf, lane: usize) -> BoxStream<'static, Result<RecordBatch, String>> {
        self.peers.read(shelf, lane)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.scheduler.url)
    }
}
