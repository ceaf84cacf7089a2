//! What EXPLAIN shows: the jobs of a batch, their steps, and the rewrites that shaped them.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use datafusion_datasource::source::DataSourceExec;
use datafusion_execution::memory_pool::MemoryPool;
use datafusion_physical_plan::{ExecutionPlan, replace_children_if_necessary};
use pigiron_plan::rewrite::{Note, Rule};
use pigiron_plan::{Origin, Plan, RelationId};

use crate::error::Result;
use crate::physical::operator::{Measure, Meter, Operator, OperatorExec};
use crate::physical::source::PigSource;

#[derive(Clone)]
pub struct Explanation {
    /// In the order that they run.
    pub jobs: Vec<Job>,
    pub rewrites: Vec<&'static Rule>,
    /// Where each rewrite has acted.
    pub notes: Vec<Note>,
}

#[derive(Clone)]
pub struct Job {
    pub purpose: Purpose,
    /// The last step first, and after each step its inputs.
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Output,
    /// A relation that several others use, or a scalar.
    Shared,
    /// A side of a join.
    Side,
    /// The keys of a side, to see whether they are unique.
    Keys,
    /// The input of a GROUP, to see whether its bags will fit in memory.
    Bags,
}

#[derive(Clone)]
pub struct Step {
    pub depth: usize,
    pub text: String,
    pub origin: Origin,
    /// The position of the job whose result it reads.
    pub reads_job: Option<usize>,
    /// Absent if the job did not run, or if the step ran as a part of the one above it.
    pub measured: Option<Measured>,
}

#[derive(Clone)]
pub struct Measured {
    pub rows: u64,
    /// On all threads together.
    pub time: Duration,
    /// The most that it had reserved at once.
    pub memory: usize,
    pub bytes_read: u64,
}

/// The meters of the jobs so far. Their figures are read when all have run.
pub(crate) struct Recorder {
    pool: Arc<dyn MemoryPool>,
    jobs: Vec<(Job, Vec<Option<Meters>>)>,
    results: HashMap<RelationId, usize>,
    /// For the job that is being lowered, by the address of each operator's plan.
    lowered: HashMap<*const Plan, Meters>,
}

struct Meters {
    meter: Arc<Meter>,
    scans: Vec<PigSource>,
}

impl Recorder {
    pub fn new(pool: Arc<dyn MemoryPool>) -> Self {
        Self { pool, jobs: Vec::new(), results: HashMap::new(), lowered: HashMap::new() }
    }

    /// Puts a measure above each of the DataFusion operators that the plan's top operator has become.
    pub fn measure(&mut self, plan: &Plan, exec: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
        let mut meters = Meters { meter: Arc::new(Meter::new(Arc::clone(&self.pool))), scans: Vec::new() };
        let exec = meters.wrap(exec, true)?;
        self.lowered.insert(plan, meters);
        Ok(exec)
    }

    pub fn add_job(&mut self, plan: &Plan, purpose: Purpose) {
        let name =
            |relation| self.results.get(&relation).map_or("a shared scan".to_owned(), |job| format!("job {}", job + 1));
        let lines = plan.lines(&name);
        let meters = lines.iter().map(|line| self.lowered.remove(&std::ptr::from_ref(line.plan))).collect();
        let step = |line: pigiron_plan::Line| Step {
            depth: line.depth,
            reads_job: line
                .plan
                .inputs
                .is_empty()
                .then(|| self.results.get(line.plan.uses().first()?).copied())
                .flatten(),
            origin: line.plan.origin.0.clone(),
            text: line.text,
            measured: None,
        };
        let job = Job { purpose, steps: lines.into_iter().map(step).collect() };
        self.jobs.push((job, meters));
    }

    /// Notes that the last job makes this relation.
    pub fn name_result(&mut self, relation: RelationId) {
        self.results.insert(relation, self.jobs.len().saturating_sub(1));
    }

    pub fn into_jobs(self) -> Vec<Job> {
        let read = |(mut job, meters): (Job, Vec<Option<Meters>>)| {
            job.steps
                .iter_mut()
                .zip(meters)
                .for_each(|(step, meters)| step.measured = meters.as_ref().map(Meters::read));
            job
        };
        self.jobs.into_iter().map(read).collect()
    }
}

impl Meters {
    fn wrap(&mut self, exec: Arc<dyn ExecutionPlan>, is_top: bool) -> Result<Arc<dyn ExecutionPlan>> {
        let is_of_an_input =
            exec.downcast_ref::<OperatorExec>().is_some_and(|exec| matches!(exec.operator, Operator::Measure(_)));
        let exec = match (is_of_an_input, is_top) {
            (true, false) => return Ok(exec),
            (true, true) => exec,
            (false, _) => {
                let scan = exec
                    .downcast_ref::<DataSourceExec>()
                    .and_then(DataSourceExec::downcast_to_file_source::<PigSource>);
                self.scans.extend(scan.map(|(_, source)| source.clone()));
                let children = exec.children().into_iter().map(|child| self.wrap(Arc::clone(child), false));
                let children = children.collect::<Result<_>>()?;
                replace_children_if_necessary(exec, children)?
            }
        };
        Ok(Operator::Measure(Measure { meter: Some(Arc::clone(&self.meter)), is_top }).on(exec))
    }

    fn read(&self) -> Measured {
        Measured {
            rows: self.meter.rows.load(Relaxed),
            time: Duration::from_nanos(self.meter.nanoseconds.load(Relaxed)),
            memory: self.meter.most_held.load(Relaxed),
            bytes_read: self.scans.iter().map(PigSource::bytes_read).sum(),
        }
    }
}
