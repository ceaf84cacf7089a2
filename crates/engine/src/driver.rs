//! Runs the outputs of one batch as a series of jobs.
//!
//! A job is one pipelined DataFusion plan. The driver cuts before it only where it needs a result first: a relation
//! that is shared, a scalar, or the smaller side of a join.

mod bags;
mod cluster;
mod estimate;
mod explain;
mod joins;
mod lookups;
mod outputs;
mod saved;
mod scalars;
mod sharing;
mod side;
mod sorts;
mod sql;
mod together;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::ControlFlow;
use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion_execution::memory_pool::MemoryReservation;
use datafusion_physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt};
pub use outputs::Store;
use pigiron_plan::{Dataflow, FieldId, Op, Plan, RelationId, Schedule, Source};
use pigiron_storage::InputFile;
use pigiron_syntax::Diagnostic;
pub use saved::Saved;

use self::saved::Saving;
use crate::Engine;
use crate::error::{Error, Result};
use crate::explanation::{Purpose, Recorder};
use crate::inputs::Inputs;
use crate::kept::{Kept, Part};
use crate::lower::{Lowering, Stream};
use crate::physical::codec::Codec;
use crate::physical::on_a_worker;
use crate::physical::operator::{Branch, Operator};
use crate::remote::Remote;
use crate::reports::{Findings, Reports};

pub struct Run<'a> {
    engine: &'a Engine,
    dataflow: Dataflow,
    outputs: Vec<RelationId>,
    /// The relations that are read from what earlier runs have saved.
    given: Vec<RelationId>,
    schedule: Schedule,
    remote: Option<Arc<Remote>>,
    inputs: Inputs,
    kept: HashMap<RelationId, Kept>,
    /// What could not be kept. It is not tried again, as its commands and functions may have effects.
    failed: HashMap<RelationId, Error>,
    /// The kept results that only one job reads.
    sides: HashSet<RelationId>,
    /// What plans read in place of scans that they share, and the shared scan.
    branches: HashMap<RelationId, (Branch, Plan)>,
    /// Outputs that are ready for their last job.
    prepared: HashMap<RelationId, Result<Plan>>,
    last_relation: usize,
    reports: Arc<Reports>,
    /// Only for EXPLAIN ANALYZE, and if the engine measures.
    recorder: Option<Recorder>,
    saving: Saving,
    saved_memory: Option<MemoryReservation>,
}

impl<'a> Run<'a> {
    pub(crate) fn new(
        engine: &'a Engine,
        dataflow: &Dataflow,
        outputs: &[RelationId],
        saved: &[(RelationId, &Saved)],
    ) -> Self {
        let given = saved.iter().map(|(relation, _)| *relation).collect();
        let mut run = Self::start(engine, dataflow, outputs.to_vec(), given);
        saved.iter().for_each(|(relation, rows)| run.read_saved(*relation, rows));
        run
    }

    fn start(engine: &'a Engine, dataflow: &Dataflow, outputs: Vec<RelationId>, given: Vec<RelationId>) -> Self {
        let schedule = Schedule::new(dataflow, &outputs, &given, &engine.rewriter);
        let (kept, sides, branches, prepared) = Default::default();
        let reports = Arc::new(Reports::new(&engine.config));
        let packing_list = || cluster::packing_list(engine, dataflow, &outputs);
        Self {
            engine,
            dataflow: dataflow.clone(),
            remote: Remote::new(&engine.config, &engine.tasks, &reports, packing_list),
            outputs,
            given,
            schedule,
            inputs: Inputs::new(&engine.config),
            kept,
            failed: HashMap::new(),
            sides,
            branches,
            prepared,
            last_relation: usize::MAX,
            reports,
            recorder: engine.config.measures.then(|| Recorder::new(Arc::clone(engine.tasks.memory_pool()))),
            saving: Saving::Off,
            saved_memory: None,
        }
    }

    /// Fails if a LOAD that the output depends on has no files.
    pub fn check_inputs(&mut self, output: RelationId) -> Result<(), Diagnostic> {
        self.inputs.forget();
        for source in self.dataflow.sources(output) {
            self.inputs.files(source)?;
        }
        Ok(())
    }

