//! Why each stage is a Ballista job of its own. Once this fails, Ballista could order a job's stages itself.
#![cfg(test)]

use std::sync::Arc;

use arrow::array::{ArrayRef, Int32Array, RecordBatch};
use ballista_core::extension::SessionConfigExt;
use ballista_core::serde::protobuf::{ShuffleWritePartition, SuccessfulTask, TaskStatus, task_status};
use ballista_core::serde::scheduler::ExecutorMetadata;
use ballista_scheduler::planner::DefaultDistributedPlanner;
use ballista_scheduler::state::execution_graph::{ExecutionGraph, StaticExecutionGraph, create_task_info};
use ballista_scheduler::state::execution_stage::TaskInfo;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::physical_plan::expressions::col;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::{ExecutionPlan, Partitioning};
use datafusion::prelude::SessionConfig;

/// Three stages of two tasks, one after another.
fn job() -> StaticExecutionGraph {
    let rows = RecordBatch::try_from_iter_with_nullable(
        ["a", "b"].map(|name| (name, Arc::new(Int32Array::from(vec![1])) as ArrayRef, true)),
    );
    let rows = rows.unwrap();
    let mut plan: Arc<dyn ExecutionPlan> =
        MemorySourceConfig::try_new_exec(&[vec![rows.clone()], vec![rows.clone()]], rows.schema(), None).unwrap();
    for key in ["a", "b"] {
        plan = Arc::new(
            RepartitionExec::try_new(plan, Partitioning::Hash(vec![col(key, &rows.schema()).unwrap()], 2)).unwrap(),
        );
    }
    let config = Arc::new(SessionConfig::new_with_ballista().with_target_partitions(2));
    StaticExecutionGraph::new(
        "",
        &"job".to_owned().into(),
        "",
        "",
        plan,
        0,
        config,
        &mut DefaultDistributedPlanner::new(),
        None,
    )
    .unwrap()
}

/// Has the executor finish the next task, with one block, and gives the task's stage.
fn run_next(job: &mut StaticExecutionGraph, executor: &str) -> usize {
    let (stage, id) = (job.fetch_running_stage(&[]).unwrap(), executor.to_owned());
    let (task_id, global_input_partition_ids) = (stage.task_infos.len(), stage.pending.next_slice(1));
    stage.task_infos.push(TaskInfo { global_input_partition_ids, ..create_task_info(id.clone(), task_id) });
    let done = SuccessfulTask {
        executor_id: id.clone(),
        partitions: vec![ShuffleWritePartition::default()],
        ..Default::default()
    };
    let (stage_id, stage_attempt_num) = (stage.stage_id as u32, stage.stage_attempt_num as u32);
    let status = Some(task_status::Status::Successful(done));
    let status = TaskStatus { task_id: task_id as u32, stage_id, stage_attempt_num, status, ..Default::default() };
    let (host, port, grpc_port, specification, os_info) = Default::default();
    job.update_task_status(&ExecutorMetadata { id, host, port, grpc_port, specification, os_info }, vec![status], 4, 4)
        .unwrap();
    stage_id as usize
}

#[test]
fn after_a_loss_ballista_reads_a_finished_task_twice() {
    let mut job = job();
    assert_eq!(["kept", "lost", "kept"].map(|executor| run_next(&mut job, executor)), [1, 1, 2]);
    job.reset_stages_on_lost_executor("lost").unwrap();
    assert_eq!(["kept"; 3].map(|executor| run_next(&mut job, executor)), [1, 2, 2]);
    let blocks_of_two_tasks = &job.fetch_running_stage(&[]).unwrap().inputs[&2].partition_locations[&0];
    assert_eq!(blocks_of_two_tasks.len(), 3);
}
