//! The build side of a join. Its keys are numbered, and its rows have places in which those of one key are together.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use arrow::array::{Array, ArrayRef, RecordBatch, new_null_array};
use arrow::compute::concat_batches;
use datafusion_execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use futures::TryStreamExt;
use pigiron_data::Gatherer;

use super::ranked::Ranked;
use super::{Alone, Join, columns_at};
use crate::error::{Error, Result};
use crate::physical::operator::keys::{Keys, zeros};
use crate::spill::{Held, weight};

const MOST_ROWS: usize = 1 << 31;
/// Gathering takes some time for each batch, so many that have fewer rows than this on average are joined.
const FEW_ROWS: usize = 512;

pub struct Table {
    index: Index,
    nulls_match: bool,
    /// The number after those of the keys. Its one row has only nulls.
    absent: u32,
    /// Where each key's places start, and then where the last one's end. Empty if each key has just one.
    starts: Vec<u32>,
    /// For each place, a batch and a row in it. Empty if no column is gathered.
    rows: Vec<(u32, u32)>,
    columns: Vec<Gatherer>,
    /// For each key, if the join needs to know.
    was_found: Vec<AtomicBool>,
    _memory: MemoryReservation,
}

enum Index {
    Ranked(Ranked),
    Hashed(Keys),
}

impl Table {
    pub async fn of(join: &Join, mut input: SendableRecordBatchStream, tasks: &TaskContext) -> Result<Self> {
        let mut held = Held::new(MemoryConsumer::new("a join's table"), tasks);
        while let Some(rows) = input.try_next().await? {
            let bytes = weight(&rows);
            if !held.push(rows, 0, usize::MAX)? {
                held.memory.try_grow(bytes)?;
            }
        }
        let (mut batches, memory) = held.take();
        let count: usize = batches.iter().map(RecordBatch::num_rows).sum();
        if count > MOST_ROWS {
            return Err(Error::run_time(format!("a join's table has {count} rows, and can have {MOST_ROWS}")));
        } else if count <= FEW_ROWS * batches.len() {
            batches = vec![concat_batches(&input.schema(), &batches)?];
        }
        let column = |at: usize| batches.iter().map(move |rows| Arc::clone(rows.column(at)));
        let ranked = match join.build.keys[..] {
            [key] if !join.nulls_match => Ranked::of(&column(key).collect::<Vec<_>>()),
            _ => None,
        };
        let (index, keys, absent) = match ranked {
            Some((index, keys, count)) => (Index::Ranked(index), keys, count),
            None => hashed(join, &batches, count)?,
        };
        let starts = if absent as usize == count { Vec::new() } else { starts_of(&keys, absent) };
        let rows = if join.build.given.is_empty() { Vec::new() } else { placed(&batches, &keys, starts.clone()) };
        let gatherer = |&at: &usize| {
            let is_outer = join.probe.alone.is_some();
            let nulls = is_outer.then(|| new_null_array(batches[0].column(at).data_type(), 1));
            Gatherer::new(column(at).chain(nulls).collect())
        };
        let columns = join.build.given.iter().map(gatherer).collect::<Result<_, _>>()?;
        let was_found: Vec<_> = (0..join.build.alone.map_or(0, |_| absent)).map(|_| AtomicBool::new(false)).collect();
        let index_bytes = match &index {
            Index::Ranked(index) => index.size(),
            Index::Hashed(index) => index.size(),
        };
        memory.try_grow(index_bytes + size_of_val(&starts[..]) + size_of_val(&rows[..]) + was_found.len())?;
        Ok(Self { index, nulls_match: join.nulls_match, absent, starts, rows, columns, was_found, _memory: memory })
    }

    pub fn is_empty(&self) -> bool {
        self.absent == 0
    }

    pub fn absent(&self) -> u32 {
        self.absent
    }