    /// The files that a LOAD reads.
    pub fn files(&mut self, source: &Source) -> Result<Arc<[InputFile]>, Diagnostic> {
        Ok(self.inputs.files(source)?)
    }

    /// The warnings of all that ran.
    pub fn finish(mut self) -> Findings {
        let explanation = self.recorder.take().map(|recorder| self.explanation(recorder));
        Findings { explanation, ..self.reports.findings() }
    }

    /// The scheduled relations that a plan needs and that are not there yet, each after those that it needs.
    fn kept_below(&self, plan: &Plan) -> BTreeSet<RelationId> {
        let (mut found, mut pending) = (BTreeSet::new(), plan.relations());
        while let Some(relation) = pending.pop() {
            if !self.kept.contains_key(&relation) && found.insert(relation) {
                pending.extend(self.schedule.kept[&relation].plan.relations());
            }
        }
        found
    }

    fn prepare_output(&mut self, plan: Plan) -> Result<Plan> {
        for relation in self.kept_below(&plan) {
            let scheduled = &self.schedule.kept[&relation];
            let (plan, positions, inputs) =
                (scheduled.plan.clone(), scheduled.positions.clone(), scheduled.plan.relations());
            self.failed.get(&relation).cloned().map_or(Ok(()), Err)?;
            let plan = (self.prepare(plan).and_then(|plan| self.alone(plan)))
                .and_then(|plan| self.keep(relation, &plan, positions, Purpose::Shared).map(|()| plan))
                .inspect_err(|error| _ = self.failed.insert(relation, error.clone()))?;
            self.release_sides(&plan);
            for input in inputs {
                // On a cluster, the run may have to start again.
                if self.schedule.was_last_read(input) && !self.given.contains(&input) {
                    self.kept.remove(&input);
                }
            }
        }
        self.prepare(plan)
    }

    /// Runs whatever must run before the plan can be one job.
    fn prepare(&mut self, plan: Plan) -> Result<Plan> {
        let (columns, wanted) = (plan.columns(), plan.ids());
        let plan = self.with_scalars(plan).and_then(|plan| self.with_groups_first(plan))?;
        Ok(self.prepare_joins(plan, &wanted)?.select(&columns))
    }

    /// Finishes preparing a plan that runs by itself.
    fn alone(&mut self, mut plan: Plan) -> Result<Plan> {
        let wanted = plan.ids();
        self.prepare_sorts(&mut plan, &wanted)?;
        Ok(plan)
    }

    /// Runs a prepared plan, and keeps its columns as these positions of the relation.
    fn keep(&mut self, relation: RelationId, plan: &Plan, positions: Vec<usize>, purpose: Purpose) -> Result<()> {
        self.keep_with_keys(relation, plan, positions, Vec::new(), purpose)
    }

    /// The driver may then want the keys that some of its columns have.
    fn keep_with_keys(
        &mut self,
        relation: RelationId,
        plan: &Plan,
        positions: Vec<usize>,
        keys: Vec<usize>,
        purpose: Purpose,
    ) -> Result<()> {
        let in_order = purpose == Purpose::Shared || (purpose == Purpose::Bags && self.is_sorted(plan));
        let rows = self.lower(plan, in_order, purpose)?;
        self.recorder.iter_mut().for_each(|recorder| recorder.name_result(relation));
        let place = |id: &FieldId| rows.columns.iter().position(|column| column.id == *id);
        let hashed_by = rows.hashed_by.iter().filter_map(|keys| keys.iter().map(place).collect()).collect();
        let parts = match self.remote.as_ref().filter(|_| purpose != Purpose::Shared) {
            Some(remote) => {
                let most_bytes = if purpose == Purpose::Bags { 0 } else { remote.embedded_bytes() };
                let stored = self.engine.wait(remote.materialize_listing(rows.exec, keys))?;
                vec![self.engine.wait(self.collect_from(remote, stored, Some(most_bytes)))?]
            }
            None => self.engine.wait(self.collect(rows.exec, true))?,
        };
        let kept = Kept::new(parts, positions);
        self.kept.insert(relation, Kept { is_sorted: self.is_sorted(plan), hashed_by, ..kept });
        Ok(())
    }

