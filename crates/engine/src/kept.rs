//! The result of a job that later jobs read: in memory while the pool allows, and otherwise on disk.

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion_execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use futures::TryStreamExt;
use pigiron_plan::Pick;

use crate::error::Result;
use crate::remote::{Remote, Shuffled};
use crate::spill::{Batches, Held, Spill, Spilled};

pub(crate) struct Kept {
    /// In the order of their rows.
    pub parts: Vec<Part>,
    /// For each of its columns, the position in the relation.
    pub positions: Vec<usize>,
    pub rows: usize,
    /// Whether the rows come from an ORDER, whose order even a GROUP keeps.
    pub is_sorted: bool,
    /// On a cluster, lists of its columns by whose hash it is partitioned.
    pub hashed_by: Vec<Vec<usize>>,
}

/// What one partition gave.
pub(crate) struct Part {
    /// Empty if the rows are only elsewhere.
    pub batches: Vec<RecordBatch>,
    pub file: Option<Spilled>,
    /// Where they are on a cluster.
    pub stored: Option<Shuffled>,
    pub rows: usize,
    memory: MemoryReservation,
}

impl Kept {
    pub fn new(parts: Vec<Part>, positions: Vec<usize>) -> Self {
        Self {
            rows: parts.iter().map(|part| part.rows).sum(),
            parts,
            positions,
            is_sorted: false,
            hashed_by: Vec::new(),
        }
    }

    /// Which of its columns a pick reads.
    pub fn place_of(&self, pick: &Pick) -> Option<usize> {
        self.positions.iter().position(|&position| Some(position) == pick.part.position())
    }

    /// Where tasks on a cluster can read it.
    pub fn stored(&self) -> Option<&Shuffled> {
        self.parts.first()?.stored.as_ref()
    }

    /// About what it takes in memory, unless it is only on disk.
    pub fn bytes(&self) -> u64 {
        self.stored().map_or_else(|| self.parts.iter().map(|part| part.memory.size() as u64).sum(), Shuffled::bytes)
    }

    /// Whether every thread or task may read all of it.
    pub fn is_at_hand(&self, remote: Option<&Arc<Remote>>) -> bool {
        let stored = self.stored().zip(remote);
        self.batches().is_some() || stored.is_some_and(|(stored, remote)| stored.bytes() <= remote.broadcast_bytes())
    }

    /// All the rows, unless some are on disk.
    pub fn batches(&self) -> Option<impl Iterator<Item = &RecordBatch>> {
        self.parts.iter().all(Part::is_in_memory).then(|| self.parts.iter().flat_map(|part| &part.batches))
    }
}

impl Part {
    pub fn of(batches: Vec<RecordBatch>, memory: MemoryReservation) -> Self {
        Self { rows: batches.iter().map(RecordBatch::num_rows).sum(), batches, file: None, stored: None, memory }
    }

    pub fn away(stored: Shuffled, tasks: &TaskContext) -> Self {
        let none = Self::of(Vec::new(), MemoryConsumer::new("kept result").register(tasks.memory_pool()));
        Self { rows: stored.rows().iter().sum::<u64>() as usize, stored: Some(stored), ..none }
    }

    fn is_in_memory(&self) -> bool {
        self.file.is_none() && (self.stored.is_none() || self.rows == 0 || !self.batches.is_empty())
    }

    /// Those that are on this machine.
    pub fn into_batches(self) -> Batches {
        Box::new(self.batches.into_iter().map(Ok).chain(self.file.into_iter().flat_map(Spilled::read)))
    }

    /// Drains the stream. Once it has more than `most_bytes`, or the pool refuses, all of it goes to a file.
    /// With no such limit it is a few rows that have to stay in memory.
    pub async fn collect(
        mut rows: SendableRecordBatchStream,
        tasks: Arc<TaskContext>,
        most_bytes: Option<usize>,
    ) -> Result<Self> {
        let (mut held, mut file, mut count) = (Held::new(MemoryConsumer::new("kept result"), &tasks), None, 0);
        while let Some(batch) = rows.try_next().await? {
            count += batch.num_rows();
            match &mut file {
                Some(file) => Spill::append(file, batch)?,
                None if held.push(batch, 0, most_bytes.unwrap_or(usize::MAX))? || most_bytes.is_none() => {}
                None => {
                    let file = file.insert(Spill::create(&rows.schema(), &tasks)?);
                    held.take().0.into_iter().try_for_each(|batch| file.append(batch))?;
                }
            }
        }
        let (batches, memory) = held.take();
        Ok(Self { batches, file: file.map(Spill::finish).transpose()?, stored: None, rows: count, memory })
    }
}
