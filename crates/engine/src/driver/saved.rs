//! Fetched rows that outlast their run, so that a later one can read them in place of their plan.

use arrow::array::RecordBatch;
use datafusion_execution::memory_pool::MemoryConsumer;
use pigiron_plan::RelationId;

use super::Run;
use crate::kept::{Kept, Part};
use crate::spill::Held;

/// All the rows of a relation, in order.
pub struct Saved {
    batches: Vec<RecordBatch>,
    is_sorted: bool,
    bytes: usize,
}

impl Saved {
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

#[derive(Default)]
pub(super) enum Saving {
    #[default]
    Off,
    Gathering(Held, usize),
    Done(Saved),
}

impl Saving {
    /// Gives up once the rows outgrow their room.
    pub fn add(&mut self, rows: &RecordBatch) {
        if let Self::Gathering(held, room) = self
            && !held.push(rows.clone(), 0, *room).unwrap_or(false)
        {
            *self = Self::Off;
        }
    }

    pub fn finish(self, is_sorted: bool) -> Self {
        let Self::Gathering(mut held, _) = self else { return Self::Off };
        let (batches, memory) = held.take();
        Self::Done(Saved { batches, is_sorted, bytes: memory.size() })
    }
}

impl Run<'_> {
    /// What all saved results together may take.
    pub fn room_for_saved(&self) -> usize {
        self.engine.memory.for_keeping() / 2
    }

    /// Has the next fetch save its rows, if they fit.
    pub fn save_next(&mut self) {
        let held = Held::new(consumer(), &self.engine.tasks);
        self.saving = Saving::Gathering(held, self.room_for_saved());
    }

    /// `None` unless the fetch has run to its end.
    pub fn take_saved(&mut self) -> Option<Saved> {
        if let Saving::Done(saved) = std::mem::take(&mut self.saving) { Some(saved) } else { None }
    }

    /// Counts saved results against the memory limit for as long as the run lasts, whether it reads them or not.
    pub fn allow_for_saved(&mut self, bytes: usize) {
        let memory = consumer().register(self.engine.tasks.memory_pool());
        memory.grow(bytes);
        self.saved_memory = Some(memory);
    }

    pub(super) fn read_saved(&mut self, relation: RelationId, saved: &Saved) {
        let part = Part::of(saved.batches.clone(), consumer().register(self.engine.tasks.memory_pool()));
        let kept = Kept::new(vec![part], (0..self.dataflow[relation].plan.columns().len()).collect());
        self.kept.insert(relation, Kept { is_sorted: saved.is_sorted, ..kept });
    }
}

/// Operators that can spill make room for it, and no other fails because of it.
fn consumer() -> MemoryConsumer {
    MemoryConsumer::new("saved result").with_can_spill(true)
}
