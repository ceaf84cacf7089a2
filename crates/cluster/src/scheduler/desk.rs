//! Takes drivers' jobs to Ballista, passes their tasks' reports back, and ends a job or a membership with its stream.

use std::collections::{BTreeMap, HashMap};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use arrow::array::{ArrayRef, BinaryArray, RecordBatch};
use ballista_core::serde::protobuf::scheduler_grpc_server::SchedulerGrpc;
use ballista_core::serde::protobuf::{ExecutorStoppedParams, job_status};
use ballista_scheduler::scheduler_server::SchedulerServer;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::prelude::SessionContext;
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use futures::future::BoxFuture;
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt, stream};
use parking_lot::Mutex;
use serde_bytes::ByteBuf;
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio_stream::wrappers::UnboundedReceiverStream;

use crate::protocol::{Answer, Digest, Luggage, Member, Reply, Request, Submission};
use crate::{Context, Error, Log, Result, unique_name};

/// Ballista takes a lost executor's tasks back in its own time, and does not say when.
const TIME_TO_TAKE_BACK: Duration = Duration::from_millis(10);

/// A task that was running on so many executors as they were lost is taken to be what ends them.
const MOST_LOSSES_FOR_A_TASK: usize = 4;

type Replies = BoxStream<'static, Reply>;

#[derive(Default)]
pub struct Members(Mutex<BTreeMap<String, (Member, UnboundedSender<Reply>)>>);

impl Members {
    pub fn wake(&self) {
        self.tell(|| Reply::Work);
    }

    fn tell(&self, news: impl Fn() -> Reply) {
        self.0.lock().values().for_each(|(_, stream)| _ = stream.send(news()));
    }
}

pub struct Desk {
    ballista: SchedulerServer<LogicalPlanNode, PhysicalPlanNode>,
    session: Arc<SessionContext>,
    members: Arc<Members>,
    jobs: Mutex<HashMap<String, Job>>,
    log: Log,
}

struct Job {
    /// Until its tasks are done.
    orders: Option<ByteBuf>,
    luggage: (Digest, Arc<ByteBuf>),
    driver: UnboundedSender<Reply>,
    /// By partition.
    losses: HashMap<usize, usize>,
}

impl Answer for Desk {
    fn answer(self: Arc<Self>, request: Request, from: Option<SocketAddr>) -> BoxFuture<'static, Result<Replies>> {
        let answer = async move {
            let reply = match request {
                Request::Submit(submission) => return self.submit(submission),
                Request::Attend(member) => return self.admit(member, from),
                Request::Members => {
                    Some(Reply::Members(self.members.0.lock().values().map(|it| it.0.clone()).collect()))
                }
                Request::Orders { job, unpacked } => {
                    self.jobs.lock().get(&job).and_then(|Job { orders, luggage, .. }| {
                        let contents = (!unpacked.contains(&luggage.0)).then(|| ByteBuf::clone(&luggage.1));
                        Some(Reply::Orders(orders.clone()?, Luggage { digest: luggage.0, contents }))
                    })
                }
                Request::Report { job, executor, report } => {
                    self.members.0.lock().entry(executor).and_modify(|(member, _)| member.finished_tasks += 1);
                    _ = self.jobs.lock().get(&job).map(|job| job.driver.send(Reply::Report(report)));
                    None
                }
            };
            Ok(stream::iter(reply).boxed())
        };
        answer.boxed()
    }
}

impl Desk {
    pub fn new(
        ballista: SchedulerServer<LogicalPlanNode, PhysicalPlanNode>,
        session: SessionContext,
        members: Arc<Members>,
        log: Log,
    ) -> Self {
        Self { ballista, session: Arc::new(session), members, jobs: Mutex::default(), log }
    }

    fn admit(self: Arc<Self>, mut member: Member, from: Option<SocketAddr>) -> Result<Replies> {
        let seen = from.map(|from| from.ip().to_canonical()).ok_or_else(|| Error("it has no address".to_owned()))?;
        if member.host.is_empty() {
            member.host = if seen.is_ipv6() { format!("[{seen}]") } else { seen.to_string() };
        } else if !seen.is_loopback()
            && member.host.trim_matches(['[', ']']).parse().is_ok_and(|own: IpAddr| own.is_loopback())
        {
            return Err(Error(
                "other machines could not reach this executor; start it with `--listen 0.0.0.0:PORT`".to_owned(),
            ));
        }
        let (sender, news) = mpsc::unbounded_channel();
        let (name, place) = (member.name.clone(), format!("{}:{}", member.host, member.port));
        (self.log)(&format!("the executor at {place} has joined"));
        _ = sender.send(Reply::Welcome(member.clone()));
        self.members.0.lock().insert(name.clone(), (member, sender.clone()));
        tokio::spawn(async move {
            sender.closed().await;
            self.members.0.lock().remove(&name);
            (self.log)(&format!("the executor at {place} is lost"));
            self.note_loss(&name).await;
            let stopped = ExecutorStoppedParams { executor_id: name, reason: "its stream has ended".to_owned() };
            _ = self.ballista.executor_stopped(tonic::Request::new(stopped)).await;
            tokio::time::sleep(TIME_TO_TAKE_BACK).await;
            self.members.wake();
        });
        Ok(UnboundedReceiverStream::new(news).boxed())
    }