    fn is_sorted(&self, plan: &Plan) -> bool {
        match &plan.op {
            Op::Sort(_) | Op::Rank { .. } => true,
            Op::Project(_) | Op::Filter(_) | Op::Flatten { .. } | Op::Limit(_) => self.is_sorted(&plan.inputs[0]),
            Op::Stream { .. } => self.is_sorted(&plan.inputs[0]),
            Op::Use { relation, .. } => self.kept.get(relation).is_some_and(|kept| kept.is_sorted),
            _ => false,
        }
    }

    /// An id for a result of the driver's own. These count down from the top, clear of the script's relations.
    fn new_relation(&mut self) -> RelationId {
        self.last_relation -= 1;
        RelationId(self.last_relation)
    }

    /// An id for a result that only one job reads.
    fn new_side(&mut self) -> RelationId {
        let relation = self.new_relation();
        self.sides.insert(relation);
        relation
    }

    /// Frees what was kept for a job that has run.
    fn release_sides(&mut self, plan: &Plan) {
        for relation in plan.uses().into_iter().filter(|relation| self.sides.remove(relation)) {
            self.kept.remove(&relation);
        }
    }

    fn branches_of(&self, plan: &Plan) -> Vec<Branch> {
        plan.uses().iter().filter_map(|relation| Some(self.branches.get(relation)?.0)).collect()
    }

    fn lower(&mut self, plan: &Plan, in_order: bool, purpose: Purpose) -> Result<Stream> {
        let Self { engine, inputs, kept, branches, reports, recorder, remote, .. } = self;
        let (config, remote, recorder) = (&engine.config, remote.as_ref(), recorder.as_mut());
        let mut lowering = Lowering { config, engine, remote, inputs, kept, branches, reports, recorder };
        let rows = lowering.job(plan, in_order)?;
        if let Some(recorder) = lowering.recorder {
            recorder.add_job(plan, purpose);
        }
        Ok(rows)
    }

    fn runnable(&self, exec: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
        if !self.engine.config.through_protobuf || self.recorder.is_some() {
            return Ok(exec);
        }
        let codec = Codec::local(&self.reports);
        Ok(codec.decode(&codec.encode(exec)?, &self.engine.tasks)?)
    }

    /// Runs all partitions at once. The first to fail stops the others.
    async fn collect(&self, exec: Arc<dyn ExecutionPlan>, may_spill: bool) -> Result<Vec<Part>> {
        if let Some(remote) = &self.remote {
            let stored = remote.materialize(exec).await?;
            return Ok(vec![self.collect_from(remote, stored, may_spill.then(|| remote.broadcast_bytes())).await?]);
        }
        let (exec, tasks) = (self.runnable(exec)?, &self.engine.tasks);
        let partitions = exec.output_partitioning().partition_count();
        let most_bytes = may_spill.then(|| self.engine.memory.for_a_kept_part(partitions));
        let run = async |partition| {
            on_a_worker(Part::collect(exec.execute(partition, Arc::clone(tasks))?, Arc::clone(tasks), most_bytes))
                .await?
        };
        try_join_all((0..partitions).map(run)).await
    }

    fn stream(&mut self, plan: &Plan, receive: &mut dyn FnMut(&RecordBatch) -> ControlFlow<()>) -> Result<()> {
        let rows = self.lower(plan, true, Purpose::Output)?;
        let is_here = matches!(&plan.op, Op::Use { relation, .. } if self.kept[relation].stored().is_none());
        self.engine.wait(async {
            let mut batches = match self.remote.as_ref().filter(|_| !is_here) {
                Some(remote) => remote.materialize(rows.exec).await?.fetch(),
                None => {
                    // Concatenate runs its input on the workers, even one partition, while this thread takes the rows.
                    let is_serial = rows.partitions() == 1 && rows.is_large;
                    let exec = if is_serial { Operator::Concatenate.on(rows.exec) } else { rows.gathered().exec };
                    self.runnable(exec)?.execute(0, Arc::clone(&self.engine.tasks))?.err_into().boxed()
                }
            };
            while batches.try_next().await?.is_some_and(|rows| receive(&rows).is_continue()) {}
            Ok(())
        })
    }
}
