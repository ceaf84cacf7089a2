//! The last job of each output: the one that writes its files, or hands over its rows.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use datafusion_physical_expr::Partitioning;
use datafusion_physical_plan::ExecutionPlan;
use datafusion_physical_plan::filter::FilterExec;
use futures::future::join_all;
use pigiron_data::Field;
use pigiron_plan::{Expr, Op, Plan, RelationId};
use pigiron_storage::{Output, PartSpec, Shape, WrittenPart};
use pigiron_syntax::Diagnostic;

use super::{Run, Saving};
use crate::error::{Error, Result};
use crate::explanation::Purpose;
use crate::kept::{Kept, Part};
use crate::physical::operator::{Delivery, Operator, Write, receive_parts};
use crate::physical::partitions;

/// An output, and where its attempt files go.
pub struct Store<'a> {
    pub output: RelationId,
    pub files: &'a Output,
}

pub(super) enum Sink<'a> {
    Files(&'a Output),
    Discard,
}

impl Run<'_> {
    /// Runs the stores together. For each that succeeds, lists its attempt files in the order of their rows.
    ///
    /// An output that is `fetched_next` runs along with them, so that it shares their scans, and waits for its fetch.
    pub fn store(
        &mut self,
        stores: &[Store],
        fetched_next: Option<RelationId>,
    ) -> Vec<Result<Vec<WrittenPart>, Diagnostic>> {
        let sinks: Vec<_> = stores.iter().map(|store| (store.output, Sink::Files(store.files))).collect();
        let results = self.until_consistent(|run| (run.run_outputs(&sinks, fetched_next), true));
        let written = |store: &Store, parts: Vec<Part>| {
            self.reports.side_files.copy(&self.dataflow.commands(store.output), store.files.staging())?;
            let mut written = Vec::new();
            for rows in parts.into_iter().flat_map(Part::into_batches) {
                receive_parts(&rows?, store.files.staging(), &mut written)?;
            }
            Ok(written)
        };
        stores.iter().zip(results).map(|(store, parts)| Ok(parts.and_then(|parts| written(store, parts))?)).collect()
    }

    pub(super) fn run_outputs(
        &mut self,
        sinks: &[(RelationId, Sink)],
        fetched_next: Option<RelationId>,
    ) -> Vec<Result<Vec<Part>>> {
        let outputs: Vec<_> = sinks.iter().map(|(output, _)| *output).chain(fetched_next).collect();
        let mut plans = self.prepare_outputs(&outputs);
        if let Err(error) = self.fork_shared_scans(plans.iter_mut().flatten()) {
            plans.fill(Err(error));
        }
        let finish = |plan: Result<Plan>| {
            plan.and_then(|plan| if self.branches_of(&plan).is_empty() { self.alone(plan) } else { Ok(plan) })
        };
        let mut plans: Vec<_> = plans.into_iter().map(finish).collect();
        let is_along = plans
            .get(sinks.len())
            .is_some_and(|plan| plan.as_ref().is_ok_and(|plan| !self.branches_of(plan).is_empty()));
        let unshared = (!is_along).then(|| plans.drain(sinks.len()..).next()).flatten();
        let job = |(position, plan): (usize, &Result<Plan>)| {
            self.last_job(plan.as_ref().map_err(Clone::clone)?, sinks.get(position))
        };
        let jobs: Vec<_> = plans.iter().enumerate().map(job).collect();
        let mut results = self.run_together(&plans, jobs, sinks.len());
        plans.iter().flatten().for_each(|plan| self.release_sides(plan));
        if let Some(output) = fetched_next {
            let rows = unshared.or_else(|| Some(results.pop()?.map(|parts| self.hold(output, parts))));
            self.prepared.extend(rows.map(|rows| (output, rows)));
        }
        results
    }

    /// Gives the output's columns to `receive` in order, a batch at a time, until it has had enough.
    pub fn fetch(
        &mut self,
        output: RelationId,
        receive: &mut dyn FnMut(&[ArrayRef], usize) -> ControlFlow<()>,
    ) -> Result<(), Diagnostic> {
        Ok(self.until_consistent(|run| {
            let mut has_given_rows = false;
            let fetched = run.fetch_once(output, &mut |columns, count| {
                has_given_rows = true;
                receive(columns, count)
            });
            (fetched, !has_given_rows)
        })?)
    }

    fn fetch_once(
        &mut self,
        output: RelationId,
        receive: &mut dyn FnMut(&[ArrayRef], usize) -> ControlFlow<()>,
    ) -> Result<()> {
        let plan = self
            .prepared
            .remove(&output)
            .unwrap_or_else(|| self.prepare_outputs(&[output]).remove(0).and_then(|plan| self.alone(plan)))?;
        // Only its exit status says whether a command's rows are to be believed.
        let plan = if plan.has(|op| matches!(op, Op::Stream { .. })) { self.finished(output, &plan)? } else { plan };
        let mut saving = std::mem::take(&mut self.saving);
        let fetched = self.stream(&plan, &mut |rows: &RecordBatch| {
            saving.add(rows);
            receive(rows.columns(), rows.num_rows()).map_break(|()| saving = Saving::Off)
        });
        self.saving = if fetched.is_ok() { saving.finish(self.is_sorted(&plan)) } else { Saving::Off };
        self.release_sides(&plan);
        fetched
    }

    /// Runs all the jobs that come before the outputs' last ones.
    fn prepare_outputs(&mut self, outputs: &[RelationId]) -> Vec<Result<Plan>> {
        // An earlier output may have changed the files.
        self.inputs.forget();
        let planned =
            |output| self.schedule.outputs.get(output).cloned().ok_or_else(|| Error::bug("an output was not planned"));
        let mut plans: Vec<_> = outputs.iter().map(planned).collect();
        let below: BTreeSet<_> = plans.iter().flatten().flat_map(|plan| self.kept_below(plan)).collect();
        let has_joins = plans.iter().flatten().any(|plan| plan.has(|op| matches!(op, Op::Join { .. } | Op::Window(_))));
        let mut scheduled = std::mem::take(&mut self.schedule.kept);
        let earlier =
            scheduled.iter_mut().filter(|(relation, _)| below.contains(relation)).map(|(_, kept)| &mut kept.plan);
        let several_jobs = has_joins || !below.is_empty() || self.remote.is_some();
        // If the shared scan fails, each plan that is left with its own meets the same error there.
        _ = self.keep_shared_scans(earlier.chain(plans.iter_mut().flatten()), several_jobs);
        self.schedule.kept = scheduled;
        _ = self.keep_together(&below, &mut plans);
        plans.into_iter().map(|plan| self.prepare_output(plan?)).collect()
    }

    /// With no sink, the job gives the rows.
    fn last_job(&mut self, plan: &Plan, sink: Option<&(RelationId, Sink)>) -> Result<Arc<dyn ExecutionPlan>> {
        let rows = self.lower(plan, true, Purpose::Output)?;
        let (output, files) = match sink {
            None => return Ok(rows.exec),
            Some((_, Sink::Discard)) => {
                return Ok(Arc::new(FilterExec::try_new(rows.condition(&Expr::boolean(false))?, rows.exec)?));
            }
            Some((output, Sink::Files(files))) => (*output, files),
        };
        let threads = self.engine.config.threads;
        let relation = &self.dataflow[output];
        let unnamed = || rows.columns.iter().map(|column| Field::unnamed(column.ty.clone())).collect();
        let shape =
            Shape { fields: relation.schema.clone().unwrap_or_else(unnamed), is_ragged: relation.schema.is_none() };
        let count = relation.part_files.count;
        let mut part = PartSpec {
            storer: files.storer().clone(),
            staging: files.staging().to_owned(),
            shape,
            is_counted: count.is_some(),
        };
        let Some(remote) = &self.remote else {
            let formatters = if rows.is_large && rows.partitions() < threads { 2 * threads } else { 1 };
            return Ok(Operator::Write(Write { part, formatters, delivery: Delivery::InPlace }).on(rows.exec));
        };
        // With a task for each file, the driver need not cut any.
        let is_dealt = rows.is_large && !self.is_sorted(plan);
        let rows = match count.filter(|&count| is_dealt && count != rows.partitions()) {
            Some(count) => rows.repartitioned(Partitioning::RoundRobinBatch(count))?,
            None => rows,
        };
        let exec = self.engine.wait(remote.cut(rows.exec))?;
        part.is_counted = count.is_some_and(|count| count != partitions(&exec));
        let delivery = match files.depot().filter(|_| !part.is_counted && rows.is_large) {
            _ if files.is_staged_in_place() => Delivery::InPlace,
            Some(depot) => Delivery::Sent(depot.clone(), self.engine.config.split_bytes),
            None => Delivery::Carried,
        };
        Ok(Operator::Write(Write { part, formatters: 1, delivery }).on(exec))
    }

    /// Jobs that share a scan have to run at once. The others run one by one, each with all the memory.
    /// The first few end in `sinks`, and give only a list of their files.
    pub(super) fn run_together(
        &self,
        plans: &[Result<Plan>],
        jobs: Vec<Result<Arc<dyn ExecutionPlan>>>,
        sinks: usize,
    ) -> Vec<Result<Vec<Part>>> {
        let branches =
            |position: usize| plans[position].as_ref().map_or_else(|_| Vec::new(), |plan| self.branches_of(plan));
        let run = async |(position, job): (usize, Result<_>)| {
            let parts = self.engine.unless_cancelled(async { self.collect(job?, position >= sinks).await }).await;
            branches(position).into_iter().for_each(|branch| self.engine.forks.close(branch));
            (position, parts)
        };
        let (shared, alone): (Vec<_>, Vec<_>) =
            jobs.into_iter().enumerate().partition(|(position, _)| !branches(*position).is_empty());
        let mut results = self.engine.runtime.block_on(join_all(shared.into_iter().map(&run)));
        results.extend(alone.into_iter().map(|job| self.engine.runtime.block_on(run(job))));
        results.sort_by_key(|(position, _)| *position);
        results.into_iter().map(|(_, parts)| parts).collect()
    }

    /// Runs an output's plan to its end, and gives a plan that reads the rows.
    fn finished(&mut self, output: RelationId, plan: &Plan) -> Result<Plan> {
        let rows = self.lower(plan, true, Purpose::Output)?;
        let parts = self.engine.wait(self.collect(rows.exec, true));
        self.release_sides(plan);
        Ok(self.hold(output, parts?))
    }

    /// Keeps an output's rows, and gives a plan that reads them.
    fn hold(&mut self, output: RelationId, parts: Vec<Part>) -> Plan {
        let (relation, plan) = (self.new_side(), &self.dataflow[output].plan);
        let columns = plan.columns();
        self.kept.insert(relation, Kept::new(parts, (0..columns.len()).collect()));
        Plan::reading(relation, columns, plan.origin.0.clone())
    }
}
