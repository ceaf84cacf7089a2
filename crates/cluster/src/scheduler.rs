//! `pigiron scheduler`: Ballista's scheduler, and our [`desk`] beside it, on one port.

mod desk;

use std::sync::Arc;

use ballista_core::config::{BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK, TaskSchedulingPolicy};
use ballista_core::extension::SessionConfigExt;
use ballista_core::serde::protobuf::scheduler_grpc_server::SchedulerGrpcServer;
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use ballista_scheduler::scheduler_process::create_scheduler;
use datafusion::prelude::{SessionConfig, SessionContext};
use tonic::service::Routes;

use self::desk::{Desk, Members};
use crate::client::PATIENCE;
use crate::network::{self, MOST_BYTES, Port};
use crate::protocol::Serving;
use crate::{Context, Keys, Log, Result};

const THREADS: usize = 4;
/// A busy executor polls every 5 seconds. This is only for one that hangs and still answers pings.
const SECONDS_WITHOUT_POLLING: u64 = 20;

/// Runs until it fails.
pub fn run(address: &str, keys: &Keys, log: Log) -> Result<()> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    network::threads(THREADS.min(cores.div_ceil(2)))?.block_on(async {
        let (port, members) = (Port::open(address, keys)?, Arc::new(Members::default()));
        let config = Arc::new(config(Arc::clone(&members)));
        let state = BallistaCluster::new_from_config(&config).await.cannot("start the scheduler")?;
        let ballista = create_scheduler(state, config).await.cannot("start the scheduler")?;
        // A task is the unit of work that is lost, and of memory.
        let session = SessionConfig::new_with_ballista().set_usize(BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK, 1);
        let desk = Desk::new(ballista.clone(), SessionContext::new_with_config(session), members, log);
        let ballista = SchedulerGrpcServer::new(ballista).max_decoding_message_size(MOST_BYTES);
        let address = port.address;
        let serving = port.serve(Routes::new(ballista).add_service(Serving(Arc::new(desk))), keys)?;
        log(&format!("the scheduler listens on {address}"));
        serving.await
    })
}

fn config(members: Arc<Members>) -> SchedulerConfig {
    SchedulerConfig {
        // Then an executor needs no port for the scheduler's calls, which Ballista could not secure.
        scheduling_policy: TaskSchedulingPolicy::PullStaged,
        override_create_grpc_client_endpoint: Some(Arc::new(|_| Err("executors take no calls".into()))),
        on_work_available: Some(Arc::new(move |_| members.wake())),
        executor_timeout_seconds: SECONDS_WITHOUT_POLLING,
        expire_dead_executor_interval_seconds: 1,
        no_executors_grace_period_seconds: PATIENCE.as_secs(),
        // Shuffle files go when their driver is done with them, however long that takes.
        finished_job_data_clean_up_interval_seconds: 0,
        finished_job_state_clean_up_interval_seconds: 1,
        ..SchedulerConfig::default()
    }
}
