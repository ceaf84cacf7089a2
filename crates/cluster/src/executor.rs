//! `pigiron executor`: Ballista's polling loop and its server of shuffle files, and a membership that is renewed
//! whenever it breaks. Nothing outlasts a membership, as the cluster has given up all that it held.

mod jobs;
mod tasks;

use std::sync::Arc;

use arrow_flight::flight_service_server::FlightServiceServer;
use ballista_core::BALLISTA_PROTOCOL_VERSION;
use ballista_core::extension::SessionConfigExt;
use ballista_core::registry::BallistaFunctionRegistry;
use ballista_core::serde::BallistaCodec;
use ballista_core::serde::protobuf::ExecutorRegistration;
use ballista_core::serde::protobuf::scheduler_grpc_client::SchedulerGrpcClient;
use ballista_core::serde::scheduler::{ExecutorOperatingSystemSpecification, ExecutorSpecification};
use ballista_executor::execution_loop::poll_loop;
use ballista_executor::executor::Executor;
use ballista_executor::flight_service::BallistaFlightService;
use ballista_executor::metrics::LoggingMetricsCollector;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::prelude::SessionConfig;
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use futures::TryStreamExt;
use pigiron_engine::STACK_BYTES;
use pigiron_storage::Scratch;
use tokio::runtime::Handle;
use tokio::sync::Notify;
use tonic::service::Routes;
use tonic::transport::Uri;

use self::jobs::Jobs;
use self::tasks::{Engine, Membership};
use crate::client::PAUSE;
use crate::network::{self, MOST_BYTES, Port};
use crate::protocol::{Member, Reply, Request, ask};
use crate::shuffle::Peers;
use crate::{Context, Error, Keys, Log, Result, unique_name};

const CORES_FOR_A_NETWORK_THREAD: usize = 4;

pub struct Options {
    pub scheduler: String,
    /// As `HOST:PORT`.
    pub listen: String,
    /// The name that other machines reach it by. By default, the address that it listens on or calls the scheduler from.
    pub advertise: Option<String>,
    pub cores: usize,
    pub memory: usize,
}

/// Runs until it fails. A scheduler that cannot be reached is waited for.
pub fn run(options: &Options, keys: &Keys, log: Log) -> Result<()> {
    let is_host = |host: &String| {
        format!("https://{host}:1")
            .parse::<Uri>()
            .is_ok_and(|uri| uri.host() == Some(host) && uri.port_u16() == Some(1))
    };
    if let Some(host) = options.advertise.as_ref().filter(|host| !is_host(host)) {
        return Err(Error(format!("`--advertise` needs a host's name or address with no port, not `{host}`")));
    }
    let folder = Scratch::new().cannot("make a folder for shuffle files")?;
    let folder = folder.path().to_string_lossy().into_owned();
    let mut workers = tokio::runtime::Builder::new_multi_thread();
    let workers = workers
        .worker_threads(options.cores)
        .thread_stack_size(STACK_BYTES)
        .enable_all()
        .build()
        .cannot("start a thread")?;
    network::threads(options.cores.div_ceil(CORES_FOR_A_NETWORK_THREAD))?.block_on(async {
        network::channel_to_scheduler(&options.scheduler, keys)?;
        let port = Port::open(&options.listen, keys)?;
        let (address, peers) = (port.address, Peers::new(keys, &Handle::current()));
        let bound = address.to_string().rsplit_once(':').map(|(host, _)| host.to_owned());
        let host = options.advertise.clone().or(bound.filter(|_| !address.ip().is_unspecified())).unwrap_or_default();
        let Options { cores, memory, .. } = *options;
        let member = Member { name: String::new(), host, port: address.port(), cores, memory, finished_tasks: 0 };
        let files =
            FlightServiceServer::new(BallistaFlightService::new(folder.clone())).max_encoding_message_size(MOST_BYTES);
        let serving = port.serve(Routes::new(files), keys)?;
        let site = Site { scheduler: &options.scheduler, keys, folder, peers, workers: workers.handle(), log };
        let attending = async {
            let mut last_trouble = String::new();
            loop {
                let Error(trouble) =
                    site.attend(Member { name: unique_name(), ..member.clone() }, &mut last_trouble).await;
                if trouble != last_trouble {
                    log(&format!("waiting for the scheduler at {}: {trouble}", options.scheduler));
                }
                last_trouble = trouble;
                tokio::time::sleep(PAUSE).await;
            }
        };
        tokio::select! {
            ended = serving => ended,
            () = attending => Ok(()),
        }
    })
}

