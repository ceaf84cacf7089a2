//! The rows that a stage has left on the executors, as the partitions of a later one.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use futures::future::BoxFuture;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use pigiron_data::KeyList;

use super::orders::{Block, Output, Packed, Unread};
use super::ranges::bounds;
use super::stage::{MOST_TRIES, Stage, given_up};
use super::tap::picked;
use super::task::{in_turn, read};
use crate::error::Result;
use crate::inputs::runs;
use crate::physical::Exec;
use crate::physical::operator::{Inlet, SortColumn, Supply};

/// A partition is worth dividing if it is this many times as large as most.
const HOT: u64 = 2;

#[derive(Clone)]
pub struct Shuffled {
    stage: Arc<Stage>,
    /// Each is some tasks' blocks in some lanes, in order.
    partitions: Vec<Vec<(Range<usize>, usize)>>,
    /// For each column, its position in the stage's rows.
    picks: Vec<usize>,
    schema: SchemaRef,
}

impl Shuffled {
    /// A partition for each lane; or, if there is only one, for each task. It has the stage's first columns.
    pub(super) fn new(stage: Arc<Stage>, schema: SchemaRef) -> Self {
        let partitions = match stage.lanes() {
            Some(lanes) => (0..lanes).map(|lane| vec![(0..stage.tasks(), lane)]).collect(),
            None => (0..stage.tasks()).map(|task| vec![(task..task + 1, 0)]).collect(),
        };
        Self { stage, partitions, picks: (0..schema.fields().len()).collect(), schema }
    }

    pub fn plan(&self) -> Exec {
        let inlet = Inlet::new(self.partitions.len(), self.picks.clone(), Supply::Stage(self.clone()));
        inlet.plan(Arc::clone(&self.schema))
    }

    pub fn partitions(&self) -> usize {
        self.partitions.len()
    }

    /// Each as its task and its lane.
    fn places(&self, partition: usize) -> impl Iterator<Item = (usize, usize)> {
        self.partitions[partition].iter().flat_map(|(tasks, lane)| tasks.clone().map(|task| (task, *lane)))
    }

    fn rows_at(&self, (task, lane): (usize, usize)) -> u64 {
        self.stage.output(task, |output| output.rows[lane])
    }

    /// In each partition.
    pub fn rows(&self) -> Vec<u64> {
        (0..self.partitions()).map(|partition| self.places(partition).map(|place| self.rows_at(place)).sum()).collect()
    }

    /// About what so many of its rows take in memory, with the columns that are not picked.
    pub fn bytes_of(&self, rows: u64) -> u64 {
        let sum = |part: fn(&_) -> u64| (0..self.stage.tasks()).map(|task| self.stage.output(task, part)).sum::<u64>();
        rows * sum(|output| output.summary.bytes).div_ceil(sum(|output| output.rows.iter().sum()).max(1))
    }

    pub fn bytes(&self) -> u64 {
        self.bytes_of(self.rows().iter().sum())
    }

    pub fn picked(&self, positions: &[usize], schema: SchemaRef) -> Self {
        Self { picks: positions.iter().map(|&position| self.picks[position]).collect(), schema, ..self.clone() }
    }

    /// The same rows in the same order, in at most so many partitions.
    pub fn merged_into(&self, count: usize) -> Self {
        let groups = runs(self.partitions.iter().zip(self.rows()).collect(), count, |(_, rows)| *rows);
        let partitions = groups.into_iter().map(|group| group.into_iter().flat_map(|(all, _)| all.clone()).collect());
        Self { partitions: partitions.collect(), ..self.clone() }
    }

    /// Divides each partition that has hot keys among several tasks, which all get that partition of the other side.
    /// `None` if no partition is large enough.
    pub fn with_hot_keys_spread(&self, other: &Self, least_rows: u64) -> Option<(Self, Self)> {
        let (rows, mut sizes) = (self.rows(), self.rows());
        sizes.sort_unstable();
        let usual = sizes[(sizes.len() - 1) / 2].max(least_rows).max(1);
        let (mut own, mut others) = (Vec::new(), Vec::new());
        for (partition, rows) in rows.into_iter().enumerate() {
            let count = if rows > HOT * usual { rows.div_ceil(usual).min(self.stage.tasks() as u64) } else { 1 };
            for places in runs(self.places(partition).collect(), count as usize, |&place| self.rows_at(place)) {
                own.push(places.into_iter().map(|(task, lane)| (task..task + 1, lane)).collect());
                others.push(other.partitions[partition].clone());
            }
        }
        let is_spread = own.len() > self.partitions();
        is_spread.then(|| (Self { partitions: own, ..self.clone() }, Self { partitions: others, ..other.clone() }))
    }

