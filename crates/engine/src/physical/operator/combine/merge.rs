//! The last step of an aggregation, in which all the rows of a group are in one partition.
//!
//! If the table outgrows the pool, it and the rest of the input are dealt into [`Buckets`] on disk by key, and each
//! of those is aggregated in turn in the same way. A bucket with a single key has to fit.

use std::sync::Arc;

use arrow::array::RecordBatch;
use bytesize::ByteSize;
use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use futures::{Stream, TryStreamExt, stream};
use pigiron_eval::{Rows, Warnings};
use pigiron_plan::{Expr, Origin};
use pigiron_syntax::Diagnostic;
use serde::{Deserialize, Serialize};

use super::buckets::{Bucket, Buckets};
use super::{Combine, Table};
use crate::error::{Error, Result};
use crate::memory::Memory;
use crate::spill::Batches;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Merge {
    pub step: Combine,
    /// Whether the input is what a [`Combine`] gave, and not the rows themselves.
    pub of_states: bool,
    /// The group's key as the script knows it, from the step's columns.
    pub key: Expr,
    pub origin: Origin,
}

/// One attempt to aggregate some rows in memory.
struct Pass {
    table: Table,
    is_full: bool,
    buckets: Option<Buckets>,
    depth: u64,
}

impl Merge {
    pub async fn run(
        self,
        mut input: SendableRecordBatchStream,
        tasks: Arc<TaskContext>,
    ) -> datafusion_common::Result<impl Stream<Item = datafusion_common::Result<RecordBatch>>> {
        let mut pass = Pass::new(&self.step, 0, &tasks)?;
        while let Some(rows) = input.try_next().await? {
            pass.add(rows, self.of_states, &tasks)?;
        }
        let mut waiting = Vec::new();
        let mut groups = pass.finish(&mut waiting, &tasks)?;
        let next = move || {
            loop {
                if let Some(rows) = groups.next() {
                    return Some(rows);
                }
                groups = Box::new(std::iter::empty());
                match self.merge_bucket(waiting.pop()?, &mut waiting, &tasks) {
                    Ok(more) => groups = more,
                    Err(error) => return Some(Err(error)),
                }
            }
        };
        Ok(stream::iter(std::iter::from_fn(next)).err_into())
    }

    fn merge_bucket(&self, bucket: Bucket, waiting: &mut Vec<Bucket>, tasks: &TaskContext) -> Result<Batches> {
        let (mut pass, memory) = (Pass::new(&self.step, bucket.depth, tasks)?, Memory::of(tasks)?);
        for states in bucket.file.read() {
            let states = states?;
            pass.add(states.clone(), true, tasks)?;
            if bucket.has_one_key && std::mem::take(&mut pass.is_full) {
                pass.table.memory.resize(pass.table.size());
                if pass.table.size() > memory.largest_value() {
                    return Err(self.too_large(&states.slice(0, 1), bucket.bytes, &memory)?);
                }
            }
        }
        pass.finish(waiting, tasks)
    }

    fn too_large(&self, group: &RecordBatch, bytes: usize, memory: &Memory) -> Result<Error> {
        let columns = self.step.columns.iter().map(|column| column.id).zip(group.columns().iter().cloned());
        let key = pigiron_eval::evaluate(&self.key, &Rows::new(columns.collect(), 1), &Warnings::default())?;
        let key = pigiron_data::Value::at(&key.array, &self.key.ty, 0);
        let key = if key.is_null() { "null".to_owned() } else { format!("`{key}`") };
        let alias = self.origin.alias.as_deref().map_or_else(|| "this GROUP".to_owned(), |alias| format!("`{alias}`"));
        let (size, most) = (ByteSize(bytes as u64), ByteSize(memory.largest_value() as u64));
        let message = format!("the bag of {alias} for the key {key} takes {size}, and one value can take {most}");
        let hint = format!(
            "{memory}; raise it with `--memory-limit`, or aggregate or FLATTEN the bag instead of using it whole"
        );
        Ok(Error(Diagnostic::invalid(self.origin.span, message).hint(hint)))
    }
}

impl Pass {
    fn new(step: &Combine, depth: u64, tasks: &TaskContext) -> Result<Self> {
        Ok(Self { table: Table::new(step.clone(), tasks)?, is_full: false, buckets: None, depth })
    }

    fn add(&mut self, rows: RecordBatch, are_states: bool, tasks: &TaskContext) -> Result<()> {
        if std::mem::take(&mut self.is_full) {
            let buckets = self.buckets.insert(Buckets::new(self.table.spec.keys.len(), self.depth));
            self.table.empty()?.try_for_each(|states| buckets.add(states, tasks))?;
        }
        match &mut self.buckets {
            Some(buckets) => buckets.add(if are_states { rows } else { self.table.states_of(&rows)? }, tasks),
            None => {
                if are_states { self.table.merge(&rows) } else { self.table.update(&rows) }?;
                self.is_full = !self.table.fits();
                Ok(())
            }
        }
    }

    /// The groups, unless they have gone to buckets.
    fn finish(mut self, waiting: &mut Vec<Bucket>, tasks: &TaskContext) -> Result<Batches> {
        waiting.extend(self.buckets.map(|buckets| buckets.finish(tasks)).transpose()?.into_iter().flatten());
        Ok(Box::new(self.table.empty()?.map(Ok)))
    }
}