    /// Tells each running job. Ballista itself would hand a task that kills executors to each in turn, for ever.
    async fn note_loss(&self, executor: &str) {
        for running in self.ballista.state.task_manager.get_running_job_cache().values() {
            let graph = running.execution_graph.read().await;
            let mut jobs = self.jobs.lock();
            let Some(job) = jobs.get_mut(graph.job_name()) else { continue };
            _ = job.driver.send(Reply::Gone(executor.to_owned()));
            for task in graph.running_tasks().iter().filter(|task| task.executor_id == executor) {
                let all = graph.stages().get(&task.stage_id).and_then(|stage| stage.task_infos());
                let partition = all.and_then(|all| all.get(task.task_id)?.global_input_partition_ids.first());
                let losses = job.losses.entry(partition.copied().unwrap_or_default()).or_default();
                *losses += 1;
                if *losses >= MOST_LOSSES_FOR_A_TASK {
                    let why = format!(
                        "{losses} executors were lost while they ran the same task, perhaps for want of memory"
                    );
                    _ = job.driver.send(Reply::Failed(why));
                }
            }
        }
    }

    fn submit(self: Arc<Self>, Submission { orders, luggage, tickets }: Submission) -> Result<Replies> {
        let Luggage { digest, contents } = luggage;
        let held =
            || self.jobs.lock().values().find(|job| job.luggage.0 == digest).map(|job| Arc::clone(&job.luggage.1));
        let Some(contents) = held().or(contents.map(Arc::new)) else {
            return Ok(stream::iter([Reply::NoLuggage]).boxed());
        };
        if self.members.0.lock().is_empty() {
            return Ok(stream::iter([Reply::NoExecutor]).boxed());
        }
        let (name, (driver, replies)) = (unique_name(), mpsc::unbounded_channel());
        _ = driver.send(Reply::Queued);
        self.jobs.lock().insert(
            name.clone(),
            Job { orders: Some(orders), luggage: (digest, contents), driver: driver.clone(), losses: HashMap::new() },
        );
        tokio::spawn(async move {
            if let Some(end) =
                self.follow(&name, &tickets, &driver).await.unwrap_or_else(|error| Some(Reply::Failed(error.0)))
            {
                _ = driver.send(end);
            }
            drop((tickets, self.jobs.lock().get_mut(&name).map(|job| job.orders.take())));
            self.members.tell(|| Reply::Done(name.clone()));
            driver.closed().await;
            self.jobs.lock().remove(&name);
            self.members.tell(|| Reply::Ended(name.clone()));
        });
        Ok(UnboundedReceiverStream::new(replies).boxed())
    }

    /// Runs the job on Ballista, as a table with a partition for each ticket. `None` if its driver has gone first.
    async fn follow(&self, name: &str, tickets: &[ByteBuf], driver: &UnboundedSender<Reply>) -> Result<Option<Reply>> {
        let cell = |bytes: &[u8]| Arc::new(BinaryArray::from_iter_values([bytes])) as ArrayRef;
        let row =
            |ticket: &[u8]| RecordBatch::try_from_iter([("job", cell(name.as_bytes())), ("ticket", cell(ticket))]);
        let partitions: Vec<_> =
            tickets.iter().map(|ticket| Ok(vec![row(ticket).cannot("queue a task")?])).collect::<Result<_>>()?;
        let plan = MemorySourceConfig::try_new_exec(&partitions, row(&[]).cannot("queue a task")?.schema(), None);
        let (subscriber, mut statuses) = mpsc::channel(16);
        let queued = self.ballista.submit_physical_plan(
            name,
            Arc::clone(&self.session),
            plan.cannot("queue a job")?,
            Some(subscriber),
        );
        let id = queued.await.cannot("queue a job")?;
        loop {
            let status = tokio::select! {
                status = statuses.recv() => status.ok_or_else(|| Error("the scheduler has lost the job".to_owned()))?,
                () = driver.closed() => return self.ballista.cancel_job(id).await.map(|()| None).cannot("cancel a job"),
            };
            match status.status {
                Some(job_status::Status::Successful(_)) => return Ok(Some(Reply::Finished)),
                Some(job_status::Status::Failed(failed)) => {
                    return Err(Error(format!("the cluster has given the job up: {}", failed.error)));
                }
                _ => {}
            }
        }
    }
}