struct Site<'a> {
    scheduler: &'a str,
    keys: &'a Keys,
    folder: String,
    peers: Arc<Peers>,
    workers: &'a Handle,
    log: Log,
}

impl Site<'_> {
    /// Works as this member, and says why that has ended.
    async fn attend(&self, member: Member, last_trouble: &mut String) -> Error {
        let attended = async {
            let channel = network::channel_to_scheduler(self.scheduler, self.keys)?;
            let mut news = ask(&channel, &Request::Attend(member)).await?;
            let Some(Reply::Welcome(member)) = news.try_next().await? else { return Ok(()) };
            (self.log)(&format!("the executor at {}:{} has joined {}", member.host, member.port, self.scheduler));
            last_trouble.clear();
            let (jobs, wake) = (Jobs::new(&self.folder, channel.clone(), self.log), Arc::new(Notify::new()));
            let (peers, workers) = (Arc::clone(&self.peers), self.workers.clone());
            let membership = Arc::new(Membership { member, jobs, peers, workers, wake: Arc::clone(&wake) });
            let scheduler = SchedulerGrpcClient::new(channel).max_decoding_message_size(MOST_BYTES);
            let codec = BallistaCodec::<LogicalPlanNode, PhysicalPlanNode>::default();
            let polling = poll_loop(
                scheduler,
                self.executor(&membership),
                codec,
                Some(Arc::clone(&wake)),
                None,
                Default::default(),
            );
            let listening = news.try_for_each(async |news| {
                match news {
                    Reply::Done(job) => membership.jobs.finish(&job),
                    Reply::Ended(job) => membership.jobs.end(&job),
                    _ => wake.notify_one(),
                }
                Ok(())
            });
            let ended = tokio::select! {
                ended = polling => ended.cannot("poll for tasks"),
                ended = listening => ended,
            };
            membership.jobs.end_all();
            ended
        };
        attended.await.err().unwrap_or_else(|| Error("it has hung up".to_owned()))
    }

    fn executor(&self, membership: &Arc<Membership>) -> Arc<Executor> {
        let Member { name, host, port, cores, .. } = membership.member.clone();
        let registration = ExecutorRegistration {
            id: name,
            host: Some(host),
            port: port.into(),
            grpc_port: port.into(),
            specification: Some(ExecutorSpecification::default().with_vcores(cores as u32).into()),
            os_info: Some(ExecutorOperatingSystemSpecification::default().into()),
            ballista_protocol_version: BALLISTA_PROTOCOL_VERSION,
        };
        // These only read a ticket. Each task makes its own context.
        let (runtime, config) = (Arc::new(RuntimeEnv::default()), SessionConfig::new_with_ballista());
        let (scalar_functions, aggregate_functions, window_functions, higher_order_functions) = Default::default();
        Arc::new(Executor::new(
            registration,
            &self.folder,
            Arc::new(move |_| Ok(Arc::clone(&runtime))),
            Arc::new(move || config.clone()),
            Arc::new(BallistaFunctionRegistry {
                scalar_functions,
                aggregate_functions,
                window_functions,
                higher_order_functions,
            }),
            Arc::new(LoggingMetricsCollector::default()),
            cores,
            Arc::new(Engine(Arc::clone(membership))),
        ))
    }
}