    /// The number of each row's key.
    pub fn find(&self, columns: &[ArrayRef]) -> Result<Vec<u32>> {
        let mut keys = match &self.index {
            Index::Ranked(index) => index.find(&columns[0], self.absent)?,
            Index::Hashed(index) => {
                index.find(columns)?.into_iter().map(|key| key.min(self.absent as usize) as u32).collect()
            }
        };
        for nulls in columns.iter().filter_map(|column| column.nulls()).filter(|_| !self.nulls_match) {
            (!nulls.inner()).set_indices().for_each(|row| keys[row] = self.absent);
        }
        if !self.was_found.is_empty() {
            // A write to what other threads read is slow, so it is made only once.
            let marks = keys.iter().filter_map(|&key| self.was_found.get(key as usize));
            marks.filter(|mark| !mark.load(Relaxed)).for_each(|mark| mark.store(true, Relaxed));
        }
        Ok(keys)
    }

    pub fn keys_that_are(&self, alone: Alone) -> Vec<u32> {
        let is_wanted = |&key: &u32| self.was_found[key as usize].load(Relaxed) == (alone == Alone::Matched);
        (0..self.absent).filter(is_wanted).collect()
    }

    /// Up to `most` more pairs of one of the `rows` and a place of its key. `done` counts the rows that are finished,
    /// and the places of the next.
    pub fn next_pairs(
        &self,
        rows: &[u32],
        keys: &[u32],
        (done, done_places): &mut (usize, u32),
        most: usize,
    ) -> Option<(Vec<u32>, Vec<u32>)> {
        if *done == rows.len() {
            return None;
        } else if self.starts.is_empty() {
            let next = *done..rows.len().min(*done + most);
            *done = next.end;
            return Some((rows[next.clone()].to_vec(), keys[next].to_vec()));
        }
        let (mut repeated, mut places) = (Vec::new(), Vec::new());
        while *done < rows.len() && places.len() < most {
            let key = keys[*done] as usize;
            let (start, end) = (self.starts[key] + *done_places, self.starts[key + 1]);
            let count = (end - start).min((most - places.len()).try_into().unwrap_or(u32::MAX));
            places.extend(start..start + count);
            repeated.resize(places.len(), rows[*done]);
            (*done, *done_places) = if start + count == end { (*done + 1, 0) } else { (*done, *done_places + count) };
        }
        Some((repeated, places))
    }

    pub fn gather(&self, places: &[u32]) -> Result<Vec<ArrayRef>> {
        if self.columns.is_empty() {
            return Ok(Vec::new());
        }
        let picks = places.iter().map(|&place| self.rows[place as usize]);
        let picks: Vec<_> = picks.map(|(batch, row)| (batch as usize, row as usize)).collect();
        Ok(self.columns.iter().map(|column| column.gather(&picks)).collect::<Result<_, _>>()?)
    }
}

/// With the number of each row's key, and how many keys there are.
fn hashed(join: &Join, batches: &[RecordBatch], rows: usize) -> Result<(Index, Vec<u32>, u32)> {
    let (mut index, mut keys, mut numbers) = (Keys::new(&join.key_columns), Vec::with_capacity(rows), Vec::new());
    for batch in batches {
        index.number(&columns_at(batch, &join.build.keys), &mut numbers)?;
        if keys.is_empty() {
            index.expect(rows * index.len() / numbers.len().max(1));
        }
        keys.extend(numbers.iter().map(|&key| key as u32));
    }
    let count = index.len() as u32;
    Ok((Index::Hashed(index), keys, count))
}

fn starts_of(keys: &[u32], absent: u32) -> Vec<u32> {
    let mut starts: Vec<u32> = zeros(absent as usize + 2);
    keys.iter().chain([&absent]).for_each(|&key| starts[key as usize + 1] += 1);
    (1..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
    starts
}

/// The last place is for the row of nulls, in a batch after these.
fn placed(batches: &[RecordBatch], keys: &[u32], mut starts: Vec<u32>) -> Vec<(u32, u32)> {
    let (mut rows, mut keys) = (vec![(batches.len() as u32, 0); keys.len() + 1], keys.iter());
    for (number, batch) in (0..).zip(batches) {
        for (row, &key) in (0..batch.num_rows() as u32).zip(&mut keys) {
            let place = starts.get_mut(key as usize).map_or(key, |next| std::mem::replace(next, *next + 1));
            rows[place as usize] = (number, row);
        }
    }
    rows
}
