//! The driver's side of a run on a cluster: what it brings back from a job, and when it has to start again.

use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion_physical_plan::stream::RecordBatchStreamAdapter;
use futures::TryStreamExt;
use pigiron_plan::{Dataflow, RelationId};
use pigiron_udf::PackingList;

use super::Run;
use crate::Engine;
use crate::error::Result;
use crate::kept::{Kept, Part};
use crate::remote::{Remote, Shuffled};

const MOST_STARTS: usize = 4;
const SHELL_MARKS: &str = "\"'`|&;<>()=";

/// With the commands' files. As in Pig, a command's own program need not be named in SHIP.
pub(super) fn packing_list(engine: &Engine, dataflow: &Dataflow, outputs: &[RelationId]) -> PackingList {
    let mut list = engine.config.packing.clone();
    for command in outputs.iter().flat_map(|&output| dataflow.commands(output)) {
        let words = command.line.split(|letter: char| letter.is_whitespace() || SHELL_MARKS.contains(letter));
        list.likely.extend(words.filter(|word| !word.starts_with('/')).map(PathBuf::from));
        list.files.extend(command.ship.iter().map(PathBuf::from));
    }
    list
}

impl Run<'_> {
    /// Rows of more than `most_bytes` stay on the executors. With no such limit, they are an output's.
    pub(super) async fn collect_from(
        &self,
        remote: &Arc<Remote>,
        stored: Shuffled,
        most_bytes: Option<u64>,
    ) -> Result<Part> {
        let (schema, tasks) = (stored.plan().schema(), &self.engine.tasks);
        let (bytes, room) = (stored.bytes(), self.engine.memory.for_a_kept_part(1));
        if most_bytes.is_some_and(|most| bytes > most.min(room as u64)) {
            return Ok(Part::away(stored, tasks));
        }
        let rows = Box::pin(RecordBatchStreamAdapter::new(schema, stored.fetch().err_into()));
        let mut part = Part::collect(rows, Arc::clone(tasks), most_bytes.is_none().then_some(room)).await?;
        part.stored = (most_bytes.is_some() && bytes > remote.embedded_bytes()).then_some(stored);
        Ok(part)
    }

    /// For one that [`Kept::is_at_hand`].
    pub(super) fn for_each_batch(&self, kept: &Kept, mut visit: impl FnMut(&RecordBatch) -> Result<()>) -> Result<()> {
        match kept.stored().filter(|_| kept.batches().is_none()) {
            Some(stored) => self.engine.wait(stored.fetch().try_for_each(|rows| std::future::ready(visit(&rows)))),
            None => kept.batches().into_iter().flatten().try_for_each(visit),
        }
    }

    /// Whether any of its bags would fit in the memory of whatever builds them.
    pub(super) fn fits(&self, kept: &Kept) -> bool {
        let stored = self.remote.as_ref().zip(kept.stored());
        kept.batches().is_some() || stored.is_some_and(|(remote, stored)| stored.bytes() <= remote.held_bytes())
    }

    /// Does the work again from the start if lost work came out differently, as that of a user's function can. Nothing
    /// that was made from the first rows may then be used.
    pub(super) fn until_consistent<T>(&mut self, mut work: impl FnMut(&mut Self) -> (T, bool)) -> T {
        let mut starts = 1;
        loop {
            let (done, may_start_again) = work(self);
            if !may_start_again || starts == MOST_STARTS || !self.remote.as_ref().is_some_and(|it| it.is_spoiled()) {
                return done;
            }
            starts += 1;
            let given: Vec<_> = self.given.iter().filter_map(|given| self.kept.remove_entry(given)).collect();
            let mut fresh = Self::start(self.engine, &self.dataflow, self.outputs.clone(), self.given.clone());
            fresh.kept.extend(given);
            (fresh.saved_memory, fresh.saving) = (self.saved_memory.take(), super::Saving::Off);
            *self = fresh;
        }
    }
}