    /// For a stage that was sampled: each task's sample, and how many rows it is of.
    pub fn samples(&self) -> Result<Vec<(RecordBatch, u64)>> {
        let of_task = |task| {
            let sample = self.stage.output(task, |output| output.summary.sample.clone()).batches()?;
            Ok(sample.into_iter().map(move |sample| (sample, self.rows_at((task, 0)))))
        };
        Ok((0..self.stage.tasks()).map(of_task).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// Those of a column, if every task has listed them.
    pub fn keys(&self, position: usize) -> Option<KeyList> {
        let mut all = KeyList::default();
        let mut add = |Output { summary, .. }: &Output| {
            summary.keys.iter().find(|(column, _)| *column == self.picks[position]).map(|(_, keys)| all.append(keys))
        };
        (0..self.stage.tasks()).try_for_each(|task| self.stage.output(task, &mut add))?;
        Some(all)
    }

    /// For a stage whose keys were sampled.
    pub fn bounds(&self, keys: &[SortColumn], ranges: usize) -> Result<Packed> {
        bounds(keys, &self.samples()?, ranges)
    }

    /// Without those that are empty.
    pub(super) fn blocks(&self, partition: usize, mut place_of: impl FnMut(&Stage, usize) -> usize) -> Vec<Block> {
        let block = |(task, lane)| {
            let rows = self.rows_at((task, lane));
            (rows > 0).then(|| Block { source: place_of(&self.stage, task), lane, rows })
        };
        self.places(partition).filter_map(block).collect()
    }

    /// Has the stage make again whatever is lost of these partitions.
    pub(super) fn remake(&self, partitions: impl Iterator<Item = usize>) -> BoxFuture<'_, Result<()>> {
        let places = partitions.flat_map(|partition| self.places(partition));
        self.stage.remake(places.filter(|&place| self.rows_at(place) > 0).map(|(task, _)| task).collect())
    }

    /// Brings all the rows to the driver, in order.
    pub fn fetch(&self) -> BoxStream<'static, Result<RecordBatch>> {
        let places: Vec<_> = (0..self.partitions()).flat_map(|partition| self.places(partition)).collect();
        let Self { stage, picks, schema, .. } = self.clone();
        let blocks = places.into_iter().map(move |(task, lane)| {
            let fetch = Fetch { stage: Arc::clone(&stage), task, lane, given: 0, seen: 0, tries: 0, rows: None };
            stream::try_unfold(fetch, async |mut fetch| Ok(fetch.next().await?.map(|rows| (rows, fetch)))).boxed()
        });
        in_turn(blocks).map(move |rows: Result<_>| picked(&rows?, &picks, &schema)).boxed()
    }
}

/// A block on its way to the driver. If it is lost half way it is made again, and goes on from where it was.
struct Fetch {
    stage: Arc<Stage>,
    task: usize,
    lane: usize,
    given: usize,
    /// In this try.
    seen: usize,
    tries: usize,
    rows: Option<BoxStream<'static, Result<RecordBatch, Unread>>>,
}

impl Fetch {
    async fn next(&mut self) -> Result<Option<RecordBatch>> {
        loop {
            let rows = match &mut self.rows {
                Some(rows) => rows,
                None => {
                    self.stage.remake(BTreeSet::from([self.task])).await?;
                    let rows @ 1.. = self.stage.output(self.task, |output| output.rows[self.lane]) else {
                        return Ok(None);
                    };
                    (self.seen, self.tries) = (0, self.tries + 1);
                    self.rows.insert(read(
                        self.stage.remote.cluster.as_ref(),
                        &self.stage.source(self.task),
                        self.lane,
                        rows,
                    ))
                }
            };
            match rows.try_next().await {
                Ok(None) => return Ok(None),
                Ok(Some(rows)) => {
                    self.seen += rows.num_rows();
                    if let Some(fresh @ 1..) = self.seen.checked_sub(self.given) {
                        self.given = self.seen;
                        return Ok(Some(rows.slice(rows.num_rows() - fresh, fresh)));
                    }
                }
                Err(Unread { cause, .. }) if self.tries == MOST_TRIES => return Err(given_up(&cause)),
                Err(Unread { executor, .. }) => {
                    self.stage.remote.losses.lock().push(Some(executor));
                    self.rows = None;
                }
            }
        }
    }
}
